"""Differential fault analysis of SEA: the last subkey and then the one before, column by column.

The last round adds f(half, subkey) to the other half. SEA spreads a difference slowly, so after a
fault in one of the last few rounds, that other half was right in all or most of its columns. The
right guess makes it so, and a wrong one leaves a difference where the S-box's inputs changed.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.attacks.solvers import Narrowed
from leaklab.targets.sea96_8 import model

ROUNDS = (model.ROUNDS, model.ROUNDS - 1)

#: Unrelated states differ in so few bits once in 2 million times.
_CLOSE_BITS = 24
#: The most pairs to use for a subkey, the closest first.
_PAIRS = 512
#: For faults in ever earlier rounds, the chance that a column of the other half is wrong.
_SPREADS = np.array([0, 0.15, 0.4, 7 / 8])
#: In natural logarithms: guesses this close to the best are counted, and this close are tried.
_COUNTED, _TRIED = 3.0, 12.0
#: The guesses kept for a triple, and the most last subkeys with which to go on.
_BEAM, _PATHS = 256, 64

#: Words × guesses: every value of a column.
_COLUMN: Array = (np.arange(8, dtype=np.uint8) >> np.arange(3, dtype=np.uint8)[:, None]) & 1


@dataclass(frozen=True)
class _Guesses:
    #: Words × guesses, the likeliest first, and how far each is behind that one.
    values: Array
    behind: Array
    #: How many are about as likely as the first. It is an estimate if they overflowed the beam.
    count: int

    def __str__(self) -> str:
        best = self.values[:, :1]
        doubt = np.bitwise_or.reduce(self.values[:, self.behind <= _COUNTED] ^ best, axis=1)
        if self.count > (self.behind <= _COUNTED).sum():
            doubt[:] = 0xFF
        digits = zip(best[::-1].tobytes().hex(), doubt[::-1].tobytes().hex(), strict=True)
        return "".join(digit if unsure == "0" else "?" for digit, unsure in digits)


def _log_likelihoods(columns: int) -> Array:
    """For each pattern of wrong columns among the lowest, whichever round the fault was in."""
    wrong = hamming_weight(np.arange(1 << columns, dtype=np.uint8))[:, None].astype(int)
    return np.asarray(
        np.log(((_SPREADS / 7) ** wrong * (1 - _SPREADS) ** (columns - wrong)).sum(1))
    )


def _triple(right: Array, wrong: Array, outputs: Array) -> _Guesses:
    """From a triple's words × pairs before the addition, and the differences after the S-boxes."""
    changed = (right != wrong).any(axis=0)
    right, wrong, outputs = (one[:, None, changed] for one in (right, wrong, outputs))
    values: Array = np.zeros((3, 1), np.uint8)
    overflow = 1.0
    for column in range(8):
        values = (values[:, :, None] | _COLUMN[:, None] << column).reshape(3, -1)
        before, after = (
            np.stack(model.substitute(*(one + values[..., None]))) for one in (right, wrong)
        )
        unexplained = np.bitwise_or.reduce(before ^ after ^ outputs) & (2 << column) - 1
        scores = _log_likelihoods(column + 1)[unexplained].sum(axis=1)
        behind = scores.max() - scores
        overflow *= max(1, (behind <= _COUNTED).sum() / _BEAM)
        kept = np.argsort(behind, kind="stable")[: min(_BEAM, (behind <= _TRIED).sum())]
        values, behind = values[:, kept], behind[kept]
    return _Guesses(values, behind, round(overflow * (behind <= _COUNTED).sum()))


def _subkey(correct: Array, faulty: Array, later: list[Array]) -> tuple[_Guesses, Array]:
    """The subkey of the round before those of ``later``, and the pairs that it rests on."""
    (result, half), (wrong_result, wrong_half) = (
        model.backward(model.halves(one), later) for one in (correct, faulty)
    )
    inputs, outputs = half ^ wrong_half, model.rotate_bits(result ^ wrong_result, inverse=True)
    distance = (hamming_weight(inputs) + hamming_weight(outputs)).sum(axis=0)
    usable = np.flatnonzero((distance <= _CLOSE_BITS) & inputs.any(axis=0) & outputs.any(axis=0))
    pairs = usable[np.argsort(distance[usable], kind="stable")[:_PAIRS]]
    low, high = (
        _triple(half[words, pairs], wrong_half[words, pairs], outputs[words, pairs])
        for words in (slice(0, 3), slice(3, 6))
    )
    behind = (low.behind[:, None] + high.behind).ravel()
    order = np.argsort(behind, kind="stable")
    of_low, of_high = np.divmod(order, len(high.behind))
    values = np.concatenate([low.values[:, of_low], high.values[:, of_high]])
    count = int((behind <= _COUNTED).sum())
    if max(low.count, high.count) > _BEAM:
        count = low.count * high.count
    return _Guesses(values, behind[order], count), pairs


def narrow(correct: Array, faulty: Array, limit: int) -> Narrowed:
    """The keys that pairs of ciphertexts leave. A search will try ``limit`` of them."""
    last, pairs = _subkey(correct, faulty, [])
    found, used = [last], [len(pairs)]
    paths = last.values.T[:_PATHS, :, None]
    if last.count <= _PATHS:
        earlier, more = _subkey(correct, faulty, [paths[0]])
        found.append(earlier)
        used.append(len(np.setdiff1d(more, pairs)))

    def keys() -> Iterator[Array]:
        # Only so many for each last subkey, that all the counted ones get their turn.
        each = min(limit // last.count, max(4 * earlier.count, 256))
        for path in paths:
            yield model.master_key(path, _subkey(correct, faulty, [path])[0].values[:, :each])

    texts = {f"round_key_{number}": str(one) for number, one in zip(ROUNDS, found, strict=False)}
    return Narrowed(
        candidates=math.prod(one.count for one in found) << 48 * (len(ROUNDS) - len(found)),
        keys=keys(),
        recovered={name: text for name, text in texts.items() if text.strip("?")},
        used={
            f"round-{number}": count for number, count in zip(ROUNDS, used, strict=False) if count
        },
    )
