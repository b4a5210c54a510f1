"""Leakage, timing, faults, cost and single-stepping on tag8."""

import io
import pickle

import numpy as np
import pytest

from leaklab.analysis import cost, timing, tvla
from leaklab.attacks import fault
from leaklab.captures import Experiment, Tag8Simulator, capture, run
from leaklab.errors import InputError, TargetError
from leaklab.targets import scaffold
from tests.support.commands import leaklab
from tests.support.tag8 import target

VALUES = {"key": b"\x9c", "text": b"\x75"}


@pytest.mark.parametrize(
    ("lines", "out", "cycles"),
    [
        (["add text, key", "adc text, text"], 0x23, 2),
        (["sub text, key", "sbc text, key"], 0x3C, 2),
        (["shr text", "rrc key", "mov text, key"], 0xCE, 3),
        (["swap text", "rotl text", "not text"], 0x51, 3),
        (["ldi x, key", "ldi y, text", "xor @y, @x"], 0xE9, 3),
        (["skips key, 7", "inc text", "skipc key, 7", "dec text"], 0x74, 4),
        (["mov acc, key", "cpi 0x9d", "bc .less", "inc text", ".less:"], 0x75, 4),
        (["ldi pch, 1", "luth text", "goto .end", ".org 0x175", ".word 0xbeef", ".end:"], 0xBE, 5),
        (
            ["call .a", "halt", ".a: call .b", "ret", ".b: call .c", "ret", ".c: inc text", "ret"],
            0x76,
            13,
        ),
    ],
)
def test_instructions_worked_by_hand(tmp_path, lines, out, cycles):
    done = run(target(tmp_path, *lines, "halt"), values=VALUES)
    assert (done.outputs["out"][0], done.cycles - 1) == (out, cycles)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["nop", ".a: call .a"], r"main.asm:2 .* with 3 already on the stack"),
        (["ret"], r"main.asm:1 .* no call on the stack"),
        (["ldi x, 40", "inc @x", "halt"], r"main.asm:2 .* a register that it does not declare"),
        (["mov acc, io", "halt"], "read more from io"),
        (["mov io, acc", "halt"], "wrote 1 bytes to io, but its outputs take 0"),
        (["goto main"], "still running after 5,000 cycles, at main.asm:1"),
        (["nop"], "ran out of instructions at address 0x001"),
        (["nop", "alarm"], "raised its alarm at main.asm:2"),
    ],
)
def test_a_wrong_program_is_explained(tmp_path, lines, message):
    with pytest.raises(TargetError, match=message):
        run(target(tmp_path, *lines), values=VALUES)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('symbol = "key"', 'symbol = "keys"', "unknown register 'keys'"),
        ('size = 1, role = "secret"', 'size = 2, role = "secret"', "does not have the 2 registers"),
        ('symbol = "key"', 'symbol = "text"', "key and text share a register"),
        (', symbol = "key"', "", "key is not passed"),
        ("arguments = []", 'arguments = ["key"]', "so key cannot be one"),
        ('function = "main"', 'function = "mian"', "starts at the label 'mian'"),
        ("[tag8]", "[firmware]\n[tag8]", "not both"),
    ],
)
def test_a_wrong_manifest_is_explained(tmp_path, old, new, message):
    path = target(tmp_path, "halt") / "target.toml"
    path.write_text(path.read_text().replace(old, new))
    assert message in leaklab("tvla", tmp_path, "-n", 100).error


def test_what_needs_a_board_or_gates_is_refused(tmp_path):
    target(tmp_path, "halt")
    assert (
        "runs on emulator, not on virtual" in leaklab("tvla", tmp_path, "--bench", "virtual").error
    )
    assert "a tag8 program, and this needs an RTL" in leaklab("scan", tmp_path).error
    assert "board" in leaklab("flash", tmp_path, "--bench", "virtual").error


def shares(folder, *lines):
    """A secret in two shares, key and text, that were made before the trigger."""
    path = (
        target(folder, "xor key, text", "nop", "bset status, trigger", *lines, "halt")
        / "target.toml"
    )
    path.write_text(path.read_text().replace("public", "random"))
    return folder


def test_one_share_after_the_other_leaks_on_its_bus_alone(tmp_path):
    def judged(model, *between):
        source = shares(tmp_path, "mov spare, key", *between, "mov spare+1, text")
        return tvla(
            Experiment(
                source,
                4000,
                inputs="fixed-vs-random",
                model=model,
                seed=1,
                values={"key": b"\0"},
                vary=["key"],
            )
        )

    (leak,) = judged("full").leaks
    assert (leak.line, set(leak.components)) == (5, {"operand-b", "result-bus"})
    assert judged("value").verdict == judged("full", "nop").verdict == "none-detected"


def test_a_trace_file_names_the_line_and_the_branch(tmp_path):
    source = target(
        tmp_path, "nop", "skips text, 0", "goto .end", "ldi acc, 255", ".end: nop", "halt"
    )
    settings = {"inputs": "fixed-vs-random", "values": {"text": b"\xff"}, "vary": ["text"]}
    with capture(source, 1000, tmp_path / "a.h5", seed=1, **settings) as stored:
        (source / "main.asm").unlink()
        found = {(leak.line, part) for leak in tvla(stored).leaks for part in leak.components}
    assert {(2, "operand-a"), (2, "control-flow")} <= found


def test_traces_are_the_same_in_pieces_threads_windows_and_copies(tmp_path):
    scaffold(tmp_path, "tag8")
    whole = Experiment(tmp_path, 200, seed=1, jobs=1, scope="cw-lite")
    traces, pieces = whole.read(), np.zeros((200, whole.samples), whole.dtype)
    for batch in Experiment(tmp_path, 200, seed=1, jobs=2, scope="cw-lite").batches(max_bytes=5000):
        columns = slice(batch.first_sample, batch.first_sample + batch.traces.shape[1])
        pieces[batch.first_row : batch.first_row + len(batch), columns] = batch.traces
    assert batch.first_sample and np.array_equal(pieces, traces)
    assert np.array_equal(
        Experiment(tmp_path, 200, seed=1, scope="cw-lite", window="8:40").read(), traces[:, 8:40]
    )
    assert np.array_equal(pickle.loads(pickle.dumps(whole)).read(), traces)


def test_a_routine_as_a_window_has_what_it_calls(tmp_path):
    source = target(
        tmp_path,
        "call outer",
        "call inner",
        "halt",
        "outer: call inner",
        "ret",
        "inner: nop",
        "ret",
    )
    assert [Experiment(source, 1, window=name).samples for name in ("outer", "inner")] == [7, 6]


@pytest.mark.parametrize(
    ("lines", "found"),
    [
        (["xor text, key", "bz .end", "nop", ".end:"], [(2, "condition")]),
        (["add text, key", "ldi acc, 0", "rlc acc", "skipc acc, 0", "nop"], [(4, "condition")]),
        (["shr key", "bc .end", "nop", ".end:"], [(2, "condition")]),
        (["ldi pch, 0", "lutl key", "skips key, 0", "nop"], [(2, "index"), (3, "condition")]),
        (["mov acc, key", "andi 3", "addi spare", "mov x, acc", "inc @x"], [(5, "index")]),
        (["mov acc, key", "andi 0x0f", "swap acc", "skips acc, 0", "nop"], []),
        (["shl key", "skips key, 0", "nop", "bc .end", "nop", ".end:"], [(4, "condition")]),
        (
            ["shr key", "rlc text", "skips text, 1", "nop", "skips text, 0", "nop"],
            [(5, "condition")],
        ),
        (["xor key, key", "bz .end", "nop", ".end:"], []),
        (["add key, text", "dec text", "bz .end", "nop", ".end:"], []),
        (["skips text, 0", "xor text, key"], []),
        ([".declassify key", "skips key, 0", "nop"], []),
    ],
)
def test_timing_follows_secret_bits(tmp_path, lines, found):
    result = timing(target(tmp_path, *lines, "halt"), runs=64, seed=1)
    assert [(leak.line, leak.cause) for leak in result.leaks] == found
    assert result.verdict == ("leak" if found else "none-detected")
    assert len(result.declassified) == lines[0].startswith(".declassify")


_TWICE = ["mov spare, text", "add spare, key", "mov spare+1, text", "add spare+1, key"]
_CHECKED = ["xor spare+1, spare", "bnz .bad", "mov io, spare", "halt", ".bad: alarm"]
_LATE = ["mov io, spare", "xor spare+1, spare", "bnz .bad", "halt", ".bad: alarm"]


@pytest.mark.parametrize(("ending", "released"), [(_CHECKED, False), (_LATE, True)])
def test_an_alarm_counts_only_if_nothing_wrong_has_left(tmp_path, ending, released):
    source = target(tmp_path, *_TWICE, *ending, port=True)
    outcomes = fault(source, faults=["skip"], window="0:2", values=VALUES, follow_up=False).outcomes
    assert (outcomes["detected"], outcomes["wrong_output"]) == ((0, 2) if released else (2, 0))


def test_a_loop_abort_leaves_the_loop_at_each_turn(tmp_path):
    source = target(tmp_path, "ldi acc, 5", ".turn: inc text", "dec acc", "bnz .turn", "halt")
    result = fault(source, faults=["loop-abort"], values=VALUES)
    assert sorted(one.outputs["out"][0] - 0x75 for one in result.wrong_outputs()) == [1, 2, 3, 4]


def test_faults_equal_a_patched_program_and_changed_inputs(tmp_path):
    lines = ["add text, key", "call .more", "rotl text", "halt", ".more: xor text, key", "ret"]
    bench = Experiment(target(tmp_path, *lines), 1, values=VALUES)._fault_bench(
        detectors=(), patience=4
    )
    skip, flip = [2, 1, 0, 0, 0, 0], [0, 1, 2, 8, 0xFFFF_FFFF, 4]
    back, word = [3, 1, 2, 5, 0xFFFF_FFFF, 1], [4, 1, 4, 0, 0xFFFF_FFFF, 0x40]
    got = bench.inject(np.array([[skip], [flip], [back], [word]], np.uint32)).outputs["out"].ravel()

    def answer(number, line, key=0x9C):
        changed = target(tmp_path, *lines[:number], line, *lines[number + 1 :])
        return run(changed, values=VALUES | {"key": bytes([key])}).outputs["out"][0]

    assert got.tolist() == [
        answer(4, ".more: nop"),
        answer(0, lines[0], 0x98),
        answer(2, "nop"),
        answer(2, "rotr text"),
    ]
    described = [bench.describe(np.array(one, np.uint32)).effect for one in (flip, back)]
    assert described == ["flip bit 2 of key", "flip bit 0 of the return address"]


def test_cost_has_code_registers_and_the_area_of_core_and_rom(tmp_path):
    scaffold(tmp_path, "tag8")
    found = cost(tmp_path, runs=4)
    assert (found.code_bytes, found.ram_bytes, found.cycles) == (2 * (13 + 256), 10, 39)
    # Eight whole registers, pch and status; the counter and its stack; the instruction.
    assert found.flip_flops == 8 * 8 + 4 + 3 + 4 * 12 + 16
    assert found.area_ge == pytest.approx(sum(module.area_ge for module in found.modules), abs=0.01)
    assert "tag8_rom" in [module.module for module in found.modules if module.area_ge]


def test_single_stepping(tmp_path):
    source = target(
        tmp_path, "call double", "mov io, text", "halt", "double: shl text", "ret", port=True
    )
    core = Tag8Simulator(source, values=VALUES)
    assert (core.step().place.line, core.cycles, [one.line for one in core.calls]) == (4, 2, [1])
    assert core.step().registers["text"] == b"\xea" and core.step(-5).registers["text"] == b"\x75"
    assert (core.step_over().place.line, core.calls) == (2, ())
    assert (core.run().status, core.sent, core.step(9).instructions) == ("halt", b"\xea", 5)
    assert (
        core.step(-5).run("double").instructions == 1 and core.run("main.asm:3").instructions == 4
    )
    with pytest.raises(InputError, match="no instruction comes from line 9"):
        core.run("9")


def test_the_step_command_follows_a_program_into_its_crash(tmp_path, monkeypatch):
    source = target(tmp_path, "inc text", "ret")
    monkeypatch.setattr("sys.stdin", io.StringIO("\nS 1\nq\nstep\n"))
    done = leaklab("step", source, "text=41")
    assert (done.status, done.out.count("next:")) == (0, 3)
    assert "text  42" in done.out and "At main.asm:2 it returned with no call" in done.out
    monkeypatch.setattr("sys.stdin", io.StringIO("jump\n"))
    assert "'jump' is no command" in leaklab("step", source).err
    assert "this needs a tag8 target" in leaklab("step", "aes128/plain@cortex-m4").error
