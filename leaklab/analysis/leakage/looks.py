"""Looks at parts of a run: its halves for the two-set rule, and its beginnings for a curve."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from leaklab._runtime import Array, Progress
from leaklab._wording import amount
from leaklab.analysis.leakage.windows import Stretches, outside
from leaklab.analysis.parts import accumulate_parts
from leaklab.analysis.ttest import TTest
from leaklab.analysis.welch import MIN_CLASS, POWER
from leaklab.captures.traceset import TraceSet

CLASSIC_THRESHOLD = 4.5

#: Each look has this many times the traces of the one before.
_GROWTH = 2**0.25


@dataclass(frozen=True)
class TwoSet:
    """The classic rule: both halves of the run pass the threshold at one sample, with one sign."""

    #: ``None`` where nothing fails but a half has too few traces of a class to tell.
    fails: bool | None
    threshold: float
    #: The largest absolute t that both halves reach at one sample with one sign.
    max_t: float
    failing_samples: int
    #: The traces of each class in each half.
    group_sizes: tuple[tuple[int, int], ...]

    def __str__(self) -> str:
        name = f"Two-set rule at {self.threshold:g}"
        if self.fails is None:
            return f"{name}: does not apply, as a half has fewer than {MIN_CLASS} traces of a class"
        count = self.failing_samples
        outcome = f"fails at {amount(count, 'sample')}" if count else "passes"
        return f"{name}: {outcome} (both halves reach |t| {self.max_t:.2f})"

    def detectable_effect(self) -> float:
        """The difference, in standard deviations, that both halves find with chance ``POWER``."""
        from scipy.special import ndtri

        if min(map(min, self.group_sizes)) < 2:
            return math.inf
        error = max(math.sqrt(1 / a + 1 / b) for a, b in self.group_sizes)
        return float((self.threshold + ndtri(math.sqrt(POWER))) * error)


@dataclass(frozen=True)
class Curve:
    """The test on the first traces of the run, for rising numbers of them."""

    traces: tuple[int, ...]
    max_t: tuple[float, ...]
    #: The bars that keep the chance of a false alarm at any of these looks within ``alpha``.
    thresholds: tuple[float, ...]
    #: The first of ``traces`` at which a sample, or the traces' length, fails.
    traces_to_detection: int | None

    def __str__(self) -> str:
        found = self.traces_to_detection
        text = f"more than {self.traces[-1]:,}" if found is None else f"{found:,}"
        return f"Traces to detection: {text} (corrected for {len(self.traces)} looks)"


@dataclass(frozen=True, eq=False)
class Looks:
    """The test of the whole run, and what was seen on the way."""

    whole: TTest
    curve: Curve | None
    two_set: TwoSet | None
    #: Indexed by sample, exclusions included: where the two-set rule fails.
    both_fail: Array | None


def look_counts(traces: int) -> list[int]:
    """The numbers of traces on a curve. They depend on nothing but its length."""
    steps = int(math.log(max(1, traces / (2 * MIN_CLASS)), _GROWTH))
    return sorted({round(traces / _GROWTH**step) for step in range(steps + 1)})


def take_looks(
    source: TraceSet,
    make_test: Callable[[], TTest],
    *,
    curve_alpha: float | None,
    two_set_threshold: float | None,
    excluded: Sequence[Stretches],
    at_once: int,
    samples: range | None,
    progress: Progress | None,
    max_bytes: int,
) -> Looks:
    """Reads each trace once, accumulating the rows between looks apart and merging them.

    Without ``curve_alpha`` there is no curve, and without ``two_set_threshold`` no two-set rule.
    There is room for ``at_once`` tests beside those of the whole run and its second half.
    """
    counts = look_counts(len(source)) if curve_alpha else []
    half = len(source) // 2 if two_set_threshold else 0
    edges = sorted({0, half, *counts, len(source)})
    parts = accumulate_parts(
        source,
        make_test,
        edges,
        at_once=at_once,
        samples=samples,
        progress=progress,
        max_bytes=max_bytes,
    )
    whole, later = None, make_test()
    halves, points = [], []
    for top, stop in itertools.pairwise(edges):
        part = next(parts)
        if whole is None:
            whole = part
        else:
            whole.merge(part)
            if top == half:
                later = part
            elif top > half > 0:
                later.merge(part)
        del part
        if stop == half:
            halves.append((whole.t_values(), whole.counts))
        if curve_alpha and stop in counts:
            seen = whole.result(curve_alpha / len(counts), excluded=excluded)
            bar = seen.rule.threshold(min(seen.counts))
            fails = seen.failing[outside(excluded, range(len(seen.failing)))].any()
            points.append((seen.max_t, bar, fails or (seen.timing and seen.timing.leaks)))
    assert whole is not None
    curve = None
    if points:
        sizes, bars, failed = zip(*points, strict=True)
        curve = Curve(tuple(counts), sizes, bars, next(itertools.compress(counts, failed), None))
    if not two_set_threshold:
        return Looks(whole, curve, None, None)
    halves = [*(halves or [(np.zeros(0), (0, 0))]), (later.t_values(), later.counts)]
    return Looks(whole, curve, *_two_sets(halves, whole.samples, two_set_threshold, excluded))


def _two_sets(
    halves: Sequence[tuple[Array, tuple[int, int]]],
    samples: range,
    threshold: float,
    excluded: Sequence[Stretches],
) -> tuple[TwoSet, Array]:
    first, second = (np.pad(t, (0, samples.stop - len(t))) for t, _ in halves)
    shared = np.where(np.sign(first) == np.sign(second), np.minimum(abs(first), abs(second)), 0)
    kept = shared[outside(excluded, range(samples.stop))]
    count, sizes = int(np.count_nonzero(kept > threshold)), tuple(n for _, n in halves)
    fails = count > 0 if count or min(map(min, sizes)) >= MIN_CLASS else None
    return TwoSet(fails, threshold, float(kept.max(initial=0)), count, sizes), shared > threshold
