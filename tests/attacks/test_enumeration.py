"""Best-first enumeration, against sorting every key."""

import functools

import numpy as np
import pytest

from leaklab.attacks import cpa
from leaklab.attacks.finishing.enumeration import best_first
from leaklab.evaluation import key_rank
from tests.support.leaky import KEY, SBOX, leaky


@pytest.mark.parametrize("shape", [(1, 9), (2, 70), (3, 16), (5, 7), (12, 2)])
@pytest.mark.parametrize("step", [1e-3, 1, 1e3])
def test_every_key_comes_once_and_in_order(shape, step):
    """A coarse step makes many ties, and the coarsest ties everything."""
    scores = np.round(np.random.default_rng(1).normal(0, 2, shape) / step) * step
    every = np.sort(functools.reduce(np.add.outer, scores).ravel())[::-1]
    for budget in (1, 300, 1 << 20):
        keys = np.concatenate(list(best_first(scores, budget)))
        assert len(np.unique(keys, axis=0)) == len(keys) == min(budget, len(every))
        totals = scores[np.arange(shape[0]), keys].sum(axis=1)
        np.testing.assert_allclose(totals, every[:budget], atol=1e-9)


def test_whole_keys_with_ties_and_zero_probabilities():
    scores = np.zeros((16, 256))
    scores[:, 1::2] = -np.inf
    keys = np.concatenate(list(best_first(scores, 5000)))
    assert len(np.unique(keys, axis=0)) == 5000
    assert not (keys % 2).any()


def test_it_finishes_an_attack_at_the_rank_of_the_key():
    traces, data = leaky(30)
    plain = cpa(traces, SBOX, **data)
    assert (plain.key, plain.verified, plain.enumerated) == (None, False, 0)
    assert "--budget" in str(plain)

    result = cpa(traces, SBOX, budget=1 << 18, **data)
    assert (result.key, result.verified, result.bits_left) == (KEY.tobytes(), True, 0)
    assert result.recovered == {"round_key_0": KEY.tobytes().hex()}
    rank = key_rank(plain, KEY)
    assert 1 < rank.lower <= result.enumerated <= rank.upper

    short = cpa(traces, SBOX, budget=result.enumerated - 1, **data)
    assert (short.key, short.enumerated) == (None, result.enumerated - 1)
    assert "likeliest keys" in short.reasons[0]

    answer = {name: rows[0].tobytes() for name, rows in data.items()}
    alone = cpa(traces, SBOX, plaintext=data["plaintext"], known=answer, budget=1 << 18)
    assert (alone.key, alone.enumerated) == (KEY.tobytes(), result.enumerated)
