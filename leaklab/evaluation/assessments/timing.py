"""Secret-dependent timing, and the primitive's timing attack where there is some."""

from __future__ import annotations

import collections
import dataclasses

from leaklab import analysis, attacks
from leaklab._wording import amount
from leaklab.analysis import MeasuredTimingResult, TimingResult
from leaklab.attacks.timed.api import timing_attack
from leaklab.errors import InputError
from leaklab.evaluation.assessments._base import (
    Assessment,
    Column,
    Job,
    NotApplicable,
    Watch,
    conditions,
    picture,
    rounded,
    sentence,
)
from leaklab.evaluation.assessments._scenarios import BUDGETS, played
from leaklab.evaluation.findings import Finding, Mark

_PLURALS = {"branch": "branches", "address": "addresses", "latency": "latencies"}


def _run(job: Job) -> dict[str, Finding]:
    if job.subject.recorded:
        return {"timing": _measured(job)}
    settings, runs = job.settings("values", "vary"), job.runs("runs")
    result = analysis.timing(job.subject.target, runs=runs, progress=job.progress, **settings)
    assert isinstance(result, TimingResult)
    kinds = collections.Counter(leak.kind for leak in result.leaks)
    remark = ", ".join(
        f"{number} {kind if number == 1 else _PLURALS.get(kind, kind)}"
        for kind, number in kinds.most_common()
    )
    if result.leaks and all(leak.randomised for leak in result.leaks):
        remark += ", randomised"
    low, high = result.cycles or (None, None)
    finding = Finding(
        result.verdict,
        extent=f"in {amount(result.runs, 'run')}" if result.verdict == "none-detected" else "",
        remark=remark,
        summary=" ".join(map(sentence, [result._headline(), *result.reasons])),
        figures={"places": len(result.leaks), "cycles_min": low, "cycles_max": high},
        conditions=conditions({}, settings),
        marks=tuple(
            Mark(
                f"{leak.kind} depends on the secret" + " and on randomness" * leak.randomised,
                leak.function,
                leak.file,
                leak.line,
                leak.source,
            )
            for leak in result.leaks
        ),
        pictures=(picture(result.plot, "Running times, and what depends on the secret"),)
        if low != high
        else (),
        method=f"The secret ({', '.join(result.secret)}) is followed through {result.runs:,} runs "
        "on random and edge inputs, to all that decides how long the operation takes. "
        + sentence(result._coverage()),
        limits=(
            *["An address matters only where memory has a cache or uneven latency."]
            * ("address" in kinds and not any("cache" in note for note in result.notes)),
            *map(sentence, result.notes),
        ),
        commands=(job.command("timing", settings, n=runs),),
    )
    return {"timing": _attacked(job, finding) if result.verdict == "leak" else finding}


def _attacked(job: Job, finding: Finding) -> Finding:
    """The finding, with what an attacker makes of the running times alone."""
    target, settings = job.subject.target, job.settings()
    attack = timing_attack(target, settings.get("operation"))
    if attack is None and (ready := played(job, ("timing", "cache"))):
        return _with_ready_attacks(finding, ready)
    if attack is None:
        limit = "No timing attack is known for this primitive, so none was tried."
        return dataclasses.replace(finding, limits=(*finding.limits, limit))
    runs = None if attack.chooses_inputs else job.budget["attack_runs"]
    try:
        result = attacks.timing(target, runs=runs, **settings)
    except InputError as error:  # the leak stands without it
        limit = f"The timing attack did not apply: {error}."
        return dataclasses.replace(finding, limits=(*finding.limits, limit))
    effort = amount(result.runs, "timed run")
    commands = (*finding.commands, job.command("attack timing", settings, n=runs))
    if not result.verified:
        summary = f"{finding.summary} An attack on {effort} did not recover the secret."
        return dataclasses.replace(finding, summary=summary, commands=commands)
    return dataclasses.replace(
        finding,
        state="broken",
        extent=f"with {amount(result.runs, 'run')}",
        summary=f"{finding.summary} The secret was recovered from {effort} ({result.attack}).",
        figures={**finding.figures, "attack_runs": result.runs},
        commands=commands,
    )


def _with_ready_attacks(finding: Finding, ready: Finding) -> Finding:
    finding = dataclasses.replace(
        finding,
        summary=f"{finding.summary} {ready.summary}",
        listings=ready.listings,
        limits=(*finding.limits, *ready.limits),
        commands=(*finding.commands, *ready.commands),
    )
    if ready.state != "broken":
        return finding
    figures = {**finding.figures, "attack_runs": ready.figures["needed"]}
    return dataclasses.replace(finding, state="broken", extent=ready.extent, figures=figures)


def _measured(job: Job) -> Finding:
    traces = job.subject.traces
    if not {"cycles", "group"} <= set(traces.fields):
        raise NotApplicable("The recording holds no running times of fixed and random classes.")
    result = analysis.timing(traces)
    assert isinstance(result, MeasuredTimingResult)
    return Finding(
        result.verdict,
        extent=f"in {amount(result.measurements, 'run')}",
        summary=" ".join(map(sentence, [result._headline(), *result.reasons])),
        figures={"max_t": rounded(result.max_t), "threshold": rounded(result.threshold)},
        effort={"runs": result.measurements},
        pictures=(picture(result.plot, "Running times of the two classes"),),
        method="Welch's t-test compares the two classes' times: whole, cropped and squared.",
        limits=(
            *map(sentence, result.notes),
            "Total times do not show secret-dependent addresses, or branches of equal length.",
        ),
        commands=(job.command("timing", {}),),
    )


ASSESSMENTS = (
    Assessment(
        name="timing",
        position=100,
        columns=(
            Column(
                "timing",
                "Timing",
                "Does a branch, an address or the running time depend on the secret?",
                watches=(Watch("places", "higher"),),
            ),
        ),
        run=_run,
        budgets={
            "runs": (1_024, 4_096, 32_768),
            "attack_runs": (20_000, 100_000, 1_000_000),
            **BUDGETS,
        },
    ),
)
