"""Hands an operation's fields to a tag8 program, in registers and through the port."""

from __future__ import annotations

import numpy as np

from leaklab import _native
from leaklab._runtime import Array
from leaklab.captures.bench import Raw
from leaklab.errors import InputError, TargetError
from leaklab.targets.building import Routine
from leaklab.targets.primitive import Field, Rows
from leaklab.targets.tag8.isa import REGISTERS, SPECIAL, STACK_DEPTH

HALT, ALARM, HANG = (_native.TAG8_ENDINGS.index(name) for name in ("halt", "alarm", "hang"))

#: The hardware resets only ``status``. The others start as this, so nothing can count on zeros.
_POWER_UP = (np.arange(REGISTERS) * 37 + 0xA5).astype(np.uint8) | np.uint8(0x41)
_POWER_UP[SPECIAL.index("status")] = 0

MISUSES = {
    "overflow": f"made a call with {STACK_DEPTH} already on the stack",
    "underflow": "returned with no call on the stack; an operation ends with halt",
    "no-register": "used @x or @y on a register that it does not declare",
    "no-input": "read more from io than the inputs among its arguments hold",
}


class Tag8Harness:
    """A row for the simulator is the 64 registers, and then the bytes that pass the port."""

    #: Whether a program raises it shows only in a run.
    has_trigger = True

    def __init__(self, routine: Routine) -> None:
        self.routine, self.program, self.operation = routine, routine.program, routine.operation
        if (label := routine.entry.function) not in self.program.labels:
            raise InputError(
                f"{self.operation.name} starts at the label {label!r}, "
                "which the program does not have under these options"
            )
        self.entry = self.program.labels[label]
        self._given, self._width = self._layout(self.operation.inputs)
        self._taken, end = self._layout(self.operation.outputs)
        self._sent = end - REGISTERS

    def _layout(self, fields: tuple[Field, ...]) -> tuple[dict[str, slice], int]:
        """Where each of the inputs or the outputs is in a row, and where the row ends."""
        entry, sizes = self.routine.entry, {field.name: field.size for field in fields}
        places, end, owners = {}, REGISTERS, dict[int, str]()
        for name in sizes.keys() & entry.symbols.keys():
            span = self.program.variable(entry.symbols[name], sizes[name])
            if clash := next((owners[number] for number in span if number in owners), None):
                raise InputError(f"{' and '.join(sorted((name, clash)))} share a register")
            owners |= dict.fromkeys(span, name)
            places[name] = slice(span.start, span.stop)
        for name in filter(sizes.__contains__, entry.names):
            places[name], end = slice(end, end + sizes[name]), end + sizes[name]
        return {name: places[name] for name in sizes}, end

    def emulator(
        self, *, trigger: bool, function: str | None = None, max_cycles: int | None = None
    ) -> _native.Tag8:
        """A simulator that records while the trigger is high or throughout, within ``function``."""
        span = self.program.routine(function) if function else None
        return _native.Tag8(
            self.program.rom,
            self.program.registers,
            entry=self.entry,
            sent=self._sent,
            max_cycles=max_cycles or self.routine.max_cycles,
            trigger=trigger,
            function=None if span is None else (span.start, span.stop),
        )

    def inputs(self, values: Rows, count: int) -> Array:
        """The rows that hand ``count`` rows of ``values`` to the program."""
        rows = np.empty((count, self._width), np.uint8)
        rows[:, :REGISTERS] = _POWER_UP
        for name, place in self._given.items():
            rows[:, place] = values[name]
        return rows

    def outputs(self, raw: Raw) -> dict[str, Array]:
        """The output fields of a run."""
        return {name: raw["memory"][:, place].copy() for name, place in self._taken.items()}

    def check(self, raw: Raw, first_row: int = 0) -> None:
        """Raises an error that explains the first row that did not end well."""
        for row in np.flatnonzero(self.failed(raw))[:1].tolist():
            message = self.explain({name: values[row] for name, values in raw.items()})
            raise TargetError(f"on trace {first_row + row} {message}")

    def failed(self, raw: Raw) -> Array:
        """Which rows did not end well."""
        return np.asarray(
            (raw["ending"] != HALT) | (raw["misuse"] != 0) | (raw["sent"] != self._sent)
        )

    def explain(self, row: Raw) -> str:
        """What became of one row that failed."""
        pc = int(row["misuse_pc" if row["misuse"] else "pc"])
        at = f"at {self.program.place(pc)}"
        if row["misuse"]:
            return f"the program, {at}, {MISUSES[_native.TAG8_MISUSES[row['misuse']]]}"
        if row["ending"] == HANG:
            return (
                f"the program was still running after {self.routine.max_cycles:,} cycles, {at}; "
                "fix the loop, or raise max_cycles under [tag8] in target.toml"
            )
        if pc not in self.program.words or pc in self.program.data:
            return f"the program ran out of instructions at address {pc:#05x}; end it with halt"
        if row["ending"] == ALARM:
            return f"the program raised its alarm {at}"
        return f"the program wrote {row['sent']} bytes to io, but its outputs take {self._sent}"
