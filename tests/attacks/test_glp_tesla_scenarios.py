"""The fault attacks on GLP and ring-TESLA, and which check stops which."""

import sys

import numpy as np
import pytest

from leaklab.attacks import list_scenarios, play
from leaklab.attacks.playing.scenario import Claim, Truth
from leaklab.attacks.scenarios import _reduction, _signatures
from leaklab.attacks.scenarios._glp_tesla import SIGNERS
from leaklab.evaluation import evaluate
from leaklab.targets.lattice.rings import Ring
from tests.support.commands import leaklab

CHECKS = ("loop-count", "zero", "recompute", "verify-after-sign")
#: The checks that stop each single fault by themselves. It gets past each of the others.
STOPPED_BY = {
    "loop-abort": ("loop-count", "zero", "recompute"),
    "zero-nonce": ("loop-count", "zero", "recompute"),
    "zero-coins": ("recompute",),
    "randomise-coins": ("recompute",),
    "skip-nonce-addition": ("recompute", "verify-after-sign"),
    "randomise-key": ("verify-after-sign",),
    "zero-secret": ("loop-count", "zero", "recompute"),
    "zero-error": ("loop-count", "zero", "recompute"),
    "skip-key-addition": ("recompute",),
    "randomise-error": ("zero", "recompute"),
    "zero-challenge": ("zero", "recompute"),
    "skip-subtraction": ("recompute",),
    "skip-comparison": ("recompute",),
    "randomise-verdict": ("recompute",),
}
QUICK = {
    ("ringtesla1", "loop-abort", "loop-count"),
    ("ringtesla1", "loop-abort", "verify-after-sign"),
    ("ringtesla1", "zero-challenge", "all"),
    ("ringtesla1", "randomise-verdict", "loop-count"),
}


def assert_outcome(result, stopped):
    if stopped:
        assert result.verified is None and result.detected > 0
    else:
        assert result.verified


@pytest.mark.parametrize(
    ("name", "attack", "check"),
    [
        pytest.param(*case, marks=[pytest.mark.full] * (case not in QUICK))
        for name in ("glp", "ringtesla1")
        for one in list_scenarios(f"{name}/plain")
        if one.countermeasure
        for check in (*CHECKS, "all")
        for case in [(name, one.name, check)]
    ],
)
def test_each_check_alone_and_all_together(name, attack, check):
    result = play(attack, f"{name}/ced,check={check}", seed=1, jobs=1)
    assert_outcome(result, stopped=check == "all" or check in STOPPED_BY[attack])


@pytest.mark.parametrize("attack", ["skip-key-addition", "zero-challenge", "zero-nonce"])
def test_plain_glp_falls_in_each_operation(attack):
    assert play(attack, "glp/plain", seed=1, jobs=1).verified


def test_a_copy_that_draws_its_challenge_unusually_slowly_still_aims_true():
    assert play("skip-nonce-addition", "ringtesla2/plain", 24, seed=139, jobs=1).verified


@pytest.mark.full
@pytest.mark.parametrize("target", ["glp/shuffled", "ringtesla2/shuffled", "ringtesla1/masked"])
def test_neither_shuffling_nor_masking_stops_a_loop_abort(target):
    assert play("loop-abort", target, seed=1, jobs=1).verified


@pytest.mark.parametrize(
    ("attack", "target", "stopped"),
    [
        ("skip-comparison-double", "ringtesla1/ced", False),
        pytest.param("loop-abort-double", "ringtesla1/ced", True, marks=pytest.mark.full),
    ],
)
def test_two_faults(attack, target, stopped):
    assert_outcome(play(attack, target, seed=1, jobs=1), stopped)


@pytest.mark.parametrize("name", ["glp", "ringtesla2"])
def test_only_the_devices_key_passes_the_judge(name):
    keys, other = (_signatures.key_pair(name, np.full((1, 64), i, np.uint8)) for i in (0, 1))
    own, foreign = Claim(keys.secret["sk"]), Claim(other.secret["sk"])
    assert _signatures.key_signs(own, Truth(name, keys, []))
    assert not _signatures.key_signs(foreign, Truth(name, keys, []))
    generated = Truth(name, keys, [{"pk": np.frombuffer(other.public["pk"], np.uint8)[None]}])
    assert _signatures.key_signs(foreign, generated) and not _signatures.key_signs(own, generated)


def test_only_what_the_device_accepted_is_a_forgery():
    keys = _signatures.key_pair("glp", np.zeros((1, 64), np.uint8))
    claim = Claim(recovered={"message": b"m", "signature": b"s"})

    def judged(**changes):
        run = {**claim.recovered, **keys.public, "valid": b"\1", **changes}
        rows = {name: np.frombuffer(value, np.uint8)[None] for name, value in run.items()}
        return _signatures.forgery_accepted(claim, Truth("glp", keys, [rows]))

    assert judged()
    assert not (
        judged(valid=b"\0") or judged(message=b"x") or judged(pk=bytes(SIGNERS["glp"].pk_size))
    )


@pytest.mark.parametrize(
    ("q", "deviation", "count"), [(12289, 0.6, 40), (8399873, 30, 20), (12289, 1, 0)]
)
def test_the_loop_abort_lattice(q, deviation, count):
    ring, random = Ring(512, q), np.random.default_rng(1)
    s = np.rint(random.normal(0, deviation, 512)).astype(np.int64)
    c, places = ring.inverse_ntt(random.integers(1, q, 512)), random.permutation(512)
    z = ring.multiply(s, c)
    z[places[:count]] += random.integers(q, size=count)
    assert (_signatures.small_quotient(ring, z, c, deviation, places[:count]) == s).all()
    z[places[-1]] += 1
    assert _signatures.small_quotient(ring, z, c, deviation, places[:count]) is None


def test_echelon_drops_dependent_rows():
    rows, pivots = _reduction.echelon(np.array([[0, 2, 4, 1], [0, 4, 1, 2], [0, 1, 2, 0]]), 7)
    assert (rows.tolist(), pivots) == ([[0, 1, 2, 0], [0, 0, 0, 1]], [1, 3])


def test_without_fpylll_nothing_has_withstood(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "fpylll", None)
    assert "leaklab[lattice]" in leaklab("attack", "loop-abort", "ringtesla1/ced").error
    only = [
        one
        for one in list_scenarios("ringtesla1/ced")
        if one.name in ("loop-abort", "zero-challenge")
    ]
    monkeypatch.setattr("leaklab.attacks.list_scenarios", lambda target: only)
    (tmp_path / "plan.toml").write_text('seed = 1\nonly = ["faults"]\nfaults.runs = 1\n')
    (row,) = evaluate(["ringtesla1/ced"], tmp_path / "report", plan=tmp_path / "plan.toml").rows
    assert row.findings["faults"].state == "failed"
    assert "leaklab[lattice]" in row.findings["faults"].summary
