"""Reads the bits of Y from one trace of the bit-serial code, by a hidden Markov model.

A state is a cycle of an instruction together with the bit that is being handled. Runs of the
attacker's copy give each state's power and what can follow it. So it serves code that branches,
where the bit shows in the path, and code that does not, where it shows in the data.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from leaklab._runtime import Array
from leaklab.attacks.playing.device import Device, Replica
from leaklab.attacks.playing.scenario import GaveUp
from leaklab.attacks.scenarios import _bluejay, _calls
from leaklab.targets.primitive import Rows

WINDOW = "passerine_randomiser"
#: The trace is decoded in pieces side by side, which overlap by a margin that is then dropped.
_PIECE, _MARGIN, _TOGETHER = 1024, 96, 256
#: A rare state's variance is taken as if it had this many more samples of the usual one.
_PRIOR = 4
#: The messages among which two are chosen for the copy.
_CANDIDATES = 32
#: The ranges of a state's address, its bit, its instruction's cycles, and its cycle among those.
_LABELS = (1 << 32, 2, 256, 256)


def _both_endings(copy: Replica, pk: bytes) -> list[Rows]:
    """The inputs of two runs whose Y end in different bits, since each may return another way."""
    rows = copy.run("encrypt", _bluejay.fresh_messages(copy, pk, _CANDIDATES))
    last = _bluejay.reduced_numbers(rows, "y")[:, -1, -1] & 1
    names = [field.name for field in copy.target.operation().inputs]
    return [{name: rows[name][[run]] for name in names} for run in (last.argmin(), last.argmax())]


class BitReader:
    """Learns the model from two runs of a copy of ``device``."""

    def __init__(self, device: Device) -> None:
        copy = device.copy()
        runs = [self._cycles(copy, inputs) for inputs in _both_endings(copy, device.public["pk"])]
        labels, samples = map(np.concatenate, zip(*runs, strict=True))
        labels, states = np.unique(labels, return_inverse=True)
        address, self._bits, _, within = np.unravel_index(labels, _LABELS)
        self._enters = (within == 0) & (address == self._entry)
        self._turns = (within == 0) & (address == self._head)
        self._learn(states, samples)

    def _cycles(self, copy: Replica, inputs: Rows) -> tuple[Array, Array]:
        """Each cycle's label and samples in one run. It notes where a call and a turn begin."""
        trace, rows = copy.traces("encrypt", inputs, window=WINDOW)
        plan = copy.plan("encrypt", inputs)
        shares = np.unpackbits(_bluejay.reduced_numbers(rows, "y")[0], axis=1)
        self._shape, self._calls = shares.shape, len(_calls.calls(plan, WINDOW))
        bits = np.resize(shares, (self._calls, shares.shape[1])).ravel()

        steps = np.flatnonzero(plan.inside(WINDOW))
        addresses = plan.clean.pc[steps]
        lengths = (plan.clean.cycle[steps + 1] - plan.clean.cycle[steps]).astype(np.int64)
        _, firsts, counts = np.unique(addresses, return_index=True, return_counts=True)
        if len(bits) not in counts:
            raise GaveUp("this build has no loop over the bits of Y")
        self._entry, self._head = addresses[0], addresses[firsts[counts == len(bits)].min()]
        handled = bits[np.maximum(np.cumsum(addresses == self._head) - 1, 0)]
        within = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        parts = [np.repeat(one, lengths) for one in (addresses, handled, lengths)]
        labels = np.ravel_multi_index((*parts, within), _LABELS)
        return labels, trace[0, : rows["length"][0]].reshape(len(labels), -1)

    def _learn(self, states: Array, samples: Array) -> None:
        seen = np.bincount(states)[:, None]

        def totals(values: Array) -> Array:
            return np.stack([np.bincount(states, column) for column in values.T], axis=1)

        means = totals(samples) / seen
        squares = totals((samples - means[states]) ** 2)
        variances = (squares + _PRIOR * squares.sum(axis=0) / len(states)) / (seen + _PRIOR)
        self._means, self._weights = means.astype(np.float32), (0.5 / variances).astype(np.float32)
        self._offsets = (0.5 * np.log(variances).sum(axis=1)).astype(np.float32)

        moves = np.bincount(states[1:] * len(seen) + states[:-1], minlength=len(seen) ** 2)
        moves = moves.reshape(len(seen), -1)
        # A run's calls all begin with the same bit, and the victim's may begin with the other.
        moves[self._turns] += moves[self._turns].any(axis=0)
        self._before = np.argsort(-moves, axis=1)[:, : np.count_nonzero(moves, axis=1).max()]
        chances = np.take_along_axis(moves / seen.T, self._before, axis=1)
        self._costs = -np.log(np.maximum(chances, 1e-300)).astype(np.float32)

    def read(self, trace: Array) -> Iterator[Array]:
        """Ever better guesses of the shares of Y as bytes: the vote of the calls read so far."""
        samples = trace.reshape(-1, self._means.shape[1])
        padded = np.pad(samples, ((_MARGIN, _PIECE + _MARGIN), (0, 0)), mode="edge")
        starts, path = np.arange(0, len(samples), _PIECE), np.zeros(0, np.intp)
        for some in np.split(starts, range(_TOGETHER, len(starts), _TOGETHER)):
            pieces = padded[np.arange(_PIECE + 2 * _MARGIN)[:, None] + some]
            path = np.append(path, self._likeliest(pieces)[_MARGIN:-_MARGIN].T)
            yield self._vote(path[: len(samples)], len(samples) / self._calls)

    def _likeliest(self, pieces: Array) -> Array:
        """Viterbi's algorithm: cycles × pieces of states, from cycles × pieces × samples."""
        costs = [np.zeros((len(self._means), pieces.shape[1]), np.float32)]
        for now in pieces:
            misfit = (now.T - self._means[..., None]) ** 2 * self._weights[..., None]
            arriving = (costs[-1][self._before] + self._costs[..., None]).min(axis=1)
            costs.append(arriving + misfit.sum(axis=1) + self._offsets[:, None])
        path, every = [costs[-1].argmin(axis=0)], np.arange(pieces.shape[1])
        for earlier in costs[-2:0:-1]:
            before = self._before[path[-1]]
            best = (earlier[before, every[:, None]] + self._costs[path[-1]]).argmin(axis=1)
            path.append(before[every, best])
        return np.array(path[::-1])

    def _vote(self, path: Array, call_length: float) -> Array:
        votes, (shares, size) = np.zeros(self._shape), self._shape
        entries = np.flatnonzero(self._enters[path])
        for start, states in zip(entries, np.split(path, entries)[1:], strict=True):
            bits = self._bits[states[self._turns[states]]][: size + 1]
            # A call in which a turn was lost or invented is right only up to there.
            weight = 1 if len(bits) == size else 1 / self._calls
            share = round(start / call_length) % shares
            votes[share, : len(bits)] += weight * (2 * bits[:size] - 1)
        return np.packbits(votes > 0, axis=1)
