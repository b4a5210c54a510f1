"""Judges a core's timing by twin runs, and by following its secrets to the end of each step."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from leaklab import _native
from leaklab._runtime import Array, Progress, thread_count
from leaklab.analysis.timings.cache import without_power
from leaklab.analysis.timings.rtl.flow import Flow, follow
from leaklab.analysis.timings.rtl.result import ControlLeak, RtlTimingResult
from leaklab.analysis.timings.rtl.symbols import Trail
from leaklab.analysis.timings.twins import twins
from leaklab.captures.experiment import Experiment, Settings
from leaklab.captures.netlist.simulator import simulator
from leaklab.captures.traceset import split
from leaklab.errors import InputError
from leaklab.targets.building import Core
from leaklab.targets.rtl.netlist import NetPlace

_RUNS = 2048
_MAX_RUNS = 50_000_000


def judge_core(
    experiment: Experiment,
    core: Core,
    runs: int | None,
    secrets: Sequence[str],
    random: Sequence[str],
    progress: Progress | None,
    settings: Settings,
) -> RtlTimingResult:
    """Follows the ``secrets``, and then the ``random`` fields."""
    if settings.get("window") is not None:
        raise InputError("timing judges all of a core's cycles; leave out --window")
    if (runs := runs or _RUNS) > _MAX_RUNS:
        raise InputError(f"a core takes {_MAX_RUNS:,} runs at most, not {runs:,}")
    jobs, tail = thread_count(settings.get("jobs")), core.protocol.tail
    pairs = _twin_cycles(experiment, core, runs, secrets, jobs, progress)
    ended = pairs[(pairs != _native.NEVER).all(axis=(1, 2))].astype(np.int64)
    longest = ended.max(axis=(0, 1), initial=0).tolist()

    held = [name for name in settings.get("values") or () if name not in secrets]
    zeroed = [f.name for f in core.operation.inputs if f.role == "random"] * bool(
        settings.get("masks_off")
    )
    known = {name: experiment.field(name, range(1)).tobytes() for name in (*held, *zeroed)}
    flow, masks = (follow(core, tracked, known, longest) for tracked in (secrets, random))
    leaks = _findings(core, flow, pairs, randomised=masks.step)
    of_masks: tuple[ControlLeak, ...] = ()
    if masks.trail and masks.step != flow.step:
        others = _twin_cycles(experiment, core, min(runs, _RUNS), random, jobs, None)
        of_masks = _findings(core, masks, others, randomised=masks.step)

    failure = []
    if len(ended) < len(pairs):
        failure.append(
            f"on an edge or random input it did not finish in {core.max_cycles:,} cycles"
        )
    ended[..., -1] += tail
    spans = [(int(step.min()), int(step.max())) for step in ended.T] if len(ended) else []
    waits = any(step.done for step in core.protocol.steps)
    return RtlTimingResult(
        verdict="leak" if leaks else "inconclusive" if failure else "none-detected",
        leaks=leaks,
        random_dependent=of_masks,
        secret=tuple(secrets),
        runs=2 * len(pairs),
        cycles=spans[-1] if spans else None,
        setup_cycles=tuple(spans[:-1]),
        method="symbolic" if flow.connected else "wiring" if waits else "latency",
        held=tuple(held),
        reasons=() if leaks else tuple(failure),
        notes=(*(failure if leaks else ()), *_notes(flow, leaks, of_masks)),
        provenance=without_power(experiment.metadata.provenance),
        _pairs=ended[..., leaks[0].step if leaks else -1],
    )


def _twin_cycles(
    experiment: Experiment,
    core: Core,
    runs: int,
    tracked: Sequence[str],
    jobs: int,
    progress: Progress | None,
) -> Array:
    """Pairs × 2 × steps of cycles, for runs that differ only in the ``tracked`` inputs."""
    machine, parts, runs = simulator(core), [], runs + runs % 2
    for rows in split(range(runs), _native.NETLIST_LANES * jobs):
        packed = core.protocol.pack(twins(experiment, rows, tracked), len(rows))
        parts.append(machine.run(packed, core.max_cycles, jobs)["cycles"])
        if progress:
            progress(rows.stop, runs)
        if (parts[-1] == _native.NEVER).any():  # more runs could only take as long to hang again
            break
    return np.concatenate(parts).reshape(-1, 2, len(core.protocol.steps))


def _findings(
    core: Core, flow: Flow, pairs: Array, randomised: int | None
) -> tuple[ControlLeak, ...]:
    """The first finding, if there is one. Twins that differ count even without a trail."""
    differs = (pairs[:, 0] != pairs[:, 1]).any(axis=0)
    if flow.step is None and not differs.any():
        return ()
    step = int(differs.argmax()) if flow.step is None else flow.step
    done, netlist = core.protocol.steps[step].done, core.netlist
    assert done
    stops = [flow.trail or Trail(netlist.outputs[done.port][0], 0)]
    while stops[-1].before:
        stops.append(stops[-1].before)
    stops.reverse()
    # Between the secret and the first control register: where a comparison ends, or else where
    # the secret is first read.
    flops = range(netlist.first_flop, netlist.first_gate)
    end = next((n for n, stop in enumerate(stops) if n and stop.net in flops), len(stops))
    merges = [stop for stop in stops[1:end] if stop.merges]
    chosen = merges[-1] if merges else stops[:2][-1]
    path: dict[object, NetPlace] = {}
    for net in dict.fromkeys(stop.net for stop in stops):
        place = netlist.place(net)
        path.setdefault((place.where, net if net < netlist.first_gate else None), place)
    leak = ControlLeak(
        **vars(netlist.place(chosen.net)),
        step=step,
        done=done.port,
        cycle=chosen.cycle if flow.trail and not flow.merged else None,
        confirmed=bool(differs[step]),
        randomised=randomised == step,
        path=tuple(path.values()),
    )
    return (leak,)


def _notes(flow: Flow, leaks: Sequence[ControlLeak], of_masks: Sequence[ControlLeak]) -> list[str]:
    notes = []
    if any(not leak.confirmed for leak in leaks):
        notes.append(
            "an unconfirmed finding depends on the secret although no two runs differed: "
            "it may take a rare value, or the dependence may cancel out"
        )
        if flow.merged:
            notes.append(
                "the cycles could not all be followed one by one, which can cause a false alarm; "
                "hold the public inputs that decide their number with --input"
            )
    if of_masks:
        notes.append(
            "what depends on the randomness alone is not counted as a leak, but can give away a "
            "mask, an order or a nonce; pass --secret with that field to count it"
        )
    return notes
