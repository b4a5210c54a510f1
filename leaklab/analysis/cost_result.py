"""The figures of a cost, as text, JSON and CSV."""

from __future__ import annotations

import csv
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from leaklab._files import replacing
from leaklab._results import Result
from leaklab._wording import amount
from leaklab.analysis.links import DataLink
from leaklab.analysis.wording import table
from leaklab.targets.rtl.area import ModuleArea

_MODULES_SHOWN = 12
_LABELS = {
    "cycles": "cycles",
    "instructions": "instructions",
    "code_bytes": "code bytes",
    "ram_bytes": "RAM bytes",
    "area_ge": "area (GE)",
    "flip_flops": "flip-flops",
    "depth": "logic depth",
    "random_bits": "random bits",
    "energy": "energy (modelled)",
    "public_key_bytes": "public key bytes",
    "secret_key_bytes": "secret key bytes",
    "ciphertext_bytes": "ciphertext bytes",
    "signature_bytes": "signature bytes",
    "exchange_bytes": "exchange bytes",
}


@dataclass(frozen=True)
class Transfer:
    """The time to send one thing, in each direction that it can take."""

    item: str
    size_bytes: int
    uplink_ms: float | None
    downlink_ms: float | None


@dataclass(frozen=True)
class Cost(Result):
    """The cost of one operation. A figure that does not apply to the platform is ``None``."""

    target: str
    operation: str
    window: str | None
    runs: int
    #: Means over the runs of what is recorded, with the least and the most.
    cycles: float
    cycles_min: int
    cycles_max: int
    instructions: float | None
    instructions_min: int | None
    instructions_max: int | None
    #: Flash, constants included.
    code_bytes: int | None
    #: Static RAM and peak stack, and their sum. Buffers of inputs and outputs do not count.
    static_ram_bytes: int | None
    stack_bytes: int | None
    ram_bytes: int | None
    random_bits: int
    #: The mean number of bits that toggle under the ``transition`` model, or ``toggle`` in RTL.
    toggles: float
    #: A model, in units of one bit toggle: ``toggles`` plus ``energy_per_cycle`` for each cycle.
    energy: float
    energy_per_cycle: int
    #: In two-input NAND gates: all of it, its modules with the largest first, and how it was found.
    area_ge: float | None
    modules: tuple[ModuleArea, ...] | None
    area_method: str | None
    flip_flops: int | None
    #: The most cells on a path between ports and flip-flops.
    depth: int | None
    provenance: Mapping[str, Any]
    #: Of a public-key scheme, whichever operation ran. An exchange is all of a protocol's messages.
    public_key_bytes: int | None = None
    secret_key_bytes: int | None = None
    ciphertext_bytes: int | None = None
    signature_bytes: int | None = None
    exchange_bytes: int | None = None
    #: With a link: each thing that can be sent, and the time for what every use sends, which is the
    #: ciphertext or signature on the uplink, or the exchange.
    link: DataLink | None = None
    transfers: tuple[Transfer, ...] | None = None
    link_ms: float | None = None
    baseline: Cost | None = None

    @property
    def ratios(self) -> Mapping[str, float | None]:
        """Each figure over the baseline's; ``None`` without a baseline, or where that has none."""
        pairs = {
            name: (getattr(self, name), getattr(self.baseline, name, None)) for name in _LABELS
        }
        return {name: a / b if a is not None and b else None for name, (a, b) in pairs.items()}

    def save_csv(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes a line for each figure that applies, with the baseline's and the ratio."""
        ours, theirs = self._figures(), self.baseline._figures() if self.baseline else {}
        with (
            replacing(path, overwrite=overwrite) as temporary,
            temporary.open("w", newline="", encoding="utf-8") as file,
        ):
            writer = csv.writer(file)
            writer.writerow(["figure", "cost", "baseline", "ratio"])
            for name, value in ours.items():
                base = theirs.get(name)
                writer.writerow([name, value, base, value / base if base else None])

    def _figures(self) -> dict[str, float]:
        figures = {name: getattr(self, name) for name in (*_LABELS, "link_ms")}
        for one in self.transfers or ():
            figures[f"{one.item}_uplink_ms"] = one.uplink_ms
            figures[f"{one.item}_downlink_ms"] = one.downlink_ms
        return {name: value for name, value in figures.items() if value is not None}

    def _fields(self) -> Mapping[str, Any]:
        return {**vars(self), "energy_unit": "bit toggles", "ratios": self.ratios}

    def _summary(self) -> str:
        names = [name for name in _LABELS if getattr(self, name) is not None]
        notes = {
            "cycles": _spread(self.cycles_min, self.cycles_max),
            "instructions": _spread(self.instructions_min, self.instructions_max),
            "ram_bytes": f"{self.static_ram_bytes or 0:,} static, {self.stack_bytes or 0:,} stack",
            "energy": f"bit toggles, counting {self.energy_per_cycle:,} more for each cycle",
            "area_ge": "two-input NAND gates",
            "depth": "cells on the longest path",
        }
        columns = {
            "figure": [_LABELS[name] for name in names],
            "cost": [_number(getattr(self, name)) for name in names],
            "baseline": [_number(getattr(self.baseline, name, None)) for name in names],
            "ratio": ["" if (r := self.ratios[name]) is None else f"{r:.2f}x" for name in names],
            "": [notes.get(name, "") for name in names],
        }
        inside = f" inside {self.window}" if self.window else ""
        against = f", against {self.baseline.target}" if self.baseline else ""
        runs = amount(self.runs, "run")
        lines = [f"Cost of {self.operation}{inside} on {self.target}{against} ({runs})"]
        lines += table(columns, numeric=("cost", "baseline", "ratio"))
        lines += self._by_module() + self._over_link()
        if not self.baseline:
            lines.append("For ratios, name a target to compare with: --baseline TARGET.")
        return "\n".join(lines)

    def _over_link(self) -> list[str]:
        if not self.transfers:
            return []
        columns = {
            "item": [one.item.replace("_", " ") for one in self.transfers],
            "bytes": [_number(one.size_bytes) for one in self.transfers],
            "up (ms)": [milliseconds(one.uplink_ms) for one in self.transfers],
            "down (ms)": [milliseconds(one.downlink_ms) for one in self.transfers],
        }
        lines = [f"Time to send at {self.link}:", *table(columns, numeric=list(columns)[1:])]
        whole = f"The exchange takes {milliseconds(self.link_ms)} ms, without the computation."
        return lines + [whole] * bool(self.exchange_bytes)

    def _by_module(self) -> list[str]:
        if not self.modules or not self.area_ge:
            return []
        shown = self.modules[:_MODULES_SHOWN]
        columns = {
            "module": [one.module for one in shown],
            "instances": [_number(one.instances) for one in shown],
            "GE": [_number(one.area_ge) for one in shown],
            "share": [f"{one.area_ge / self.area_ge:.1%}" for one in shown],
            "flip-flops": [_number(one.flip_flops) for one in shown],
        }
        lines = ["Area by module, without the modules inside each:"]
        lines += table(columns, numeric=list(columns)[1:])
        if more := len(self.modules) - len(shown):
            lines.append(f"  and {more:,} more, listed by --json")
        return [*lines, f"Method: {self.area_method}"]


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}"


def milliseconds(value: float | None) -> str:
    """A time on a link, which may be far below one."""
    return "" if value is None else f"{value:,.1f}" if value >= 1 else f"{value:.2g}"


def _spread(least: int | None, most: int | None) -> str:
    varying = f"mean; from {_number(least)} to {_number(most)}"
    return "the same in every run" if least == most else varying
