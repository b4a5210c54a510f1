"""The result of scoring: its figures, its text and its plot."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from leaklab._results import PlottedResult
from leaklab._runtime import Array
from leaklab.analysis.wording import conditions, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOUR = "#1f5f99"
#: The normal quantile of a 95% interval.
_Z = 1.959964


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ScoreResult(PlottedResult):
    """What :func:`leaklab.evaluation.score` measured. Ranks start at 1, and ties share theirs."""

    attack: str
    point: str
    model: str
    #: The numbers of traces attacked.
    counts: tuple[int, ...]
    #: Whether no two repeats share a trace.
    independent: bool
    #: Repeats × counts × parts: the rank of each right guess.
    part_ranks: Array
    #: Repeats × counts × 3: the whole key's rank as lower bound, estimate and upper bound.
    key_ranks: Array
    warnings: tuple[str, ...]
    window: str | None
    provenance: Mapping[str, Any]

    @property
    def repeats(self) -> int:
        """The number of repeats."""
        return len(self.part_ranks)

    @property
    def success_rate(self) -> Array:
        """Per count, the share of repeats in which every right guess alone ranks first."""
        return np.asarray(self._successes.mean(axis=0))

    @property
    def guessing_entropy(self) -> Array:
        """Counts × parts: the mean rank of the right guess."""
        return np.asarray(self.part_ranks.mean(axis=0))

    @property
    def rank_bits(self) -> Array:
        """Counts × 3: the median over the repeats of log2 of :attr:`key_ranks`."""
        return np.asarray(np.median(np.log2(self.key_ranks), axis=0))

    @property
    def disclosures(self) -> tuple[int | None, ...]:
        """Per repeat, the least count from which the key stays first; ``None`` if there is none."""
        lasting = np.logical_and.accumulate(self._successes[:, ::-1], axis=1).sum(axis=1)
        return tuple(self.counts[-steps] if steps else None for steps in lasting)

    @property
    def traces_to_disclosure(self) -> int | None:
        """The median of :attr:`disclosures`, the higher of two; ``None`` if that repeat failed."""
        reached = sorted(count for count in self.disclosures if count is not None)
        return reached[self.repeats // 2] if len(reached) > self.repeats // 2 else None

    @property
    def _successes(self) -> Array:
        return np.asarray((self.part_ranks == 1).all(axis=2))

    def __repr__(self) -> str:
        return f"<ScoreResult {self._headline()}>"

    def _fields(self) -> Mapping[str, Any]:
        names = (
            *("traces_to_disclosure", "attack", "point", "model"),
            *("repeats", "independent", "counts"),
            *("success_rate", "guessing_entropy", "rank_bits", "disclosures", "warnings"),
            *("window", "provenance"),
        )
        return {name: getattr(self, name) for name in names}

    def _headline(self) -> str:
        if (count := self.traces_to_disclosure) is None:
            found = sum(one is not None for one in self.disclosures)
            most = f"more than {self.counts[-1]:,}"
            return f"Traces to disclosure: {most} ({found} of {self.repeats} repeats found the key)"
        most = "at most " * (count == self.counts[0])
        return f"Traces to disclosure: {most}{count:,}" + " (median)" * (self.repeats > 1)

    def _extent(self) -> str:
        repeats = (
            "independent repeats" if self.independent else "orderings of one set, not independent"
        )
        repeats = "a single repeat" if self.repeats == 1 else f"{self.repeats:,} {repeats}"
        return f"{self.attack} on {self.point} ({self.model}), {repeats}"

    def _summary(self) -> str:
        lines = [self._headline(), f"Attack: {self._extent()}"]
        if setting := conditions(self.provenance, self.window):
            lines.append(f"Conditions: {setting}")
        lines += [f"Warning: {warning}" for warning in self.warnings]
        columns = {
            "traces": [f"{count:,}" for count in self.counts],
            "success rate": [f"{rate:.0%}" for rate in self.success_rate],
            "guessing entropy": [f"{ranks.mean():.1f}" for ranks in self.guessing_entropy],
            "key rank": [f"2^{bits[1]:.1f}" for bits in self.rank_bits],
            "bounds": [f"2^{low:.1f} to 2^{high:.1f}" for low, _, high in self.rank_bits],
        }
        return "\n".join(lines + table(columns, numeric=tuple(columns)))

    def _draw(self, figure: Figure) -> None:
        lines = self._headline(), self._extent(), conditions(self.provenance, self.window)
        figure.suptitle("\n".join(filter(None, lines)), x=0.01, ha="left", fontsize=11)
        success, entropy, rank = figure.subplots(1, 3, sharex=True)
        counts, rate = self.counts, self.success_rate
        bold: dict[str, Any] = {"color": _COLOUR, "marker": "o", "markersize": 4}
        band: dict[str, Any] = {"color": _COLOUR, "alpha": 0.18, "linewidth": 0}

        success.plot(counts, rate, label="whole key", **bold)
        if self.independent:
            success.fill_between(counts, *_wilson(rate, self.repeats), label="95% interval", **band)
        success.set(ylabel="success rate", ylim=(-0.03, 1.03))

        each = entropy.plot(counts, self.guessing_entropy, color="0.75", linewidth=0.8)
        each[0].set_label("each part")
        entropy.plot(counts, self.guessing_entropy.mean(axis=1), label="their mean", **bold)
        entropy.set(ylabel="guessing entropy (mean rank)", yscale="log")
        entropy.set_ylim(0.9, max(11, 1.2 * self.guessing_entropy.max()))
        entropy.yaxis.set_major_formatter("{x:g}")
        entropy.yaxis.set_minor_formatter("")

        bits = np.log2(self.key_ranks)
        rank.plot(counts, self.rank_bits[:, 1], label="median estimate", **bold)
        extremes = bits[..., 0].min(axis=0), bits[..., 2].max(axis=0)
        rank.fill_between(counts, *extremes, label="bounds over all repeats", **band)
        top = max(1, bits.max())
        rank.set(ylabel="key rank (bits)", ylim=(-0.03 * top, 1.03 * top))
        for axes in (success, entropy, rank):
            axes.set(xlabel="traces")
            axes.legend(frameon=False, fontsize=9)


def _wilson(rate: Array, repeats: int) -> tuple[Array, Array]:
    """Wilson's interval for a proportion."""
    centre = rate + _Z**2 / (2 * repeats)
    half = _Z * np.sqrt(rate * (1 - rate) / repeats + _Z**2 / (4 * repeats**2))
    return (centre - half) / (1 + _Z**2 / repeats), (centre + half) / (1 + _Z**2 / repeats)
