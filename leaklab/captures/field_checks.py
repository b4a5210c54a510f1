"""Looks at the fields of a trace set for faults of the recording."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from leaklab._runtime import Array
from leaklab._wording import amount
from leaklab.captures.derived import spread
from leaklab.captures.metadata import Metadata
from leaklab.captures.traceset import TraceSet
from leaklab.errors import InputError
from leaklab.targets.catalogue import built_in_primitives
from leaklab.targets.primitive import Operation, Role, primitive

_CHUNK_BYTES = 8 << 20
#: Unless all is examined, this many evenly spread chunks of a field are read.
_MOST_CHUNKS = 8
#: Outputs are checked on this many evenly spread runs of rows, the first and last among them.
_CHECKED_RUNS = 16
_RUN_ROWS = 4096
#: A shorter field is all zero by chance too often for that to mean anything.
_LEAST_SUSPECT_BYTES = 6
_INPUTS = ("plaintext", "key")


@dataclass(frozen=True)
class FieldInfo:
    """One data field."""

    name: str
    role: Role | None
    dtype: str
    #: Values per row.
    size: int
    constant: bool
    zero_rows: int
    #: The rows behind ``constant`` and ``zero_rows``.
    checked: int


@dataclass(frozen=True)
class OutputCheck:
    """How the recorded outputs compare with a primitive's model."""

    primitive: str
    operation: str
    checked: int
    mismatches: int
    first_mismatch: int | None


def class_warning(classes: Mapping[str, int]) -> str | None:
    if "other" in classes:
        return f"group is neither 0 nor 1 in {amount(classes['other'], 'row')}"
    return None if all(classes.values()) else "every trace is in the same class"


def constant_warning(fields: tuple[FieldInfo, ...]) -> str | None:
    """A fixed key is usual, and so is a fixed plaintext beside a key that varies."""
    inputs = [
        field
        for field in fields
        if field.role in ("public", "secret") or (not field.role and field.name in _INPUTS)
    ]
    public = [field.name for field in inputs if field.role != "secret" and field.name != "key"]
    if not public or not all(field.constant for field in inputs):
        return None
    return f"{' and '.join(public)} never varies, so no attack or test can use these traces"


def _chunks(source: TraceSet, name: str, every: bool = True) -> Iterator[tuple[range, Array]]:
    """A field in pieces of rows × values."""
    first = source.field(name, range(1))
    height = max(1, _CHUNK_BYTES // max(8, first.nbytes))
    tops = range(0, len(source), height)
    for top in tops if every else [tops[at] for at in spread(len(tops), _MOST_CHUNKS)]:
        rows = range(top, min(len(source), top + height))
        yield rows, source.field(name, rows).reshape(len(rows), first.size)


def describe_field(source: TraceSet, name: str, every: bool) -> FieldInfo:
    first = source.field(name, range(1))
    constant, zero_rows, checked = len(source) > 1, 0, 0
    for _, values in _chunks(source, name, every):
        checked += len(values)
        constant = constant and bool((values == first.reshape(1, -1)).all())
        if values.dtype.kind in "biuf" and values.size:
            # Only a row that starts with a zero needs a closer look.
            zero_rows += int((~values[values[:, 0] == 0].any(axis=1)).sum())
    role = source.metadata.roles.get(name)
    size = math.prod(first.shape[1:])
    return FieldInfo(name, role, first.dtype.name, size, constant, zero_rows, checked)


def count_classes(source: TraceSet) -> dict[str, int]:
    counts = {"fixed": 0, "random": 0}
    for _, values in _chunks(source, "group"):
        counts["fixed"] += int((values == 0).all(axis=1).sum())
        counts["random"] += int((values == 1).all(axis=1).sum())
    other = len(source) - sum(counts.values())
    return {**counts, "other": other} if other > 0 else counts


def length_range(source: TraceSet) -> tuple[int, int]:
    spans = [(int(values.min()), int(values.max())) for _, values in _chunks(source, "length")]
    return min(low for low, _ in spans), max(high for _, high in spans)


def zero_warning(
    source: TraceSet, field: FieldInfo, classes: Mapping[str, int] | None, every: bool
) -> str | None:
    # Masks are zero when they are switched off.
    if not field.zero_rows or field.size < _LEAST_SUSPECT_BYTES or field.role == "random":
        return None
    # So may the fixed input of a fixed-versus-random test be.
    if classes and classes["fixed"] < len(source) and field.role != "output":
        pieces = _chunks(source, field.name, every)
        if all(
            np.array_equal(values.any(axis=1), source.field("group", rows).reshape(-1) != 0)
            for rows, values in pieces
        ):
            return None
    return (
        f"{field.name} is all zero in {field.zero_rows:,} of {field.checked:,} rows"
        f"{' checked' * (field.checked < len(source))}; "
        "unless that is meant, it was not recorded there"
    )


def fitting_models(
    metadata: Metadata, fields: tuple[FieldInfo, ...]
) -> Iterator[tuple[str, Operation]]:
    """The operations whose model fits the fields: the recorded one, or else any built-in one."""
    sizes = {field.name: field.size for field in fields if field.dtype == "uint8"}
    for name in [metadata.primitive] if metadata.primitive else built_in_primitives():
        try:
            operations = primitive(name).operations
        except InputError:
            continue
        for operation in operations:
            needed = [field for field in operation.fields if field.role != "random"]
            fits = all(sizes.get(field.name) == field.size for field in needed)
            if fits and operation.model and metadata.operation in (None, operation.name):
                yield name, operation


def _checked_runs(rows: int, every: bool) -> list[range]:
    if every or rows <= _CHECKED_RUNS * _RUN_ROWS:
        return [range(top, min(rows, top + _RUN_ROWS)) for top in range(0, rows, _RUN_ROWS)]
    tops = (run * (rows - _RUN_ROWS) // (_CHECKED_RUNS - 1) for run in range(_CHECKED_RUNS))
    return [range(top, top + _RUN_ROWS) for top in tops]


def check_outputs(source: TraceSet, name: str, operation: Operation, every: bool) -> OutputCheck:
    assert operation.model is not None
    runs = _checked_runs(len(source), every)
    wrong, first = 0, None
    for rows in runs:
        recorded = {
            field.name: source.field(field.name, rows).reshape(len(rows), field.size)
            for field in operation.fields
            if field.role != "random"
        }
        inputs = {f.name: recorded[f.name] for f in operation.inputs if f.name in recorded}
        differs = np.zeros(len(rows), bool)
        for output, values in operation.model(inputs).items():
            differs |= (values != recorded[output]).any(axis=1)
        if first is None and differs.any():
            first = rows.start + int(differs.argmax())
        wrong += int(differs.sum())
    return OutputCheck(name, operation.name, sum(map(len, runs)), wrong, first)


def mismatch_warning(check: OutputCheck, metadata: Metadata) -> str:
    outputs = primitive(check.primitive).operation(check.operation).outputs
    names, model = " or ".join(f.name for f in outputs), f"{check.primitive} {check.operation}"
    if metadata.primitive is None and check.mismatches == check.checked:
        return (
            f"no {names} matches {model} of its inputs; if that is what ran, the key is wrong "
            "or the rows are not paired"
        )
    return (
        f"{names} does not match {model} of its inputs in {check.mismatches:,} of "
        f"{check.checked:,} rows checked, first in row {check.first_mismatch}"
    )
