"""A fault solver that needs only the cipher's own mathematics."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from leaklab._runtime import Array
from leaklab._wording import amount
from leaklab.attacks.differential.blocks import check_rows, field_blocks, setting_labels
from leaklab.attacks.differential.results import DfaResult, SifaResult
from leaklab.attacks.solvers._base import FaultSolver
from leaklab.attacks.staged import ineffective
from leaklab.attacks.verify import KnownAnswers
from leaklab.errors import InputError
from leaklab.targets.points import StagedPoint
from leaklab.targets.primitive import Rows


@dataclass(frozen=True, kw_only=True)
class Narrowed:
    """The keys that some pairs leave."""

    #: How many there are: 2^(key size) if the pairs tell nothing.
    candidates: int
    #: Blocks of keys × bytes, likeliest first. They are read only if ``candidates`` are few enough
    #: to search, and may go on to less likely keys.
    keys: Iterable[Array] = ()
    #: Subkeys by name, in hex, with ``?`` for the digits that are in doubt.
    recovered: Mapping[str, str] = field(default_factory=dict)
    #: Pairs by the place of their fault. All others count as rejected.
    used: Mapping[str, int] = field(default_factory=dict)


class NarrowingSolver(FaultSolver):
    """Checks the input, searches what :meth:`narrow` leaves, and verifies the key."""

    #: The most keys to try; choose what the model does in a few seconds.
    search_limit = 1 << 22
    #: For SIFA: stages that predict late intermediates from the outputs, by partial inversion.
    inversion: StagedPoint | None = None

    @abstractmethod
    def narrow(self, correct: Rows, faulty: Rows, public: Rows) -> Narrowed:
        """What at least one pair tells. The pairs are distinct, and each has a wrong output.

        Most of a campaign's pairs come from faults elsewhere, and must not mislead it. ``public``
        has the inputs of each pair, or nothing.
        """

    def solve(self, correct: Rows, faulty: Rows, known: Rows) -> DfaResult:
        wrong, right = self._outputs(faulty), self._outputs(correct)
        pairs, answers = _count(wrong), self._answers(known, right)
        public = {} if known.keys() & right.keys() else self._fields(known)
        for name, rows in {**right, **public}.items():
            check_rows("correct" if name in right else name, rows, pairs)
        right, public = _spread(right, pairs), _spread(public, pairs)
        before, after = np.hstack([*right.values()]), np.hstack([*wrong.values()])
        changed = np.flatnonzero((before != after).any(axis=1))
        chosen = changed[ineffective.distinct(np.hstack([before, after])[changed])]
        everything = 1 << self.operation.key_bits
        left = Narrowed(candidates=everything)
        if len(chosen):
            left = self.narrow(
                *({n: v[chosen] for n, v in one.items()} for one in (right, wrong, public))
            )

        key, reason = self._pick(left, answers)
        searched = answers.count > 0 and left.candidates <= self.search_limit
        # If every candidate is wrong, so is what the pairs seemed to tell.
        refuted = key is None and (searched or not left.candidates)
        return DfaResult(
            primitive=self.primitive,
            key=None if key is None else key.tobytes(),
            verified=key is not None if answers.count else None,
            bits_left=0.0
            if key is not None
            else math.log2(everything if refuted else left.candidates),
            recovered={} if refuted else left.recovered,
            reasons=(reason,) if key is None else (),
            candidates=left.candidates,
            pairs=pairs,
            used=left.used,
            rejected={
                "ineffective": pairs - len(changed),
                "duplicate": len(changed) - len(chosen),
                "unusable": len(chosen) - sum(left.used.values()),
            },
        )

    def solve_ineffective(self, outputs: Rows, known: Rows, settings: ArrayLike) -> SifaResult:
        if self.inversion is None:
            raise InputError(f"there is no ineffective-fault attack on {self.primitive}")
        rows = self._outputs(outputs)
        count = _count(rows)
        labels, answers = setting_labels(settings, count), self._answers(known, rows)
        if not known.keys() & rows.keys():
            rows |= {name: one for name, one in self._fields(known).items() if len(one) == count}
        if missing := [name for name in self.inversion.fields if name not in rows]:
            raise InputError(f"this attack needs each run's {missing[0]}; pass it in known=")
        return ineffective.solve(self.inversion, rows, labels, answers, self.search_limit)

    def _pick(self, left: Narrowed, answers: KnownAnswers) -> tuple[Array | None, str]:
        """The key, and what to say if there is none."""
        remain = f"the pairs leave {amount(left.candidates, 'key')}"
        if left.candidates >= 1 << self.operation.key_bits:
            return None, "no pair is of a fault that this attack can use"
        if left.candidates > self.search_limit:
            return None, f"{remain}, and a search covers {self.search_limit:,}"
        if not left.candidates:
            return None, "no key agrees with the pairs"
        if answers.count:
            key = answers.search(_first(left.keys, self.search_limit))[0]
            return key, f"{remain}, and none gives the known answer"
        if left.candidates == 1:
            return next(iter(left.keys))[0], ""
        return None, f"{remain}; give a known answer to pick one"

    def _outputs(self, rows: Rows) -> dict[str, Array]:
        return {one.name: field_blocks(rows, one.name, one.size) for one in self.operation.outputs}

    def _fields(self, rows: Rows) -> dict[str, Array]:
        fields = [one for one in self.operation.fields if one.role in ("public", "output")]
        return {f.name: field_blocks(rows, f.name, f.size) for f in fields if f.name in rows}

    def _answers(self, known: Rows, outputs: Rows) -> KnownAnswers:
        """Inputs of a single row belong to the first row of ``outputs``."""
        rows = {**outputs, **(given := self._fields(known))}
        if given and all(len(one) == 1 for one in given.values()):
            rows = {name: one[:1] for name, one in rows.items()}
        for name, one in rows.items():
            if len(one):
                check_rows(name, one, max(map(len, rows.values())))
        return KnownAnswers.of(self.operation, rows)


def _count(rows: Rows) -> int:
    return len(next(iter(rows.values())))


def _spread(rows: Rows, count: int) -> dict[str, Array]:
    return {name: np.broadcast_to(one, (count, one.shape[1])) for name, one in rows.items()}


def _first(blocks: Iterable[Array], count: int) -> Iterator[Array]:
    for block in blocks:
        yield block[:count]
        if (count := count - len(block)) <= 0:
            return
