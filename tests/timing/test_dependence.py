"""What depends on a secret in compiled firmware: cases that must fire, and cases that must not."""

import pytest

from leaklab.analysis import Cache, timing
from leaklab.errors import InputError
from tests.support.built_in import each, symmetric
from tests.support.commands import FIRMWARE, leaklab

CORES = pytest.mark.parametrize("core", ["cortex-m4", "cortex-m0"])
CASES = FIRMWARE / "timing"


def judge(operation, core="cortex-m4", **settings):
    return timing(f"{CASES}@{core}", operation=operation, runs=256, seed=1, **settings)


def causes(result):
    return {(leak.cause, leak.confirmed) for leak in result.leaks}


@CORES
def test_plain_aes_leaks_through_xtime_and_the_sbox(core):
    done = leaklab("timing", f"aes128/plain@{core}", "-n", 128, "--seed", 1, "--json")
    assert (done.status, done.json["verdict"]) == (1, "leak")
    branches, addresses = (
        [leak for leak in done.json["leaks"] if leak["kind"] == kind]
        for kind in ("branch", "address")
    )
    assert {(leak["function"], leak["source"]) for leak in branches} == {
        ("xtime", "if (value & 0x80) {")
    }
    assert sum(leak["count"] for leak in branches) == 9 * 16
    assert {(leak["symbol"], leak["crosses_lines"]) for leak in addresses} == {("aes_sbox", True)}
    assert sum(leak["count"] for leak in addresses) == 10 * 20
    assert all(leak["confirmed"] and leak["line"] for leak in done.json["leaks"])
    assert done.json["cycles"][0] < done.json["cycles"][1]


@each(lambda target: target.variant == "constant-time" and symmetric(target))
def test_every_constant_time_target_is_cleared(target):
    done = leaklab("timing", target, "-n", 64, "--seed", 1, "--json")
    assert (done.status, done.json["verdict"], done.json["leaks"]) == (0, "none-detected", [])


def test_masked_lookups_are_findings_that_say_they_are_randomised():
    result = timing("aes128/masked", runs=64, seed=1)
    assert {(leak.kind, leak.randomised) for leak in result.leaks} == {("address", True)}
    assert {leak.symbol for leak in result.random_dependent} == {"aes_sbox"}
    assert result.cycles[0] == result.cycles[1]


@CORES
def test_a_division_is_traced_to_the_line_that_asks_for_it(core):
    result = judge("divide", core)
    if core == "cortex-m4":
        assert causes(result) == {("division", True)}
        assert "secret[0] /" in result.leaks[0].source
    else:
        assert ("condition", True) in causes(result)
        assert all("secret[0] /" in leak.callers[0].source for leak in result.leaks)
        assert "called at timing.c:" in str(result)


@CORES
def test_a_branch_that_no_input_takes_is_an_unconfirmed_finding(core):
    result = judge("rare", core)
    assert (result.verdict, causes(result)) == ("leak", {("condition", False)})
    assert any("sink = 1" in place.source for place in result.unexecuted)


@CORES
def test_edge_values_confirm_a_test_for_zero(core):
    assert causes(judge("zero", core)) == {("condition", True)}


@CORES
@pytest.mark.parametrize("operation", ["cancelled", "fields", "overwritten", "public_only"])
def test_what_no_secret_bit_reaches_is_clear(operation, core):
    result = judge(operation, core)
    assert (result.verdict, result.leaks) == ("none-detected", ())


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        ("indirect", {"target"}),
        ("table_branch", {"target", "index"}),
        ("conditional_load", {"conditional-cost", "conditional-access"}),
        ("conditional_move", set()),
        ("selected_then_tested", {"condition"}),
        ("unaligned", {"index", "alignment"}),
        ("carried", {"condition"}),
        ("copied", {"index"}),
        ("by_value", {"index"}),
    ],
)
def test_each_cause(operation, expected):
    assert causes(judge(operation)) == {(cause, True) for cause in expected}


def test_a_conditional_return_is_placed_at_its_comparison():
    (leak,) = timing("password/plain@cortex-m4", runs=64, seed=1).leaks
    assert (leak.kind, leak.confirmed, leak.count) == ("branch", True, 16)
    assert "password[i] != guess[i]" in leak.source


@pytest.mark.parametrize(
    "build", ["cortex-m4", "cortex-m0", "cortex-m0,compiler=gcc", "cortex-m4,opt=0"]
)
def test_declassified_values_are_listed_and_clear_nothing_else(build):
    result = judge("declassified", build)
    assert result.verdict == "none-detected"
    assert {(mark.source, mark.size) for mark in result.declassified} == {
        ("LL_DECLASSIFY(accept);", None),
        ("LL_DECLASSIFY(copy, 4);", 4),
    }
    (leak,) = judge("declassified_too_little", build).leaks
    assert leak.kind == "address"


def test_randomness_counts_only_when_it_is_named_as_a_secret():
    result = judge("nonce")
    assert (result.verdict, len(result.random_dependent)) == ("none-detected", 1)
    assert causes(judge("nonce", secret=["nonce"])) == {("index", True)}


def test_a_small_table_crosses_only_small_cache_lines():
    found = [judge("copied", cache=Cache(line_size=size)).leaks[0] for size in (8, 16)]
    assert [(leak.symbol, leak.crosses_lines) for leak in found] == [
        ("table", True),
        ("table", False),
    ]


def test_a_window_narrows_the_findings_and_says_so():
    narrowed = {
        window: timing("aes128/plain", runs=64, seed=1, window=window)
        for window in ("sub_bytes", "shift_rows", "0:200")
    }
    assert {leak.function for leak in narrowed["sub_bytes"].leaks} == {"sub_bytes"}
    assert {leak.function for leak in narrowed["0:200"].leaks} == {"aes_expand_step"}
    assert narrowed["shift_rows"].verdict == "none-detected"
    assert "the window leaves out" in str(narrowed["shift_rows"])


def test_a_window_still_shows_what_a_branch_outside_it_decides():
    assert ("condition", True) in causes(judge("implicit", window="spin"))


def test_work_outside_the_trigger_is_judged():
    assert judge("before_trigger").verdict == "leak"


def test_a_crash_on_an_edge_value_is_inconclusive():
    result = judge("fragile")
    assert result.verdict == "inconclusive"
    assert "trapped at" in result.reasons[0]


def test_bad_requests_are_refused(tmp_path):
    assert "never called" in leaklab("timing", CASES, "--window", "spin").error
    assert "starts after" in leaklab("timing", CASES, "--window", "9000:").error
    assert "unknown input" in leaklab("timing", CASES, "--secret", "nope").error
    assert "power of two" in leaklab("timing", CASES, "--cache-line", 48).error
    assert "number of runs" in leaklab("timing", CASES, "-n", 0).error
    with pytest.raises(InputError, match="no secret input"):
        judge("no_secret")


@pytest.mark.parametrize("operation", ["divide", "cancelled"])
def test_plots(operation, tmp_path):
    leaklab("timing", CASES, "--operation", operation, "-n", 64, "--plot", tmp_path / "plot.png")
    assert (tmp_path / "plot.png").stat().st_size > 5000
