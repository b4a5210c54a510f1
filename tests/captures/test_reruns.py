"""A remembered run is the run that would have been made."""

import collections
import dataclasses

import pytest

from leaklab.captures import Experiment, reruns
from leaklab.captures.bench import Window
from leaklab.captures.netlist.bench import NetlistBench
from leaklab.errors import TargetError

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
    ("aes128/plain@rtl", {}),
    ("aes128/plain@rtl", {"seed": 2}),
    ("aes128/plain@rtl", {"window": "2:5"}),
    ("aes128/masked@rtl", {}),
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


def test_a_lower_limit_of_cycles_is_another_run_and_its_hang_is_not_kept(kept, monkeypatch):
    monkeypatch.setattr(reruns, "LONG_CYCLES", 1)
    experiment = Experiment("aes128/plain@rtl", 4, seed=1)
    pilot = {name: experiment.field(name) for name in ("key", "plaintext")}, 4
    core = dataclasses.replace(experiment._circuit(), max_cycles=3)
    assert len(kept) == 4
    with pytest.raises(TargetError, match="never finishes"):
        NetlistBench(core, pilot, model=None, delays=None, window=Window(), noise=0, seed=0, jobs=1)
    assert len(kept) == 4
