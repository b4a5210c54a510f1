"""Scan chains through a core: what they give away under each defence, and what that costs."""

from __future__ import annotations

from typing import Any

from leaklab._wording import amount
from leaklab.attacks import ScanResult
from leaklab.attacks.scanning.study import Study
from leaklab.errors import InputError
from leaklab.evaluation.assessments._base import (
    Assessment,
    Column,
    Job,
    NotApplicable,
    Watch,
    conditions,
    rounded,
    sentence,
)
from leaklab.evaluation.findings import Control, Finding, Listing, Mark, State
from leaklab.targets.building import core
from leaklab.targets.manifest import RTL
from leaklab.targets.rtl.scan.defences import DEFENCES, Defence

_STATES: dict[str, State] = {
    "broken": "broken",
    "exposed": "leak",
    "sealed": "none-detected",
    "inconclusive": "inconclusive",
}
_REGISTERS = 12
#: The evaluations of a gate that each pattern of the budget may take. Larger designs get fewer.
_WORK_PER_PATTERN = 1 << 21
_LIMITS = (
    "The chains and defences are leaklab's own. The result holds for a chip only if its test logic "
    "is built in the same way, and covers neither power nor faults on that logic.",
    "Coverage is that of random patterns, and generated ones would reach more.",
)


def _study(job: Job) -> tuple[Study, dict[str, Any]]:
    if job.subject.recorded or job.subject.target.platform != RTL:
        raise NotApplicable("Scan chains are inserted into RTL.")
    settings: dict[str, Any] = dict(job.settings("values"))
    built = core(job.subject.target, settings.get("operation"))
    secrets = [field.name for field in built.operation.inputs if field.role == "secret"]
    if not len(built.netlist.flops):
        raise NotApplicable("The design has no flip-flops, so there is no scan chain to insert.")
    if built.protocol.roms or built.protocol.rams:
        raise NotApplicable("The scan tester cannot stand in for the memories outside this core.")
    if not secrets:
        raise NotApplicable("The operation has no secret input for a scan chain to expose.")
    del settings["jobs"]
    if given := {k: v for k, v in settings.pop("values", {}).items() if k in secrets}:
        settings["values"] = given
    if len(places := job.options["key_register"]) > 1:
        raise InputError("key_register is either inside or outside")
    settings["key_register"] = next(iter(places), None)
    return Study(job.subject.target, **settings), settings


def _run(job: Job) -> dict[str, Finding]:
    study, settings = _study(job)
    chosen = Defence.parse(job.options["defence"])
    queries, patterns, faults = (job.budget[name] for name in ("queries", "patterns", "faults"))
    patterns = study.affordable(patterns, faults, patterns * _WORK_PER_PATTERN)
    results = {}
    for defence in (defences := dict.fromkeys([*map(Defence.parse, DEFENCES), chosen])):
        scanned = study.scanned(defence)
        results[defence.name] = study.result(
            scanned, study.score(scanned, patterns, faults), queries
        )
        if job.progress:
            job.progress(len(results), len(defences))
    ours, undefended = results[chosen.name], results["none"]
    assert ours.score
    summary = f"With the defence {chosen.name}: {ours._headline()}."
    if ours.verdict == "broken":  # the key belongs in no report
        summary = f"With the defence {chosen.name}, the key was recovered and verified."
    if undefended.exposed_cells and ours.verdict != "sealed":
        sealing = [name for name, one in results.items() if one.verdict == "sealed"]
        summary += f" Defences that seal the chains: {', '.join(sealing) or 'none'}."
    control = Control(
        "The same chains without a defence must expose something",
        bool(undefended.exposed_cells) or None,
        f"{amount(undefended.exposed_cells, 'secret-dependent cell')} reach the pins.",
    )
    extents = {
        "broken": f"in {ours.queries:,} queries",
        "exposed": f"from {amount(ours.exposed_cells, 'cell')}",
    }
    flags = {"defence": chosen.name, "queries": queries, "patterns": patterns, "faults": faults}
    finding = Finding(
        _STATES[ours.verdict],
        extent=extents.get(ours.verdict, ""),
        remark="undefended" if chosen.name == "none" else chosen.name,
        summary=summary,
        figures={
            "queries": ours.queries,
            "bits_left": rounded(ours.bits_left),
            "exposed_cells": ours.exposed_cells,
            "added_ge": ours.score.added_ge,
            "coverage": ours.score.coverage,
            "coverage_retained": ours.score.coverage_retained,
        },
        conditions=conditions({}, settings),
        controls=(control,) if ours.verdict == "sealed" else (),
        marks=tuple(
            Mark(
                f"{amount(one.cells, 'cell')} of {one.register}",
                one.module,
                one.file,
                one.line,
                one.source,
            )
            for one in ours.secret_cells[: _REGISTERS * bool(ours.exposed_cells)]
        ),
        listings=(_defences(list(results.values())),),
        method=f"{amount(ours.cells, 'flip-flop')} are stitched into "
        f"{amount(ours.chains, 'chain')} "
        "in an order that the attacks do not know, and attacked through the pins. Coverage is that "
        f"of {ours.score.faults:,} of {ours.score.possible_faults:,} stuck-at faults under "
        f"{amount(patterns, 'pattern')}"
        + ("." if patterns == job.budget["patterns"] else ", fewer than the budget, for its size."),
        limits=(*map(sentence, ours.notes), *_LIMITS),
        commands=(job.command("scan", settings, **flags),),
    )
    return {"scan": finding}


def _defences(results: list[ScanResult]) -> Listing:
    rows = []
    for one in results:
        assert one.score
        kept = one.score.coverage_retained
        rows.append(
            (
                one.defence,
                one.verdict,
                f"{one.queries:,}",
                f"{one.bits_left:.0f}",
                f"{one.score.added_ge:,.0f} GE ({one.score.overhead:.1%})",
                f"{one.score.coverage:.1%}",
                "" if kept is None else f"{kept:.1%}",
            )
        )
    heads = ("Defence", "Result", "Queries", "Key bits left", "Added area", "Coverage", "Retained")
    return Listing("Each defence", heads, tuple(rows))


ASSESSMENTS = (
    Assessment(
        name="scan",
        position=450,
        columns=(
            Column(
                "scan",
                "Scan chain",
                "Would scan chains for production test give the key away?",
                watches=(
                    Watch("exposed_cells", "higher", "security"),
                    Watch("bits_left", "lower", slack=16),
                    Watch("added_ge", "higher", "cost"),
                    Watch("coverage_retained", "lower", slack=0.02),
                ),
            ),
        ),
        run=_run,
        budgets={
            "queries": (300_000, 1_000_000, 10_000_000),
            "patterns": (256, 1024, 4096),
            "faults": (1022, 4088, 65_408),
        },
        options=("defence", "key_register"),
    ),
)
