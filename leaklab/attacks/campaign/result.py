"""The result of a fault campaign."""

from __future__ import annotations

import csv
import itertools
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from leaklab._csv import inert
from leaklab._files import replacing
from leaklab._results import PlottedResult
from leaklab._wording import amount
from leaklab.analysis.wording import table
from leaklab.attacks.campaign.fault_map import FaultMap, Line
from leaklab.attacks.campaign.judge import EXPLOITABLE, Judge
from leaklab.attacks.campaign.tally import Tally
from leaklab.captures.faults.bench import Choice
from leaklab.captures.faults.fault import Fault
from leaklab.targets.primitive import primitive

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LINES_SHOWN = 8
_OUTPUTS_SHOWN = 10
_OUTPUTS_GROUPED = 20_000
_OUTPUTS_IN_JSON = 2000
_FOLLOW_UP_NAMES = {"double fault": "A double fault", "sifa": "SIFA, from ineffective faults,"}


@dataclass(frozen=True)
class FollowUp:
    """An attempt on the key."""

    attack: str
    runs: int
    exploitable: int
    key: bytes | None = None
    verified: bool | None = None
    bits_left: float | None = None
    key_bits: int = 0
    recovered: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, attack: str, runs: int, exploitable: int, solved: Any) -> FollowUp:
        """The attempt that a solver's result, if there is one, amounts to."""
        if not solved:
            return cls(attack, runs, exploitable)
        size = primitive(solved.primitive).operations[0].key_bits
        found = (solved.key, solved.verified, solved.bits_left, size, solved.recovered)
        return cls(attack, runs, exploitable, *found)

    def __str__(self) -> str:
        name, effort = _FOLLOW_UP_NAMES[self.attack], f"{self.runs:,} runs"
        if self.verified and self.key:
            return f"{name} still breaks it: key {self.key.hex()} (verified; {effort})"
        if self.exploitable:
            outputs = amount(self.exploitable, "exploitable output")
            return f"{name} still breaks it: {outputs} in {effort}"
        if self.bits_left is not None and self.bits_left < self.key_bits:
            left = f"about {self.bits_left:.0f} of the key's {self.key_bits} bits"
            return f"{name} still weakens it: {left} are left after {effort}"
        return f"{name} did not break it in {effort}, which proves nothing"


@dataclass(frozen=True)
class WrongOutput:
    """A wrong output that the target released, and the faults behind it."""

    faults: tuple[Fault, ...]
    outputs: Mapping[str, bytes]
    exploitable: bool


class FaultResult(PlottedResult):
    """What :func:`leaklab.attacks.fault` found."""

    def __init__(
        self,
        judge: Judge,
        tally: Tally,
        attempt: FollowUp,
        *,
        choice: Choice,
        description: str,
        double: bool,
        possible: int,
        follow_ups: tuple[FollowUp, ...],
        notes: list[str],
        provenance: Mapping[str, Any],
    ) -> None:
        self._bench, self._tally, self._map = judge.bench, tally, FaultMap(judge.bench, tally)
        self.faults, self.on, self.double = tuple(choice.kinds), tuple(choice.places), double
        aims = [*choice.functions, *choice.lines, *choice.nets, choice.window]
        self.aim, self._description = ", ".join(filter(None, aims)) or None, description
        #: Runs by outcome. ``wrong_output`` leaves out the exploitable ones.
        self.outcomes = tally.counts()
        #: The runs made, and the distinct faults or pairs that there are within the aim.
        self.runs, self.possible = sum(self.outcomes.values()), possible
        #: From this campaign's wrong outputs alone; stronger attacks are in ``follow_ups``.
        self.key, self.verified, self.bits_left = attempt.key, attempt.verified, attempt.bits_left
        #: Subkeys by name, in hex, with ``?`` for the digits that are in doubt.
        self.recovered = attempt.recovered
        self.follow_ups, self.provenance = follow_ups, provenance
        #: Every wrong output released, exploitable or not.
        self.released = self.outcomes["wrong_output"] + self.outcomes["exploitable"]
        unjudged = self.outcomes["wrong_output"] and not judge.knows_exploits
        doubts = judge.bench.doubts()
        notes = doubts + notes
        self.verdict: Literal["vulnerable", "none-detected", "inconclusive"] = (
            "vulnerable"
            if self.outcomes["exploitable"] or self.key or unjudged
            else "inconclusive"
            if doubts
            else "none-detected"
        )
        if unjudged:
            notes.append(
                "nothing says which wrong outputs help an attacker, so all count; see --goal"
            )
        if (kept := sum(len(part["outcome"]) for part in tally.wrong)) < self.released:
            notes.append(f"only the first {kept:,} wrong outputs fitted in memory and are listed")
        self.notes = tuple(notes)

    @property
    def lines(self) -> list[Line]:
        """The outcomes of each source line that was hit, worst first."""
        return self._map.worst_first()

    def wrong_outputs(self) -> Iterator[WrongOutput]:
        """Every wrong output released: the exploitable ones in order of time, then the rest."""
        for exploitable, part in itertools.product((True, False), self._tally.wrong):
            for row in np.flatnonzero((part["outcome"] == EXPLOITABLE) == exploitable):
                outputs = {n: part[f"output {n}"][row].tobytes() for n in self._bench.outputs}
                yield WrongOutput(
                    tuple(map(self._bench.describe, part["faults"][row])), outputs, exploitable
                )

    def save_outputs(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes :meth:`wrong_outputs` as CSV."""
        names = ("effect", "cycle", "function", "file", "line", *self._bench.columns)
        heads = [
            f"{prefix}{name}" for prefix in ("", "second_")[: 1 + self.double] for name in names
        ]
        with (
            replacing(path, overwrite=overwrite) as temporary,
            temporary.open("w", newline="", encoding="utf-8") as file,
        ):
            writer = csv.writer(file)
            writer.writerow(["exploitable", *self._bench.outputs, *heads])
            for one in self.wrong_outputs():
                cells = [getattr(fault, name) for fault in one.faults for name in names]
                # The prefix also stops a spreadsheet from reading hex as a number.
                outputs = [f"0x{value.hex()}" for value in one.outputs.values()]
                writer.writerow([int(one.exploitable), *outputs, *map(inert, cells)])

    def __repr__(self) -> str:
        return f"<FaultResult {self._headline()}>"

    def _fields(self) -> Mapping[str, Any]:
        return {
            **{name: value for name, value in vars(self).items() if not name.startswith("_")},
            "correct": {name: rows.tobytes() for name, rows in self._bench.outputs.items()},
            "lines": self.lines,
            "wrong_outputs": list(itertools.islice(self.wrong_outputs(), _OUTPUTS_IN_JSON)),
        }

    def _headline(self) -> str:
        tried = f"{self.runs:,} {'double' if self.double else 'single'} faults"
        if self.verdict == "inconclusive":
            return f"Inconclusive: {tried} were too weak to tell"
        if self.verdict == "none-detected":
            return f"No exploitable output from {tried}"
        if self.outcomes["exploitable"]:
            return f"Vulnerable: {self.outcomes['exploitable']:,} of {tried} are exploitable"
        return f"Vulnerable: {self.released:,} of {tried} release a wrong output"

    def _setting(self) -> str:
        kinds = self._description
        extent = "exhaustive" if self.runs == self.possible else f"sampled from {self.possible:,}"
        return f"{self.provenance['target']}; {kinds}; {extent}; {self.aim or 'the whole call'}"

    def _summary(self) -> str:
        lines = [self._headline()]
        if self.key:
            lines.append(
                f"Key recovered: {self.key.hex()} ({'verified' if self.verified else 'unverified'})"
            )
        elif self.bits_left is not None and self.outcomes["exploitable"]:
            lines.append(f"Key not recovered: about {self.bits_left:.0f} bits left")
        lines += [*map(str, self.follow_ups), f"Campaign: {self._setting()}"]
        lines += [f"Note: {note}" for note in self.notes]
        lines += table(
            {
                "outcome": [name.replace("_", " ") for name in self.outcomes],
                "runs": [f"{count:,}" for count in self.outcomes.values()],
                "share": [f"{count / self.runs:.1%}" for count in self.outcomes.values()],
            },
            numeric=("runs", "share"),
        )
        more = " (--list FILE writes each)" if self.released else ""
        lines.append(f"Wrong outputs released: {self.released:,}{more}")
        return "\n".join(lines + (self._few_outputs() or self._worst_lines()))

    def _few_outputs(self) -> list[str]:
        """Each distinct wrong output with the first fault that gave it, unless there are many."""
        alike: dict[str, list[WrongOutput]] = {}
        for one in itertools.islice(self.wrong_outputs(), _OUTPUTS_GROUPED):
            text = " ".join(f"{name}={value.hex()}" for name, value in one.outputs.items())
            alike.setdefault(text, []).append(one)
            if len(alike) > _OUTPUTS_SHOWN or self.released > _OUTPUTS_GROUPED:
                return []
        lines = []
        for text, (first, *others) in alike.items():
            origin = f"from {len(others) + 1:,} runs, such as" if others else "from"
            lines.append(f"  {text[:100]}{' (exploitable)' * first.exploitable} {origin}")
            lines += [f"    {fault}" for fault in first.faults]
        return lines

    def _worst_lines(self) -> list[str]:
        worst = [line for line in self.lines if line.released][:_LINES_SHOWN]
        columns = {
            "exploitable": [f"{line.outcomes['exploitable']:,}" for line in worst],
            "other": [f"{line.outcomes['wrong_output']:,}" for line in worst],
            "worst lines": [line.label for line in worst],
            "source": [" ".join((line.source or "").split())[:60] for line in worst],
        }
        return table(columns, numeric=("exploitable", "other"))

    def _draw(self, figure: Figure) -> None:
        self._map.draw(figure, f"{self._headline()}\n{self._setting()}")
