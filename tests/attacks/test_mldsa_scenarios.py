"""The attacks on ML-DSA, and what each countermeasure does about them."""

import numpy as np
import pytest

from leaklab._bits import hamming_weight
from leaklab.attacks import list_scenarios, play
from leaklab.attacks.scenarios import _low_bits, _mldsa
from leaklab.targets.mldsa import model
from leaklab.targets.mldsa.encoding import RING, Q

FULL = pytest.mark.full
SINGLE_FAULTS = [one.name for one in list_scenarios("mldsa44/ced") if one.countermeasure == "ced"]


@pytest.mark.parametrize("name", model.SCHEMES)
def test_s1_gives_a_key_that_signs_and_a_near_miss_gives_none(name):
    scheme, seed = model.SCHEMES[name], np.ones((1, 32), np.uint8)
    pk, sk = scheme.keygen(seed)
    s1, message = scheme.unpack_sk(sk).s1[0], model.messages(seed)
    found = _mldsa.key_from(scheme, pk, s1)
    assert scheme.verify(pk, message, scheme.sign(found, message, seed)).all()
    s1[-1, -1] -= np.sign(s1[-1, -1]) or 1
    assert _mldsa.key_from(scheme, pk, s1) is None


def test_the_beam_finds_factors_in_noise_and_only_where_they_leak():
    random = np.random.default_rng(1)
    factors = np.array([1, -1, 3 << 20, Q // 2, -(Q // 2), *random.integers(-Q // 2, Q // 2, 11)])
    known = random.integers(-Q // 2, Q // 2, (len(factors), 128))
    noise = random.normal(0, 2, (7, *known.shape))
    seen = noise + [hamming_weight(one) for one in _low_bits.words(RING, factors[:, None], known)]
    assert (_low_bits.search(RING, known, seen) == factors).all()
    assert _low_bits.score(RING, factors, known, seen).min() > 7
    assert _low_bits.score(RING, _low_bits.search(RING, known, noise), known, noise).max() < 7


@pytest.mark.parametrize("attack", ["loop-abort", "zero-secret", "zero-challenge"])
def test_a_fault_in_each_operation_breaks_plain(attack):
    result = play(attack, "mldsa44/plain", seed=1)
    assert result.verified and not result.detected


@pytest.mark.parametrize(
    "attack", [pytest.param(one, marks=[FULL] * (one != "zero-secret")) for one in SINGLE_FAULTS]
)
def test_ced_stops_single_faults(attack):
    result = play(attack, "mldsa44/ced", seed=1)
    assert result.verified is None and result.detected


@FULL
@pytest.mark.parametrize(
    ("attack", "check", "outcome"),
    [
        ("loop-abort", "verify-after-sign", "unnoticed"),
        ("loop-abort", "loop-count", "stopped"),
        ("loop-abort", "recompute", "stopped"),
        ("loop-abort", "zero", "adapted"),
        ("skip-nonce-addition", "verify-after-sign", "stopped"),
        ("differential-fault", "verify-after-sign", "adapted"),
        ("zero-key", "verify-after-sign", "stopped"),
        ("zero-key", "recompute", "unnoticed"),
    ],
)
def test_one_check_alone(attack, check, outcome):
    result = play(attack, f"mldsa44/ced,check={check}", seed=1)
    assert bool(result.verified) == (outcome != "stopped")
    assert bool(result.detected) == (outcome != "unnoticed")


@FULL
@pytest.mark.parametrize(("variant", "verified"), [("shuffled", True), ("masked", None)])
def test_masking_stops_the_correlation_and_shuffling_does_not(variant, verified):
    assert play("pointwise-cpa", f"mldsa44/{variant}", seed=1).verified is verified
