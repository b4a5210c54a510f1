"""A description of a trace set, and a check of its health."""

from __future__ import annotations

from typing import Literal, TypeAlias, get_args

from leaklab._runtime import Progress
from leaklab.captures import health
from leaklab.captures.derived import blind_spots
from leaklab.captures.field_checks import (
    check_outputs,
    class_warning,
    constant_warning,
    count_classes,
    describe_field,
    fitting_models,
    length_range,
    mismatch_warning,
    zero_warning,
)
from leaklab.captures.health import Problem
from leaklab.captures.info_result import TraceInfo
from leaklab.captures.retries import retries_of
from leaklab.captures.store import TraceFile
from leaklab.captures.traceset import TraceSet
from leaklab.captures.unfinished import unfinished_text
from leaklab.errors import unknown

Extent: TypeAlias = Literal["none", "some", "all"]


def info(
    source: TraceSet, *, examine: Extent = "some", progress: Progress | None = None
) -> TraceInfo:
    """Describes ``source``, and checks its fields and samples for faults of the recording.

    ``examine`` is ``"some"`` for a bounded number of rows spread over the set, ``"all"`` for
    every row and sample, or ``"none"`` to check some rows' fields and read no sample.
    """
    if examine not in get_args(Extent):
        raise unknown("extent", examine, get_args(Extent))
    metadata, rows, every = source.metadata, len(source), examine == "all"
    file = source if isinstance(source, TraceFile) else None
    planned = file.planned if file is not None else rows
    fields = tuple(describe_field(source, name, every) for name in source.fields)
    classes = count_classes(source) if "group" in source.fields else None
    checks = [
        check_outputs(source, *model, every) for model in fitting_models(metadata, fields) if rows
    ]
    outputs = min(checks, key=lambda check: check.mismatches, default=None)
    retries = retries_of(source)
    texts = [
        ("unfinished", _unfinished_warning(source, planned)),
        *(("blind-spot", text) for text in blind_spots(metadata.provenance)),
        ("groups", class_warning(classes) if classes and rows else None),
        *(("zero-field", zero_warning(source, field, classes, every)) for field in fields),
        ("retries", retries and retries.lopsided and retries.remark),
        ("constant-input", constant_warning(fields)),
        ("outputs", outputs and outputs.mismatches and mismatch_warning(outputs, metadata)),
    ]
    problems = [Problem(kind, text) for kind, text in texts if isinstance(text, str)]
    examined = None
    if examine != "none" and rows and source.samples:
        examined, found = health.examine(source, everything=every, progress=progress)
        problems += found
    return TraceInfo(
        path=str(file.path) if file is not None else None,
        traces=rows,
        samples=source.samples,
        dtype=source.dtype.name,
        planned=planned,
        fields=fields,
        classes=classes,
        lengths=length_range(source) if "length" in source.fields and rows else None,
        outputs=outputs,
        primitive=metadata.primitive,
        operation=metadata.operation,
        window=metadata.window,
        sample_rate=metadata.sample_rate,
        provenance=metadata.provenance,
        warnings=tuple(problem.text for problem in problems),
        problems=tuple(problems),
        examined=examined,
        retries=retries,
    )


def _unfinished_warning(source: TraceSet, planned: int) -> str | None:
    if len(source) < planned:
        return (
            f"the capture is unfinished, with {len(source):,} of {planned:,} traces; "
            "unless it is still running, --resume continues it"
        )
    text = unfinished_text(source.metadata.provenance)
    return text and f"these traces come from {text}"
