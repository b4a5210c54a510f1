"""The fixed-against-random t-test, at the first and second order."""

from __future__ import annotations

import dataclasses
import functools
from typing import Any

from leaklab import analysis
from leaklab._native import NETLIST_LANES
from leaklab._wording import amount
from leaklab.analysis import Leak, TvlaResult
from leaklab.captures import Experiment
from leaklab.captures.benches import verdict_models
from leaklab.captures.experiment import Settings
from leaklab.captures.netlist.simulator import DEFAULT_ASSIGNMENTS
from leaklab.evaluation.assessments._base import (
    LONG,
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
from leaklab.evaluation.findings import Control, Finding, Listing, Mark
from leaklab.targets.manifest import RTL

#: A control that leaks in this many traces needs no more.
_CONTROL_TRACES = 1_000
_FEWEST = 128
#: Under ``glitch``, a core of over ``_LONG_CORE`` cycles is tested for a cycle per so many traces.
_LONG_CORE, _TRACES_PER_GLITCH_CYCLE, _FEWEST_GLITCH_CYCLES = 40_000, 4, 256
#: A core of many nets is tested for this much of its ``length`` per trace of the budget.
_GLITCH_LENGTH_PER_TRACE = 200
#: Past this ``length`` a cycle, even that part takes minutes under all the assignments of delays.
_MANY_NETS, _FEW_ASSIGNMENTS = 200, 2
_WORST_FIRST = ("leak", "inconclusive", "none-detected")
_MOMENTS = {1: "mean", 2: "variance"}
_LIMITS = {
    1: "It also flags public data that is handled unmasked, so a leak need not give the key away.",
    2: "It looks at one sample at a time. Shares that leak at different moments can still be "
    "combined by an attack.",
}


def _run(order: int, job: Job) -> dict[str, Finding]:
    if job.subject.recorded:
        traces = job.subject.traces
        if "group" not in traces.fields:
            raise NotApplicable("The traces are not split into a fixed and a random class.")
        result = analysis.tvla(traces, **_options(job, order), jobs=job.jobs, progress=job.progress)
        finding = _finding(
            [result],
            conditions(result.provenance, {}),
            [job.command("tvla", {}, **_options(job, order))],
        )
        control = Control("A known leak must show", None, "A recording cannot be run again.")
        finding = dataclasses.replace(finding, effort={"traces": len(traces)}, controls=(control,))
        return {f"tvla{order}": finding}

    settings = job.settings("values", "vary", "model", "noise", "scope", "window", noise=0)
    models = verdict_models(job.subject.target, settings.get("model"))
    n, part = job.runs("traces", least=_FEWEST), None
    each: list[Settings] = []
    results: list[TvlaResult] = []
    for model in models:
        each.append({**settings, "model": model})
        if not settings.get("window") and (part := _start(job, model)):
            per_cycle = len(DEFAULT_ASSIGNMENTS) if model == "glitch" else 1
            if model == "glitch" and job.subject.length > _MANY_NETS * job.subject.cycles:
                each[-1]["delays"] = per_cycle = _FEW_ASSIGNMENTS
            each[-1]["window"] = f"0:{part * per_cycle}"
        results.append(_test(job, order, _under(job, model, n), each[-1], curve=True))
        if results[-1].verdict == "leak":  # which no further model could undo
            break
    commands = [
        job.command("tvla", one, n=result.traces, **_options(job, order))
        for one, result in zip(each, results, strict=True)
    ]
    made = conditions(results[0].provenance, each[0]) | {"model": " and ".join(models)}
    finding = _finding(results, made, commands)
    if part and finding.state != "leak":
        under = " under glitches" * (each[-1]["model"] == "glitch")
        reason = f"Only the first {part:,} cycles were tested{under}; "
        reason += "allow more traces to test them all."
        summary = f"{reason} {finding.summary}"
        finding = dataclasses.replace(
            finding, state="inconclusive", extent="", remark="only its start", summary=summary
        )
    return {f"tvla{order}": finding.controlled(*_masks_off(job, order, n, each))}


def _start(job: Job, model: str) -> int | None:
    """The cycles to record, where even the fewest whole traces would be far too long."""
    cycles = max(job.budget["traces"] // _FEWEST, 1) * LONG
    if job.subject.target.platform != RTL:
        return cycles if job.subject.length > 2 * cycles else None
    if model != "glitch":
        return None
    whole, traces = job.subject.cycles, job.budget["traces"]
    cycles = whole * max(traces * _GLITCH_LENGTH_PER_TRACE, LONG) // max(job.subject.length, 1)
    if whole > _LONG_CORE:
        cycles = min(cycles, traces // _TRACES_PER_GLITCH_CYCLE)
    cycles = max(cycles, _FEWEST_GLITCH_CYCLES)
    return cycles if cycles < whole else None


def _under(job: Job, model: str, traces: int) -> int:
    """A long core gets fewer under ``glitch``, which simulates each 16 times."""
    dear = model == "glitch" and job.subject.length > LONG
    return max(traces // 16, min(traces, NETLIST_LANES)) if dear else traces


def _options(job: Job, order: int) -> dict[str, Any]:
    return {"order": order, "curve": True, "exclude": job.options["exclude"]}


def _test(job: Job, order: int, traces: int, settings: Settings, *, curve: bool) -> TvlaResult:
    source = Experiment(job.subject.target, traces, inputs="fixed-vs-random", **settings)
    options: dict[str, Any] = {**_options(job, order), "curve": curve}
    return analysis.tvla(source, **options, jobs=job.jobs, progress=job.progress)


def _masks_off(job: Job, order: int, most: int, each: list[Settings]) -> list[Control]:
    name = "With its randomness zeroed, it must leak"
    operation = job.subject.target.operation(each[0].get("operation"))
    if not any(field.role == "random" for field in operation.inputs):
        return [Control(name, None, "The target takes no randomness.")]
    controls = []
    for settings in each:
        for traces in sorted({min(_CONTROL_TRACES, most), most}):
            result = _test(job, order, traces, {**settings, "masks_off": True}, curve=False)
            if result.verdict == "leak":
                break
        title = f"{name} under the {settings['model']} model"
        controls.append(Control(title, result.verdict == "leak", sentence(result._headline())))
    return controls


def _detection(result: TvlaResult) -> int:
    """The traces that it took to find the leak, or all of them."""
    found = result.curve and result.curve.traces_to_detection
    return found if found and result.verdict == "leak" else result.traces


def _finding(results: list[TvlaResult], made: dict[str, str], commands: list[str]) -> Finding:
    """The worst of the results under each model."""
    result = min(results[::-1], key=lambda one: _WORST_FIRST.index(one.verdict))
    leaks, traces = result.verdict == "leak", _detection(result)
    models = [str(one.provenance.get("model", "")) for one in results]
    extent = f"in {amount(traces, 'trace')}"
    if leaks and result.curve and traces == result.curve.traces[0]:
        extent = f"in ≤ {amount(traces, 'trace')}"
    remark = f"|t| {_size(result.max_t)}"
    if len(results) > 1:
        remark += f", {result.provenance['model'] if leaks else ' and '.join(models)}"
    if result.exclusions:
        remark += ", with exclusions"
    limits = [
        *map(sentence, result.notes),
        *(f"Excluded: {one}." for one in result.exclusions),
        _LIMITS[result.order],
        "It covers one fixed input under one key.",
    ]
    if not leaks and (delays := results[-1].provenance.get("delays")):
        limits.insert(0, f"Glitches were simulated under the assignments {delays} of gate delays.")
    if result.verdict == "none-detected":
        effect = f"{result.detectable_effect:.2g} standard deviations"
        limits.insert(0, f"A difference of less than {effect} could have been missed.")
    listing = Listing(
        "Under each model",
        ("Model", "Result"),
        tuple((model, one._headline()) for model, one in zip(models, results, strict=True)),
    )
    return Finding(
        result.verdict,
        extent="" if result.verdict == "inconclusive" else extent,
        remark=remark,
        summary=" ".join(map(sentence, [result._headline(), *result.reasons])),
        figures={
            "needed" if leaks else "withstood": traces,
            "max_t": rounded(min(result.max_t, 1e300)),
            "threshold": rounded(result.threshold),
            "places": result.leak_count,
            "detectable_effect": rounded(result.detectable_effect),
        },
        conditions=made,
        marks=tuple(_mark(leak) for leak in result.leaks),
        listings=(listing,) * (len(results) > 1),
        pictures=(picture(result.plot, "t at each sample, and its growth with the traces"),),
        method=f"Welch's t-test compares the {_MOMENTS[result.order]} of each of "
        f"{amount(result.samples, 'sample')} between a fixed and a random class, with a chance of "
        f"{result.alpha:g} of any false alarm.",
        limits=tuple(limits),
        commands=tuple(commands),
    )


def _size(t: float) -> str:
    return "∞" if t > 1e100 else f"{t:,.0f}" if t >= 100 else f"{t:.1f}"


def _mark(leak: Leak) -> Mark:
    when = f"at sample {leak.sample:,}" if leak.cycle is None else f"in cycle {leak.cycle:,}"
    parts = (f"|t| {_size(abs(leak.t))} {when}", leak.instruction or leak.net, leak.component)
    return Mark(", ".join(filter(None, parts)), leak.function, leak.file, leak.line, leak.source)


def _assessment(order: int, title: str, question: str, must_find: str | None) -> Assessment:
    watches = (Watch("needed", "lower", "security"), Watch("places", "higher", "security"))
    axis = f"Traces to detection, {title}"
    return Assessment(
        name=f"tvla{order}",
        position=200 + order,
        columns=(Column(f"tvla{order}", title, question, "security", watches, axis, 3 - order),),
        run=functools.partial(_run, order),
        budgets={"traces": (10_000, 100_000, 1_000_000)},
        options=("exclude",),
        must_find=must_find,
    )


ASSESSMENTS = (
    _assessment(
        1,
        "TVLA order 1",
        "Does the average power depend on the data?",
        "The same test must find a leak in",
    ),
    _assessment(2, "TVLA order 2", "Does the spread of the power depend on the data?", None),
)
