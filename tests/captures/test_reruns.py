"""A remembered run is the run that would have been made."""

import collections

import numpy as np
import pytest

from leaklab.captures import Experiment
from leaklab.captures.emulator import reruns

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
    monkeypatch.setattr(reruns, "remember", lambda *_: pytest.fail("it ran again"))
    assert [ends(*case) for case in CASES] == fresh


def test_only_a_few_runs_are_kept_and_as_copies(kept):
    raw = {"elapsed": np.array([reruns.LONG_CYCLES]), "memory": np.zeros((1, 4), np.uint8)}
    for number in range(100):
        reruns.remember(bytes([number]), raw)
    raw["memory"][:] = 1
    reruns.recalled(bytes([99]))["memory"][:] = 2
    assert not reruns.recalled(bytes([99]))["memory"].any()
    assert reruns.recalled(bytes([0])) is None and len(kept) < 20
