"""Finds the secret factor of 32-bit Montgomery products from its low bits upwards.

The low word of a product, and the multiple of q that cancels it, follow in their k low bits from
the k low bits of the factors. So a beam of guesses can grow two bits at a time, and a factor costs
about 1,500 guesses in place of q.
"""

from __future__ import annotations

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.targets.lattice.rings import Ring

#: The guesses that survive a step, and the bits that a step adds. The first step tries ``_START``
#: times the beam.
_BEAM, _STEP, _START, _FINALISTS = 16, 2, 16, 3
#: One slot in this many, of those that score least, gets a beam this many times as wide.
_WIDER = 16
#: The predictions that are held at once.
_BLOCK = 1 << 18


def _low_words(ring: Ring, secret: Array, known: Array) -> list[Array]:
    """The two words, and what changes as each replaces the one before it in a register."""
    known = known.astype(np.uint32)
    low = secret.astype(np.uint32) * known
    multiple = low * np.uint32(pow(ring.q, -1, 1 << 32))
    return [low, multiple, low ^ known, low ^ multiple]


def words(ring: Ring, secret: Array, known: Array) -> list[Array]:
    """What ``mod_multiply`` handles, as uint32. Those that low bits decide come first."""
    product = secret.astype(np.int64) * known
    high, result = product >> 32, ring.montgomery(product)
    upper = [one.astype(np.uint32) for one in (high, high - result, result)]
    return _low_words(ring, secret, known) + upper


def _scores(guessed: list[Array], bits: int, seen: Array) -> Array:
    """Standard scores, for words of slots × guesses × runs and ``seen`` as in :func:`search`."""
    runs, mask = seen.shape[-1], np.uint32((1 << bits) - 1)
    covariance, variance = np.zeros((2, *guessed[0].shape[:2]), np.float32)
    for word, estimates in zip(guessed, seen, strict=False):
        weights = hamming_weight(word & mask).astype(np.float32)
        spread = np.einsum("sgr,sgr->sg", weights, weights) - weights.sum(axis=2) ** 2 / runs
        covariance += (weights @ estimates[..., None])[..., 0]
        variance += spread * estimates.var(axis=1, keepdims=True)
    return np.asarray(covariance / np.sqrt(np.maximum(variance, 1e-6)))


def _centred(seen: Array) -> Array:
    return np.asarray(seen - seen.mean(axis=2, keepdims=True), np.float32)


def score(ring: Ring, factors: Array, known: Array, seen: Array) -> Array:
    """The standard score of one guess at each factor."""
    return _scores(words(ring, factors[:, None, None], known[:, None]), 32, _centred(seen))[:, 0]


def _best(guesses: Array, scores: Array, count: int) -> Array:
    return np.take_along_axis(guesses, np.argpartition(-scores, count)[:, :count], axis=1)


def _search(ring: Ring, known: Array, seen: Array, beam: int) -> Array:
    width = ring.bits + 1  # with room for the sign

    def whole(guesses: Array, count: int) -> Array:
        signed = (guesses + (1 << width - 1)) % (1 << width) - (1 << width - 1)
        guessed = words(ring, signed[..., None], known[:, None])
        return _best(signed, _scores(guessed, 32, seen), count)

    first = (_START * beam).bit_length() - 1
    guesses = np.tile(np.arange(1 << first), (len(known), 1))
    for bits in range(first, width, _STEP):
        scores = _scores(_low_words(ring, guesses[..., None], known[:, None]), bits, seen)
        grown = _best(guesses, scores, beam)[..., None] | np.arange(1 << _STEP) << bits
        guesses = grown.reshape(len(known), -1)
    # Low bits of zero predict nothing, so the beam loses such a factor and finds a half or less.
    doubled = whole(guesses, _FINALISTS)[..., None] << np.arange(width)
    return whole(doubled.reshape(len(known), -1), 1)[:, 0]


def _in_blocks(ring: Ring, known: Array, seen: Array, beam: int) -> Array:
    size = max(_BLOCK // (known.shape[1] * _START * beam), 1)
    blocks = [slice(at, at + size) for at in range(0, len(known), size)]
    return np.hstack([_search(ring, known[one], _centred(seen[:, one]), beam) for one in blocks])


def search(ring: Ring, known: Array, seen: Array) -> Array:
    """The best guess at the signed factor of each slot.

    ``known`` is the other factor, as slots × runs. ``seen`` is :func:`words` × slots × runs, the
    expected Hamming weight of each given its trace.
    """
    found = _in_blocks(ring, known, seen, _BEAM)
    weakest = np.argsort(score(ring, found, known, seen))[: -(-len(found) // _WIDER)]
    found[weakest] = _in_blocks(ring, known[weakest], seen[:, weakest], _WIDER * _BEAM)
    return found
