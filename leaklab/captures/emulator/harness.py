"""Puts firmware into the emulator and calls one operation with its fields."""

from __future__ import annotations

import hashlib
from typing import Any, TypeAlias

import numpy as np

from leaklab import _native
from leaklab._runtime import Array
from leaklab.captures.bench import Raw
from leaklab.captures.emulator.prelude import PRELUDE_BYTES, prelude
from leaklab.errors import InputError, TargetError
from leaklab.targets.building import Callee
from leaklab.targets.primitive import Rows

Inputs: TypeAlias = tuple[Array, list[tuple[int, Array]]]

RAM_BASE = 0x2000_0000
RAM_BYTES = 1 << 20
#: Flash reads as erased up to here, as on a chip of this size.
LEAST_FLASH_BYTES = 256 << 10
MAX_TOTAL_RAM = 8 << 20
TRIGGER = ("leaklab_trigger_high", "leaklab_trigger_low")
DONE = _native.STATUSES.index("done")
NOT_STARTED = _native.STATUSES.index("running")

_PAGE = 1 << 12
#: A write this far below the RAM that holds the stack is taken for an overflow.
_OVERFLOW_BYTES = 1 << 20


def memory_map(callee: Callee) -> tuple[bytes, list[tuple[int, bytes]]]:
    """The flash, and each RAM region with its first contents. The stack is in the first."""
    firmware = callee.firmware
    base = min((section.address for section in firmware.ram), default=RAM_BASE) & -_PAGE
    wanted = [(base, RAM_BYTES), *callee.memory]
    wanted += [(section.address, len(section.data)) for section in firmware.ram]
    spans: list[list[int]] = []
    for start, end in sorted(
        (at & -_PAGE, (at + size + _PAGE - 1) & -_PAGE) for at, size in wanted
    ):
        if spans and start <= spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], end)
        else:
            spans.append([start, end])
    if sum(end - start for start, end in spans) > MAX_TOTAL_RAM:
        raise InputError(
            f"the firmware needs more than the {MAX_TOTAL_RAM >> 20} MB of RAM allowed"
        )
    used = len(firmware.flash) + (PRELUDE_BYTES if callee.entry.setup else 0)
    flash_end = firmware.flash_base + used
    if any(start < flash_end and firmware.flash_base < end for start, end in spans):
        raise InputError(
            f"the firmware's RAM overlaps its code at {firmware.flash_base:#x}; link it with "
            "a script that puts data at another address, such as 0x20000000"
        )
    regions = {start: bytearray(end - start) for start, end in spans}
    for section in firmware.ram:
        start = max(at for at in regions if at <= section.address)
        offset = section.address - start
        regions[start][offset : offset + len(section.data)] = section.data
    home = max(at for at in regions if at <= base)
    room = min((at - firmware.flash_base for at in regions if at >= flash_end), default=1 << 32)
    size = max(min(LEAST_FLASH_BYTES, room), -(-used // _PAGE) * _PAGE)
    order = sorted(regions, key=lambda at: at != home)
    return firmware.flash.ljust(size, b"\xff"), [(at, bytes(regions[at])) for at in order]


class Harness:
    """Calls a function as the Arm procedure call standard says, with buffers above the stack."""

    def __init__(self, callee: Callee) -> None:
        self.callee, self.operation = callee, callee.operation
        firmware, entry = callee.firmware, callee.entry
        flash, ram = memory_map(callee)
        self.entry = firmware.symbol(entry.function, code=True).address
        #: The names of the functions that start and stop the recording.
        self.trigger = entry.trigger or TRIGGER
        for name in entry.trigger:
            firmware.symbol(name, code=True)
        self.has_trigger = firmware.has(self.trigger[0])

        #: Where each field that lives in memory is.
        self.addresses: dict[str, int] = {}
        self._ram_base = ram[0][0]
        top = ram[0][0] + len(ram[0][1])
        for field in callee.operation.fields:
            if field.name in entry.symbols:
                self.addresses[field.name] = self._variable(field.name, field.size, ram)
            elif field.name not in (entry.returns, *entry.by_value, *entry.overlays):
                sizes = [
                    f.size
                    for f in callee.operation.fields
                    if entry.overlays.get(f.name) == field.name
                ]
                top = (top - max([field.size, *sizes])) & -8
                self.addresses[field.name] = top
        self.addresses |= {name: self.addresses[under] for name, under in entry.overlays.items()}
        #: What each name among the arguments points to: a field, a buffer or a variable.
        self._pointers = self.addresses | {
            f"&{name}": firmware.symbol(name, code=False).address for name in entry.variables
        }
        for name, size in entry.buffers.items():
            self._pointers[name] = top = (top - size) & -8
        self.stack = (top - 4 * len(entry.arguments[4:])) & -8
        static = [part.address + len(part.data) for part in firmware.ram if part.address < top]
        self.stack_floor = (max([ram[0][0], *static]) + 7) & -8
        if self.stack - self.stack_floor < _PAGE:
            raise InputError("the fields and the firmware's variables leave no RAM for a stack")
        self._outputs = [f for f in callee.operation.outputs if f.name in self.addresses]

        #: The marks of a recording that follows no trigger, where that is not the whole call.
        self._after_setup: tuple[int, int] | None = None
        if entry.setup:
            flash = self._with_setup(flash)
        regions = [(at, len(data)) for at, data in ram]
        self._contents = hashlib.sha256(repr((callee.core, firmware.flash_base, regions)).encode())
        for data in (flash, *(data for _, data in ram)):
            self._contents.update(data)
        try:
            self.image = _native.Image(callee.core, firmware.flash_base, flash, ram)
        except ValueError as error:
            raise InputError(f"the firmware cannot be loaded: {error}") from error

    def __reduce__(self) -> tuple[type[Harness], tuple[Callee]]:
        return Harness, (self.callee,)

    def _with_setup(self, flash: bytes) -> bytes:
        """Adds a prelude after the firmware, and makes it the entry."""
        firmware = self.callee.firmware
        calls = [
            (
                firmware.symbol(function, code=True).address,
                [one if isinstance(one, int) else self._pointers[one] for one in arguments],
            )
            for function, arguments in self.callee.entry.setup
        ]
        code, hand_over = prelude(calls, self.entry)
        offset = (len(firmware.flash) + 3) & -4
        self.entry = firmware.flash_base + offset
        self._after_setup = (self.entry + hand_over, _native.EXIT)
        return flash[:offset] + code + flash[offset + len(code) :]

    def _variable(self, name: str, size: int, ram: list[tuple[int, bytes]]) -> int:
        symbol = self.callee.firmware.symbol(self.callee.entry.symbols[name], code=False)
        if 0 < symbol.size < size:
            raise InputError(f"{name} has {size} bytes, but {symbol.name} holds {symbol.size}")
        if not any(at <= symbol.address <= at + len(data) - size for at, data in ram):
            raise InputError(f"{symbol.name} is not in RAM, so it cannot hold {name}; drop const")
        return symbol.address

    def emulator(
        self,
        *,
        trigger: bool,
        function: str | None = None,
        outputs: list[tuple[int, int]] | None = None,
        max_cycles: int | None = None,
        setup: bool = False,
    ) -> _native.Emulator:
        """An emulator that records between the triggers or throughout, and within ``function``.

        ``outputs`` are addresses and sizes to read back in place of the output fields. With
        ``setup``, a recording that follows no trigger includes the setup calls.
        """
        settings = self._settings(trigger, function, setup)
        settings["outputs"] = outputs or settings["outputs"]
        settings["max_cycles"] = max_cycles or settings["max_cycles"]
        return _native.Emulator(self.image, **settings)

    def describe(self, *, trigger: bool, function: str | None) -> str:
        """All that decides, with the inputs, how a run of that :meth:`emulator` ends."""
        places = [self.addresses.get(field.name) for field in self.operation.inputs]
        return repr((self._contents.hexdigest(), places, self._settings(trigger, function, False)))

    def _settings(self, trigger: bool, function: str | None, setup: bool) -> dict[str, Any]:
        firmware, names = self.callee.firmware, self.trigger
        marks = [firmware.symbol(n, code=True).address if firmware.has(n) else 0 for n in names]
        untriggered = None if setup else self._after_setup
        return {
            "entry": self.entry,
            "stack": self.stack,
            "outputs": [(self.addresses[f.name], f.size) for f in self._outputs],
            "max_cycles": self.callee.max_cycles,
            "trigger": (marks[0], marks[1] or _native.EXIT) if trigger else untriggered,
            "function": firmware.symbol(function, code=True).address if function else None,
        }

    def inputs(self, values: Rows, count: int) -> Inputs:
        """The registers and memory that hand ``count`` rows of ``values`` to the function."""
        entry = self.callee.entry
        words = np.zeros((count, max(len(entry.arguments), 4)), "<u4")
        for column, argument in enumerate(entry.arguments):
            if isinstance(argument, int):
                words[:, column] = argument & 0xFFFF_FFFF
            elif argument in entry.by_value:
                size = values[argument].shape[1]
                words.view(np.uint8)[:, 4 * column : 4 * column + size] = values[argument]
            else:
                words[:, column] = self._pointers[argument]
        memory = [
            (self.addresses[field.name], np.ascontiguousarray(values[field.name]))
            for field in self.callee.operation.inputs
            if field.name in self.addresses
        ]
        if words.shape[1] > 4:
            memory.append((self.stack, np.ascontiguousarray(words[:, 4:]).view(np.uint8)))
        return np.ascontiguousarray(words[:, :4], np.uint32), memory

    def outputs(self, raw: Raw) -> dict[str, Array]:
        """The output fields of a run."""
        outputs, start = {}, 0
        for field in self.callee.operation.outputs:
            if field in self._outputs:
                outputs[field.name] = raw["memory"][:, start : start + field.size]
                start += field.size
            else:
                returned = raw["registers"][:, :2].astype("<u4").view(np.uint8)
                outputs[field.name] = returned[:, : field.size]
        return {name: np.ascontiguousarray(values) for name, values in outputs.items()}

    def check(self, raw: Raw, first_row: int = 0) -> None:
        """Raises an error that explains the first row that did not end well."""
        failed = np.flatnonzero((raw["status"] != DONE) & (raw["status"] != NOT_STARTED))
        if len(failed):
            row = int(failed[0])
            status = _native.STATUSES[raw["status"][row]]
            message = self._explain(status, int(raw["pc"][row]), int(raw["address"][row]))
            raise TargetError(f"on trace {first_row + row} the firmware {message}")

    def _explain(self, status: str, pc: int, address: int) -> str:
        firmware = self.callee.firmware
        at = f"at {firmware.place(pc)}"
        remedy = "check the pointer, or map a peripheral with [[firmware.memory]] in target.toml"
        if status == "unmapped-write" and 0 <= address - firmware.flash_base < len(firmware.flash):
            return f"wrote to flash address {address:#010x} {at}; is the variable const?"
        if status == "unmapped-write" and 0 < self._ram_base - address <= _OVERFLOW_BYTES:
            return f"overflowed its stack {at}; look for endless recursion or a huge local array"
        advice = f"it runs the integer instructions of {self.callee.core}, and has no interrupts"
        if firmware.place(pc).instruction.startswith("v"):
            advice = "it has no floating-point unit, so build with -mfloat-abi=soft"
        return {
            "hang": f"was still running after {self.callee.max_cycles:,} cycles, {at}; "
            "fix the loop, or raise max_cycles under [firmware] in target.toml",
            "unmapped-read": f"read the unmapped address {address:#010x} {at}; {remedy}",
            "unmapped-write": f"wrote the unmapped address {address:#010x} {at}; {remedy}",
            "unmapped-fetch": f"jumped to {address:#010x}, which is not in flash, {at}; "
            "look for a bad function pointer or an overwritten stack",
            "arm-state": f"jumped to {address:#010x}, which is not Thumb code, {at}; "
            "look for a bad function pointer or an overwritten stack",
            "unaligned": f"accessed the unaligned address {address:#010x} {at}; "
            f"{self.callee.core} faults on that, so align the data or copy it bytewise",
            "unsupported": f"met an instruction that the {self.callee.core} bench lacks {at}; "
            + advice,
            "trap": f"trapped {at}; an assertion failed, or it expects a debugger or a system call",
        }[status]
