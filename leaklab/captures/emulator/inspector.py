"""Inspects firmware in the emulator."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from leaklab import _native
from leaklab._runtime import Array
from leaklab.captures.bench import Window
from leaklab.captures.emulator.harness import DONE, Harness, Inputs
from leaklab.captures.inspector import ACCESS, Dependence, Inspector, Site
from leaklab.errors import InputError, TargetError
from leaklab.targets.firmware.labels import Labels
from leaklab.targets.place import Place
from leaklab.targets.primitive import Rows

_MOST = 0xFFFF_FFFF


class EmulatorInspector(Inspector):
    """Ignores the trigger, except that a range of cycles counts from it, as samples do."""

    def __init__(self, harness: Harness, pilot: Rows, window: Window, jobs: int) -> None:
        self._harness, self._firmware, self._jobs = harness, harness.callee.firmware, jobs
        self._labels = Labels(self._firmware)
        self._emulator = harness.emulator(trigger=False, setup=window == Window())
        self.instructions = int(self._emulator.run(self._given(pilot), jobs)["instructions"].max())
        if window.function:
            self._emulator = harness.emulator(trigger=False, function=window.function, setup=True)
        elif window != Window() and harness.has_trigger:
            triggered = harness.emulator(trigger=True)
            if triggered.run(self._given(pilot), jobs)["cycles"].any():
                self._emulator = triggered
        late = window.start and not window.function
        if late and window.start >= (longest := self.answers(pilot)[0].max()):
            raise InputError(f"the window starts after the last of the run's {longest:,} cycles")
        stop = min(window.stop or _MOST, _MOST)
        self._inspection = _native.Inspection(self._emulator, window.start, stop, jobs)

    def _given(self, inputs: Rows) -> Inputs:
        return self._harness.inputs(inputs, len(next(iter(inputs.values()))))

    def _taint(self, tracked: Collection[str]) -> Inputs:
        """The bits of the registers and memory that the ``tracked`` fields fill."""
        fields = self._harness.callee.operation.inputs
        (registers, memory), (cleared, blank) = (
            self._given(
                {f.name: np.full((1, f.size), 255 * (f.name in names), np.uint8) for f in fields}
            )
            for names in (tracked, ())
        )
        pairs = zip(memory, blank, strict=True)
        return registers ^ cleared, [(at, ones ^ zeros) for (at, ones), (_, zeros) in pairs]

    def track(self, inputs: Rows, tracked: Collection[str], into: Dependence) -> None:
        raw, reports = self._inspection.dependence(
            self._given(inputs), self._taint(tracked), self._labels.declassifications
        )
        for findings, executed, declassified in reports:
            into.executed.update(executed)
            for at, count, size in declassified:
                before = into.declassified.get(at, (0, 0))
                into.declassified[at] = (max(count, before[0]), max(size, before[1]))
            for at, cause, count, (outside, differs, unexplained), words, chains in findings:
                bits, value, comparison = words
                site = into.sites.setdefault((at, cause), Site())
                site.count = max(site.count, count)
                site.outside |= outside
                site.differs |= differs
                site.differs_unexplained |= unexplained
                site.bits |= bits
                site.example = site.example or value
                site.comparison = site.comparison or comparison
                site.chains.update(map(tuple, chains))
        done = raw["status"] == DONE
        into.cycles.append(raw["cycles"].reshape(-1, 2)[done.reshape(-1, 2).all(axis=1)])
        into.failed += int(np.count_nonzero(~done))
        try:
            self._harness.check(raw)
        except TargetError as error:
            into.failure = into.failure or str(error)[str(error).index("the firmware") :]

    def answers(self, inputs: Rows) -> tuple[Array, Rows]:
        raw = self._emulator.run(self._given(inputs), self._jobs)
        self._harness.check(raw)
        return raw["cycles"], self._harness.outputs(raw)

    def accesses(self, inputs: Rows, addresses: range) -> list[Array]:
        stop = min(addresses.stop, _MOST)
        raw, rows = self._inspection.accesses(self._given(inputs), addresses.start, stop)
        self._harness.check(raw)
        return [row.view(ACCESS) for row in rows]

    def flush_reload(
        self, inputs: Rows, geometry: tuple[int, int, int], lines: range, interval: int | None
    ) -> list[Array]:
        raw, rows = self._inspection.flush_reload(
            self._given(inputs), geometry, (lines.start, lines.stop), min(interval or _MOST, _MOST)
        )
        self._harness.check(raw)
        return [row.reshape(-1, len(lines)) for row in rows]

    def place(self, address: int) -> Place:
        return self._firmware.place(address)

    def variable(self, name: str) -> range:
        symbol = self._firmware.symbol(name, code=False)
        if not symbol.size:
            raise InputError(f"{name} has no size in the ELF; give it one with .size")
        return range(symbol.address, symbol.address + symbol.size)

    def variable_at(self, address: int) -> str | None:
        symbol = self._firmware.variable_at(address)
        return symbol.name if symbol else None

    def unexecuted(self, executed: set[int]) -> list[int]:
        functions = {self._firmware.function_at(address) for address in executed}
        present = {at for one in functions if one for at in self._labels.instructions(one)}
        return sorted(present - executed)
