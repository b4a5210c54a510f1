"""A remembered run is the run that would have been made."""

import collections

import numpy as np
import pytest

from leaklab.captures import Experiment
from leaklab.captures.emulator import reruns
from leaklab.captures.emulator.harness import DONE

AES = "aes128/plain@cortex-m4"
#: Each differs from the first in one thing that decides how a run ends.
CASES = [
    (AES, {}),
    (AES, {"seed": 2}),
    (AES, {"values": {"key": "00" * 16}}),
    (AES, {"window": "mix_columns"}),
    (AES, {"window": "100:200"}),
    (f"{AES},opt=0", {}),
    ("aes128/plain@cortex-m0", {}),
]


@pytest.fixture
def kept(monkeypatch):
    monkeypatch.setattr(reruns, "_ended", collections.OrderedDict())
    return reruns._ended


def ends(target, settings):
    experiment = Experiment(target, 8, **{"seed": 1, **settings})
    return [experiment.field(name).tolist() for name in ("ciphertext", "cycles", "length")]


def test_long_runs_are_recalled_and_never_confused(kept, monkeypatch):
    fresh = [ends(*case) for case in CASES]
    assert not kept and len({repr(one) for one in fresh}) == len(CASES)
    monkeypatch.setattr(reruns, "LONG_CYCLES", 1)
    assert [ends(*case) for case in CASES] == fresh
    monkeypatch.setattr(reruns, "_remember", lambda *_: pytest.fail("it ran again"))
    assert [ends(*case) for case in CASES] == fresh


def test_only_the_rows_that_are_new_run(kept, monkeypatch):
    def outputs(rows):
        experiment = Experiment(AES, 200, seed=1, inputs="fixed-vs-random")
        return [experiment.field(name, rows).tolist() for name in ("ciphertext", "cycles")]

    fresh, ran, remember = outputs(range(200)), [], reruns._remember
    monkeypatch.setattr(reruns, "LONG_CYCLES", 1)
    outputs(range(100, 120))
    known = set(kept)
    monkeypatch.setattr(reruns, "_remember", lambda *one: (ran.append(one[0]), remember(*one)))
    assert outputs(range(200)) == fresh
    assert ran and known.isdisjoint(ran)


def test_only_so_many_rows_are_kept_and_as_copies(kept, monkeypatch):
    monkeypatch.setattr(reruns, "LONG_CYCLES", 1)
    monkeypatch.setattr(reruns, "_KEPT_ROWS", 20)
    fresh = Experiment(AES, 50, seed=1).field("ciphertext")
    assert len(kept) == 20
    experiment = Experiment(AES, 8, seed=1)
    for _ in range(2):
        (batch,) = experiment.batches(samples=range(0))
        assert (batch.data["ciphertext"] == fresh[:8]).all()
        batch.data["ciphertext"][:] = 0
        batch.data["cycles"][:] = 0
    assert experiment.field("cycles").all()


def test_a_run_that_fails_is_not_kept(kept, monkeypatch):
    monkeypatch.setattr(reruns, "LONG_CYCLES", 0)
    harness = Experiment(AES, 1, seed=1)._bench._harness
    kept.clear()
    rows = {field.name: np.zeros((1, field.size), np.uint8) for field in harness.operation.inputs}
    raw = reruns.run(harness.emulator(trigger=False, max_cycles=99), "", harness.inputs(rows, 1), 1)
    assert raw["status"][0] != DONE and not kept and not reruns.has_ended("")
