"""Finds the 16-bit digits of a number from the power of its reduction under all 65 moduli.

Each modulus runs Horner's rule on the same digits with another known multiplier. So one trace holds
65 different values that follow from each digit, as 65 traces would in an ordinary attack. Estimates
of a few weights give a shortlist, and a fuller model of the samples picks from it.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.attacks.scenarios._student import student_misfit
from leaklab.targets.bluejay import model

#: 2^32 modulo each modulus.
DELTAS = np.array([2**32 - b for b in model.BASE], np.uint32)

#: A value is looked for this many samples to each side of its two clearest.
_AROUND = 8
#: So many paths go on at most, and only those whose log-likelihood is this near the best.
_SHORTLIST, _BEAM, _NEARLY = 256, 8, 25
#: The best values of an opening digit that go on.
_RIVALS = 4
#: The degrees of freedom of a modulus's errors.
_FREEDOM = 8
_DIGITS = np.arange(1 << 16, dtype=np.uint32)
_UNKNOWN = 0x8000
_BITS = 1 << np.arange(16)
#: From a digit to its neighbours.
_FLIPS, _NUDGES = (_BITS[:, None] | _BITS).ravel(), np.append(_BITS, -_BITS)

#: A misfit, and the digits so far.
_Path: TypeAlias = tuple[float, list[int]]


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


def _tolerant(misfits: Array, terms: int) -> Array:
    """Student's misfits for normal ones of so many terms: a few moduli may have been mistaken."""
    return student_misfit(2 * misfits, terms, _FREEDOM)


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

    def likeliest(self, thorough: bool) -> list[Array]:
        """Some numbers as bytes, the best first. A ``thorough`` search has more beginnings."""
        # The first two digits are added to zero, and show only as a factor two steps on. They are
        # guessed by weights alone, and judged by the steps that multiply them.
        paths: list[_Path] = [
            (0, [first, second])
            for first in self._firsts(thorough)
            for second in self._seconds(first)
        ]
        for place in range(2, len(self._digits)):
            grown = sorted(self._exactly(paths, place))[:_BEAM]
            paths = [one for one in grown if one[0] <= grown[0][0] + _NEARLY]
        return [np.array(digits, ">u2").view(np.uint8) for _, digits in paths]

    def _firsts(self, thorough: bool) -> set[int]:
        best = self._factors([], _UNKNOWN, _SHORTLIST)
        if not thorough:
            return set(best[:_RIVALS])
        # Weights hardly tell a factor from its double.
        shifted = {one << 4 >> shift for one in best[:_RIVALS] for shift in range(9)}
        return {*best[: 2 * _BEAM], *(one for one in shifted if one < len(_DIGITS))}

    def _seconds(self, first: int) -> set[int]:
        """The third digit carries into this factor, so its best in each quarter is tried."""
        misfits = self._addends(first * DELTAS, 2)
        quarters = misfits.reshape(4, -1)
        thirds = quarters.argmin(axis=1) + quarters.shape[1] * np.arange(4)
        return {
            second
            for third in thirds[misfits[thirds] <= misfits.min() + _NEARLY].tolist()
            for second in self._factors([first], third, 4 * _BEAM)[:_RIVALS]
        }

    def _factors(self, digits: list[int], third: int, tried: int) -> list[int]:
        """Values of the next digit, best first, each judged with the addend that suits it best.

        They are picked by the upper half of the sum, which the unknown addend hardly changes.
        """
        place = len(digits) + 2
        step = _horner([*digits, _DIGITS[:, None], third, _UNKNOWN])[-1]
        high, product, _, upper, _ = self._seen[place]
        highs, products, uppers = (
            hamming_weight(one).astype(np.float32) for one in (step.high, step.product, step.upper)
        )
        # The factor is much the same under every modulus, and so is the error of its estimate.
        level = (high.weights - highs).mean(axis=1, keepdims=True)
        factor = high.misfit(highs + level) + product.misfit(products)
        rough = _tolerant(factor + upper.misfit(uppers), 3).sum(axis=1)

        def misfit(digit: int) -> float:
            rest = self._addends(step.product[digit], place).min()
            return float(_tolerant(factor[digit], 2).sum() + rest)

        return sorted(np.argpartition(rough, tried)[:tried].tolist(), key=misfit)

    def _addends(self, product: Array, place: int) -> Array:
        """Each digit's misfit. A sum's weights follow from its carry and low half, by a table."""
        carry, low = np.divmod(np.arange(34, dtype=np.uint32)[:, None], 17)
        upper = hamming_weight((product >> 16) + carry)
        pairs = zip(self._seen[place][2:], (upper + low, upper, low), strict=True)
        each = np.array([one.misfit(weights) for one, weights in pairs], np.float32)
        tables = _tolerant(each.sum(axis=0), len(each))
        misfits = np.zeros(len(_DIGITS), np.float32)
        for table, start in zip(tables.T, (product & 0xFFFF).tolist(), strict=True):
            misfits += table.take(_kinds_of_sum()[start : start + len(_DIGITS)])
        return misfits

    def _exactly(self, paths: list[_Path], place: int) -> Iterator[_Path]:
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
            order = np.argpartition(self._addends(now.product, place), _SHORTLIST)
            guesses, scored = _DIGITS[order[:_SHORTLIST]], dict[int, float]()
            while len(guesses):  # the shortlist can miss, but its best is then near the truth
                errors = (
                    np.tensordot(_features(before, now, guesses[:, None]), fit, (0, 0)) - victim
                )
                squares = np.einsum("gms,gms->gm", errors, errors)
                misfits = _tolerant(squares / 2, errors.shape[-1]).sum(axis=1)
                scored |= zip(guesses.tolist(), misfits.tolist(), strict=True)
                ranked = sorted(scored, key=scored.__getitem__)
                near_best = {
                    *(ranked[0] ^ _FLIPS).tolist(),
                    *((ranked[0] + _NUDGES) & 0xFFFF).tolist(),
                }
                guesses = np.array(sorted(near_best - scored.keys()), np.uint32)
            for digit in ranked[:_BEAM]:
                yield cost + scored[digit], [*digits, digit]
