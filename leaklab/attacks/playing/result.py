"""The result of a scenario."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from leaklab._results import Result
from leaklab._wording import amount
from leaklab.analysis.wording import conditions

_SHOWN_BYTES = 32
_RUNS = {"power": "trace", "timing": "timed run", "cache": "watched run", "fault": "run"}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ScenarioResult(Result):
    """What :func:`leaklab.attacks.play` found. It offers only what was verified."""

    attack: str
    channel: str
    summary: str
    key: bytes | None
    #: Anything else by name, such as a message or a forgery.
    recovered: Mapping[str, bytes]
    #: ``None`` if the attack claimed nothing.
    verified: bool | None
    #: The attack's own estimate, if it has one; 0 once a key is verified.
    bits_left: float | None
    #: The runs of the victim, how many were allowed, and the runs of the attacker's own copies.
    runs: int
    budget: int
    profiling_runs: int
    #: The victim's runs with a fault, and those of them in which it raised the alarm.
    faults: int
    detected: int
    #: Whether the target has reduced parameters.
    reduced: bool
    notes: tuple[str, ...]
    provenance: Mapping[str, Any]

    def __repr__(self) -> str:
        return f"<ScenarioResult {self._headline()}>"

    def _fields(self) -> Mapping[str, Any]:
        return vars(self)

    @property
    def _loot(self) -> dict[str, bytes]:
        return {**({} if self.key is None else {"key": self.key}), **self.recovered}

    def _effort(self) -> str:
        effort = amount(self.runs, _RUNS[self.channel])
        if self.channel == "fault":
            effort += f" ({self.faults:,} faulted, {self.detected:,} detected)"
        return effort

    def _headline(self) -> str:
        left = f"; about {self.bits_left:.0f} key bits left" if self.bits_left else ""
        if self.verified:
            won = f"{' and '.join(self._loot)} obtained and verified with {self._effort()}"
            return f"{'Partly broken' if left else 'Broken'}: {won}{left}"
        return f"Not broken by this attack with {self._effort()}{left}"

    def _summary(self) -> str:
        lines = [self._headline(), f"Attack: {self.attack}. {self.summary}"]
        for name, value in self._loot.items():
            rest = f"... ({len(value):,} bytes; --json has all)" * (len(value) > _SHOWN_BYTES)
            lines.append(f"{name}: {value[:_SHOWN_BYTES].hex()}{rest}")
        lines.append(f"Conditions: {conditions(self.provenance, None)}")
        if self.profiling_runs:
            runs = amount(self.profiling_runs, "run")
            lines.append(f"Prepared on {runs} of a copy with other keys")
        notes = ["the parameters are reduced, and offer no security"] * self.reduced
        return "\n".join(lines + [f"Note: {note}" for note in (*notes, *self.notes)])
