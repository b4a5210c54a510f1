"""The ready attacks on a scheme, as the finding of a column."""

from __future__ import annotations

from collections.abc import Collection

from leaklab import attacks
from leaklab._wording import amount
from leaklab.attacks.playing.scenario import MissingExtra
from leaklab.evaluation.assessments._base import Job, conditions, sentence
from leaklab.evaluation.findings import Finding, Listing

#: Each gets this many times the runs that break its intended victim.
BUDGETS = {"scenario_factor": (1, 8, 64)}


def played(job: Job, channels: Collection[str], *settings: str) -> Finding | None:
    """The outcome of every scenario on these ``channels``; ``None`` if the target has none."""
    if job.subject.recorded:
        return None
    known = [one for one in attacks.list_scenarios(job.subject.target) if one.channel in channels]
    if not known:
        return None
    chosen = job.settings(*settings)
    chosen.pop("operation", None)
    results: list[attacks.ScenarioResult] = []
    untried: dict[str, MissingExtra] = {}
    # Those that no countermeasure claims to stop are the dearest, so they come last, if at all.
    for one in sorted(known, key=lambda one: one.countermeasure is None):
        if one.countermeasure or not any(result.verified for result in results):
            most = one.runs * job.budget["scenario_factor"]
            try:
                results.append(
                    attacks.play(
                        one.name, job.subject.target, most, progress=job.progress, **chosen
                    )
                )
            except MissingExtra as error:
                untried[one.name] = error
    won = sorted(
        (one for one in results if one.verified), key=lambda one: (bool(one.bits_left), one.runs)
    )
    if untried and not won:
        name, missing = next(iter(untried.items()))
        raise MissingExtra(f"{name}: {missing}")
    runs = won[0].runs if won else max(one.runs for one in results)
    tried = amount(len(results), "ready attack")
    return Finding(
        "not-broken" if not won else "vulnerable" if won[0].bits_left else "broken",
        extent=f"{'with' if won else 'within'} {amount(runs, 'run')}",
        remark=won[0].attack + f" and {len(won) - 1} more" * (len(won) > 1) if won else tried,
        summary=f"Of {tried}, {len(won) or 'none'} succeeded"
        + (f": {', '.join(one.attack for one in won)}." if won else "."),
        figures={"needed" if won else "withstood": runs, "attacks_won": len(won)},
        conditions=conditions(results[0].provenance, chosen),
        listings=(
            Listing(
                "Ready attacks",
                ("Attack", "What it does", "Result"),
                tuple(
                    (
                        one.attack,
                        one.summary,
                        " ".join(map(sentence, (one._headline(), *one.notes))),
                    )
                    for one in results
                ),
            ),
        ),
        method="Each attack gets a device with fresh keys, and a copy with other keys to prepare "
        "on. It chooses the operations and the public inputs. What it claims is verified.",
        limits=(
            "The count is of the runs that the attack used. Fewer may do.",
            *(sentence(f"not tried, {name}: {error}") for name, error in untried.items()),
            *["The parameters are reduced, and offer no security."]
            * any(r.reduced for r in results),
        ),
        commands=tuple(
            job.command(f"attack {one.attack}", chosen, n=one.budget) for one in results
        ),
    )
