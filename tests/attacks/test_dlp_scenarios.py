"""The attacks on DLP, and what each countermeasure does to them."""

import numpy as np
import pytest

from leaklab.attacks import play
from leaklab.attacks.scenarios.dlp_signature_faults import short_in_span, without_factor
from leaklab.targets.dlp.parameters import RINGS

FULL = pytest.mark.full
RING = RINGS[0]


def test_the_factor_of_a_leaf_is_found_up_to_a_rotation():
    f = np.random.default_rng(1).integers(-400, 400, RING.n)
    factor, unit = np.zeros((2, RING.n), np.int64)
    factor[[0, RING.n // 2]], unit[RING.n // 2] = (6, -4), 1
    found = without_factor(RING.centre(RING.multiply(f, factor)))
    turned = RING.centre(RING.multiply(f, unit))
    assert any((found == one).all() for one in (f, -f, turned, -turned))


def test_short_vectors_are_found_in_their_span_even_past_the_modulus():
    random = np.random.default_rng(1)
    short = random.integers(-2000, 2000, (6, RING.n))
    found = short_in_span(RING, random.integers(RING.q, size=(6, 6)) @ short % RING.q)
    assert sorted(np.abs(found).tolist()) == sorted(np.abs(short).tolist())


def test_verify_after_sign_does_not_stop_the_loop_abort():
    result = play("loop-abort", "dlp_signature512/ced,check=verify-after-sign", seed=1)
    assert result.verified and result.detected == 1


def test_a_skipped_draw_shows_the_message():
    assert play("zero-e1", "dlp_ibe512/plain", seed=1).verified


@FULL
@pytest.mark.parametrize(
    ("attack", "target", "wins"),
    [
        ("loop-abort", "dlp_signature512/ced", False),
        ("loop-abort", "dlp_signature512/ced,check=loop-count", False),
        ("loop-abort", "dlp_signature512/ced,check=zero", False),
        ("loop-abort", "dlp_signature512/ced,check=recompute", True),
        ("flip-key", "dlp_signature512/ced", False),
        ("flip-key", "dlp_signature512/ced,check=verify-after-sign", True),
        ("zero-hash", "dlp_signature512/ced", False),
        ("skip-norm-check", "dlp_signature512/ced", False),
        ("zero-r", "dlp_ibe512/ced", False),
        ("zero-e1", "dlp_ibe512/ced", True),
    ],
)
def test_faults_against_the_checks(attack, target, wins):
    result = play(attack, target, seed=2)
    assert bool(result.verified) == wins and (wins or result.detected == result.faults > 0)


@FULL
def test_masks_stop_the_correlation():
    assert not play("product-cpa", "dlp_ibe512/masked", seed=2).verified


@FULL
def test_shuffling_only_slows_the_correlation():
    assert play("product-cpa", "dlp_ibe512/shuffled", 4096, seed=1).verified


@FULL
@pytest.mark.parametrize("seed", [3, 20])
def test_the_correlation_finds_slots_that_a_narrow_beam_loses(seed):
    assert play("product-cpa", "dlp_ibe512/plain", 512, seed=seed).verified
