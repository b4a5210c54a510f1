"""Timing in RTL: cores that must and must not be flagged, and random ones against every input."""

import numpy as np
import pytest

from leaklab.analysis import timing
from leaklab.analysis.timings.rtl import flow
from leaklab.captures.netlist.simulator import simulator
from leaklab.targets.building import Core
from leaklab.targets.primitive import Field, Operation
from leaklab.targets.rtl.design import Pin
from leaklab.targets.rtl.handshake import Step
from leaklab.targets.rtl.netlist import MUX, NOT, Instance, Netlist, Signal
from leaklab.targets.rtl.protocol import Feed, Protocol
from tests.support.commands import leaklab
from tests.support.small_cores import small_core

#: Counts to ``last``, or stops as soon as ``stop``.
COUNTER = """reg [63:0] k_q;
reg [7:0] count_q;
reg busy_q, done_q;
wire [7:0] last = %s;
wire stop = %s;
always @(posedge clk_i) begin
  k_q <= start_i ? key_i : k_q >> 1;
  count_q <= start_i ? 0 : count_q + 1;
  done_q <= busy_q && (stop || count_q == last);
  busy_q <= rst_ni && (start_i || (busy_q && !stop && count_q != last));
end
assign y_o = k_q[7:0] ^ x_i;
assign done_o = done_q;"""
MAGIC = "64'h0123456789abcdef"


def counter(folder, last="20", stop="0", more="", **settings):
    return small_core(folder, more + COUNTER % (last, stop), key_bytes=8, **settings)


@pytest.mark.parametrize("target", ["plain@rtl", "masked@rtl", "shuffled@rtl", "ced@rtl"])
def test_the_aes_cores_take_constant_time(target):
    result = timing(f"aes128/{target}", runs=64, seed=1)
    assert (result.verdict, result.method, result.random_dependent) == (
        "none-detected",
        "wiring",
        (),
    )
    assert result.cycles[0] == result.cycles[1]


def test_an_early_exit_is_found_at_its_line(tmp_path):
    plot = tmp_path / "times.png"
    done = leaklab("timing", counter(tmp_path, "63", "k_q == 0"), "--json", "--plot", plot)
    (leak,) = done.json["leaks"]
    assert (done.status, leak["confirmed"], leak["randomised"]) == (1, True, False)
    assert (leak["file"], leak["source"]) == ("own.v", "wire stop = k_q == 0;")
    assert leak["net"].endswith("stop")
    assert leak["path"][0]["net"].startswith("k_q[") and leak["path"][-1]["net"] == "done_q"
    assert done.json["cycles"] == [2, 65] and plot.stat().st_size > 5000


@pytest.mark.parametrize(
    "stop",
    [
        f"k_q == {MAGIC}",
        "count_q == 17 && k_q[46:0] == 47'h123456789ab",
        "count_q == 3 && k_q[39:0] == {5{x_i}} + 40'h1234567",
    ],
)
def test_one_magic_value_is_found_though_no_run_has_it(tmp_path, stop):
    result = timing(counter(tmp_path, stop=stop), seed=1)
    (leak,) = result.leaks
    assert (result.verdict, leak.confirmed, result.cycles) == ("leak", False, (22, 22))
    assert stop in leak.source and "can depend on key" in str(result)


def test_a_branch_of_a_state_machine_is_named_and_not_its_end(tmp_path):
    body = """reg [1:0] state_q;
    always @(posedge clk_i)
      if (!rst_ni) state_q <= 0;
      else case (state_q)
        0: if (start_i) state_q <= 1;
        1: if (key_i[6]) state_q <= 2; else state_q <= 3;
        2: state_q <= 3;
        3: state_q <= 0;
      endcase
    assign done_o = state_q == 3;
    assign y_o = x_i;"""
    (leak,) = timing(small_core(tmp_path, body), seed=1).leaks
    assert "if (key_i[6])" in leak.source and (leak.cycle, leak.path[0].net) == (1, "key_i[6]")


@pytest.mark.parametrize(
    ("last", "stop"),
    [
        ("20", "count_q == 200 && k_q[0]"),  # never reached
        ("20", "count_q == 70 - 64 && (k_q[63:58] != 0)"),  # shifted out by then
        ("x_i[3:0]", "k_q[63] && count_q == 9"),  # the public input decides
    ],
)
def test_a_secret_that_is_wired_to_done_but_never_decides_is_no_leak(tmp_path, last, stop):
    result = timing(counter(tmp_path, last, stop), seed=1)
    assert (result.verdict, result.method) == ("none-detected", "symbolic")


def test_comparing_two_copies_is_no_leak_unless_they_can_differ(tmp_path):
    copy = """module copy (input c, input load, input [7:0] a, output reg [7:0] q);
      always @(posedge c) q <= load ? a : q * q + 8'd3;
    endmodule"""
    verdicts = []
    for second in ("key_i[7:0]", f"key_i[7:0] ^ (key_i == {MAGIC})"):
        more = f"""wire [7:0] a, b;
        copy one (clk_i, start_i, key_i[7:0], a), two (clk_i, start_i, {second}, b);\n"""
        verdicts.append(timing(counter(tmp_path, stop="a != b", more=more, before=copy)).verdict)
    assert verdicts == ["none-detected", "leak"]


def test_a_held_input_narrows_the_verdict(tmp_path):
    target = counter(tmp_path, stop="x_i == 8'h42 && k_q[0]")
    assert timing(target, seed=1).verdict == timing(target, values={"x": "42"}).verdict == "leak"
    assert "every value of the inputs but x" in str(timing(target, values={"x": "41"}))


def test_a_setup_step_is_judged_too(tmp_path):
    more = """reg [2:0] wait_q;
    always @(posedge clk_i) wait_q <= !rst_ni ? 0 : init ? 2 + key_i[1:0] : wait_q - (wait_q != 0);
    assign ready = wait_q == 1;\n"""
    setup = 'setup = [{ start = "init", done = "ready", fields = ["key"] }]'
    result = timing(counter(tmp_path, more=more, ports="input init, output ready", operation=setup))
    (leak,) = result.leaks
    assert (leak.step, leak.done, leak.confirmed) == (0, "ready", True)
    assert (result.setup_cycles, result.cycles) == (((2, 5),), (22, 22))
    assert "of setup step 1" in str(result)


def test_randomness_alone_is_listed_but_is_no_leak(tmp_path):
    random = {"ports": "input [1:0] random_i", "operation": "random = { cycles = 30 }"}
    target = counter(tmp_path, stop="random_i == 3", **random)
    result = timing(target, seed=1)
    assert result.verdict == "none-detected" and result.random_dependent[0].confirmed
    assert timing(target, masks_off=True).random_dependent == ()
    assert timing(target, secret=["randomness"]).verdict == "leak"


def test_a_share_counts_as_the_secret(tmp_path):
    (leak,) = timing(counter(tmp_path, stop="key_i[64] ^ key_i[0]", shares=2), seed=1).leaks
    assert leak.confirmed and leak.randomised
    (leak,) = timing(counter(tmp_path, stop="key_i[64]", shares=2), seed=1).leaks
    assert not leak.confirmed


def test_a_hang_on_an_edge_value_is_never_a_pass(tmp_path):
    body = """reg done_q;
    always @(posedge clk_i) done_q <= start_i && %s != 0;
    assign {done_o, y_o} = {done_q, x_i};"""
    wide = 'fields.w = { size = 8, role = "public" }'
    verdicts = [
        timing(
            small_core(
                tmp_path, body % name, key_bytes=8, ports="input [63:0] w_i", operation=wide
            ),
            seed=1,
        ).verdict
        for name in ("key_i", "w_i")
    ]
    assert verdicts == ["leak", "inconclusive"]


@pytest.mark.parametrize("option", ["--window 2:5", "--cache-line 32"])
def test_options_for_firmware_are_refused(tmp_path, option):
    assert option.split()[0] in leaklab("timing", counter(tmp_path), *option.split()).error


def random_core(rng):
    """Random logic on a secret and a public input of 3 bits each, behind one or two steps."""
    flops, count = int(rng.integers(2, 9)), int(rng.integers(4, 24))
    first = 10 + flops
    gates = np.zeros((count, 4), np.int32)
    for index, gate in enumerate(gates):
        gate[0] = rng.integers(5)
        odds = np.ones(first + index)
        odds[4:7] = 0.3  # or nearly every one would leak
        reads = {NOT: 1, MUX: 3}.get(gate[0], 2)
        gate[1 : 1 + reads] = rng.choice(first + index, reads, p=odds / odds.sum())
    nets = first + count
    netlist = Netlist(
        top="random",
        inputs={"init": (2,), "start": (3,), "key": (4, 5, 6), "x": (7, 8, 9)},
        outputs={name: (int(rng.integers(10, nets)),) for name in ("ready", "done")},
        flops=np.stack([rng.integers(2, nets, flops), *rng.integers(0, 2, (2, flops))], axis=1),
        gates=gates,
        origins=np.tile([0, -1, 0, 0, 0], (nets, 1)),
        instances=(Instance("", "random"),),
        lines=(),
        signals=(Signal("all", 0, 0),),
        provenance={},
    )
    steps = [Step(Pin("start"), Pin("done", bool(rng.integers(2))), 0, bool(rng.integers(2)))]
    if kind := rng.integers(3):
        steps.insert(0, Step(Pin("init"), Pin("ready") if kind == 1 else None, 9, False))
    feeds = [
        Feed(name, name, (8 * n + 5,), 3, 1, True, int(rng.integers(len(steps))))
        for n, name in enumerate(("key", "x"))
    ]
    operation = Operation("f", (Field("key", 1, "secret"), Field("x", 1, "public")))
    return Core(netlist, Protocol(operation, None, tuple(steps), tuple(feeds), (), {}, None), 300)


@pytest.mark.parametrize("budget", [flow._BUDGET, 0])
def test_no_dependence_that_trying_every_input_shows_is_missed(monkeypatch, budget):
    monkeypatch.setattr(flow, "_BUDGET", budget)  # without one, cycles are merged at once
    rng, rows = np.random.default_rng(1), np.indices((8, 8), np.uint8).reshape(2, -1).T.copy()
    leaking = cleared = 0
    for _ in range(1200):
        core = random_core(rng)
        cycles = simulator(core).run(rows, core.max_cycles, 1)["cycles"].reshape(8, 8, -1)
        found = flow.follow(core, ["key"], {}, [1] * cycles.shape[2])
        if (differs := (cycles != cycles[0]).any(axis=(0, 1))).any():
            assert found.step is not None and found.step <= differs.argmax()
            leaking += 1
        cleared += found.connected and found.step is None
    assert leaking > 50 and cleared > 50
