"""Every pass gives the same result when its rows are shared out, pickled and merged."""

import pickle

import numpy as np
import pytest

from leaklab.analysis import streaming
from leaklab.attacks import cpa, dpa, lra, profile, template, view
from leaklab.attacks.profiled import points, training
from leaklab.captures import ArrayTraces
from tests.support.leaky import SBOX, leaky, leaky_set


def shared_out(source, make, *, samples=None, **options):
    def copied(value):
        return pickle.loads(pickle.dumps(value))

    thirds = np.array_split(np.arange(len(source)), 3)
    first, *others = (
        copied(
            streaming.accumulate(
                copied(source), copied(make), rows=range(rows[0], rows[-1] + 1), samples=samples
            )
        )
        for rows in thirds
    )
    for other in others:
        first.merge(other)
    return first


def profiled(source, **options):
    return template(source, profile(source, points=2, **options), recentre=True)


def with_a_classifier(source):
    from sklearn.naive_bayes import GaussianNB

    return profiled(source, method=GaussianNB())


ATTACKS = {
    "own model": lambda source: cpa(source, predict=lambda value: value % 5),
    "last round": lambda source: cpa(source, "aes128.last-round-hd"),
    "dpa": dpa,
    "lra": lra,
    "products": lambda source: cpa(source, reach=1),
    "sums": lambda source: cpa(source, integrate=2),
    "template": profiled,
    "template on products": lambda source: profiled(source, reach=1),
    "classifier": with_a_classifier,
}


@pytest.mark.parametrize("name", ATTACKS)
def test_merged_passes_equal_one(name, monkeypatch):
    source = leaky_set(540)
    whole = ATTACKS[name](source)
    for module in (view, points, training):
        monkeypatch.setattr(module, "accumulate", shared_out)
    merged = ATTACKS[name](source)
    np.testing.assert_allclose(merged.scores, whole.scores, rtol=1e-5, atol=1e-6)
    assert (merged.key, merged.verified, merged.traces) == (whole.key, whole.verified, 540)


def test_a_key_that_changes_between_shares_is_noticed(monkeypatch):
    traces, data = leaky(90)
    data["key"] = np.repeat([1, 1, 2], 30 * 16).reshape(90, 16)
    monkeypatch.setattr(view, "accumulate", shared_out)
    assert "key varies" in cpa(ArrayTraces(traces, data), SBOX).reasons[0]
