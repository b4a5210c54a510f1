"""Differential fault analysis of XTEA, a round at a time from the last.

A round adds t = mix(half) ^ subkey to the other half. Where only the first half is wrong, the sums
differ by t - t* = 2 (t & d) - d, with d = t ^ t*, which needs no key. That gives t, and so the
subkey, at every bit of d but the top one. Both values of that bit are carried along.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.attacks.solvers import Narrowed
from leaklab.attacks.solvers.xtea.peeling import ROUNDS, master_key, peel
from leaklab.targets.xtea import model

_BITS = np.arange(32, dtype=np.uint32)
_LOW = np.uint32(0x7FFF_FFFF)
#: A pair from elsewhere passes by chance once in 2^(32 - the weight of d).
_HEAVIEST = 16
#: The most guesses with which to go on to an earlier round.
_PATHS = 256
#: A bit is known when its value has this many times the votes of the other.
_MAJORITY = 1.5


@dataclass(frozen=True)
class _Subkey:
    value: int
    #: The bits that the pairs settle, and the number of pairs that agree with them.
    known: int
    pairs: int

    @property
    def choices(self) -> int:
        return 1 << 32 - self.known.bit_count()

    def guesses(self) -> Array:
        values = np.array([self.value], np.uint32)
        for bit in range(32):
            if not self.known >> bit & 1:
                values = np.concatenate([values, values ^ np.uint32(1 << bit)])
        return values

    def __str__(self) -> str:
        sure = (self.known >> shift & 15 == 15 for shift in range(28, -1, -4))
        return "".join(d if s else "?" for d, s in zip(f"{self.value:08x}", sure, strict=True))


def _subkey(right: model.Halves, wrong: model.Halves) -> _Subkey:
    """What the states after one round tell of its subkey."""
    mixed = model.mix(right[0])
    changed = mixed ^ model.mix(wrong[0])
    doubled = right[1] - wrong[1] + changed
    usable = (doubled & ~(changed << 1) == 0) & (hamming_weight(changed) <= _HEAVIEST)
    usable &= changed & _LOW != 0
    covered = changed[usable] & _LOW
    told = ((doubled >> 1) ^ mixed)[usable] & covered
    shown, ones = ((words[:, None] >> _BITS & 1).astype(bool) for words in (covered, told))
    agreeing = np.ones(len(told), bool)
    for _ in range(2):  # the second vote leaves out the pairs that are wrong at another bit
        votes_for, against = ones[agreeing].sum(axis=0), (shown & ~ones)[agreeing].sum(axis=0)
        errors = shown & (ones != (votes_for > against))
        agreeing = errors.sum(axis=1) <= 1
    settled = np.maximum(votes_for, against) > _MAJORITY * np.minimum(votes_for, against)
    value, known = (int(bits @ (1 << np.arange(32))) for bits in (votes_for > against, settled))
    return _Subkey(value, known, int((~errors.any(axis=1)).sum()))


def narrow(correct: Array, faulty: Array) -> Narrowed:
    """The keys that pairs of ciphertexts leave."""
    paths: list[tuple[Array, ...]] = [()]
    recovered, used = {}, {}
    for depth, number in enumerate(ROUNDS):
        found = [(path, _subkey(peel(correct, path), peel(faulty, path))) for path in paths]
        found.sort(key=lambda one: -one[1].pairs)
        best = found[0][1]
        # A wrong guess at a later round spoils the pairs that come before it.
        found = [(path, subkey) for path, subkey in found if 2 * subkey.pairs >= best.pairs]
        if best.known:
            used[f"round-{number + 1}"] = best.pairs
            differing = np.bitwise_or.reduce([one.value ^ best.value for _, one in found])
            common = np.bitwise_and.reduce([one.known for _, one in found]) & ~differing
            recovered[f"round_key_{number + 1}"] = str(_Subkey(best.value, int(common), 0))
        choices, unreached = sum(subkey.choices for _, subkey in found), len(ROUNDS) - 1 - depth
        if not unreached or choices > _PATHS:
            break
        paths = [(*path, one) for path, subkey in found for one in subkey.guesses()[:, None]]

    def keys() -> Iterator[Array]:
        for path, subkey in found:
            yield master_key((*path, subkey.guesses()))

    return Narrowed(
        candidates=choices << 32 * unreached, keys=keys(), recovered=recovered, used=used
    )
