"""Programs written against a release keep working, and the files that it stored still open.

``released/N`` holds files in format N, as that release wrote them. Never make them again.
"""

import h5py
import numpy as np
import pytest

from leaklab import attacks
from leaklab.analysis import tvla
from leaklab.captures import Experiment, open_traces
from leaklab.evaluation import evaluate
from leaklab.teaching import mark_challenge
from scripts import interface
from tests.support.commands import ROOT

RELEASED = ROOT / "tests" / "released"
FORMAT_1 = RELEASED / "1"


def test_no_released_name_has_gone_or_become_required():
    now = interface.interface()
    for name, members in interface.read(RELEASED / "interface.txt").items():
        optional = {member.removesuffix("=") for member in now[name]}
        assert set(members) <= {*now[name], *optional}, name
        required = {member for member in now[name] if member[0] not in ".-" and member[-1] != "="}
        assert required <= set(members), name


def test_only_the_documented_packages_offer_names():
    offering = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for path in (ROOT / "leaklab").rglob("*.py")
        if "\n__all__" in path.read_text()
    }
    assert offering == set(interface.PACKAGES)


def test_every_attack_answers_in_the_same_words():
    traces = Experiment("aes128/plain", 50, window="1100:1300", seed=1)
    for result in (
        attacks.cpa(traces),
        attacks.dfa(bytes(16), [bytes(15) + b"\1"]),
        attacks.sifa(traces.field("ciphertext"), np.zeros(50, int)),
        attacks.fault("aes128/plain", 100, seed=1),
        attacks.timing("aes128/plain", runs=200, seed=1),
        attacks.scan("present80/plain@rtl", score=False, seed=1),
        attacks.play("zero-r1", "ringlwe256/plain", seed=1),
    ):
        for name in ("key", "verified", "bits_left", "recovered", "provenance"):
            assert hasattr(result, name) and name in result.to_dict(), (result, name)


@pytest.mark.parametrize(
    ("name", "max_t", "file"),
    [("firmware.h5", 7.00, "plain.c"), ("rtl.h5", 11.18, "present80_plain.v")],
)
def test_a_trace_file_opens_whole_and_still_places_its_leaks(name, max_t, file):
    traces = open_traces(FORMAT_1 / name)
    with h5py.File(FORMAT_1 / name) as plain:
        assert np.array_equal(traces.read(), plain["traces"])
        assert all(np.array_equal(traces.field(n), rows) for n, rows in plain["data"].items())
    result = tvla(traces)
    assert result.max_t == pytest.approx(max_t, abs=0.01)
    assert any(leak.file.endswith(file) for leak in result.leaks)


def test_a_profile_still_gives_the_key():
    victim = Experiment("aes128/plain", 100, window="1100:1300", seed=2)
    assert attacks.template(victim, FORMAT_1 / "profile.npz").verified


def test_results_still_serve_as_a_baseline(tmp_path):
    baseline = FORMAT_1 / "results.json"
    assert (
        evaluate("password/plain", tmp_path, only=["timing", "cost"], baseline=baseline).status == 0
    )
    assert evaluate("password/plain", tmp_path, only=["cost"], baseline=baseline).status == 1


def test_a_challenge_is_still_marked():
    (mark,) = mark_challenge(FORMAT_1, {"s1001": "3bc6a1d23616fa58287a4a4bafe331df"}).marks
    assert mark.result == "right"
