"""The result of looking for secret-dependent timing in RTL."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from leaklab.analysis.timings.result import TimingResult, source_text
from leaklab.analysis.wording import table
from leaklab.targets.rtl.netlist import NetPlace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STOPS_SHOWN = 12
_FIRMWARE_ONLY = ("declassified", "unexecuted", "executed", "line_size", "window")
_COVERAGE = {
    "wiring": "no wire leads from {secret} to the end of a step, so this holds for every input",
    "symbolic": "{secret} was followed through every cycle, for every value of the inputs{held}",
    "latency": "target.toml fixes the latency, so the core has no say in it",
}


@dataclass(frozen=True, kw_only=True)
class ControlLeak(NetPlace):
    """The net at which a secret begins to decide when a step of the handshake ends."""

    kind: str = "branch"
    #: The step, counted from 0 with the recorded one last, and the port that ends it.
    step: int
    done: str
    #: ``None`` where cycles had to be merged.
    cycle: int | None
    #: Whether two runs that differ only in the secret took different numbers of cycles.
    confirmed: bool
    #: Whether the step's length depends on the target's randomness.
    randomised: bool
    #: From the port or register that holds the secret to ``done``, with one net for each line.
    path: tuple[NetPlace, ...]

    @property
    def function(self) -> str:
        """The module, which stands where firmware has a function."""
        return self.module


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RtlTimingResult(TimingResult):
    """What :func:`leaklab.analysis.timing` found in a core."""

    leaks: tuple[ControlLeak, ...]  # type: ignore[assignment]
    random_dependent: tuple[ControlLeak, ...]  # type: ignore[assignment]
    #: The fewest and the most cycles of each setup step.
    setup_cycles: tuple[tuple[int, int], ...]
    #: What the verdict rests on besides the runs, and the inputs that it takes as given.
    method: Literal["wiring", "symbolic", "latency"]
    held: tuple[str, ...]

    def _fields(self) -> Mapping[str, Any]:
        return {k: v for k, v in super()._fields().items() if k not in _FIRMWARE_ONLY}

    def _headline(self) -> str:
        secret = " or ".join(self.secret)
        if self.verdict == "none-detected":
            return f"No timing leak detected: the number of cycles does not depend on {secret}"
        if self.verdict == "leak":
            verb = "depends" if self.leaks[0].confirmed else "can depend"
            return f"Timing leak: the number of cycles {verb} on {secret}"
        return super()._headline()

    def _tested(self) -> str:
        spans = [f"{a:,}" if a == b else f"{a:,} to {b:,}" for a, b in self.setup_cycles]
        return super()._tested() + f", after setup of {' and '.join(spans)}" * bool(spans)

    def _coverage(self) -> str:
        held = f" but {', '.join(self.held)}" * bool(self.held)
        text = _COVERAGE[self.method].format(secret=" or ".join(self.secret), held=held)
        return "Coverage: " + ("the first finding hides any others" if self.leaks else text)

    def _table(self, leaks: Sequence[Any]) -> list[str]:
        lines = []
        for leak in leaks:
            when = "" if leak.cycle is None else f" in cycle {leak.cycle:,}"
            if leak.step < len(self.setup_cycles):
                when += f" of setup step {leak.step + 1}"
            marks = [
                "confirmed" if leak.confirmed else "unconfirmed",
                *["randomised"] * leak.randomised,
            ]
            lines += [
                f"  {leak.path[0].net} takes control of {leak.done}{when} ({', '.join(marks)})",
                f"  at {_where(leak)} in {leak.module}: {source_text(leak.source)}",
            ]
            stops = leak.path[:_STOPS_SHOWN]
            columns = {
                "path": [stop.net for stop in stops],
                "where": [_where(stop) for stop in stops],
                "source": [source_text(stop.source) for stop in stops],
            }
            lines += [f"  {line}" for line in table(columns)]
            if more := len(leak.path) - len(stops):
                lines.append(f"    and {more:,} more, listed by --json")
        return lines

    def _draw(self, figure: Figure) -> None:
        found = "".join(f"\n{leak.net} at {_where(leak)}" for leak in self.leaks)
        self._draw_title(figure, found)
        if self.leaks and self.leaks[0].step < len(self.setup_cycles):
            self._draw_times(figure.subplots(), f"cycles of setup step {self.leaks[0].step + 1}")
        else:
            self._draw_times(figure.subplots(), "cycles")


def _where(place: NetPlace) -> str:
    return place.where.rpartition("/")[2]
