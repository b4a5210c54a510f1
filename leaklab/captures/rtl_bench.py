"""What the benches that simulate RTL share: windows, noise, and the checks on each run."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from leaklab import _native
from leaklab._runtime import Array
from leaklab.captures import scopes
from leaklab.captures.bench import Bench, Outcome, Piece, Raw, Window
from leaklab.captures.inputs import stream
from leaklab.captures.metadata import Metadata
from leaklab.captures.netlist.archive import archive
from leaklab.errors import InputError, TargetError
from leaklab.targets.building import Core
from leaklab.targets.primitive import Rows


class RtlBench(Bench):
    """A core on some simulator. A subclass calls :meth:`_try_out` once it can run."""

    def __init__(
        self,
        core: Core,
        *,
        window: Window,
        noise: float | None,
        seed: int,
        provenance: Mapping[str, Any],
        samples_per_cycle: int = 1,
    ) -> None:
        if window.function:
            raise InputError("RTL has no functions; give a range of samples, as in --window 2:8")
        self.core, self.samples_per_cycle = core, samples_per_cycle
        self._window, self._seed, self.longest = window, seed, 0
        self._noise = scopes.scope("ideal", noise).noise
        starts = [step.start for step in core.protocol.steps[:-1]]
        setup = [f"the {start} step" if start else "a setup step" for start in starts]
        self.metadata = Metadata(
            provenance={
                **provenance,
                "noise": self._noise,
                **core.netlist.provenance,
                **({"unrecorded": setup} if setup else {}),
            },
            attachments=archive(core),
        )

    @abstractmethod
    def _simulate(self, packed: Array, traces: Array | None = None, first: int = 0) -> Raw:
        """Runs ``packed`` rows, filling any float32 ``traces`` from sample ``first`` on.

        Samples have no noise yet, and are zero once a row has ended. The result has the packed
        ``outputs``; ``cycles`` as rows × steps, with ``_native.NEVER`` for a step that did not
        end; and whether each row raised its ``alarm``.
        """

    def _try_out(self, inputs: Rows, count: int) -> None:
        outcome = self.run(inputs, range(count))
        if not self.longest:
            samples = int(self._ends(outcome.cycles).max())
            raise InputError(f"the window starts after the last of the trace's {samples:,} samples")

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float32 if self._noise else np.int32)

    def run(self, inputs: Rows, rows: range) -> Outcome:
        return self._outcome(self._simulate(self.core.protocol.pack(inputs, len(rows))), rows)

    def record(self, inputs: Rows, rows: range, samples: range, max_bytes: int) -> Iterator[Piece]:
        packed = self.core.protocol.pack(inputs, len(rows))
        limit, start = max(max_bytes // (4 * len(rows)), 1), samples.start
        while True:
            width = min(self._width(range(start, samples.stop)), limit)
            traces, first = np.empty((len(rows), width), np.float32), self._window.start + start
            outcome = self._outcome(self._simulate(packed, traces if width else None, first), rows)
            # A row's length is known only once it has run, so a record length means running again.
            if min(self._width(range(start, samples.stop)), limit) > width:
                continue
            if self._noise:
                lengths = np.clip(outcome.lengths - start, 0, width).astype(np.uint32)
                origin = (rows.start, first)
                _native.add_noise(traces, lengths, origin, self._noise, self._seed, stream("noise"))
            yield Piece(outcome, start, traces.astype(self.dtype, copy=False))
            start += width
            if not self._width(range(start, samples.stop)):
                return

    def _ends(self, cycles: Array) -> Array:
        return (cycles.astype(np.int64) + 1 + self.core.protocol.tail) * self.samples_per_cycle

    def _outcome(self, raw: Raw, rows: range) -> Outcome:
        check_runs(self.core, raw, rows.start)
        cycles = raw["cycles"][:, -1] + np.uint32(self.core.protocol.tail)
        ends = np.minimum(self._ends(raw["cycles"][:, -1]), self._window.stop or 1 << 62)
        lengths = np.maximum(ends - self._window.start, 0)
        self.longest = max(self.longest, int(lengths.max(initial=0)))
        return Outcome(self.core.protocol.unpack(raw["outputs"]), cycles, None, lengths)


def check_runs(core: Core, raw: Raw, first_row: int = 0) -> None:
    """Raises if a run without faults did not finish, raised its alarm, or outran its randomness."""
    protocol, cycles, top = core.protocol, raw["cycles"], core.netlist.top
    if raw["alarm"].any():
        row = first_row + int(raw["alarm"].argmax())
        raise TargetError(f"on trace {row} {top} asserts {protocol.alarm} without any fault")
    if cycles.max(initial=0) == _native.NEVER:
        row, number = np.argwhere(cycles == _native.NEVER)[0].tolist()
        step = protocol.steps[number]
        awaited = f"{step.done} did not become true" if step.done else "its latency did not pass"
        raise TargetError(
            f"on trace {first_row + row} {top} never finishes: {awaited} within "
            f"{core.max_cycles:,} cycles of {step.start or 'the inputs'}; check the handshake and "
            "the reset's polarity in target.toml, or raise max_cycles"
        )
    if protocol.stream:
        longest = max(int(cycles.max(initial=0)), int(cycles[:, -1].max(initial=0)) + protocol.tail)
        if longest >= protocol.stream.slices:
            raise TargetError(
                f"{top} ran for {longest:,} cycles, but has fresh randomness for "
                f"{protocol.stream.slices - 1:,}; raise random.cycles in target.toml"
            )
