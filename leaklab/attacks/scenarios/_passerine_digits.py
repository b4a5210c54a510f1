"""Finds the 16-bit digits of a number from the power of its reduction under all 65 moduli.

Each modulus runs Horner's rule on the same digits with another known multiplier. So one trace holds
65 different values that follow from each digit, as 65 traces would in an ordinary attack. Estimates
of a few weights give a shortlist, and a fuller model of the samples picks from it.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.targets.bluejay import model

#: 2^32 modulo each modulus.
DELTAS = np.array([2**32 - b for b in model.BASE], np.uint32)

#: A value is looked for this many samples to each side of its two clearest.
_AROUND = 8
#: So many paths go on at most, and only those whose log-likelihood is this near the best.
_SHORTLIST, _BEAM, _NEARLY = 256, 8, 25
_DIGITS = np.arange(1 << 16, dtype=np.uint32)
_UNKNOWN = 0x8000
_BITS = 1 << np.arange(16)
#: From a digit to its neighbours.
_FLIPS, _NUDGES = (_BITS[:, None] | _BITS).ravel(), np.append(_BITS, -_BITS)


class Estimate(NamedTuple):
    """Of a weight under each modulus, without bias; the variance of its error; and its samples."""

    weights: Array
    variance: float
    near: Array

    def misfit(self, weights: Array) -> Array:
        """Minus the log-likelihood of each of ``weights``, with the moduli on their last axis."""
        return np.asarray((weights - self.weights) ** 2 / np.float32(2 * self.variance))


def estimates(profile: Array, known: Array, victim: Array) -> list[Estimate]:
    """For each column of ``known`` weights, by regression on the samples that show it best."""
    centre, mean = profile.mean(axis=0), known.mean(axis=0)
    profile, known, victim = profile - centre, (known - mean).astype(np.float32), victim - centre
    clearness = np.abs(known.T @ profile) / (profile.std(axis=0) + 1e-6)
    places, found = np.arange(profile.shape[1]), []
    for wanted, scores, middle in zip(known.T, clearness, mean, strict=True):
        near = np.abs(places - scores.argmax()) <= _AROUND
        near |= np.abs(places - (scores * ~near).argmax()) <= _AROUND
        seen = profile[:, near].astype(np.float64)
        fit = _fitted(seen, wanted)
        explained = np.clip((seen @ fit).var() / (wanted.var() + 1e-6), 1e-3, 0.99)
        weights = (middle + victim[:, near] @ fit / explained).astype(np.float32)
        found.append(Estimate(weights, float(wanted.var() * (1 / explained - 1)) + 1e-3, near))
    return found


def _fitted(given: Array, wanted: Array) -> Array:
    return np.asarray(np.linalg.solve(given.T @ given + np.eye(given.shape[1]), given.T @ wanted))


class _Step(NamedTuple):
    """The values of a step of Horner's rule."""

    high: Array
    product: Array
    total: Array
    upper: Array
    low: Array


def _horner(digits: Sequence[Array | int]) -> list[_Step]:
    """Digits broadcast against the moduli."""
    steps, high, low = [], 0 * DELTAS, 0 * DELTAS
    for digit in digits:
        total = (product := high * DELTAS) + np.asarray(digit, np.uint32)
        steps.append(_Step(high, product, total, total >> 16, total & 0xFFFF))
        high, low = low + steps[-1].upper, steps[-1].low
    return steps


def _features(before: _Step, now: _Step, digit: Array) -> Array:
    """The weights of all that is known with a digit, and the distances, less their means."""
    total = now.product + digit
    high = before.low + (total >> 16)
    values = [DELTAS, before.total, before.upper, before.low, now.high, now.product, digit]
    values += [total, total >> 16, total & 0xFFFF, high, high * DELTAS]
    found = np.empty((len(values) * (len(values) + 1) // 2, *total.shape), np.float32)
    for out, (a, b) in zip(found, itertools.combinations([0 * DELTAS, *values], 2), strict=True):
        out[...] = hamming_weight(a ^ b)
    return np.asarray(found - found.mean(axis=-1, keepdims=True))


@functools.cache
def _kinds_of_sum() -> Array:
    """For every sum of two digits: 17 times its carry, plus the weight of the rest."""
    weights = hamming_weight(_DIGITS).astype(np.intp)
    return np.append(weights, weights + 17)


class DigitSearch:
    """``profile`` is runs × moduli × samples for known ``numbers``, and ``victim`` one more run."""

    def __init__(self, profile: Array, numbers: Array, victim: Array) -> None:
        self._digits = np.ascontiguousarray(numbers).view(">u2").T[..., None].astype(np.uint32)
        self._profile, self._victim, self._steps = profile, victim, _horner([*self._digits])
        weights = [hamming_weight(value).ravel() for step in self._steps[2:] for value in step]
        found = estimates(profile.reshape(-1, victim.shape[1]), np.stack(weights, axis=1), victim)
        size = len(_Step._fields)
        self._seen = {2 + i // size: found[i : i + size] for i in range(0, len(found), size)}

    def likeliest(self) -> list[Array]:
        """Some numbers as bytes, the best first."""
        paths: list[tuple[float, list[int]]] = [(0, [])]
        for place in range(len(self._digits)):
            grown = sorted(self._roughly(paths) if place < 2 else self._exactly(paths, place))
            # The first two digits are judged again by the steps that multiply them.
            paths = [
                (cost * (place > 0), digits)
                for cost, digits in grown[:_BEAM]
                if cost <= grown[0][0] + _NEARLY
            ]
        return [np.array(digits, ">u2").view(np.uint8) for _, digits in paths]

    def _roughly(self, paths: list[tuple[float, list[int]]]) -> Iterator[tuple[float, list[int]]]:
        """The first two digits are added to zero, and show only as a factor two steps on.

        What is added there is unknown, but hardly changes the upper half of the sum.
        """
        for cost, digits in paths:
            step = _horner([*digits, _DIGITS[:, None], _UNKNOWN, _UNKNOWN])[-1]
            high, product, _, upper, _ = self._seen[len(digits) + 2]
            pairs = (high, step.high), (product, step.product), (upper, step.upper)
            misfits = np.sum(
                [one.misfit(hamming_weight(v).astype(np.float32)).sum(axis=1) for one, v in pairs],
                axis=0,
            )
            for best in np.argpartition(misfits, _BEAM)[:_BEAM].tolist():
                yield cost + float(misfits[best]), [*digits, best]

    def _shortlist(self, product: Array, place: int) -> Array:
        """The weights of a sum follow from its carry and its low half, so a table serves."""
        carry, low = np.divmod(np.arange(34, dtype=np.uint32)[:, None], 17)
        upper = hamming_weight((product >> 16) + carry)
        pairs = zip(self._seen[place][2:], (upper + low, upper, low), strict=True)
        tables = np.array([one.misfit(weights) for one, weights in pairs], np.float32).sum(axis=0)
        misfits = np.zeros(len(_DIGITS), np.float32)
        for table, start in zip(tables.T, (product & 0xFFFF).tolist(), strict=True):
            misfits += table.take(_kinds_of_sum()[start : start + len(_DIGITS)])
        return _DIGITS[np.argpartition(misfits, _SHORTLIST)[:_SHORTLIST]]

    def _exactly(
        self, paths: list[tuple[float, list[int]]], place: int
    ) -> Iterator[tuple[float, list[int]]]:
        near = np.any([one.near for one in self._seen[place][2:]], axis=0)
        profile, victim = (
            one[..., near] - one[..., near].mean(axis=-2, keepdims=True)
            for one in (self._profile, self._victim)
        )
        profile = profile.reshape(-1, near.sum())
        known = _features(self._steps[place - 1], self._steps[place], self._digits[place])
        known = known.reshape(len(known), -1).T.astype(np.float64)
        fit = _fitted(known, profile)
        spread = np.cov(profile - known @ fit, rowvar=False) + 1e-3 * profile.var() * np.eye(
            near.sum()
        )
        whitening = np.linalg.inv(np.linalg.cholesky(spread)).T
        fit, victim = (fit @ whitening).astype(np.float32), (victim @ whitening).astype(np.float32)
        for cost, digits in paths:
            before, now = _horner([*digits, 0])[-2:]
            guesses, scored = self._shortlist(now.product, place), dict[int, float]()
            while len(guesses):  # the shortlist can miss, but its best is then near the truth
                errors = (
                    np.tensordot(_features(before, now, guesses[:, None]), fit, (0, 0)) - victim
                )
                misfits = np.einsum("gms,gms->g", errors, errors) / 2
                scored |= zip(guesses.tolist(), misfits.tolist(), strict=True)
                ranked = sorted(scored, key=scored.__getitem__)
                near_best = {
                    *(ranked[0] ^ _FLIPS).tolist(),
                    *((ranked[0] + _NUDGES) & 0xFFFF).tolist(),
                }
                guesses = np.array(sorted(near_best - scored.keys()), np.uint32)
            for digit in ranked[:_BEAM]:
                yield cost + scored[digit], [*digits, digit]
