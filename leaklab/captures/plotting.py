"""Drawing traces of any length, as the lowest and highest value of each stretch of samples."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

from leaklab._results import PlottedResult
from leaklab._runtime import Array, Progress
from leaklab._wording import amount
from leaklab.captures.arrays import ArrayTraces
from leaklab.captures.derived import gather, spread
from leaklab.captures.selection import row_indices
from leaklab.captures.traceset import TraceSet, split, within
from leaklab.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_ROWS = 200

_POINTS = 2000
_DEFAULT_ROWS = 3
#: By default a mean takes this many rows, or fewer where they would pass so many samples.
_MEAN_ROWS, _MEAN_CELLS = 1000, 1 << 26
_STRIPE, _CELLS = 1 << 18, 1 << 21
_LEGEND_ROWS = 10
_BLUE, _RED = "#1f5fa8", "#c0392b"


@dataclass(frozen=True, eq=False, repr=False)
class TracePlot(PlottedResult):
    """Traces, or their mean and spread, reduced to what a picture can show."""

    rows: range | Array
    samples: range
    #: The samples behind each point.
    step: int
    mean: bool
    #: Curves × points, NaN where there is no finite sample. The curves are the rows, or else the
    #: mean, its deviation, and the mean less and plus that.
    low: Array
    high: Array
    not_finite: int
    provenance: Mapping[str, Any]

    def _fields(self) -> Mapping[str, Any]:
        return {
            "traces": len(self.rows),
            "samples": len(self.samples),
            "first_sample": self.samples.start,
            "samples_per_point": self.step,
            "mean": self.mean,
            "not_finite": self.not_finite,
            "provenance": self.provenance,
        }

    def _summary(self) -> str:
        count = amount(len(self.rows), "trace")
        text = f"Mean and standard deviation of {count}" if self.mean else count
        text += f", samples {self.samples[0]:,} to {self.samples[-1]:,}"
        if self.step > 1:
            text += f", as the range of every {self.step:,}"
        if self.not_finite:
            text += f"; {self.not_finite:,} NaN or infinite left out"
        return text

    def _draw(self, figure: Figure) -> None:
        if self.mean:
            top, bottom = figure.subplots(2, sharex=True, height_ratios=[2, 1])
            band = (self._x(), self.low[2], self.high[3])
            top.fill_between(*band, color="#f0b27a", linewidth=0, label="± 1 standard deviation")
            self._curve(top, 0, color=_BLUE, label="mean")
            self._curve(bottom, 1, color=_RED)
            bottom.set(ylabel="standard deviation", ylim=(0, None))
        else:
            top = bottom = figure.subplots()
            alpha = 1.0 if len(self.rows) == 1 else 0.6 if len(self.rows) <= _LEGEND_ROWS else 0.3
            for curve, row in enumerate(self.rows):
                self._curve(top, curve, alpha=alpha, label=f"trace {row}")
        top.set_title(self._summary(), loc="left", fontsize=11)
        top.set(ylabel="stored value")
        bottom.set(xlabel="sample")
        bottom.ticklabel_format(axis="x", style="plain", useOffset=False)
        bottom.locator_params(axis="x", integer=True)
        bottom.margins(x=0.01)
        top.margins(x=0.01)
        if self.mean or len(self.rows) <= _LEGEND_ROWS:
            legend = figure.legend(loc="outside lower center", ncols=5, frameon=False, fontsize=9)
            for line in legend.get_lines():
                line.set_linewidth(2)

    def _x(self) -> Array:
        return np.asarray(self.samples[:: self.step])

    def _curve(self, axes: Axes, curve: int, **style: Any) -> None:
        ends = np.column_stack([self.low[curve], self.high[curve]]).ravel()
        marker = "." * (len(self.samples) < 100)
        axes.plot(np.repeat(self._x(), 2), ends, linewidth=0.6, marker=marker, **style)


def plot_traces(
    traces: TraceSet | npt.ArrayLike,
    rows: range | slice | npt.ArrayLike | None = None,
    samples: range | None = None,
    *,
    mean: bool = False,
    progress: Progress | None = None,
) -> TracePlot:
    """Reads ``rows`` × ``samples`` in bounded memory; the result's ``plot`` draws them.

    By default it takes the first three rows or, for the ``mean``, up to 1,000 spread over the set.
    """
    source = traces if isinstance(traces, TraceSet) else ArrayTraces(traces)
    span = within(samples, source.samples)
    if not span or not len(source):
        raise InputError(
            f"nothing to draw there: {len(source):,} traces of {source.samples:,} samples"
        )
    if rows is None and mean:
        rows = spread(len(source), max(16, min(_MEAN_ROWS, _MEAN_CELLS // len(span))))
    chosen = row_indices(slice(_DEFAULT_ROWS) if rows is None else rows, len(source))
    if not mean and len(chosen) > MAX_ROWS:
        raise InputError(f"{len(chosen):,} traces are too many to draw; take {MAX_ROWS}, or --mean")
    step = -(-len(span) // _POINTS)
    low, high = np.full((2, 4 if mean else len(chosen), len(span[::step])), np.nan)
    not_finite = 0

    def note(curves: slice, stripe: range, values: Array) -> None:
        points = np.arange(stripe.start - span.start, stripe.stop - span.start) // step
        starts = np.flatnonzero(np.diff(points, prepend=-1))
        for ends, extreme in ((low, np.fmin), (high, np.fmax)):
            part = ends[curves, points[0] : points[-1] + 1]
            extreme(part, extreme.reduceat(values, starts, axis=1), out=part)

    for stripe in split(span, _STRIPE):
        moments = _Moments(len(stripe))
        for part in split(range(len(chosen)), _CELLS // len(stripe)):
            block = gather(source, chosen[part.start : part.stop], stripe.start, stripe.stop)
            finite = np.isfinite(block.values)
            not_finite += finite.size - int(np.count_nonzero(finite))
            known = finite & (np.arange(stripe.start, stripe.stop) < block.lengths[:, None])
            values = block.values.astype(np.float64)
            values[~known] = np.nan
            if mean:
                moments.update(values, known)
            else:
                note(slice(part.start, part.stop), stripe, values)
            if progress:
                done = (stripe.start - span.start) * len(chosen) + len(stripe) * part.stop
                progress(done / len(span), len(chosen))
        if mean:
            note(slice(None), stripe, moments.curves())
    provenance = dict(source.metadata.provenance)
    return TracePlot(chosen, span, step, mean, low, high, not_finite, provenance)


class _Moments:
    """Sums per sample, about the first value seen there so that a large offset costs no digits."""

    def __init__(self, width: int) -> None:
        self._pivots = np.full(width, np.nan)
        self._counts, self._sums, self._squares = np.zeros((3, width))

    def update(self, values: Array, known: Array) -> None:
        if len(unset := np.flatnonzero(np.isnan(self._pivots))):
            self._pivots[unset] = np.fmax.reduce(values[:, unset], axis=0)
        values -= self._pivots
        values[~known] = 0
        self._counts += known.sum(axis=0)
        self._sums += values.sum(axis=0)
        self._squares += np.einsum("rs,rs->s", values, values)

    def curves(self) -> Array:
        counts = np.where(self._counts > 0, self._counts, np.nan)
        offsets = self._sums / counts
        deviation = np.sqrt(np.maximum(self._squares / counts - offsets**2, 0))
        mean = self._pivots + offsets
        return np.stack([mean, deviation, mean - deviation, mean + deviation])
