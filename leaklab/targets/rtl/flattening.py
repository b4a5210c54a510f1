"""Flattens Yosys's modules into one circuit, without merging anything."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from leaklab.errors import BuildError
from leaklab.targets.rtl.design import Staged
from leaklab.targets.rtl.netlist import AND, MAX_NETS, MUX, NOT, OR, XOR, Instance, Signal
from leaklab.targets.rtl.sources import Lines
from leaklab.targets.rtl.yosys import written_name

#: The attribute of the variable that a flip-flop was written as, which may have other names too.
REGISTER_MARK = "leaklab_register"

_GATES = {"$_NOT_": NOT, "$_AND_": AND, "$_OR_": OR, "$_XOR_": XOR, "$_MUX_": MUX}
_INVERTED = {"$_NAND_": AND, "$_NOR_": OR, "$_XNOR_": XOR}
_FLOP = re.compile(r"\$_DFF_([PN])(?:([PN])([01]))?_")
#: Cells that check or print, and make no hardware.
_IGNORED = ("$assert", "$assume", "$cover", "$check", "$print", "$scopeinfo", "$specify")
_REFUSED = {
    "LATCH": "is a latch; assign it on every path of its always block, or make it a register",
    "$_SR_": "is a latch; make it a register",
    "TBUF": "is driven by a tristate buffer; use a multiplexer",
    "tribuf": "is driven by a tristate buffer; use a multiplexer",
    "DFFSR": "has both an asynchronous set and reset; keep one, or make them synchronous",
    "ALDFF": "is loaded asynchronously; reset it to a constant, or load it on the clock",
}


class Name(NamedTuple):
    """One bit of a signal, and the line that declares it."""

    signal: int
    position: int
    line: int


class Cell(NamedTuple):
    """What drives a wire, and where that was written."""

    output: int
    instance: int
    line: int
    name: Name | None


class Gate(NamedTuple):
    """A ``kind`` of gate on the wires ``a``, ``b`` and ``s``."""

    cell: Cell
    kind: int
    reads: tuple[int, int, int]


class Flop(NamedTuple):
    """A flip-flop. ``reset`` is an asynchronous one's wire, active level and value."""

    cell: Cell
    data: int
    clock: int
    rising: bool
    initial: int
    reset: tuple[int, bool, int] | None


class Flattened:
    """Cells on numbered wires. Wires that ports join have one :meth:`root`; 0 and 1 are fixed."""

    def __init__(self, modules: Mapping[str, Any], staged: Staged) -> None:
        self.design, self.lines = staged.design, Lines(staged)
        self._modules, self._parents = modules, [0, 1]
        self.gates: list[Gate] = []
        self.flops: list[Flop] = []
        self.instances: list[Instance] = []
        self.signals: list[Signal] = []
        #: Each wire's best name in its own module.
        self.names: dict[int, Name] = {}
        top = next((n for n, m in modules.items() if "top" in m["attributes"]), self.design.top)
        ports = self._place(top, "", -1)
        self.inputs: dict[str, list[int]] = {}
        self.outputs: dict[str, list[int]] = {}
        for name, port in modules[top]["ports"].items():
            if port["direction"] == "inout":
                raise BuildError(
                    f"the port {name} is an inout; split it into an input and an output"
                )
            (self.inputs if port["direction"] == "input" else self.outputs)[name] = ports[name]

    def root(self, wire: int) -> int:
        """The one number of all the wires joined to ``wire``."""
        parents = self._parents
        while (parent := parents[wire]) != wire:
            parents[wire] = wire = parents[parent]
        return wire

    def new_wires(self, count: int) -> int:
        """The first of ``count`` new wires."""
        first = len(self._parents)
        if first + count > 4 * MAX_NETS:
            raise BuildError(f"the design has more than {MAX_NETS:,} nets, which is the limit")
        self._parents += range(first, first + count)
        return first

    def describe(self, name: Name | None, line: int = -1) -> str:
        """A wire for a message: its name and its line."""
        if name is None:
            return f"a net{self.lines.where(line)}"
        where = self.lines.where(line if line >= 0 else name.line)
        return self.signals[name.signal].bit(name.position) + where

    def _place(self, kind: str, path: str, line: int) -> dict[str, list[int]]:
        """Adds one instance of a module, and gives the wires of its ports."""
        module = self._modules[kind]
        written = written_name(kind, module)
        if "blackbox" in module["attributes"]:
            raise BuildError(
                f"the module {written}{self.lines.where(line)} is empty or a black box"
            )
        instance, prefix = len(self.instances), f"{path}." if path else ""
        self.instances.append(Instance(path, written))
        bits = (bit for wire in module["netnames"].values() for bit in wire["bits"])
        base = self.new_wires(max((bit for bit in bits if isinstance(bit, int)), default=0) + 1)

        def wires(bits: list[int | str]) -> list[int]:
            return [base + bit if isinstance(bit, int) else int(bit == "1") for bit in bits]

        initial = self._name_wires(module, prefix, base)
        for name, cell in module["cells"].items():
            pins = {pin: wires(bits) for pin, bits in cell["connections"].items()}
            src = cell["attributes"].get("src", "")
            if cell["type"] in self._modules:
                inner = self._place(cell["type"], prefix + name, self.lines.find(src))
                for pin, outer in pins.items():
                    for pair in zip(outer, inner[pin], strict=False):
                        self._join(*pair)
            elif not cell["type"].startswith(_IGNORED):
                self._add(cell["type"], pins, instance, src, initial)
        return {name: wires(port["bits"]) for name, port in module["ports"].items()}

    def _join(self, one: int, other: int) -> None:
        low, high = sorted((self.root(one), self.root(other)))
        if (low, high) == (0, 1):
            raise BuildError("an output port that is tied high is wired to one that is tied low")
        self._parents[high] = low

    def _name_wires(self, module: Mapping[str, Any], prefix: str, base: int) -> set[int]:
        """Names the wires of one instance, and gives those that start at 1."""

        def rank(name: str) -> tuple[bool, bool, bool, int, str]:
            attributes = module["netnames"][name]["attributes"]
            direction = module["ports"].get(name, {}).get("direction")
            marked = REGISTER_MARK in attributes
            word = "src" not in attributes  # of a memory
            return not (marked or word), direction != "input", bool(direction), len(name), name

        ones = set()
        for name in sorted(module["netnames"], key=rank):
            wire = module["netnames"][name]
            bits, start = wire["bits"], wire["attributes"].get("init", "")[::-1]
            numbered = [(i, base + bit) for i, bit in enumerate(bits) if isinstance(bit, int)]
            ones |= {bit for i, bit in numbered if start[i : i + 1] == "1"}
            fresh = [(i, bit) for i, bit in numbered if bit not in self.names]
            if wire["hide_name"] or "$" in name or not fresh:
                continue
            low = wire.get("offset", 0)
            ends = (low + len(bits) - 1, low)[:: -1 if wire.get("upto") else 1]
            line = self.lines.find(wire["attributes"].get("src", ""))
            self.names |= {bit: Name(len(self.signals), i, line) for i, bit in fresh}
            self.signals.append(Signal(prefix + name, *ends))
        return ones

    def _add(
        self, kind: str, pins: Mapping[str, list[int]], instance: int, src: str, ones: set[int]
    ) -> None:
        (output, *_) = pins.get("Y") or pins.get("Q") or [0]
        name, line = self.names.get(output), self.lines.find(src)
        cell = Cell(output, instance, line, name)
        a, b, s = (pins.get(pin, [0])[0] for pin in "ABS")
        if kind in _GATES:
            self.gates.append(Gate(cell, _GATES[kind], (a, b, s)))
        elif kind in _INVERTED:
            inner = Cell(self.new_wires(1), instance, line, None)
            self.gates.append(Gate(inner, _INVERTED[kind], (a, b, 0)))
            self.gates.append(Gate(cell, NOT, (inner.output, 0, 0)))
        elif kind == "$_BUF_":
            self._join(output, a)
        elif flop := _FLOP.fullmatch(kind):
            if name:
                variable = self.signals[name.signal].name.rpartition(".")[2].partition("[")[0]
                cell = cell._replace(line=self.lines.find(src, variable))
            reset = (pins["R"][0], flop[2] == "P", int(flop[3])) if flop[2] else None
            (data,), (clock,) = pins["D"], pins["C"]
            self.flops.append(Flop(cell, data, clock, flop[1] == "P", int(output in ones), reset))
        else:
            unknown = f"comes from a cell of the unknown type {kind}"
            why = next((text for part, text in _REFUSED.items() if part in kind), unknown)
            raise BuildError(f"{self.describe(name, line)} {why}")
