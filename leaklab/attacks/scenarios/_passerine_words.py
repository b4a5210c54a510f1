"""Reads X from one trace of the word-wise code, in whatever order it takes the moduli."""

from __future__ import annotations

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.attacks.playing.device import Device
from leaklab.attacks.scenarios import _bluejay
from leaklab.attacks.scenarios._passerine_digits import DELTAS, DigitSearch, estimates
from leaklab.targets.bluejay import model
from leaklab.targets.primitive import Rows

WINDOW = "passerine_word"
_PROFILED = 24


def _turns(order: Array) -> Array:
    """Runs × turns: the modulus that ``ll_permutation`` picks for each, from its random bytes."""
    turns, runs = np.tile(np.arange(model.MODULI), (len(order), 1)), np.arange(len(order))
    for turn, draw in enumerate(order.view("<u2").T.astype(int)):
        other = turn + (draw * (model.MODULI - turn) >> 16)
        turns[runs, turn], turns[runs, other] = turns[runs, other], turns[runs, turn]
    return turns


def _public_weights(rows: Rows) -> Array:
    """Runs × moduli × the weights of known values that tell one modulus from another."""
    values: list[Array] = [
        np.broadcast_to(one, (len(rows["pk"]), model.MODULI)) for one in (DELTAS, -DELTAS)
    ]
    for name in ("pk", "ciphertext"):
        words = np.ascontiguousarray(rows[name]).view(">u4").astype(np.uint32)
        values += [words, words >> 16, words & 0xFFFF, words ^ words.byteswap()]
    return hamming_weight(np.stack(values, axis=-1))


def _in_order(profile: Array, known: Rows, victim: Array, shown: Rows) -> Array:
    """The victim's calls, sorted by the modulus that each most likely had."""
    from scipy.optimize import linear_sum_assignment

    profile = profile.reshape(-1, victim.shape[1])
    seen = estimates(profile, _public_weights(known).reshape(len(profile), -1), victim)
    pairs = zip(seen, _public_weights(shown)[0].T, strict=True)
    misfits = sum(one.misfit(expected[:, None]) for one, expected in pairs)
    return np.asarray(victim[linear_sum_assignment(misfits)[1]])


def read(device: Device, calls: int) -> tuple[list[DigitSearch], Rows]:
    """A search for each share of X from one trace with that many ``calls``, and the run's data."""
    copy = device.copy()
    chosen = _bluejay.fresh_messages(copy, device.public["pk"], _PROFILED)
    traces, known = copy.traces("encrypt", chosen, window=WINDOW)
    profile = traces.reshape(_PROFILED, calls, -1)[:, : model.MODULI]
    trace, shown = device.traces("encrypt", window=WINDOW)
    victim = trace.reshape(calls, -1)[: model.MODULI]
    if "order" in known:
        places = _turns(known["order"]).argsort(axis=1)
        profile = np.take_along_axis(profile, places[..., None], axis=1)
        victim = _in_order(profile, known, victim, shown)
    shares = _bluejay.reduced_numbers(known, "x").swapaxes(0, 1)
    return [DigitSearch(profile, numbers, victim) for numbers in shares], shown
