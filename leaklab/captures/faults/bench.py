"""What a campaign needs of any bench that can inject faults.

A fault is a row of ``uint32`` that only its bench can read. Runs are arrays of runs × faults × row.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from leaklab._runtime import Array
from leaklab.captures.faults.fault import Fault, Origin
from leaklab.errors import InputError
from leaklab.targets.primitive import Operation, Rows

#: The ``hold`` of a fault that lasts to the end of the run.
PERMANENT = (1 << 31) - 1


@dataclass(frozen=True)
class Choice:
    """The faults that a user asked for. A bench refuses the parts that it cannot honour."""

    #: Among the bench's ``kinds`` and ``places``.
    kinds: Sequence[str]
    places: Sequence[str]
    seed: int
    hold: int = 1
    functions: Sequence[str] = ()
    lines: Sequence[str] = ()
    window: str | None = None
    #: Patterns of the names of nets.
    nets: Sequence[str] = ()
    #: The values of each parameter of a glitch, as the user wrote them.
    sweep: Mapping[str, str] = field(default_factory=dict)

    def refuse(self, bench: str, *parts: str) -> None:
        """Raises an error if any of ``parts`` was asked for."""
        default = Choice(self.kinds, self.places, self.seed)
        for part in parts:
            if getattr(self, part) and getattr(self, part) != getattr(default, part):
                raise InputError(f"--{part.removesuffix('s')} does not apply to {bench}")


@dataclass(frozen=True, eq=False)
class FaultyRuns:
    """How each run under faults ended. One that did none of these three things crashed."""

    finished: Array
    detected: Array
    hung: Array
    #: Meaningful where the run finished.
    outputs: Rows
    #: When it ended, in the bench's own steps, for :meth:`FaultSpace.guided_pairs`.
    steps: Array


class FaultSpace(ABC):
    """The faults of a :class:`Choice`, numbered in order of time so that none need be stored."""

    #: The faults in words, such as ``flip on register``.
    description: str
    #: Where there are too many faults to number, these are a random one in so many.
    one_in: int = 1

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def faults(self, numbers: Array) -> Array:
        """The faults with these numbers, as rows."""

    def overruns(self, pairs: Array) -> Array:
        """Which second faults come after the clean run's end, where this space lists none."""
        return np.zeros(len(pairs), bool)

    def guided_pairs(self, detected: Array, ends: Array) -> Array | None:
        """Runs × 2 faults that might get past the check which caught each of ``detected``.

        ``ends`` is those runs' ``steps``. ``None`` if the bench has no such attack.
        """
        return None

    def biasing(self, runs: int) -> Array | None:
        """Faults late in the run that are harmless for only some values, for SIFA.

        Each will be tried ``runs`` times. ``None`` if the bench has no such attack.
        """
        return None

    def biasing_within(self, span: tuple[float, float], runs: int) -> Array | None:
        """The same on a sample of all bits, between two shares of the aimed run."""
        return None


class FaultBench(ABC):
    """One ``operation`` on one row of ``inputs``, which gives ``outputs`` if left alone."""

    operation: Operation
    inputs: Rows
    outputs: Rows

    #: What ``--fault`` and ``--on`` may name, their defaults, and other words for some of them.
    kinds: Sequence[str]
    places: Sequence[str] = ()
    default_kinds: Sequence[str]
    default_places: Sequence[str] = ()
    aliases: Mapping[str, Sequence[str]] = {
        "stuck-at": ("stuck-0", "stuck-1"),
        "bit-flip": ("flip",),
    }

    #: Runs per call of :meth:`inject`: about a second's worth, to report progress.
    batch_runs: int
    #: An exhaustive campaign of more runs than this, some hours' worth, must be asked for.
    max_exhaustive: int
    #: Whether a run can have two faults, and whether a copy can be sent to a cluster.
    doubles: bool = True
    portable: bool = True
    #: The attributes of a :class:`Fault` that a listing has, after its source line.
    columns: Sequence[str] = ("instruction",)
    #: What cycles are counted from.
    epoch: str = "the trigger"

    @abstractmethod
    def space(self, choice: Choice) -> FaultSpace:
        """The faults within ``choice``."""

    @abstractmethod
    def inject(self, faults: Array, inputs: Rows | None = None) -> FaultyRuns:
        """Runs once per row of ``faults``.

        Only :meth:`FaultSpace.biasing` leads to other ``inputs``, one row for each run, and to
        faults that are all zeros, which mean none.
        """

    @abstractmethod
    def describe(self, fault: Array) -> Fault:
        """One fault in words, with its place in the run that has none."""

    @abstractmethod
    def cycles(self, faults: Array) -> Array:
        """The cycle in which each of ``faults`` strikes."""

    def sites(self, faults: Array) -> Array:
        """For each of ``faults``, a number that :meth:`origin` understands."""
        return np.zeros(len(faults), np.uint32)

    def origin(self, site: int) -> Origin:
        """The source at ``site``. The map has a row for each distinct one."""
        return Origin()

    def superficial(self, faults: Array, outputs: Rows) -> Array:
        """Which runs' wrong ``outputs`` anyone could work out from the right ones.

        This is scoring. A bench that cannot tell says that none are.
        """
        return np.zeros(len(faults), bool)

    def provenance(self) -> Mapping[str, Any]:
        """What the result should record, once the campaign is over."""
        return {}

    def doubts(self) -> list[str]:
        """Why finding nothing would not mean that the target resists, once the campaign is over."""
        return []

    def notes(self) -> list[str]:
        """What the user should be told, once the campaign is over."""
        return []

    def close(self) -> None:  # noqa: B027
        """Called however the campaign ends. Describing faults must still work afterwards."""
