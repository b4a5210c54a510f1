"""A bench runs a target on rows of inputs. Nothing above this layer asks which bench it is."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from leaklab._runtime import Array
from leaklab.captures.faults.bench import FaultBench
from leaklab.captures.inspector import Inspector
from leaklab.captures.metadata import Metadata, SourceMap
from leaklab.errors import InputError
from leaklab.targets.building import Core
from leaklab.targets.place import Place
from leaklab.targets.primitive import Rows

#: How each row of a run ended, in the simulator's own terms.
Raw: TypeAlias = Mapping[str, Array]


@dataclass(frozen=True)
class Window:
    """The part of an operation to record: every call of a function, or a range of samples."""

    function: str | None = None
    start: int = 0
    stop: int | None = None

    @classmethod
    def parse(cls, text: str | None) -> Window:
        """Reads ``FUNCTION``, ``A:B``, ``A:`` or ``:B``. ``None`` is the whole operation."""
        if text is None:
            return cls()
        if re.fullmatch(r"[A-Za-z_$][\w$.]*", text):
            return cls(function=text)
        match = re.fullmatch(r"([0-9]{0,12}):([0-9]{0,12})", re.sub(r"[\s,_]", "", text))
        if not match or (match[2] and int(match[2]) <= int(match[1] or 0)):
            raise InputError(
                f"a window is a function's name or samples A:B with A < B, not {text!r}"
            )
        return cls(start=int(match[1] or 0), stop=int(match[2]) if match[2] else None)


@dataclass(frozen=True)
class Outcome:
    """What each row of a run gave."""

    outputs: Rows
    #: Clock cycles while recording, before any range of samples is cut out.
    cycles: Array
    #: ``None`` where the bench counts none.
    instructions: Array | None
    #: Samples in the window.
    lengths: Array
    #: The fields that a bench which measures has counted.
    counts: Rows = field(default_factory=dict)


@dataclass(frozen=True)
class Footprint:
    """The memory that an operation takes, without its input and output fields."""

    code_bytes: int
    #: Variables and working buffers, and the deepest that the stack was written.
    static_bytes: int
    stack_bytes: int


class Piece(NamedTuple):
    """Some samples of some rows, with those rows' outcome."""

    outcome: Outcome
    first_sample: int
    traces: Array


class Bench(ABC):
    """One operation of one target, set up for recording. A run that fails raises an error."""

    #: How its traces are made. The experiment adds what it knows.
    metadata: Metadata
    #: The most samples that a row has had so far.
    longest: int
    #: The leakage model that counts the bits which switch, where the bench has one.
    switching_model: str | None = None
    #: Whether it measures a device. It then cannot leave this process, running a row again would
    #: give other values, and each costs as much without its trace as with it.
    measures = False
    #: The fields that it adds to each row.
    counted: Sequence[str] = ("cycles",)

    @property
    @abstractmethod
    def dtype(self) -> np.dtype[Any]:
        """The type of the samples."""

    @abstractmethod
    def run(self, inputs: Rows, rows: range) -> Outcome:
        """Runs ``inputs``, which are ``rows`` of an experiment, without recording."""

    def recall(self, inputs: Rows, rows: range) -> Outcome:
        """Like :meth:`run`, but sure to be the outcome that :meth:`record` gives for ``rows``."""
        return self.run(inputs, rows)

    def prepare_file(self, parts: Iterable[tuple[Rows, range]], width: int | None) -> None:
        """Where it ``measures``, makes ``longest`` enough for all ``parts``, or else ``width``."""
        raise NotImplementedError

    @abstractmethod
    def batch_rows(self, samples: range, max_bytes: int) -> int:
        """How many rows to hand to :meth:`record` at once."""

    @abstractmethod
    def record(self, inputs: Rows, rows: range, samples: range, max_bytes: int) -> Iterator[Piece]:
        """Yields those of ``samples`` that exist, in order. Each piece reuses the last's memory."""

    def inspector(self, pilot: Rows, window: Window) -> Inspector:
        """A view of the addresses and dependences in ``window``, given some typical inputs."""
        raise InputError("this bench does not show addresses or dependences; leave out --bench")

    def fault_bench(self, inputs: Rows, *, detectors: Sequence[str], patience: float) -> FaultBench:
        """The operation on one row of ``inputs``, ready to be disturbed.

        ``detectors`` name what reports a fault. A run ``patience`` times too long has hung.
        """
        raise InputError("this bench cannot inject faults; leave out --bench")

    def circuit(self) -> Core | None:
        """The netlist that is run, and its handshake, where the bench runs one."""
        return None

    def source_map(self, inputs: Rows) -> SourceMap | None:
        """The source behind each cycle of the first row, where the bench knows it."""
        return None

    def footprint(self, inputs: Rows, count: int) -> Footprint | None:
        """The memory that ``count`` rows of ``inputs`` take, where the bench can tell."""
        return None

    def _width(self, samples: range) -> int:
        """How many of ``samples`` the longest trace so far has."""
        return max(min(samples.stop, self.longest) - samples.start, 0)


class Replay(ABC):
    """Runs rows of a simulated trace set again, to see what its samples were made of."""

    #: The parts of the leakage model that the traces were made with.
    components: Sequence[str]
    samples_per_cycle: int
    #: The data fields that the methods need.
    fields: Sequence[str]

    @abstractmethod
    def paths(self, inputs: Rows, cycles: int) -> list[Array]:
        """Per row, the address behind each of the window's first ``cycles``."""

    @abstractmethod
    def activity(self, inputs: Rows, component: str, cycles: Array) -> Array:
        """Rows × ``cycles`` of one component, without noise; -1 where a row has ended."""

    @abstractmethod
    def place(self, address: int) -> Place:
        """The source of the instruction at ``address``."""
