"""Success rate, guessing entropy and traces to disclosure."""

import dataclasses
import functools
import json

import numpy as np
import pytest

from leaklab.attacks import cpa, profile, template
from leaklab.captures import Metadata
from leaklab.errors import InputError
from leaklab.evaluation import score
from tests.support.leaky import KEY, SBOX, WEIGHTS, hypotheses, leaky, leaky_set, peak_correlations


def seeded(seed, rows=60):
    return leaky_set(rows, seed, metadata=Metadata(provenance={"seed": seed}))


def test_figures_match_attacks_by_hand_on_disjoint_traces():
    traces, data = leaky(4 * 70)
    counts = [15, 45, 70]
    result = score(cpa, traces, counts=counts, key=KEY, **data)
    ranks = np.zeros((4, 3, 16))
    for repeat, step in np.ndindex(4, 3):
        rows = slice(70 * repeat, 70 * repeat + counts[step])
        peaks = peak_correlations(traces[rows], WEIGHTS[hypotheses(data["plaintext"][rows])])
        ranks[repeat, step] = (peaks >= peaks[np.arange(16), KEY, None]).sum(axis=1)
    np.testing.assert_array_equal(result.guessing_entropy, ranks.mean(axis=0))
    np.testing.assert_array_equal(result.success_rate, (ranks == 1).all(axis=2).mean(axis=0))
    assert (result.success_rate[0], result.success_rate[-1], result.repeats) == (0, 1, 4)
    assert json.loads(result.to_json())["traces_to_disclosure"] in counts[1:]
    assert len(result.plot().axes) == 3


def test_disclosure_must_last():
    result = score(cpa, leaky_set(30), counts=[5, 8, 10])
    ranks = np.array([[1, 2, 1], [2, 1, 1], [1, 1, 2]])[..., None]
    result = dataclasses.replace(result, part_ranks=ranks)
    assert (result.disclosures, result.traces_to_disclosure) == ((10, 8, None), 10)
    assert dataclasses.replace(result, part_ranks=ranks[1:]).traces_to_disclosure is None


def test_a_tie_is_no_success():
    traces, data = leaky(40)
    result = score(cpa, 0 * traces, counts=[20], key=bytes(16), **data)
    assert (result.success_rate[0], result.guessing_entropy.mean()) == (0, 128.5)
    assert result.rank_bits[0].tolist() == [0, 127, 128]


@pytest.mark.parametrize("reorder", [False, True])
def test_the_attack_is_shown_no_key_or_seed(reorder):
    seen = []

    def attack(source):
        assert set(source.fields) == set(next(source.batches()).data) == {"plaintext", "ciphertext"}
        assert not source.metadata.provenance
        seen.extend(row.tobytes() for row in source.field("plaintext"))
        return cpa(source)

    result = score(attack, seeded(1), counts=[20], repeats=3, reorder=reorder)
    assert (len(set(seen)) == 60) == result.independent == (not reorder)
    assert ("not independent" in str(result)) == reorder


def test_sets_that_share_a_seed_are_refused():
    assert score(cpa, [seeded(1), seeded(2)], counts=[60]).repeats == 2
    with pytest.raises(InputError, match="share a seed"):
        score(cpa, [seeded(1), seeded(1)])
    attack = functools.partial(template, profile=profile(seeded(1, 200)))
    assert score(attack, seeded(2), repeats=1, counts=[60]).success_rate[0] == 1
    with pytest.raises(InputError, match="share a seed"):
        score(attack, seeded(1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"key": None}, "needs the key"),
        ({"key": np.arange(320).reshape(20, 16) % 256}, "key varies"),
        ({"counts": [10], "repeats": 3}, "need 30, but the set has 20"),
        ({"counts": [30], "reorder": True}, "cannot attack 30"),
        ({"counts": []}, "at least one"),
        ({"repeats": 0}, "number of repeats"),
    ],
)
def test_bad_input_is_named(options, message):
    traces, data = leaky(20)
    with pytest.raises(InputError, match=message):
        score(functools.partial(cpa, point=SBOX), traces, **{"key": KEY, **data, **options})
