"""A campaign of single faults, and the attacks that the primitive's solver builds on faults."""

from __future__ import annotations

from typing import Any

from leaklab import attacks
from leaklab._wording import amount
from leaklab.attacks import FaultResult
from leaklab.attacks.campaign.result import FollowUp
from leaklab.attacks.solvers import fault_solver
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
from leaklab.evaluation.findings import Finding, Listing, Mark
from leaklab.targets import Target

_LINES = 12
_LIMITS = (
    "It covers these kinds of fault on one set of inputs. How likely each is on a chip is not "
    "modelled, so the shares describe the implementation and not an attacker's odds.",
    "A run that crashes, hangs or raises the alarm is taken to release nothing.",
)


def _run(job: Job) -> dict[str, Finding]:
    if job.subject.recorded:
        raise NotApplicable("Faults are injected into a target, and these are recorded traces.")
    settings, runs, given = job.settings("values", "vary"), job.runs("runs"), job.options
    if not job.subject.target.operation(settings.get("operation")).outputs:
        raise NotApplicable("The operation has no output in which a fault could show.")
    kinds: dict[str, Any] = {"faults": given["fault"], "on": given["on"]}
    result = attacks.fault(
        job.subject.target,
        runs,
        **{name: value for name, value in kinds.items() if value},
        goal=_assigned(given["goal"]),
        detected=_assigned(tuple(word for word in given["detected"] if "=" in word)),
        detectors=[word for word in given["detected"] if "=" not in word],
        progress=job.progress,
        **settings,
    )
    shared: dict[str, Any] = {
        "conditions": conditions({}, {**settings, "fault": result.faults, "on": result.on}),
        "commands": (job.command("fault", settings, n=runs, **given),),
    }
    reason = "No fault attack is known for this operation, so its faults were only counted."
    if _has_solver(job.subject.target, result):
        attack = _attack(result, shared)
    else:
        attack = played(job, ("fault",)) or Finding("not-applicable", summary=reason)
    return {"faults": _campaign(result, shared), "fault_attack": attack}


def _has_solver(target: Target, result: FaultResult) -> bool:
    solver = fault_solver(target.primitive)
    return solver is not None and result.provenance["operation"] == solver.operation.name


def _assigned(words: tuple[str, ...]) -> dict[str, Any]:
    if stray := [word for word in words if "=" not in word]:
        raise InputError(f"a goal is NAME=HEX, not {stray[0][:60]!r}")
    return dict(word.split("=", 1) for word in words)


def _percent(share: float) -> str:
    """A share that never rounds to none or to all."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.0%}" if 0.095 <= share <= 0.99 or share in (0, 1) else f"{share:.1%}"


def _campaign(result: FaultResult, shared: dict[str, Any]) -> Finding:
    outcomes, found = result.outcomes, result.verdict == "vulnerable"
    # Where nothing says which wrong outputs help an attacker, all of them count.
    harmful = (outcomes["exploitable"] or result.released) if found else 0
    matter = outcomes["detected"] + result.released
    coverage = outcomes["detected"] / matter if matter else None
    whole = result.runs == result.possible
    tried = f"all {result.runs:,}" if whole else f"{result.runs:,} of {result.possible:,}"
    summary = sentence(result._headline())
    if coverage is not None:
        summary += f" Of the {matter:,} that gave a wrong output or an alarm, "
        summary += f"{_percent(coverage)} were detected."
    return Finding(
        result.verdict,
        extent=f"to {harmful:,} of {result.runs:,}"
        if found
        else f"in {amount(result.runs, 'fault')}",
        remark="" if coverage is None else f"{_percent(coverage)} caught",
        summary=summary,
        figures={
            "runs": result.runs,
            "possible": result.possible,
            "exploitable": harmful,
            "exploitable_share": rounded(harmful / result.runs),
            "coverage": None if coverage is None else rounded(coverage),
        },
        marks=tuple(
            Mark(
                f"{line.outcomes['exploitable']:,} exploitable and "
                f"{line.outcomes['wrong_output']:,} other wrong outputs",
                line.function,
                line.file,
                line.line,
                line.source,
            )
            for line in [line for line in result.lines if line.released][:_LINES]
        ),
        listings=(
            Listing(
                "Outcomes",
                ("Outcome", "Runs", "Share"),
                tuple(
                    (name.replace("_", " "), f"{runs:,}", _percent(runs / result.runs))
                    for name, runs in outcomes.items()
                ),
            ),
        ),
        pictures=(picture(result.plot, "The fault map"),),
        method=f"One fault in each run: {tried} faults of the kinds {', '.join(result.faults)}. "
        "The share caught is that of the runs which raise the alarm, among those which raise it "
        "or release a wrong output.",
        limits=(
            *map(sentence, result.notes),
            *["The faults are a sample, which can miss a rare one."] * (not whole),
            *_LIMITS,
        ),
        **shared,
    )


def _attack(result: FaultResult, shared: dict[str, Any]) -> Finding:
    found = (result.key, result.verified, result.bits_left)
    single = FollowUp("dfa", result.runs, result.outcomes["exploitable"], *found)
    attempts = [single, *result.follow_ups]
    names = [{"dfa": "DFA", "sifa": "SIFA"}.get(one.attack, one.attack) for one in attempts]
    rows, won, helped = [], [], []
    for name, one in zip(names, attempts, strict=True):
        outcome = "not broken"
        if one.verified:
            won.append(name)
            outcome = "key recovered and verified"
        elif one.exploitable or one.key:
            helped.append(name)
            left = "" if one.bits_left is None else f"; about {one.bits_left:.0f} key bits left"
            outcome = f"{amount(one.exploitable, 'exploitable output')}{left}"
        rows.append((name, f"{one.runs:,}", outcome))
    runs = sum(one.runs for one in attempts)
    summary = f"No attack recovered the key in {amount(runs, 'run')}."
    if won:
        summary = f"The key was recovered and verified by {' and by '.join(won)}."
    elif helped:
        summary += " Some outputs do tell of it, so more faults or a search may finish the attack."
    bits = [one.bits_left for one in attempts if one.bits_left is not None]
    return Finding(
        "broken" if won else "vulnerable" if helped else "not-broken",
        extent=f"by {', '.join(won or helped)}"
        if won or helped
        else f"within {amount(runs, 'run')}",
        summary=summary,
        figures={
            "runs": runs,
            "attacks_won": len(won),
            "bits_left": rounded(min(bits)) if bits else None,
        },
        listings=(Listing("Attacks tried", ("Attack", "Runs", "Result"), tuple(rows)),),
        method="The primitive's solver gets the campaign's wrong outputs and the public inputs. "
        "Where single faults are caught and give no key, pairs of faults and ineffective faults "
        "are tried too.",
        limits=("An attacker who places faults with care needs far fewer runs than these.",),
        **shared,
    )


ASSESSMENTS = (
    Assessment(
        name="faults",
        position=400,
        columns=(
            Column(
                "faults",
                "Single faults",
                "How many single faults help an attacker, and what share does it catch?",
                watches=(
                    Watch("exploitable_share", "higher", "security"),
                    Watch("coverage", "lower", slack=0.02),
                ),
            ),
            Column("fault_attack", "Fault attack", "Do faults of any kind tried give the key?"),
        ),
        run=_run,
        budgets={"runs": (50_000, 1_000_000, 20_000_000), **BUDGETS},
        options=("fault", "on", "goal", "detected"),
        must_find="The same faults must succeed against",
    ),
)
