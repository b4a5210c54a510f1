"""Every masked target, found by itself, holds, and its controls leak."""

import itertools

import pytest

from leaklab.captures.netlist.simulator import DEFAULT_ASSIGNMENTS
from tests.support.built_in import TARGETS, case, cycles, symmetric
from tests.support.commands import leaklab, measured

MASKED = [target for target in TARGETS if target.variant == "masked"]
#: These mask a part, and say so. Their own tests look at that part.
PARTLY_MASKED = [
    t for t in MASKED if t.name.startswith(("ake/", "bliss", "dlp_signature", "mldsa"))
]
#: Few traces reach these signers' late attempts, so a test covers the first. Only its last third
#: uses the key.
FIRST_ATTEMPT = {"glp": 1_880_000, "ringtesla1": 2_300_000, "ringtesla2": 2_450_000}
#: The cycles that a quick run needs to get well into the first use of the key.
LATE_START = {"ntru401": 4_000_000}
ZEROS = ["--input", "plaintext=" + "00" * 16, "--key", "00" * 16]

#: The cycles that a quick run may simulate under each model, which is about half a second's worth.
QUICK_CYCLES = {"value": 2e8, "full": 2e8, "toggle": 4e6, "glitch": 1e5}


def cases(firmware, rtl):
    """Each cipher with each of its platform's pairs of a model and a choice of inputs."""
    ciphers = filter(symmetric, MASKED)
    listed = [case(t, *one) for t in ciphers for one in (rtl if t.platform == "rtl" else firmware)]
    return pytest.mark.parametrize(("target", "model", "inputs"), listed)


def tvla(target, traces, *more, through=leaklab):
    return through("tvla", target, "-n", traces, "--noise", 0, "--seed", 1, "--json", *more)


def options(target, model, inputs):
    fields = [field for field in target.operation().inputs if field.role != "random"]
    chosen = {
        "usual": [],
        "zeros": [word for f in fields for word in ("--input", f"{f.name}={'00' * f.size}")],
        "key": [word for f in fields if f.role == "secret" for word in ("--vary", f.name)],
    }
    return "--model", model, *chosen[inputs]


def affordable(target, model, effort=1, least=128):
    return min(max(int(effort * QUICK_CYCLES[model] / cycles(target)), least), 20_000 * effort)


def assert_clean(done, model, traces):
    assert (done.status, done.json["verdict"], done.json["traces"]) == (0, "none-detected", traces)
    assert done.json["provenance"]["model"] == model and done.json["window"] is None


@cases(
    firmware=[("value", "usual"), ("full", "zeros"), ("full", "key")],
    rtl=[("toggle", "usual"), ("glitch", "zeros"), ("toggle", "key")],
)
def test_no_first_order_leak(target, model, inputs):
    traces = affordable(target, model, least=1024)
    assert_clean(tvla(target, traces, *options(target, model, inputs)), model, traces)


@pytest.mark.full
@cases(
    firmware=[(model, inputs) for model in ("value", "full") for inputs in ("usual", "zeros")],
    rtl=[("glitch", "usual"), ("glitch", "zeros")],
)
def test_no_first_order_leak_in_a_million_traces(target, model, inputs):
    done = tvla(target, 1_000_000, *options(target, model, inputs), through=measured)
    assert_clean(done, model, 1_000_000)
    assert done.peak_bytes < 1e9


@pytest.mark.full
@cases(firmware=[("value", "key"), ("full", "key")], rtl=[("glitch", "key")])
def test_the_key_is_masked_too(target, model, inputs):
    assert_clean(tvla(target, 100_000, *options(target, model, inputs)), model, 100_000)


@cases(firmware=[("value", "usual")], rtl=[("glitch", "usual")])
def test_masks_off_leaks(target, model, inputs):
    done = tvla(target, 256, "--masks-off", *options(target, model, inputs))
    assert (done.status, done.json["verdict"]) == (1, "leak")


def opening(target):
    """The first cycles, which are all that a quick run or a control sees of a long operation."""
    model = "toggle" if target.platform == "rtl" else "value"
    usual = int(QUICK_CYCLES[model] / affordable(target, model))
    return (LATE_START | FIRST_ATTEMPT).get(target.primitive, usual)


def whole(target):
    """Windows that cover every sample, each with sums of at most 3 GB."""
    count = 1 + cycles(target) // 64_000_000
    edges = [part * cycles(target) // count for part in range(count)]
    return [f"{start}:{stop}" for start, stop in itertools.pairwise([*edges, ""])]


@pytest.mark.parametrize(
    ("target", "effort"),
    [
        case(t, e, full=e > 1)
        for t in MASKED
        if not (symmetric(t) or t in PARTLY_MASKED)
        for e in (1, 30)
    ],
)
def test_other_masked_targets_hold_and_leak_with_masks_off(target, effort):
    model = "value" if target.platform != "rtl" else "glitch" if effort > 1 else "toggle"
    traces = affordable(target, model, effort)
    # Each assignment of delays takes a core of thousands of cycles half a minute.
    delays = 2 if cycles(target) > 2000 else len(DEFAULT_ASSIGNMENTS)
    more = ["--model", model, *["--delays", delays] * (model == "glitch")]
    start = f":{opening(target) * (delays if model == 'glitch' else 1)}"
    for window in [start] if effort == 1 or target.primitive in FIRST_ATTEMPT else whole(target):
        done = tvla(target, traces, "--window", window, *more)
        found = (done.status, done.json["verdict"], done.json["traces"])
        assert found == (0, "none-detected", traces)
    done = tvla(target, 128, "--masks-off", "--window", start, *more)
    assert (done.status, done.json["verdict"]) == (1, "leak")


@pytest.mark.parametrize(
    "target", [case(t, full=t.primitive != "dlp_signature512") for t in PARTLY_MASKED]
)
def test_what_is_masked_in_part_leaks_as_a_whole(target):
    done = tvla(target, 128, "--model", "value")
    assert (done.status, done.json["verdict"]) == (1, "leak")


def test_a_long_run_keeps_to_bounded_memory():
    done = tvla("aes128/masked@cortex-m4", 50_000, through=measured)
    assert_clean(done, "full", 50_000)
    assert done.peak_bytes < 1e9


@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m0"])
def test_one_share_overwrite_is_caught_and_located(core):
    flawed = f"aes128/masked@{core},flaw=share-overwrite"
    (leak,) = tvla(flawed, 1000).json["leaks"]
    assert (leak["function"], leak["component"]) == ("ll_masked_lookup", "register")
    assert "deliberate flaw" in leak["source"]
    assert tvla(flawed, 10_000, "--model", "value").json["verdict"] == "none-detected"


@pytest.mark.parametrize("model", ["toggle", pytest.param("glitch", marks=pytest.mark.full)])
def test_two_shares_in_a_core_leak_at_second_order(model):
    done = tvla("aes128/masked@rtl", 20_000, "--model", model, "--order", 2, *ZEROS)
    assert done.json["verdict"] == "leak"


@pytest.mark.full
def test_a_core_without_its_multipliers_registers_is_caught_and_located():
    flawed, first_round = "aes128/masked@rtl,flaw=no-register", ("--window", "0:96")
    leaks = tvla(flawed, 50_000, "--model", "glitch", *first_round, *ZEROS).json["leaks"]
    assert leaks and all(leak["file"].endswith("ll_dom_mul.v") for leak in leaks)
    assert tvla(flawed, 200_000, "--model", "register", *ZEROS).json["verdict"] == "none-detected"
