"""Follows the sums of NTRU's convolution through power traces, one pass after another.

A pass adds factor · e to the sums at some position. Once the earlier passes are known, a guess at
the next predicts N values in each trace, so even a single trace can test it. Correlation with one
Hamming weight picks the likely guesses, and regression on all that an addition may leak decides.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from leaklab._bits import hamming_weight
from leaklab._runtime import Array

#: Guesses within this log-likelihood of the best are followed too: doubling the first factors, for
#: one, changes no weight.
_MARGIN, _PATHS = 30.0, 12
#: The track is lost when that many have stayed in doubt for so many passes.
_PATIENCE = 24
#: Only so many guesses are tried in full; but all positions are while the sums are much like e.
_EARLY_PASSES, _SHORTLIST = 3, 12


@dataclass(frozen=True)
class _Path:
    score: float
    #: Traces × 3N. The first term is put at N, since the traces do not tell where it lies.
    sums: Array
    terms: tuple[tuple[int, int], ...]


def _weights(values: Array) -> Array:
    return hamming_weight(values.view(np.uint32)).astype(np.float32)


def _lagged(values: Array) -> tuple[Array, Array]:
    """Each coefficient and the one before, without the ends, where the loop starts and stops."""
    return values[..., 1:-1], values[..., :-2]


class _Pass:
    """The samples of one pass, less what ``e`` alone explains."""

    def __init__(self, samples: Array, e: Array) -> None:
        self._e, before = _lagged(e)
        own = [np.ones_like(before), self._e, before, self._e ^ before]
        self._common = np.linalg.qr(_weights(np.stack(own, axis=-1)).reshape(before.size, -1))[0]
        samples = samples[:, 1:-1].reshape(before.size, -1)
        samples = samples - self._common @ (self._common.T @ samples)
        self._samples = samples / np.maximum(np.linalg.norm(samples, axis=0), 1e-6)

    def shortlist(self, predicted: Array) -> Array:
        """Which of guesses × traces × N correlate best with some sample of the additions."""
        # Steps from one coefficient to the next, since the addresses add slow trends.
        steps = np.diff(predicted[..., 1:-1].reshape(len(predicted), -1))
        best = (steps @ np.diff(self._samples, axis=0)).max(axis=1)
        return np.argsort(-best / (np.linalg.norm(steps, axis=1) + 1e-6))[:_SHORTLIST]

    def likelihoods(self, old: Array, new: Array) -> Array:
        """For guesses × traces × N at the sums, by their weights and what they may follow."""
        e, (old, old_before), (new, before) = self._e, _lagged(old), _lagged(new)
        values = [old, new, before, old ^ new, old ^ old_before, old ^ before, new ^ before]
        values += [e ^ old, e ^ new, e ^ before]
        features = _weights(np.stack(values, axis=1)).reshape(len(new), len(values), -1)
        features = (features - features @ self._common @ self._common.T).astype(float)
        inverse = np.linalg.inv(features @ features.swapaxes(1, 2) + 0.1 * np.eye(len(values)))
        products = features @ self._samples
        explained = np.minimum((products * (inverse @ products)).sum(axis=1), 0.9999)
        # Akaike's penalty, or noise would outbid the guess that the sums stay zero.
        freedom = len(values) - 0.1 * np.trace(inverse, axis1=1, axis2=2)
        scores: Array = (-e.size / 2 * np.log1p(-explained) - freedom[:, None]).sum(axis=1)
        return scores


def _guesses(path: _Path, now: _Pass, e: Array, factors: Array, sparse: bool) -> Array:
    """Rows of a position and a factor."""
    n, taken = e.shape[1], [position for position, _ in path.terms]
    positions = np.array([n + len(taken)])
    if sparse and taken:
        positions = np.setdiff1d(np.arange(max(taken) - n + 1, min(taken) + n), taken)
        if len(taken) >= _EARLY_PASSES:
            loaded = sliding_window_view(_weights(path.sums), n, axis=1).swapaxes(0, 1)
            following = positions[positions > taken[-1]][:_SHORTLIST]  # unless shuffled
            positions = np.union1d(positions[now.shortlist(loaded[positions])], following)
    elif len(factors) > _SHORTLIST:
        old = path.sums[:, positions[0] :][:, :n]
        new = old + factors[:, None, None] * e
        factors = np.union1d(factors[now.shortlist(_weights(new) + _weights(new ^ old))], [0])
    return np.stack(np.meshgrid(positions, factors), axis=-1).reshape(-1, 2).astype(np.int32)


def follow(passes: Array, e: Array, factors: Array, sparse: bool) -> Array | None:
    """The polynomial that ``e`` was multiplied by, whose terms have some of ``factors``, or None.

    ``passes`` is traces × passes × N × the samples of an addition, higher for more activity. If
    ``sparse``, the positions are unknown, and the result is right only up to a rotation.
    """
    n, e, factors = e.shape[1], e.astype(np.int32), factors.astype(np.int32)
    paths = [_Path(0, np.zeros((len(e), 3 * n), np.int32), ())]
    in_doubt = 0
    for samples in passes.swapaxes(0, 1):
        now = _Pass(samples, e)
        options: list[tuple[float, _Path, int, int]] = []
        for path in paths:
            guesses = _guesses(path, now, e, factors, sparse)
            old = sliding_window_view(path.sums, n, axis=1).swapaxes(0, 1)[guesses[:, 0]]
            scores = path.score + now.likelihoods(old, old + guesses[:, 1, None, None] * e)
            for score, (position, factor) in zip(scores, guesses.tolist(), strict=True):
                options.append((score, path, position, factor))
        options.sort(key=lambda option: -option[0])
        paths = []
        for score, path, position, factor in options[:_PATHS]:
            if score >= options[0][0] - _MARGIN:
                sums = path.sums.copy()
                sums[:, position : position + n] += factor * e
                paths.append(_Path(score, sums, (*path.terms, (position, factor))))
        in_doubt = in_doubt + 1 if len(paths) == _PATHS else 0
        if in_doubt > _PATIENCE:
            return None
    poly = np.zeros(n, np.int64)
    for position, factor in paths[0].terms:
        poly[position % n] = factor
    return poly
