"""What masking and shuffling cost an attacker, and what a profile gains on real recordings."""

import functools

import numpy as np
import pytest

from leaklab.attacks import cpa, profile, template
from leaklab.captures import Experiment
from leaklab.evaluation import key_rank, score

MASKED = "aes128/masked@cortex-m4"
#: The first round's masked S-boxes.
LOOKUPS = range(2100, 2700)


@pytest.mark.parametrize("rows", [3000, pytest.param(100_000, marks=pytest.mark.full)])
def test_masked_aes_resists_first_order_cpa(rows):
    source = Experiment(MASKED, rows, seed=1)
    result = cpa(source)
    assert result.key is None
    assert key_rank(result, source.field("key", range(1))[0]).bits > 110


@pytest.mark.parametrize("samples", [LOOKUPS, pytest.param(None, marks=pytest.mark.full)])
def test_masked_aes_falls_to_second_order_cpa(samples):
    source = Experiment(MASKED, 3000, seed=1)
    result = cpa(source, order=2, samples=samples)
    assert (result.key, result.verified) == (source.field("key")[0].tobytes(), True)


def test_masked_aes_falls_to_a_template_on_products_without_its_masks():
    learnt = profile(Experiment(MASKED, 4000, seed=2), order=2, samples=LOOKUPS, points=10)

    def attack(source):
        assert not {"randomness", "key"} & set(source.fields)
        return template(source, learnt)

    assert score(attack, Experiment(MASKED, 3 * 700, seed=3), counts=[700]).success_rate[0] == 1


def test_shuffling_costs_traces_and_integration_wins_some_back():
    def rates(variant, counts, **options):
        attack = functools.partial(cpa, samples=range(1500), **options)
        source = Experiment(f"aes128/{variant}@cortex-m4", 3 * counts[-1], seed=1)
        return score(attack, source, counts=counts).success_rate.tolist()

    assert rates("plain", [200]) == [1]
    assert rates("shuffled", [200, 3000]) == [0, 0]
    # One pass of the S-box loop takes 14 cycles.
    assert rates("shuffled", [200, 3000], integrate=16, stride=14) == [0, 1]


@pytest.mark.parametrize("step", [10, pytest.param(1, marks=pytest.mark.full)])
def test_a_template_from_another_recording_needs_fewer_traces_than_cpa(shared, step):
    def load(name):
        folder = shared / "recordings/cw-aes-npy" / name
        return np.load(folder / "traces.npy"), np.load(folder / "textins.npy")

    traces, plaintext = load("premade")
    learnt = profile(traces, "aes128.sbox", plaintext=plaintext, key=b"H4ck3rm4n-l33t42")
    traces, plaintext = load("exercise-1")
    options = {"plaintext": plaintext, "key": "7730772d6d7563682d6330306c203a29"}
    options |= {"counts": range(10, 50 + step, step), "repeats": 50, "reorder": True}
    profiled = score(functools.partial(template, profile=learnt), traces, **options)
    unprofiled = score(cpa, traces, **options)
    assert profiled.traces_to_disclosure < unprofiled.traces_to_disclosure
