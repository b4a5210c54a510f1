"""The bench of Cortex-M firmware."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from leaklab import _native
from leaklab._runtime import Array
from leaklab.captures import reruns
from leaklab.captures.bench import Footprint, Outcome, Raw, Window
from leaklab.captures.core_bench import CoreBench, Recorder
from leaklab.captures.emulator.archive import archive
from leaklab.captures.emulator.footprint import footprint
from leaklab.captures.emulator.harness import DONE, Harness, Inputs
from leaklab.captures.emulator.inspector import EmulatorInspector
from leaklab.captures.faults.firmware.bench import FirmwareFaults
from leaklab.targets.building import Callee
from leaklab.targets.place import Place
from leaklab.targets.primitive import Rows

_BRIEF_CYCLES = 1 << 18


class EmulatorBench(CoreBench):
    """Firmware on emulated cores, 64 rows to a thread."""

    all_components = _native.COMPONENTS
    pauses = True
    _harness: Harness
    _emulator: _native.Emulator

    @property
    def callee(self) -> Callee:
        """The firmware, and how it is called."""
        return self._harness.callee

    def _origin(self) -> tuple[Mapping[str, Any], Mapping[str, bytes]]:
        setup = [function for function, _ in self.callee.entry.setup]
        unrecorded = {"unrecorded": setup} if setup else {}
        return {**self.callee.firmware.provenance, **unrecorded}, archive(self.callee)

    def place(self, address: int) -> Place:
        return self.callee.firmware.place(address)

    def _connect(self, function: str | None) -> None:
        super()._connect(function)
        self._described = self._harness.describe(trigger=self._trigger, function=function)

    def run(self, inputs: Rows, rows: range) -> Outcome:
        registers, memory = self._harness.inputs(inputs, len(rows))
        addresses = [address for address, _ in memory]

        def simulate(tables: Sequence[Array]) -> Raw:
            given = tables[0], list(zip(addresses, tables[1:], strict=True))
            return self._emulator.run(given, self._jobs)

        tables = [registers, *(table for _, table in memory)]
        raw = reruns.run(
            self._described, tables, simulate, lambda raw: raw["elapsed"] * (raw["status"] == DONE)
        )
        return self._outcome(raw, rows)

    def _try_out(self, inputs: Rows, count: int) -> None:
        if count > 1 and not reruns.has_ended(self._described):
            self._check_ending(inputs, count)
        super()._try_out(inputs, count)

    def _check_ending(self, inputs: Rows, count: int) -> None:
        """Runs one long row alone, as rows that hang on different paths each take their turn."""
        harness = self._harness
        brief = harness.emulator(
            trigger=False, max_cycles=min(_BRIEF_CYCLES, self.callee.max_cycles)
        )
        status = brief.run(harness.inputs(inputs, count), 1)["status"]
        for row in np.flatnonzero(status == _native.STATUSES.index("hang"))[:1].tolist():
            one = harness.inputs(
                {name: values[row : row + 1] for name, values in inputs.items()}, 1
            )
            harness.check(harness.emulator(trigger=False).run(one, 1), row)

    def _reader(self, given: Inputs, recorder: Recorder) -> Callable[[Array, int], object]:
        """Pauses the cores between pieces."""
        recording = self._emulator.begin(given, recorder)
        return lambda traces, first: recording.read(traces, first, self._jobs)

    def footprint(self, inputs: Rows, count: int) -> Footprint:
        return footprint(self._harness, inputs, count)

    def inspector(self, pilot: Rows, window: Window) -> EmulatorInspector:
        return EmulatorInspector(self._harness, pilot, window, self._jobs)

    def fault_bench(
        self, inputs: Rows, *, detectors: Sequence[str], patience: float
    ) -> FirmwareFaults:
        return FirmwareFaults(
            self.callee, inputs, detectors=detectors, patience=patience, jobs=self._jobs
        )
