"""Records leakage traces from a simulated processor."""

from __future__ import annotations

import functools
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from leaklab import _native
from leaklab._runtime import Array
from leaklab.captures.bench import Bench, Outcome, Piece, Raw, Window
from leaklab.captures.inputs import stream
from leaklab.captures.metadata import Metadata, SourceMap
from leaklab.captures.scopes import CLOCK_HZ, Scope
from leaklab.errors import InputError, unknown
from leaklab.targets.place import Place
from leaklab.targets.primitive import Operation, Rows

LANES = 64
MAX_BATCH_ROWS = 1 << 14

#: The instrument, a bit for each component of the model, and the number of the first row.
Recorder: TypeAlias = tuple[_native.Instrument, int, int]

_WEIGHTS = ("result", "memory-data")


class Runner(Protocol):
    """A native simulator, set up for one operation."""

    def run(
        self,
        inputs: Any,
        jobs: int,
        recorder: Recorder | None = None,
        traces: Array | None = None,
        first_sample: int = 0,
    ) -> Raw: ...

    def paths(self, inputs: Any, start: int, stop: int) -> list[Array]: ...


class Caller(Protocol):
    """Hands an operation's fields to one kind of processor."""

    operation: Operation
    has_trigger: bool

    def emulator(self, *, trigger: bool, function: str | None = None) -> Runner: ...
    def inputs(self, values: Rows, count: int) -> Any: ...
    def outputs(self, raw: Raw) -> dict[str, Array]: ...
    def check(self, raw: Raw, first_row: int = 0) -> None: ...


class CoreBench(Bench):
    """A program on a simulated processor. ``pilot`` is some typical inputs."""

    switching_model = "transition"
    #: The parts of the processor's leakage, in the order of its simulator.
    all_components: Sequence[str]
    #: Whether its simulator can stop in a run and go on later.
    pauses = False

    def __init__(
        self,
        harness: Caller,
        pilot: tuple[Rows, int],
        *,
        model: str,
        scope: Scope,
        window: Window,
        seed: int,
        jobs: int,
    ) -> None:
        self._harness, self._scope, self._window, self._jobs = harness, scope, window, jobs
        self._per_cycle = len(scope.phases)
        if window.start % self._per_cycle:
            raise InputError(
                f"the {scope.name} scope takes {self._per_cycle} samples a cycle, "
                f"so a window must start at a multiple of {self._per_cycle}"
            )
        self._seed, self._trigger = seed, harness.has_trigger
        self.components = self.model_components(model)
        self.select(self.components)
        self._connect(None)
        self.longest = 0
        self._try_out(*pilot)
        provenance, attachments = self._origin()
        self.metadata = Metadata(
            sample_rate=CLOCK_HZ * self._per_cycle,
            scale=scope.scale,
            offset=scope.offset,
            limits=scope.limits,
            provenance={
                "bench": "emulator",
                "model": model,
                "scope": scope.name,
                "noise": scope.noise,
                **provenance,
            },
            attachments=attachments,
        )

    @classmethod
    def model_components(cls, model: str) -> tuple[str, ...]:
        """The components of a leakage model."""
        models = {
            "full": tuple(cls.all_components),
            "value": tuple(name for name in cls.all_components if name in _WEIGHTS),
            "transition": tuple(name for name in cls.all_components if name not in _WEIGHTS),
        }
        if model not in models:
            raise unknown("leakage model", model, models)
        return models[model]

    @abstractmethod
    def _origin(self) -> tuple[Mapping[str, Any], Mapping[str, bytes]]:
        """The program's provenance, and the attachments that let a trace file be replayed."""

    @abstractmethod
    def place(self, address: int) -> Place:
        """The source of the instruction at ``address``."""

    def _connect(self, function: str | None) -> None:
        """Makes the parts that cannot be pickled."""
        limits = self._scope.limits or (-(1 << 15), (1 << 15) - 1)
        self._instrument = _native.Instrument(
            self._scope.phases, limits, self._seed, stream("noise")
        )
        self._emulator = self._harness.emulator(trigger=self._trigger, function=function)
        self._buffer: Array = np.empty(0, self.dtype)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(("_instrument", "_emulator", "_buffer"))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._connect(self._window.function)

    def _try_out(self, inputs: Rows, count: int) -> None:
        """Follows the trigger if this operation raises it, and checks that the window exists."""
        harness, function = self._harness, self._window.function
        outcome = self.run(inputs, range(count))
        self._trigger &= bool(outcome.cycles.any())
        if function or self._trigger != harness.has_trigger:
            self._connect(function)
            self.longest = 0
            outcome = self.run(inputs, range(count))
        if function and not self.longest:
            raise InputError(
                f"{function} is never called while this operation is recorded; "
                "if its calls were inlined, mark it LL_NOINLINE"
            )
        if not self.longest:
            samples = int(outcome.cycles.max()) * self._per_cycle
            raise InputError(f"the window starts after the last of the trace's {samples:,} samples")

    def select(self, components: Sequence[str]) -> None:
        """Chooses the components of the leakage model that later recordings have."""
        self._components = sum(1 << self.all_components.index(name) for name in components)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._scope.dtype

    def run(self, inputs: Rows, rows: range) -> Outcome:
        raw = self._emulator.run(self._harness.inputs(inputs, len(rows)), self._jobs)
        return self._outcome(raw, rows)

    def _outcome(self, raw: Raw, rows: range) -> Outcome:
        self._harness.check(raw, rows.start)
        ends = np.minimum(
            raw["cycles"].astype(np.int64) * self._per_cycle, self._window.stop or 1 << 62
        )
        lengths = np.maximum(ends - self._window.start, 0)
        self.longest = max(self.longest, int(lengths.max(initial=0)))
        return Outcome(self._harness.outputs(raw), raw["cycles"], raw["instructions"], lengths)

    def batch_rows(self, samples: range, max_bytes: int) -> int:
        fields = sum(field.size for field in self._harness.operation.fields)
        rows = max_bytes // (self._width(samples) * self.dtype.itemsize + fields + 1)
        step = LANES * self._jobs
        return max(min(rows, MAX_BATCH_ROWS) // step, 1) * step

    def record(self, inputs: Rows, rows: range, samples: range, max_bytes: int) -> Iterator[Piece]:
        given = self._harness.inputs(inputs, len(rows))
        recorder = (self._instrument, self._components, rows.start)
        limit = max(max_bytes // (len(rows) * self.dtype.itemsize), 1)
        outcome, first = None, self._window.start + samples.start
        # A row's length is known only once it has run, so a record length means running again.
        while 0 < (width := self._width(samples)) <= limit:
            traces = self._array(len(rows), width)
            raw = self._emulator.run(given, self._jobs, recorder, traces, first)
            outcome = self._outcome(raw, rows)
            if self._width(samples) == width:
                yield Piece(outcome, samples.start, traces)
                return
        outcome = outcome or self.run(inputs, rows)
        read, end = self._reader(given, recorder), samples.start + self._width(samples)
        for start in range(samples.start, max(end, samples.start + 1), limit):
            traces = self._array(len(rows), min(limit, end - start))
            if traces.size:
                read(traces, self._window.start + start)
            yield Piece(outcome, start, traces)

    def _reader(self, given: Any, recorder: Recorder) -> Callable[[Array, int], object]:
        """Fills arrays with the samples from a number on, for traces that do not fit a batch."""
        return functools.partial(self._emulator.run, given, self._jobs, recorder)

    def pick(self, inputs: Rows, count: int, samples: Array) -> Array:
        """Rows × the rising ``samples``. Unlike :meth:`record`, it stops after the last.

        Each sample is read by itself, which suits only a simulator that ``pauses``.
        """
        recorder = (self._instrument, self._components, 0)
        read = self._reader(self._harness.inputs(inputs, count), recorder)
        columns = np.zeros((len(samples), count, 1), self.dtype)
        for column, sample in zip(columns, samples.tolist(), strict=True):
            read(column, self._window.start + sample)
        return columns[..., 0].T

    def _array(self, rows: int, width: int) -> Array:
        if self._buffer.size < rows * width:
            self._buffer = np.empty(rows * width, self.dtype)
        return self._buffer[: rows * width].reshape(rows, width)

    def paths(self, inputs: Rows, count: int, cycles: int | None = None) -> list[Array]:
        """Per row, the address behind each cycle of the window, or its first ``cycles``."""
        start = self._window.start // self._per_cycle
        stop = -(-(self._window.stop or 1 << 40) // self._per_cycle)
        stop = stop if cycles is None else min(stop, start + cycles)
        return self._emulator.paths(self._harness.inputs(inputs, count), start, stop)

    def source_map(self, inputs: Rows) -> SourceMap:
        (path,) = self.paths({name: values[:1] for name, values in inputs.items()}, 1)
        lowest = path.min() if len(path) else np.uint32(0)
        used = np.zeros(int(path.max(initial=0) - lowest) + 1, bool)
        used[path - lowest] = True
        places = [self.place(int(lowest + offset)) for offset in np.flatnonzero(used)]
        index = (np.cumsum(used, dtype=np.uint32) - 1)[path - lowest]
        return SourceMap(index, tuple(places), self._per_cycle)
