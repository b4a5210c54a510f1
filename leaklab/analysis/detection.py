"""TVLA: runs the t-test over a trace set and gives the verdict."""

from __future__ import annotations

import functools
import math
from typing import Literal

import numpy as np
import numpy.typing as npt

from leaklab._runtime import Progress
from leaklab.analysis.inputs import as_trace_set, check_alpha, no_samples, sample_range
from leaklab.analysis.leakage.classes import two_classes
from leaklab.analysis.leakage.looks import CLASSIC_THRESHOLD, Curve, TwoSet, take_looks
from leaklab.analysis.leakage.verdict import conclude
from leaklab.analysis.leakage.windows import Excluding, outside, record_samples, resolve_exclusions
from leaklab.analysis.locate import length_leak, locate
from leaklab.analysis.memory import require_memory
from leaklab.analysis.moments import MAX_ORDER
from leaklab.analysis.ttest import TTest
from leaklab.analysis.tvla_result import TvlaResult
from leaklab.analysis.welch import ALPHA, MIN_CLASS
from leaklab.captures.traceset import BATCH_BYTES, TraceSet, within
from leaklab.errors import InputError, unknown

#: Beside the sums, each sample has its t and a flag; and with two sets, theirs.
_RESULT_BYTES = 9
_TWO_SET_BYTES = 48
#: The two-set rule doubles the sums, so past this many samples it runs only when asked for.
_TWO_SET_SAMPLES = 1_000_000
#: A curve's looks share passes while their sums fit in so many bytes, up to so many looks.
_LOOKS_BYTES, _MOST_LOOKS = 400_000_000, 32
#: Where an array is read in place, larger batches cost no memory and spare the threads some waits.
_ARRAY_BATCH_BYTES = 4 * BATCH_BYTES


def tvla(
    traces: TraceSet | npt.ArrayLike,
    groups: npt.ArrayLike | None = None,
    *,
    order: int = 1,
    alpha: float = ALPHA,
    threshold: float | None = None,
    rule: Literal["corrected", "two-set"] = "corrected",
    specific: str | None = None,
    exclude: Excluding = (),
    curve: bool = False,
    samples: range | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> TvlaResult:
    """Tests, sample by sample, whether two classes of traces differ (Welch's t-test).

    Args:
        traces: A trace set, or an array of traces × samples.
        groups: Per trace, 0 for fixed and 1 for random. By default the set's ``group`` field.
        order: The moment to compare, from 1 to 4.
        alpha: The chance of a false alarm anywhere in a set that does not leak.
        threshold: A bar for \\|t\\|, such as 4.5, to use instead of the one that ``alpha`` gives.
        rule: What gives the verdict. Under ``two-set`` both halves of the run must pass
            ``threshold`` (4.5 by default) at the same sample with the same sign.
        specific: Takes the classes from an intermediate and the stored key, as in
            ``aes128.sbox:0:bit=7`` or ``aes128.sbox:0:value=0x00``.
        exclude: Windows that are tested and reported, but do not count towards the verdict:
            ranges, ``"A:B=reason"`` or ``"function=reason"``.
        curve: Also follows t against the number of traces, and finds the traces to detection.
        samples: The samples to test. By default all.
        jobs: The threads to use. By default one per core.
        progress: Called with the traces done and their total.
    """
    if not isinstance(order, int | np.integer) or not 1 <= order <= MAX_ORDER:
        raise InputError(f"the order must be from 1 to {MAX_ORDER}, not {order}")
    check_alpha(alpha)
    if threshold is not None and not 0 < threshold < math.inf:
        raise InputError(f"the threshold must be a positive number, not {threshold}")
    if rule not in ("corrected", "two-set"):
        raise unknown("rule", str(rule), ("corrected", "two-set"))
    source, samples, order = as_trace_set(traces), sample_range(samples), int(order)
    classes = two_classes(source, groups, specific)
    start, width = samples.start if samples else 0, len(within(samples, source.samples))
    make = functools.partial(
        TTest, source.dtype, source.metadata, order=order, start=start, jobs=jobs
    )
    classic = rule == "two-set"
    halves = classic or start + width <= _TWO_SET_SAMPLES
    sums = max(width, 1) * make().moments.bytes_per_sample
    at_once = min(max(_LOOKS_BYTES // sums, 1), _MOST_LOOKS) if curve else 1 + halves
    needed = sums * (1 + halves + curve * at_once)
    needed += width * (_RESULT_BYTES + halves * _TWO_SET_BYTES)
    require_memory(needed, f"a t-test of order {order} on {width:,} samples")
    excluded = resolve_exclusions(exclude, source, jobs)

    in_place = isinstance(traces, np.ndarray) and traces.flags.c_contiguous and not samples
    classic_threshold = threshold if classic and threshold else CLASSIC_THRESHOLD
    looks = take_looks(
        classes.grouped,
        make,
        curve_alpha=alpha if curve else None,
        two_set_threshold=classic_threshold if halves else None,
        excluded=excluded,
        at_once=at_once,
        samples=samples,
        progress=progress,
        max_bytes=_ARRAY_BATCH_BYTES if in_place else BATCH_BYTES,
    )
    if not looks.whole.samples:
        raise no_samples(source, start)
    findings = looks.whole.result(
        alpha, None if classic else threshold, excluded=excluded, names=classes.names
    )
    growth, two_set, both_fail = looks.curve, looks.two_set, looks.both_fail
    del looks  # The sums are the bulk of the memory, and locating leaks needs room of its own.

    bar = findings.rule.threshold(min(findings.counts))
    effect = findings.rule.detectable_effect(*findings.counts)
    kept, flags = outside(excluded, range(findings.samples.stop)), findings.failing
    doubts = _disagreements(bool((flags & kept).any()), two_set, growth, bar)
    if classic and two_set and both_fail is not None:
        flags, bar, effect = both_fail, two_set.threshold, two_set.detectable_effect()
        if two_set.fails is None:
            doubts.append(f"each half of the run needs {MIN_CLASS} traces of each class")
    elif threshold is not None:
        doubts = []  # A bar of the caller's own choosing is not second-guessed.
    failing = np.flatnonzero(flags & kept)
    del kept
    shared = conclude(
        classes, findings, fails=len(failing) > 0, partial=samples is not None, doubts=doubts
    )
    if len(failing):
        leaks, leak_count = locate(
            source, findings.t, failing, groups=classes.groups(), order=order, jobs=jobs
        )
    else:
        leaks, leak_count = length_leak(findings.timing)
    return TvlaResult(
        **shared,
        t=findings.t[start:],
        max_t=findings.max_t,
        threshold=bar,
        alpha=None if classic or threshold else alpha,
        rule="two-set" if classic else "fixed" if threshold else "corrected",
        order=order,
        samples=len(findings.samples),
        first_sample=start,
        failing_samples=len(failing),
        leaks=tuple(leaks),
        leak_count=leak_count,
        exclusions=record_samples(excluded, findings.samples, findings.t, flags),
        corrected_threshold=findings.rule.corrected().threshold(min(findings.counts)),
        two_set=two_set,
        curve=growth,
        detectable_effect=effect,
    )


def _disagreements(
    whole_fails: bool, two_set: TwoSet | None, curve: Curve | None, bar: float
) -> list[str]:
    """What another rule found. It keeps a run that the chosen rule passes from being clean."""
    doubts = []
    if whole_fails:
        doubts.append(
            f"the whole run fails the corrected threshold of {bar:.2f}; record more traces"
        )
    if two_set and two_set.fails:
        doubts.append("the two-set rule fails; record more traces")
    if curve and curve.traces_to_detection:
        doubts.append(f"the first {curve.traces_to_detection:,} traces fail; look for drift")
    return doubts
