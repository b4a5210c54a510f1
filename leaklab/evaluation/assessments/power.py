"""The best power attack on any of the primitive's points, and the traces that it needs."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from leaklab._wording import amount
from leaklab.attacks.power.pairs import REACH
from leaklab.errors import InputError
from leaklab.evaluation.assessments._attacks import CPA_SAMPLES, Attacks
from leaklab.evaluation.assessments._base import (
    Assessment,
    Column,
    Job,
    Watch,
    conditions,
    picture,
)
from leaklab.evaluation.assessments._locating import AROUND
from leaklab.evaluation.assessments._scenarios import BUDGETS, played
from leaklab.evaluation.assessments._stages import StagedSearch
from leaklab.evaluation.assessments._traces import Attack, Traces, Trial
from leaklab.evaluation.findings import Control, Finding, Listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: An attack that needs no more traces than this is not worth improving on by slower ones.
_FEW = 100
#: A key of this rank or less, as a power of two, is within reach of a search.
_SEARCH_BITS = 40


def _run(job: Job) -> dict[str, Finding]:
    if ready := played(job, ("power",), "model", "noise", "scope"):
        return {"power": ready}
    traces = Traces(job)
    trials, limits, refusals = (_try_stages if traces.located else _try_all)(traces)
    if not trials:
        raise InputError(refusals[0])
    best = min(trials, key=lambda trial: trial.standing)
    runs = [best]
    if best.end.recovered and not traces.recorded:
        runs += [
            Trial(best.attack, run, traces.search(best.attack, run, traces.most))
            for run in range(1, job.budget["keys"])
        ]
    won = sorted((one for one in runs if one.end.recovered), key=lambda one: one.standing)
    typical = won[(len(won) - 1) // 2] if won else best
    end, shared = typical.end, _circumstances(traces, trials, [*refusals, *limits])
    finding = dataclasses.replace(
        _verdict(traces, typical, runs, refusals),
        listings=(_listing(traces, trials),),
        pictures=(
            picture(functools.partial(_draw, traces, trials), "The key left, attack by attack"),
            *[picture(end.result.plot, "The best attack's guesses")] * bool(end.result.parts),
        ),
        commands=traces.commands(typical.attack, typical.run, end.rows),
        **shared,
    )
    return {"power": finding}


def _try_stages(traces: Traces) -> tuple[list[Trial], list[str], list[str]]:
    """As :func:`_try_all`, where a profile says which attacks could be the best."""
    search, refusals = StagedSearch(traces), []
    for point in traces.located:
        try:
            search.attack(point)
        except InputError as error:
            refusals.append(f"An attack could not run: {error}.")
    return search.trials, search.limits, refusals


def _try_all(traces: Traces) -> tuple[list[Trial], list[str], list[str]]:
    """Every attack that could be the best, on the first run; what was left out; what refused."""
    trials: list[Trial] = []
    limits, refusals = [], []

    def attempt(attacks: Iterable[Attack], most: float) -> float:
        """Tries them, and gives the fewest traces that have recovered the key so far."""
        try:
            for one in attacks:
                trials.append(Trial(one, 0, traces.search(one, 0, int(min(most, traces.most)))))
        except InputError as error:
            refusals.append(f"An attack could not run: {error}.")
        return min((trial.standing[0] for trial in trials), default=math.inf)

    fewest = math.inf
    for point in traces.points:
        # A later point matters only if it does better, and is not worth a search of long traces.
        available, to_beat = Attacks(traces, point), fewest
        dear = to_beat < math.inf and available.width > CPA_SAMPLES
        fewest = attempt(available.templates(), to_beat)
        if not (dear and available.quiet):
            fewest = attempt(available.correlations(), to_beat)
            if fewest > _FEW:
                fewest = attempt(available.integrations(), to_beat)
        if fewest == math.inf or (fewest > _FEW and not dear and traces.randomised):
            fewest = attempt(available.products(), to_beat)
            if samples := available.paired_samples():
                limits.append(
                    f"For {point.name}, pairs were sought in samples {samples.start:,} to "
                    f"{samples.stop - 1:,} of {available.width:,}."
                )
    return trials, limits, refusals


def _verdict(traces: Traces, trial: Trial, runs: list[Trial], refusals: list[str]) -> Finding:
    end, attack = trial.end, trial.attack
    name, used = f"{attack.name} on {attack.point.name}", amount(end.traces, "trace")
    figures = {"needed": end.traces, "key_bits_left": round(end.bits, 1)}
    if end.recovered:
        summary = f"The {name} recovered the key from {used}."
        if len(runs) > 1:
            each = [f"{r.end.traces:,}" if r.end.recovered else "more than allowed" for r in runs]
            summary += f" That is the median of the successes under {len(runs)} keys, which took "
            summary += f"{', '.join(each[:-1])} and {each[-1]}."
        return Finding("broken", f"with {used}", attack.name, summary, figures)
    left = _left(traces, trial)
    summary = f"After {used} the best attack, the {name}, ends with {left}."
    if end.bits <= min(_SEARCH_BITS, attack.point.key_bits / 2):
        summary += " No key was verified, but what is left is within reach of a search."
        return Finding("vulnerable", f"with {used}", left, summary, figures)
    if refusals or not end.result.parts:
        reason = refusals[0] if refusals else f"No attack could run: {end.result.reasons[0]}."
        return Finding("inconclusive", remark="an attack could not run", summary=reason)
    figures["withstood"] = figures.pop("needed")
    return Finding("not-broken", f"within {used}", left, summary, figures)


def _left(traces: Traces, trial: Trial) -> str:
    if traces.can_rank(trial.attack.point):
        return f"key rank 2^{trial.end.bits:.0f}"
    return f"about {trial.end.bits:.0f} bits left"


def _circumstances(traces: Traces, trials: list[Trial], limits: list[str]) -> dict[str, Any]:
    """The conditions, method and limits, which do not depend on the outcome."""
    method = (
        "Each attack gets samples, public inputs and outputs, and no key, mask or seed. The traces "
        "it needs are found by bisection, in steps of about a quarter. "
    )
    if traces.located:
        method += (
            "Separate traces under another key, which is known, show where each stage leaks and "
            "which attacks are worth trying. An attack gets wider beams only if the narrowest "
            "fails, and a later point is tried only while the key stands."
        )
        paired = f"within {AROUND} of where a value leaks without masks"
    else:
        method += (
            f"Slower attacks are left out once the key has fallen to {_FEW} traces, and a later "
            "point gets no more traces than an earlier one needed."
        )
        paired = f"up to {REACH} apart"
    limits = [
        *limits,
        f"Second-order attacks pair samples {paired}. No higher order was tried.",
        "Attacks that combine several intermediates, or use deep learning, can need fewer traces.",
    ]
    if traces.recorded:
        limits.insert(0, "The traces were not aligned or filtered, and there was no profiling set.")
        control = Control("The same attacks must break plain", None, "This is a recording.")
        facts = {"effort": {"traces": traces.most}, "controls": (control,)}
        return {**facts, "method": method, "limits": tuple(limits)}
    if any(one.attack.preparation for one in trials):
        method += (
            f" Templates, and the samples that CPA looks at, come from {traces.profiling:,} "
            "separate traces under random keys."
        )
    else:
        limits.insert(0, "No template was tried, as this primitive's points take stages.")
    limits.insert(0, "The count holds for this simulated noise. Use it to compare, not to predict.")
    made = conditions(traces.experiment(1, 0).metadata.provenance, traces.settings(0))
    effort = {**traces.job.budget, "traces": traces.most, "profiling_traces": traces.profiling}
    del effort["short_factor"]  # it is in those two
    return {"conditions": made, "effort": effort, "method": method, "limits": tuple(limits)}


def _listing(traces: Traces, trials: list[Trial]) -> Listing:
    def outcome(one: Trial) -> str:
        return "key recovered" if one.end.recovered else f"not recovered; {_left(traces, one)}"

    rows = (
        (one.attack.name, one.attack.point.name, f"{one.end.traces:,}", outcome(one))
        for one in sorted(trials, key=lambda trial: trial.standing)
    )
    title = "Attacks tried" + " under the first key" * (not traces.recorded)
    return Listing(title, ("Attack", "Point", "Traces", "Result"), tuple(rows))


def _draw(traces: Traces, trials: list[Trial]) -> Figure:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 5), layout="constrained")
    axes = figure.subplots()
    for trial in trials:
        probes = [one for one in trial.probes if one.traces]
        axes.plot(
            [one.traces for one in probes],
            [one.bits for one in probes],
            "o-" if trial.attack.point is traces.points[0] else "s--",
            markersize=4,
            linewidth=1.2,
            label=f"{trial.attack.name}, {trial.attack.point.name}",
        )
    left = "key rank (bits)" if traces.can_rank(traces.points[0]) else "estimated key bits left"
    axes.set(xscale="log", xlabel="traces", ylabel=f"{left}; 0 is recovered")
    axes.set_xlim(1, 1.3 * traces.most)
    axes.set_ylim(-4, 4 + max(point.key_bits for point in traces.points))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.grid(color="0.9")
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure


ASSESSMENTS = (
    Assessment(
        name="power",
        position=300,
        columns=(
            Column(
                "power",
                "Best power attack",
                "How many traces does the best attack tried need to recover the key?",
                watches=(
                    Watch("needed", "lower", "security", slack=2),
                    Watch("key_bits_left", "lower", slack=16),
                ),
                axis="Traces to recover the key",
                priority=9,
                caveat="The counts depend on the noise: more of it favours masking most.",
            ),
        ),
        run=_run,
        budgets={
            "traces": (5_000, 50_000, 500_000),
            "profiling_traces": (10_000, 60_000, 200_000),
            "short_factor": (10, 10, 10),
            "paired_samples": (4_096, 32_768, 262_144),
            "keys": (3, 5, 9),
            **BUDGETS,
        },
        must_find="The same attacks must break",
    ),
)
