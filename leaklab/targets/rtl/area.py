"""The area and logic depth of a design, with each module mapped to cells by itself."""

from __future__ import annotations

import collections
import dataclasses
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from leaklab.errors import BuildError
from leaklab.targets.cache import cached
from leaklab.targets.rtl import cells
from leaklab.targets.rtl.design import Design, Staged
from leaklab.targets.rtl.synthesis import SCRIPT
from leaklab.targets.rtl.yosys import find_yosys, run_yosys, written_name

#: ABC's ``dch`` takes minutes on a comparison of thousands of bits, so such modules skip it.
#: They are known by the wire that Yosys makes for the bits that differ.
_WIDE = "w:*simplemap_eqne* s:2049:1000000000 %i %m"
_ABC = {"usual.abc": b"strash\ndc2\ndc2\ndch\nmap -a\n", "wide.abc": b"strash\ndc2\ndc2\nmap -a\n"}
#: Yosys hands ABC one module's logic at a time, without its flip-flops.
_MAPPING = (
    f"abc -liberty cells.lib -script usual.abc {_WIDE} %n",
    f"abc -liberty cells.lib -script wide.abc {_WIDE}",
    "opt_clean",
    "write_json out.json",
)
_FLOP = re.compile(r"\$_DFF_[PN]([PN][01])?_")


@dataclass(frozen=True)
class ModuleArea:
    """All the instances of one module, without the modules inside them."""

    module: str
    instances: int
    area_ge: float
    flip_flops: int


@dataclass(frozen=True)
class Area:
    """A design in gate equivalents, which are two-input NANDs."""

    #: Largest first.
    modules: tuple[ModuleArea, ...]
    #: The most cells on a path between ports and flip-flops.
    depth: int
    method: str

    @property
    def area_ge(self) -> float:
        """The whole area."""
        return round(sum(module.area_ge for module in self.modules), 2)

    @property
    def flip_flops(self) -> int:
        """All the flip-flops."""
        return sum(module.flip_flops for module in self.modules)


def area(design: Design) -> Area:
    """Maps a design that synthesises, unless the result is cached."""
    staged, version = Staged(design), find_yosys().version
    files = {"cells.lib": cells.liberty().encode(), **_ABC}
    commands = [*SCRIPT, *_MAPPING]

    def make() -> bytes:
        modules = json.loads(run_yosys(staged, commands, "out.json", files))["modules"]
        circuit = _Circuit(modules, design.top)
        found = [dataclasses.astuple(module) for module in circuit.by_module()]
        return json.dumps([found, circuit.depth]).encode()

    sizes = (cells.GATES, cells.FLIP_FLOP, cells.RESET_FLIP_FLOP)
    key = repr((staged.digest, commands, files, sizes, version))
    modules, depth = json.loads(cached("areas", key, make))
    method = f"{version} and ABC, each module by itself, in cells sized like Nangate 45 nm"
    return Area(tuple(ModuleArea(*module) for module in modules), depth, method)


#: An instance's number and one of its module's bits.
_Wire = tuple[int, int | str]


class _Circuit:
    """The cells that an output depends on, through the whole hierarchy."""

    def __init__(self, modules: Mapping[str, Any], top: str) -> None:
        self._modules = modules
        self._instances: list[str] = []
        #: What each wire's driver reads, and its size. A port's is zero.
        self._drivers: dict[_Wire, tuple[list[_Wire], int]] = {}
        self._flops: set[_Wire] = set()
        top = next((name for name, one in modules.items() if "top" in one["attributes"]), top)
        self._place(top)
        ports = modules[top]["ports"].values()
        self._depths = self._trace(
            [(0, bit) for port in ports if port["direction"] == "output" for bit in port["bits"]]
        )
        self.depth = max(self._depths.values(), default=0)

    def _place(self, kind: str) -> int:
        module, here = self._modules[kind], len(self._instances)
        self._instances.append(written_name(kind, module))
        for cell in module["cells"].values():
            kind = cell["type"]
            pins = {pin: [(here, bit) for bit in bits] for pin, bits in cell["connections"].items()}
            if kind in self._modules:
                inner = self._place(kind)
                for pin, wires in pins.items():
                    port = self._modules[kind]["ports"][pin]
                    for outer, bit in zip(wires, port["bits"], strict=False):
                        ends = [outer, (inner, bit)]
                        source, sink = ends if port["direction"] == "input" else ends[::-1]
                        self._drivers[sink] = [source], 0
            elif outputs := pins.pop("Y", None) or pins.pop("Q", None):
                self._drivers[outputs[0]] = [wires[0] for wires in pins.values()], _size(kind)
                if _FLOP.fullmatch(kind):
                    self._flops.add(outputs[0])
        return here

    def _trace(self, pending: list[_Wire]) -> dict[_Wire, int]:
        """The depth of each wire that the ``pending`` ones depend on, in any cycle."""
        depths: dict[_Wire, int] = {}
        while pending:
            path = {pending.pop(): None}
            while path:
                wire = next(reversed(path))
                reads, size = self._drivers.get(wire, ([], 0))
                if wire in self._flops:
                    pending += reads if wire not in depths else []
                    reads, size = [], 0
                waiting = next((one for one in reads if one not in depths), None)
                if waiting in path:
                    raise BuildError("there is a combinational loop; put a register in it")
                if waiting:
                    path[waiting] = None
                else:
                    depths[wire] = max((depths[one] for one in reads), default=0) + (size > 0)
                    del path[wire]
        return depths

    def by_module(self) -> list[ModuleArea]:
        sizes: collections.Counter[str] = collections.Counter()
        flops: collections.Counter[str] = collections.Counter()
        for wire in self._depths.keys() & self._drivers.keys():
            sizes[self._instances[wire[0]]] += self._drivers[wire][1]
            flops[self._instances[wire[0]]] += wire in self._flops
        found = [
            ModuleArea(name, count, sizes[name] / cells.NAND, flops[name])
            for name, count in collections.Counter(self._instances).items()
        ]
        return sorted(found, key=lambda one: (-one.area_ge, one.module))


def _size(kind: str) -> int:
    if flop := _FLOP.fullmatch(kind):
        return cells.RESET_FLIP_FLOP if flop[1] else cells.FLIP_FLOP
    if (name := kind.removeprefix(cells.PREFIX)) not in cells.GATES:
        raise BuildError(f"the area of a cell of the type {kind} is not known")
    return cells.GATES[name][1]
