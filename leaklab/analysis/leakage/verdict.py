"""What every leakage test concludes, and when finding nothing must not count as clean."""

from __future__ import annotations

import dataclasses
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias

from leaklab._results import PlottedResult
from leaklab._wording import amount
from leaklab.analysis.leakage.classes import Classes
from leaklab.analysis.leakage.windows import Exclusion
from leaklab.analysis.lengths import CLASS_NAMES, Timing
from leaklab.analysis.locate import Leak
from leaklab.analysis.ttest import Findings
from leaklab.analysis.welch import MIN_CLASS, POWER
from leaklab.analysis.wording import conditions, table
from leaklab.captures.derived import blind_spots
from leaklab.captures.retries import Retries, retries_of
from leaklab.errors import InputError

Verdict: TypeAlias = Literal["leak", "none-detected", "inconclusive"]

LEAKS_SHOWN = 8

_HEADLINES = {"leak": "Leak", "none-detected": "No leak detected", "inconclusive": "Inconclusive"}
#: The share of the recorded values that may lie in thinly covered samples of a clean set.
_MAX_THIN_SHARE = 0.01
_SOURCE_WIDTH = 60
_WITHOUT_GLITCHES = ("register", "toggle")
_NO_GLITCHES = "this model has no glitches, which break many masked cores; try --model glitch"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LeakageResult(PlottedResult):
    """The attributes that every leakage test has. JSON leaves out the arrays."""

    verdict: Verdict
    #: The largest absolute t outside the exclusions.
    max_t: float
    #: The bar for samples that every trace reaches. It is higher where fewer do.
    threshold: float
    #: ``None`` where a fixed threshold gave the verdict.
    alpha: float | None
    #: The traces analysed, and how many of them are in each class.
    traces: int
    group_sizes: tuple[int, int]
    #: The specific test that gave the classes, if one did.
    specific: str | None = None
    samples: int
    first_sample: int
    #: The number of places that leak, of which ``leaks`` holds the strongest.
    leak_count: int
    exclusions: tuple[Exclusion, ...] = ()
    #: The test of the traces' lengths; ``None`` where all are equal.
    timing: Timing | None
    #: The difference between the classes, in standard deviations of what is tested, that is
    #: found 95% of the time at a sample that every trace reaches.
    detectable_effect: float
    #: The runs that a hardware bench had to repeat, if any.
    retries: Retries | None = None
    #: Why the verdict is inconclusive; empty for the other verdicts.
    reasons: tuple[str, ...]
    notes: tuple[str, ...]
    window: str | None
    provenance: Mapping[str, Any]
    class_names: tuple[str, str] = CLASS_NAMES

    _TEST: ClassVar[str]
    _ARRAYS: ClassVar[tuple[str, ...]]

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"<{name} {self.verdict}: max |t| {self.max_t:.2f} in {self.traces} traces>"

    @abstractmethod
    def _measure(self) -> str:
        """The statistic against its threshold."""

    @abstractmethod
    def _failures(self) -> list[str]:
        """The lines that list what fails, if anything does."""

    def _details(self) -> list[str]:
        return []

    def _bar(self) -> str:
        return f"threshold for a false-alarm rate of {self.alpha:g} over all samples"

    def _fields(self) -> Mapping[str, Any]:
        names = [f.name for f in dataclasses.fields(self) if f.name not in self._ARRAYS]
        return {"test": self._TEST, **{name: getattr(self, name) for name in names}}

    def _headline(self) -> str:
        headline = _HEADLINES[self.verdict]
        if self.verdict == "leak" and not self._failures():
            headline = "Timing leak"
        elif self.verdict == "none-detected" and self.exclusions:
            headline += " outside the exclusions"
            if any(exclusion.failing for exclusion in self.exclusions):
                headline += ", which fail"
        return f"{headline}: {self._measure()}"

    def _title(self) -> str:
        return "\n".join(filter(None, (self._headline(), self._conditions())))

    def _conditions(self) -> str:
        parts = [conditions(self.provenance, self.window)]
        if self.specific:
            parts.append(f"specific test {self.specific}")
        elif varied := self.provenance.get("varied"):
            parts.append(f"fixed against random {' and '.join(map(str, varied))}")
        return ", ".join(filter(None, parts))

    def _summary(self) -> str:
        lines = [self._headline()]
        if setting := self._conditions():
            lines.append(f"Conditions: {setting}")
        sizes = (
            f"{n:,} {name}" for n, name in zip(self.group_sizes, self.class_names, strict=True)
        )
        lines.append(
            f"Tested: {' and '.join(sizes)} traces, {self.samples:,} samples; {self._bar()}"
        )
        lines += self._details()
        if self.verdict == "none-detected":
            lines.append(
                f"Smallest detectable effect: {self.detectable_effect:.3g} standard deviations "
                f"(found {POWER:.0%} of the time)"
            )
        if self.timing and self.timing.leaks:
            lines.append(f"Timing leak: trace length depends on the class ({self.timing})")
        lines += [f"Excluded: {exclusion}" for exclusion in self.exclusions]
        lines += [f"Reason: {reason}" for reason in self.reasons]
        lines += [f"Note: {note}" for note in self.notes]
        return "\n".join([*lines, *self._failures()])


def conclude(
    classes: Classes,
    findings: Findings,
    *,
    fails: bool,
    partial: bool,
    doubts: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> dict[str, Any]:
    """The verdict, and the attributes of a result that do not depend on the statistic."""
    if not findings.tested:
        raise InputError("the exclusions cover every sample, so nothing is left to test")
    doubts, notes = [*_doubts(findings, classes.names), *doubts], [*_notes(findings), *notes]
    if partial:
        first, last = findings.samples[0], findings.samples[-1]
        notes.insert(0, f"only samples {first:,} to {last:,} were tested")
    doubts += blind_spots(classes.source.metadata.provenance)
    retries = retries_of(classes.grouped, classes.names)
    if retries:
        (doubts if retries.lopsided else notes).append(retries.remark)
    verdict: Verdict = "inconclusive" if doubts else "none-detected"
    if fails or (findings.timing and findings.timing.leaks):
        verdict, doubts, notes = "leak", [], _blind_spots(findings) + notes
        notes += [retries.remark] if retries and retries.lopsided else []
    elif classes.source.metadata.provenance.get("model") in _WITHOUT_GLITCHES:
        notes.append(_NO_GLITCHES)
    return {
        "verdict": verdict,
        "traces": sum(findings.counts),
        "group_sizes": findings.counts,
        "class_names": classes.names,
        "specific": classes.specific,
        "timing": findings.timing,
        "retries": retries,
        "reasons": tuple(doubts),
        "notes": tuple(notes),
        "window": classes.source.metadata.window,
        "provenance": dict(classes.source.metadata.provenance),
    }


def failure_title(count: int, unit: str, places: int) -> str:
    """The line above a table of leaks."""
    title = f"Failing: {amount(count, unit)} in {amount(places, 'place')}"
    return title + f"; the strongest {LEAKS_SHOWN}" * (places > LEAKS_SHOWN)


def leak_table(leaks: Sequence[Leak], heading: str, sizes: Sequence[str]) -> list[str]:
    """A row for each of ``leaks``, which starts with its entry of ``sizes``."""
    columns = {
        heading: sizes,
        "sample": [str(leak.sample) for leak in leaks],
        "cycle": ["" if leak.cycle is None else str(leak.cycle) for leak in leaks],
        "net": [leak.net or "" for leak in leaks],
        "function": ["" if leak.net else leak.function or "" for leak in leaks],
        "where": [_where(leak) for leak in leaks],
        "instruction": [leak.instruction or "" for leak in leaks],
        "component": [leak.component or "" for leak in leaks],
        "source": [_shortened(leak.source or "") for leak in leaks],
    }
    return table(columns, numeric=(heading, "sample", "cycle"))


def place_name(leak: Leak) -> str:
    """A leak's function and line, as far as they are known."""
    return " ".join(filter(None, (leak.function, _where(leak))))


def _where(leak: Leak) -> str:
    if leak.file and leak.line:
        return f"{leak.file.rpartition('/')[2]}:{leak.line}"
    return "" if leak.address is None else f"{leak.address:#010x}"


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _SOURCE_WIDTH else text[: _SOURCE_WIDTH - 3] + "..."


def _blind_spots(findings: Findings) -> list[str]:
    """The samples at which the recording itself could hide a leak."""
    spots = []
    if findings.not_finite:
        spots.append(f"NaN, infinite or overflowing values at {findings.not_finite}")
    if findings.clipped:
        spots.append(f"heavy clipping at {findings.clipped}; lower the gain")
    return spots


def _doubts(findings: Findings, names: tuple[str, str]) -> list[str]:
    """Why finding no leak would not mean that there is none."""
    doubts = [
        f"the {name} class has {amount(count, 'trace')}; at least {MIN_CLASS} are needed"
        for name, count in zip(names, findings.counts, strict=True)
        if count < MIN_CLASS
    ]
    doubts += _blind_spots(findings)
    if (
        findings.thin_values > _MAX_THIN_SHARE * findings.values
        or 2 * findings.thin.count > findings.tested
    ):
        doubts.append("too much of the recording lies in samples that few traces reach")
    elif not findings.varying:
        doubts.append("no sample varies within a class; check the probe, trigger and window")
    if findings.doubtful:
        doubts.append(
            f"the threshold is passed at {findings.doubtful}, but with classes this small or "
            "values this discrete chance could explain it; record more traces"
        )
    if findings.lower_order:
        doubts.append(
            f"an order below {findings.order} fails at {findings.lower_order}; test that first"
        )
    return doubts


def _notes(findings: Findings) -> list[str]:
    notes = []
    if findings.timing and not findings.timing.leaks:
        notes.append(
            f"traces differ in length, though not detectably by class ({findings.timing}); "
            "the test is weaker at samples that fewer of them reach"
        )
    if findings.thin:
        notes.append(
            f"thinly covered: fewer than {MIN_CLASS} traces of a class reach {findings.thin}, "
            "so a leak there could be missed"
        )
    if findings.disorder:
        notes.append(findings.disorder)
    return notes
