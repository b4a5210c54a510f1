"""A fault campaign from start to finish."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, Unpack

import numpy as np

from leaklab._runtime import Array, Progress
from leaklab._version import VERSION
from leaklab.attacks.campaign.judge import Judge
from leaklab.attacks.campaign.result import FaultResult, FollowUp
from leaklab.attacks.campaign.stronger import guided_pairs, ineffective_runs
from leaklab.attacks.campaign.tally import Tally, run_all
from leaklab.attacks.solvers import fault_solver
from leaklab.captures.experiment import Experiment, Settings
from leaklab.captures.faults.bench import PERMANENT, Choice, FaultBench, FaultSpace
from leaklab.captures.faults.choosing import expand, pair, sample
from leaklab.errors import InputError, unknown
from leaklab.targets.primitive import Operation, Rows
from leaklab.targets.target import Target
from leaklab.targets.values import Value, field_value

MAX_RUNS = 50_000_000
#: Double faults are sampled, by default, where there are more pairs than this.
DEFAULT_PAIRS = 500_000
_SCOUTS = 20_000


def fault(
    target: str | os.PathLike[str] | Target,
    runs: int | None = None,
    *,
    faults: Sequence[str] = (),
    on: Sequence[str] = (),
    double: bool = False,
    hold: int | Literal["permanent"] = 1,
    functions: Sequence[str] = (),
    lines: Sequence[str] = (),
    nets: Sequence[str] = (),
    sweep: Mapping[str, str] | None = None,
    goal: Mapping[str, Value] | None = None,
    detected: Mapping[str, Value] | None = None,
    detectors: Sequence[str] = (),
    patience: float = 3.0,
    follow_up: bool = True,
    progress: Progress | None = None,
    **settings: Unpack[Settings],
) -> FaultResult:
    """Injects faults into one run of ``target``, counts what they do, and tries for the key.

    Args:
        target: A target, or its name or path.
        runs: How many faults to sample. By default every one is tried.
        faults: The kinds of fault. In firmware, skip and flip by default, or loop-abort, stuck-0,
            stuck-1, zero and random. In RTL, flip by default, or the last four.
        on: What they change. In firmware, register by default, or memory and instruction. In
            RTL, flip-flop by default, or net.
        double: Two faults in each run.
        hold: For how many instructions, or cycles in RTL, a fault lasts.
        functions: Aim only at these functions and what they call, or modules and instances.
        lines: Aim only at these lines, as ``FILE:N`` or ``FILE:N-M``.
        nets: Aim only at the nets whose names match these patterns.
        sweep: The values of each parameter of a glitch, on a bench that makes real ones.
        goal: Output values that mean an attacker has won.
        detected: Output values by which the target reports a fault.
        detectors: Functions that it calls to report one, besides ``leaklab_fault_detected``.
        patience: A run that takes this many times as long as it should has hung.
        follow_up: Where single faults are detected and give no key, try double faults and SIFA.
        progress: Called with the runs done and their total.
        settings: As for any run of a target. ``window`` aims by function or by cycles.
    """
    _check(runs, hold, patience, settings)
    window = settings.pop("window", None)
    experiment = Experiment(target, 1 << 32, **settings)
    provenance = experiment.metadata.provenance
    operation = experiment.target.operation(experiment.metadata.operation)
    if not operation.outputs:
        raise InputError("the operation has no output, so a fault in it cannot be seen")

    def inputs(rows: range) -> Rows:
        return {field.name: experiment.field(field.name, rows) for field in operation.inputs}

    next(experiment._runs(range(1)))  # checks the clean run against the model
    solver = fault_solver(experiment.target.primitive)
    if solver and operation.name != solver.operation.name:
        solver = None
    with contextlib.closing(experiment._fault_bench(_many(detectors), patience)) as bench:
        choice = Choice(
            expand("fault", faults or bench.default_kinds, bench.kinds, bench.aliases),
            expand("place", on or bench.default_places, bench.places, bench.aliases),
            provenance["seed"],
            PERMANENT if hold == "permanent" else hold,
            _many(functions),
            _many(lines),
            window,
            _many(nets),
            sweep or {},
        )
        judge = Judge(bench, solver, _outputs(operation, goal), _outputs(operation, detected))
        space = bench.space(choice)
        possible = math.comb(len(space) * space.one_in, 2 if double else 1)
        count = _count(bench, runs, possible, double)
        tally, notes = _campaign(judge, space, count, double, choice.seed, progress), []
        if double and (runs is None or count == possible):
            # Even all listed pairs miss a check that only a faulted run reaches.
            scouts = _campaign(judge, space, _SCOUTS, False, choice.seed)
            extra = guided_pairs(judge, space, scouts, only_overruns=count == possible) or Tally()
            tally.merge(extra)
            if added := sum(extra.counts().values()):
                possible += added * (count == possible)
                notes.append(f"{added:,} of the pairs were aimed at getting past a detected fault")
        attempt = _solve(judge, tally, "dfa")
        follow_ups = []
        if follow_up and not double and not attempt.key and tally.counts()["detected"]:
            if paired := guided_pairs(judge, space, tally):
                follow_ups.append(_solve(judge, paired, "double fault"))
            follow_ups += _sifa(judge, space, inputs) if provenance["varied"] else []
    keep = ("target", "bench", "build_hash", "compiler", "flags", "masks_off", "seed")
    return FaultResult(
        judge,
        tally,
        attempt,
        choice=choice,
        description=space.description,
        double=double,
        possible=possible,
        follow_ups=tuple(follow_ups),
        notes=notes + bench.notes(),
        provenance={
            **{name: provenance[name] for name in keep if name in provenance},
            **bench.provenance(),
            "operation": operation.name,
            "hold": hold,
            "patience": patience,
            "leaklab": VERSION,
        },
    )


def _campaign(
    judge: Judge,
    space: FaultSpace,
    count: int,
    pairs: bool,
    seed: int,
    progress: Progress | None = None,
) -> Tally:
    size = math.comb(len(space), 2) if pairs else len(space)
    numbers = sample(size, count, seed) if count < size else np.arange(size)
    if pairs:  # in the order of their first faults, which is where their snapshots are
        numbers = numbers[np.argsort(pair(numbers)[0], kind="stable")]

    def rows(part: range) -> Array:
        chosen = numbers[part.start : part.stop]
        return np.stack([space.faults(n) for n in (pair(chosen) if pairs else [chosen])], 1)

    return run_all(judge, len(numbers), rows, progress)


def _many(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _check(runs: int | None, hold: int | str, patience: float, settings: Settings) -> None:
    if runs is not None and not 1 <= runs <= MAX_RUNS:
        raise InputError(f"the number of runs must be from 1 to {MAX_RUNS:,}, not {runs}")
    if hold != "permanent" and (isinstance(hold, str) or not 1 <= hold <= PERMANENT):
        raise InputError(f"a fault must hold for a number from 1, or be 'permanent', not {hold!r}")
    if not 1 <= patience <= 1000:
        raise InputError(f"patience must be from 1 to 1000, not {patience}")
    for name in ("model", "noise", "scope", "delays"):
        if settings.get(name) is not None:
            raise InputError(f"--{name} shapes power traces; choose kinds of fault with --fault")


def _count(bench: FaultBench, runs: int | None, possible: int, double: bool) -> int:
    if double and not bench.doubles:
        raise InputError("this bench makes one fault in a run; leave out --double")
    if not possible:
        raise InputError(
            f"there is no place for {'two' if double else 'such'} faults within that aim"
        )
    if runs is not None or double:
        return min(runs or DEFAULT_PAIRS, possible)
    if possible > min(MAX_RUNS, bench.max_exhaustive):
        raise InputError(
            f"{possible:,} faults are too many to try; "
            "sample with -n, or aim with --function, --line or --window"
        )
    return possible


def _outputs(operation: Operation, values: Mapping[str, Value] | None) -> dict[str, bytes]:
    sizes = {field.name: field.size for field in operation.outputs}
    for name in set(values or ()) - set(sizes):
        raise unknown("output", name, sizes)
    return {name: field_value(name, sizes[name], value) for name, value in (values or {}).items()}


def _public(judge: Judge, inputs: Rows) -> Rows:
    fields = judge.bench.operation.fields
    return {field.name: inputs[field.name] for field in fields if field.role == "public"}


def _solve(judge: Judge, tally: Tally, name: str) -> FollowUp:
    """Hands the solver every wrong output, unsorted, as an attacker would have them."""
    counts, bench = tally.counts(), judge.bench
    solved = None
    if judge.solver and counts["exploitable"]:  # or it would search for long in vain
        faulty = {field: tally.released(f"output {field}") for field in bench.outputs}
        solved = judge.solver.solve(bench.outputs, faulty, _public(judge, bench.inputs))
    return FollowUp.of(name, sum(counts.values()), counts["exploitable"], solved)


def _sifa(judge: Judge, space: FaultSpace, inputs: Callable[[range], Rows]) -> list[FollowUp]:
    if not judge.solver:
        return []
    if not (found := ineffective_runs(judge.bench, space, inputs, judge.solver.biased_span)):
        return []
    given, outputs, labels, made = found
    solved = (
        judge.solver.solve_ineffective(outputs, _public(judge, given), labels)
        if len(labels)
        else None
    )
    return [FollowUp.of("sifa", made, 0, solved)]
