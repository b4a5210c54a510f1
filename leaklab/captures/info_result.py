"""What ``info`` returns."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from leaklab._results import Result, jsonable
from leaklab._wording import amount
from leaklab.captures.derived import STEPS, steps_text
from leaklab.captures.field_checks import (
    FieldInfo,
    OutputCheck,
)
from leaklab.captures.health import Examined, Problem
from leaklab.captures.retries import Retries
from leaklab.captures.unfinished import UNFINISHED

_LINE = 100


@dataclass(frozen=True)
class TraceInfo(Result):
    """What a trace set holds, and what looks wrong with it."""

    path: str | None
    traces: int
    samples: int
    dtype: str
    #: More than ``traces`` in an unfinished capture.
    planned: int
    fields: tuple[FieldInfo, ...]
    #: The traces in the ``fixed`` and ``random`` classes, if there is a ``group`` field.
    classes: Mapping[str, int] | None
    #: The shortest and longest trace, if there is a ``length`` field.
    lengths: tuple[int, int] | None
    outputs: OutputCheck | None
    primitive: str | None
    operation: str | None
    window: str | None
    sample_rate: float | None
    provenance: Mapping[str, Any]
    warnings: tuple[str, ...]
    #: The kind of each warning, such as ``clipping``, with the rows concerned where it has some.
    problems: tuple[Problem, ...] = ()
    #: How much of the samples was looked at, if any.
    examined: Examined | None = None
    #: The runs that a hardware bench had to repeat, if any.
    retries: Retries | None = None

    @property
    def complete(self) -> bool:
        """Whether every planned trace is there."""
        return self.traces == self.planned

    def _fields(self) -> Mapping[str, Any]:
        values = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return {**values, "complete": self.complete}

    def _summary(self) -> str:
        shape = f"{amount(self.traces, 'trace')} × {amount(self.samples, 'sample')}, {self.dtype}"
        if self.sample_rate:
            shape += f", {self.sample_rate / 1e6:,.6g} MS/s"
        lines = [f"{self.path}: {shape}" if self.path else shape]
        lines += _wrapped("fields", [_field_text(field) for field in self.fields] or ["none"])
        if self.classes:
            lines += _wrapped("classes", [f"{n:,} {name}" for name, n in self.classes.items()])
        if self.lengths and self.lengths != (self.samples, self.samples):
            low, high = self.lengths
            span = f"{low:,} to {high:,}" if low < high else f"{low:,}"
            lines += _wrapped("lengths", [f"{span} samples"])
        if self.outputs and not self.outputs.mismatches:
            check = self.outputs
            rows = (
                "every row" if check.checked == self.traces else f"{check.checked:,} rows checked"
            )
            lines += _wrapped("outputs", [f"match {check.primitive} {check.operation} in {rows}"])
        if self.retries:
            lines += _wrapped("retries", [str(self.retries)])
        if self.examined:
            lines += _wrapped("health", self._health(self.examined))
        if steps := steps_text(self.provenance):
            lines += _wrapped("steps", steps.split(" then "))
        made = {"operation": self.operation, "window": self.window, **self.provenance}
        for name in ("flags", STEPS, UNFINISHED):  # too long, or told elsewhere
            made.pop(name, None)
        lines += _wrapped("origin", [_entry(k, v) for k, v in made.items() if v is not None])
        lines += [f"warning: {warning}" for warning in self.warnings]
        return "\n".join(map(_printable, lines))

    def _health(self, examined: Examined) -> list[str]:
        rows = f"{examined.traces:,} of {self.traces:,} traces"
        if examined.traces == self.traces:
            rows = f"all {self.traces:,} traces" if self.traces > 1 else "the trace"
        if examined.samples < self.samples:
            rows = f"the first {examined.samples:,} samples of {rows}"
        whole = examined.traces == self.traces and examined.samples >= self.samples
        return [
            f"examined {rows}" + ("" if whole else " (--all examines everything)"),
            amount(len(self.warnings), "warning") if self.warnings else "nothing wrong found",
        ]


def _field_text(field: FieldInfo) -> str:
    size = amount(field.size, "byte") if field.dtype == "uint8" else f"{field.size} × {field.dtype}"
    notes = [size] * (field.name not in ("group", "length")) + ["constant"] * field.constant
    return f"{field.name} ({', '.join(notes)})" if notes else field.name


def _entry(name: str, value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(jsonable(value), ensure_ascii=False)
    if len(text) > _LINE:
        text = f"{text[: _LINE // 2]}...{text[-_LINE // 2 :]}"
    return f"{name.replace('_', ' ')} {text}"


def _wrapped(label: str, items: list[str]) -> list[str]:
    """A labelled list, broken between its items."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) + 2 <= _LINE:
            lines[-1] += f"; {item}"
        else:
            lines.append(f"  {'' if lines else label:<9}{item}")
    return lines


def _printable(line: str) -> str:
    """Text from a file must not steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in line)
