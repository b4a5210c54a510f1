"""The two-set rule, curves, exclusions, specific tests and the fixed-against-random key."""

import numpy as np
import pytest
from scipy import stats

from leaklab.analysis import detection, tvla
from leaklab.captures import ArrayTraces, Experiment, Metadata, capture
from leaklab.errors import InputError
from leaklab.targets.aes128.model import SBOX, encrypt
from tests.support.commands import leaklab
from tests.support.statistics import Chopped, assert_rare, share_out

ROWS = 2000
GROUPS = np.random.default_rng(0).permutation(np.arange(ROWS) % 2)
FIELDS = {
    "text": 'size = 4, role = "public", default = "00000000"',
    "key": 'size = 4, role = "secret", default = "00000000"',
}
TWO_STEPS = """static volatile uint32_t sink;
static LL_NOINLINE void load_text(uint32_t *text) { (void)*(volatile uint32_t *)text; }
static LL_NOINLINE void load_key(uint32_t *key) { sink = *key; }
void f(uint32_t *text, uint32_t *key) { load_text(text); load_key(key); }"""


@pytest.fixture
def noise():
    return np.random.default_rng(1).normal(size=(ROWS, 40))


def welch(traces, groups):
    return stats.ttest_ind(traces[groups == 0], traces[groups == 1], equal_var=False).statistic


def test_two_sets_must_agree_in_sample_and_sign(noise):
    early = np.arange(ROWS) < ROWS // 2
    noise[:, 3] += GROUPS * np.where(early, 1, -1)
    noise[:, 9] += GROUPS
    noise[:, 20] += GROUPS * early
    noise[:, 21] += GROUPS * ~early
    first, second = welch(noise[early], GROUPS[early]), welch(noise[~early], GROUPS[~early])
    result = tvla(noise, GROUPS, rule="two-set")
    assert (result.rule, result.threshold, result.alpha) == ("two-set", 4.5, None)
    assert [leak.sample for leak in result.leaks] == [9]
    assert result.two_set.max_t == pytest.approx(min(abs(first[9]), abs(second[9])))
    default = tvla(noise, GROUPS)
    assert (default.rule, default.failing_samples, default.two_set) == (
        "corrected",
        3,
        result.two_set,
    )
    assert default.threshold == result.corrected_threshold
    assert "Two-set rule at 4.5: fails at 1 sample" in str(default)


def test_two_sets_are_clean_only_where_the_whole_run_is_too(noise):
    assert tvla(noise, GROUPS, rule="two-set").verdict == "none-detected"
    noise[:1000, 7] += GROUPS[:1000]
    result = tvla(noise, GROUPS, rule="two-set")
    assert (result.verdict, result.two_set.fails) == ("inconclusive", False)
    assert "fails the corrected threshold" in result.reasons[0]


@pytest.mark.parametrize("rows", [1, ROWS])
def test_two_sets_need_both_classes_in_each_half(noise, rows):
    result = tvla(noise[:rows], np.sort(GROUPS)[:rows], rule="two-set")
    assert (result.verdict, result.two_set.fails) == ("inconclusive", None)


def test_long_traces_get_two_sets_only_on_request(noise, monkeypatch):
    monkeypatch.setattr(detection, "_TWO_SET_SAMPLES", 39)
    assert tvla(noise, GROUPS).two_set is None
    assert tvla(noise, GROUPS, rule="two-set").two_set.fails is False


def test_the_curve_is_the_test_of_the_first_traces(noise, monkeypatch, tmp_path):
    noise[:, 5] += 0.5 * GROUPS
    calls = []
    result = tvla(noise, GROUPS, curve=True, progress=lambda done, _: calls.append(done))
    curve = result.curve
    assert calls == sorted(calls) and calls[-1] == curve.traces[-1] == ROWS
    expected = [np.abs(welch(noise[:n], GROUPS[:n])).max() for n in curve.traces]
    np.testing.assert_allclose(curve.max_t, expected)
    passed = np.array(expected) > curve.thresholds
    assert 200 < curve.traces_to_detection == curve.traces[passed.argmax()] < 1000
    assert curve.thresholds[-1] > result.threshold
    assert len(result.plot(tmp_path / "curve.png").axes) == 2

    parts = share_out(monkeypatch)
    merged = tvla(Chopped(noise, {"group": GROUPS}), curve=True)
    assert parts and merged.curve.traces_to_detection == curve.traces_to_detection
    np.testing.assert_allclose(merged.curve.max_t, curve.max_t)
    np.testing.assert_allclose(merged.t, result.t)
    assert merged.two_set.max_t == pytest.approx(result.two_set.max_t)


@pytest.mark.parametrize("room", [10_000, 400_000_000])
def test_looks_that_share_a_pass_see_what_they_would_alone(noise, monkeypatch, room):
    class Counted(Chopped):
        def batches(self, *ranges, **options):
            passes.append(ranges)
            return super().batches(*ranges, **options)

    def looked(room):
        passes.clear()
        monkeypatch.setattr(detection, "_LOOKS_BYTES", room)
        result = tvla(Counted(noise, data), order=2, curve=True)
        return (result.t.tolist(), result.curve, result.two_set, result.verdict), len(passes)

    lengths = noise.shape[1] - np.random.default_rng(1).integers(0, 4, ROWS)
    data, passes = {"group": GROUPS, "length": lengths}, []
    (alone, many), (shared, few) = looked(0), looked(room)
    assert shared == alone and many >= len(alone[1].traces)
    assert few == 1 if room > 10_000 else 1 < few < many


def test_a_leak_that_later_traces_wash_out_is_not_clean(noise):
    assert tvla(noise, GROUPS, curve=True).curve.traces_to_detection is None
    noise[:400, 5] += 2 * (GROUPS[:400] - 0.5) * np.repeat([1, -1], 200)
    result = tvla(noise, GROUPS, curve=True)
    assert result.verdict == "inconclusive" and "look for drift" in result.reasons[0]


@pytest.mark.parametrize("runs", [60, pytest.param(1000, marks=pytest.mark.full)])
def test_repeated_looks_keep_false_alarms_within_alpha(runs):
    rng, alarms = np.random.default_rng(2), np.zeros(3, int)
    for _ in range(runs):
        result = tvla(rng.normal(size=(600, 20)), GROUPS[:600], alpha=0.05, curve=True, jobs=1)
        detected = result.curve.traces_to_detection is not None
        alarms += detected, result.verdict == "leak", result.two_set.fails
    for count in alarms:
        assert_rare(count, runs)


@pytest.mark.parametrize("rule", ["corrected", "two-set"])
def test_an_exclusion_is_recorded_with_what_it_hides(noise, rule):
    noise[:, 12] += GROUPS
    noise[0, 13] = np.nan
    result = tvla(noise, GROUPS, exclude=["10:15=public", range(30, 99)], rule=rule, curve=True)
    assert (result.verdict, result.curve.traces_to_detection) == ("none-detected", None)
    assert str(result).startswith("No leak detected outside the exclusions, which fail")
    assert "Excluded: 10:15 (public): 5 samples, 1 failing" in str(result)
    hidden, quiet = result.to_dict()["exclusions"]
    assert hidden["max_t"] == abs(result.t[12]) > 15 > result.max_t
    assert (quiet["ranges"], quiet["failing"], quiet["reason"]) == ([[30, 40]], 0, None)
    noise[:, 15] += GROUPS
    result = tvla(noise, GROUPS, exclude={"10:15": "public"}, rule=rule, samples=range(11, 20))
    assert [leak.sample for leak in result.leaks] == [15] and result.exclusions[0].samples == 4


def test_a_timing_leak_cannot_be_excluded(noise):
    source = ArrayTraces(noise, {"group": GROUPS, "length": 39 + GROUPS})
    assert tvla(source, exclude="30:").verdict == "leak"


def test_a_function_is_excluded_by_name(own_target, tmp_path):
    folder = own_target(TWO_STEPS, FIELDS)
    settings = {"inputs": "fixed-vs-random", "seed": 1, "model": "value"}
    run, stored = Experiment(folder, 600, **settings), tmp_path / "t.h5"
    with capture(folder, 600, stored, **settings) as file:
        mapped = Metadata(source_map=file.metadata.source_map)
        for source in (run, file, ArrayTraces(file.read(), {"group": file.field("group")}, mapped)):
            assert tvla(source, exclude="load_key").leaks[0].function == "load_text"
            result = tvla(source, exclude="load_text")
            assert result.verdict == "none-detected" and result.exclusions[0].failing
    done = leaklab("tvla", stored, "--exclude", "load_text=public input", "--json")
    assert (done.status, done.json["exclusions"][0]["reason"]) == (0, "public input")
    assert "did you mean 'load_text'" in leaklab("tvla", stored, "--exclude", "load_txt").error


def test_a_fixed_against_a_random_key_finds_the_key_and_not_the_text(own_target):
    done = leaklab(
        "tvla",
        own_target(TWO_STEPS, FIELDS),
        "--vary",
        "key",
        "--model",
        "value",
        "-n",
        600,
        "--seed",
        1,
    )
    assert done.status == 1 and "fixed against random key" in done.out
    assert "load_key" in done.out and "load_text" not in done.out


@pytest.fixture
def sbox_set():
    """Sample i leaks bit i of the output of S-box 3."""
    rng = np.random.default_rng(3)
    plaintext = rng.integers(0, 256, (12_000, 16), np.uint8)
    key = np.tile(rng.integers(0, 256, 16, np.uint8), (len(plaintext), 1))
    values = SBOX[plaintext ^ key][:, 3]
    traces = rng.normal(values[:, None] >> np.arange(8) & 1, 0.3)
    return traces, {"plaintext": plaintext, "key": key}, values


def test_a_specific_test_takes_its_classes_from_the_intermediate(sbox_set, monkeypatch):
    traces, data, values = sbox_set
    source = ArrayTraces(traces, data)
    share_out(monkeypatch)
    result = tvla(source, specific="aes128.sbox:3:bit=6")
    np.testing.assert_allclose(result.t, welch(traces, values >> 6 & 1))
    assert [leak.sample for leak in result.leaks] == [6] and "bit-set traces" in str(result)
    assert tvla(source, specific="aes128.sbox:4:bit=6").verdict == "none-detected"
    result = tvla(source, specific="aes128.sbox:3:value=0x63")
    np.testing.assert_allclose(result.t, welch(traces, values != 0x63))
    assert result.failing_samples == 8
    with pytest.raises(InputError, match="needs random inputs"):
        tvla(ArrayTraces(traces, {**data, "group": values & 1}), specific="aes128.sbox:3:bit=6")


def test_a_specific_test_refuses_a_key_that_was_not_in_use(sbox_set):
    traces, data, _ = sbox_set
    outputs = {"ciphertext": encrypt(data["key"], data["plaintext"])}

    def run(metadata=None, **changes):
        source = ArrayTraces(traces, data | changes, metadata)
        return tvla(source, specific="aes128.sbox:3:bit=6")

    assert run(**outputs).verdict == "leak"
    with pytest.raises(InputError, match="does not give the stored ciphertext"):
        run(**outputs, key=data["key"] ^ 1)
    with pytest.raises(InputError, match="all zeros"):
        run(key=0 * data["key"])
    with pytest.raises(InputError, match="is in encrypt, not decrypt"):
        run(Metadata(operation="decrypt"))


def test_the_specific_command_runs_random_inputs():
    found = leaklab(
        "tvla",
        "aes128/plain@cortex-m4",
        "--specific",
        "aes128.sbox:3:bit=0",
        "-n",
        1500,
        "--seed",
        1,
        "--curve",
        "--json",
    ).json
    assert (found["verdict"], found["provenance"]["inputs"]) == ("leak", "random")
    assert found["curve"]["traces_to_detection"] < 1500


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "twoset"}, "did you mean 'two-set'"),
        ({"exclude": "0:"}, "cover every sample"),
        ({"exclude": "9:3"}, "A < B"),
        ({"exclude": [7]}, "a window is"),
        ({"exclude": "main"}, "do not say where main runs"),
        ({"specific": "aes128.sbox:0:bit=0"}, "not both"),
        ({"groups": None, "specific": "aes128.sbox"}, "POINT:PART:bit=N"),
        (
            {"groups": None, "specific": "aes128.sbox:16:bit=0"},
            "part of aes128.sbox is from 0 to 15",
        ),
        ({"groups": None, "specific": "aes128.sbox:0:bit=8"}, "from 0 to 7"),
        ({"groups": None, "specific": "aes128.sbox:0:bit=0"}, "needs each trace's plaintext"),
    ],
)
def test_bad_input_is_named(noise, options, message):
    with pytest.raises(InputError, match=message):
        tvla(**{"traces": noise, "groups": GROUPS, **options})
