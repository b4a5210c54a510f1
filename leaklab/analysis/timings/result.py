"""The result of looking for secret-dependent timing in a target: its text and its plot."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from leaklab._results import PlottedResult
from leaklab._runtime import Array
from leaklab.analysis.tvla_result import Verdict
from leaklab.analysis.wording import conditions, table
from leaklab.targets.place import Place

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ROWS_SHOWN = 16
_NAMES_SHOWN = 6
_SOURCE_WIDTH = 60
_COLOURS = {"branch": "#c0392b", "address": "#1f5fa8", "latency": "#d68910"}


@dataclass(frozen=True, kw_only=True)
class TimingLeak(Place):
    """An instruction whose ``kind``, ``branch``, ``address`` or ``latency``, follows a secret."""

    kind: str
    #: ``condition`` or ``target``; ``index`` or ``conditional-access``; ``division``,
    #: ``conditional-cost`` or ``alignment``.
    cause: str
    #: The most times that it depends on the secret in one run. Zero where it was only seen to
    #: differ, after a branch outside the window.
    count: int
    #: Whether two runs that differ only in the secret were seen to differ here.
    confirmed: bool
    #: Whether it depends on the target's randomness.
    randomised: bool
    #: For an ``index``: the table, and whether the secret can choose among cache lines.
    symbol: str | None
    crosses_lines: bool | None
    #: The calls through which it was reached.
    callers: tuple[Place, ...]


@dataclass(frozen=True, kw_only=True)
class Declassification(Place):
    """An ``LL_DECLASSIFY`` that was reached, at most ``count`` times in a run."""

    count: int
    #: The bytes of memory; ``None`` for a value in a register.
    size: int | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TimingResult(PlottedResult):
    """What :func:`leaklab.analysis.timing` found in a target."""

    verdict: Verdict
    leaks: tuple[TimingLeak, ...]
    #: What depends on the target's randomness but on no secret. It does not decide the verdict.
    random_dependent: tuple[TimingLeak, ...]
    declassified: tuple[Declassification, ...] = ()
    #: The instructions of reached functions that no run executed, and the number that some did.
    unexecuted: tuple[Place, ...] = ()
    executed: int = 0
    #: The inputs that were followed.
    secret: tuple[str, ...]
    runs: int
    #: The fewest and the most; ``None`` if no pair of runs ended.
    cycles: tuple[int, int] | None
    line_size: int = 0
    #: Why the verdict is inconclusive; empty for the other verdicts.
    reasons: tuple[str, ...]
    notes: tuple[str, ...]
    window: str | None = None
    provenance: Mapping[str, Any]
    _pairs: Array

    def __repr__(self) -> str:
        return f"<TimingResult {self._headline()}>"

    def _fields(self) -> Mapping[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_pairs"}

    def _headline(self) -> str:
        secret = " or ".join(self.secret)
        if self.verdict == "inconclusive":
            return "Inconclusive: not every run ended"
        if self.verdict == "none-detected":
            return f"No timing leak detected: no branch, address or latency depends on {secret}"
        kinds = [leak.kind for leak in self.leaks]
        counts = ", ".join(f"{kind} {kinds.count(kind)}" for kind in _COLOURS if kind in kinds)
        verb = "finding depends" if len(kinds) == 1 else "findings depend"
        return f"Timing leak: {len(kinds)} {verb} on {secret} ({counts})"

    def _tested(self) -> str:
        tested = f"Tested: {self.runs:,} runs"
        if self.cycles:
            low, high = self.cycles
            tested += (
                f" of {low:,} cycles each" if low == high else f" of {low:,} to {high:,} cycles"
            )
        return tested

    def _summary(self) -> str:
        lines = [
            self._headline(),
            f"Conditions: {conditions(self.provenance, self.window)}",
            self._tested(),
        ]
        lines += [f"Reason: {reason}" for reason in self.reasons]
        lines += self._table(self.leaks)
        if self.random_dependent:
            lines += ["Dependent on randomness alone:", *self._table(self.random_dependent)]
        if marks := self.declassified:
            columns = {
                "count": [f"{mark.count:,}" for mark in marks],
                "function": [mark.function or "" for mark in marks],
                "where": [_where(mark) for mark in marks],
                "source": [source_text(mark.source) for mark in marks],
            }
            lines += ["Declassified:", *table(columns, numeric=("count",))]
        return "\n".join([*lines, self._coverage(), *(f"Note: {note}" for note in self.notes)])

    def _coverage(self) -> str:
        total = self.executed + len(self.unexecuted)
        if not self.unexecuted:
            return f"Coverage: all {total:,} instructions of the functions reached were executed"
        return (
            f"Coverage: {len(self.unexecuted):,} of {total:,} instructions in the functions "
            f"reached were never executed, and so not judged: {_some(self.unexecuted)}"
        )

    def _table(self, leaks: Sequence[TimingLeak]) -> list[str]:
        groups = _by_line(leaks)
        shown = groups[:_ROWS_SHOWN]
        columns = {
            "kind": [group[0].kind for group in shown],
            "count": [f"{sum(leak.count for leak in group):,}" for group in shown],
            "confirmed": ["yes" if any(one.confirmed for one in g) else "no" for g in shown],
            "function": [group[0].function or "" for group in shown],
            "where": [_where(group[0]) for group in shown],
            "instruction": [
                g[0].instruction + (f" (+{len(g) - 1} more)" if len(g) > 1 else "") for g in shown
            ],
            "detail": [self._detail(group) for group in shown],
            "source": [source_text(group[0].source) for group in shown],
        }
        more = [f"  and {len(groups) - len(shown):,} more lines, listed by --json"]
        return table(columns, numeric=("count",)) + more * (len(groups) > len(shown))

    def _detail(self, group: Sequence[TimingLeak]) -> str:
        leak = group[0]
        parts = [leak.symbol] if leak.symbol else []
        if leak.crosses_lines is not None:
            crosses = any(one.crosses_lines for one in group)
            size = self.line_size
            parts.append(
                f"can cross {size}-byte lines" if crosses else f"within a {size}-byte line"
            )
        elif leak.cause != "condition":
            parts.append(leak.cause)
        if leak.randomised:
            parts.append("randomised")
        if leak.callers and (leak.function or "").startswith(("__", "mem", "str")):
            parts.append(f"called at {_some([place for one in group for place in one.callers])}")
        return ", ".join(parts)

    def _draw(self, figure: Figure) -> None:
        self._draw_title(figure)
        if self.leaks:
            times, places = figure.subplots(1, 2)
            self._draw_leaks(places)
        else:
            times = figure.subplots()
        self._draw_times(times, "cycles")

    def _draw_title(self, figure: Figure, more: str = "") -> None:
        setting = conditions(self.provenance, self.window)
        figure.suptitle(f"{self._headline()}\n{setting}{more}", x=0.01, ha="left", fontsize=11)

    def _draw_times(self, times: Axes, label: str) -> None:
        low, high = (int(self._pairs.min()), int(self._pairs.max())) if self._pairs.size else (0, 0)
        unit = int(np.gcd.reduce(self._pairs.ravel() - low, initial=0)) or 1
        step = unit * ((high - low) // unit // 60 + 1)
        edges = np.arange(low - 2 * step, high + 3 * step + 1, step) - unit / 2
        times.hist(self._pairs.ravel(), edges.tolist(), color="0.45")
        times.set(xlabel=label, ylabel="runs")
        times.ticklabel_format(axis="x", style="plain", useOffset=False)
        times.locator_params(axis="x", integer=True, nbins=6)

    def _draw_leaks(self, axes: Axes) -> None:
        groups = _by_line(self.leaks)[:_ROWS_SHOWN]
        names = [f"{g[0].kind}: {g[0].function or ''} {_where(g[0])}" for g in groups]
        counts = [sum(leak.count for leak in group) for group in groups]
        colours = [_COLOURS[group[0].kind] for group in groups]
        axes.bar_label(axes.barh(range(len(groups)), counts, color=colours), padding=3)
        axes.set_yticks(range(len(groups)), names, fontsize=9)
        axes.set(xlabel="times in a run", ylim=(max(len(groups), 6) - 0.5, -0.5))
        axes.margins(x=0.15)


def _by_line(leaks: Sequence[TimingLeak]) -> list[list[TimingLeak]]:
    """The findings of each cause and source line, confirmed ones first, and then by kind."""
    groups: dict[tuple[str, str], list[TimingLeak]] = {}
    for leak in sorted(leaks, key=lambda one: (not one.confirmed, list(_COLOURS).index(one.kind))):
        groups.setdefault((leak.cause, leak.where), []).append(leak)
    return list(groups.values())


def _where(place: Place) -> str:
    return place.where.rpartition("/")[2]


def _some(places: Sequence[Place]) -> str:
    names = list(dict.fromkeys(map(_where, places)))
    return ", ".join(names[:_NAMES_SHOWN]) + (", ..." if len(names) > _NAMES_SHOWN else "")


def source_text(source: str | None) -> str:
    """A line of source, short enough for a table."""
    text = " ".join((source or "").split())
    return text if len(text) <= _SOURCE_WIDTH else text[: _SOURCE_WIDTH - 3] + "..."
