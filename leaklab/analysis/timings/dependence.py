"""Finds the branches, addresses and latencies of firmware that depend on a secret."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Sequence

import numpy as np

from leaklab._runtime import Progress, thread_count
from leaklab._wording import amount
from leaklab.analysis.timings.cache import Cache, without_power
from leaklab.analysis.timings.result import Declassification, TimingLeak, TimingResult
from leaklab.analysis.timings.rtl.control import judge_core
from leaklab.analysis.timings.twins import twins
from leaklab.captures.bench import Window
from leaklab.captures.experiment import MAX_TRACES, Experiment, Settings
from leaklab.captures.inspector import Dependence, Inspector, Site
from leaklab.errors import InputError, unknown
from leaklab.targets.place import Place
from leaklab.targets.primitive import Operation
from leaklab.targets.target import Target, load

#: By default, as many runs as make this many instructions, within these bounds.
_INSTRUCTIONS = 100_000_000
_RUNS = (64, 2048)
_LANES = 64

_KINDS = {
    "condition": "branch",
    "target": "branch",
    "index": "address",
    "conditional-access": "address",
    "division": "latency",
    "conditional-cost": "latency",
    "alignment": "latency",
}


def find_dependence(
    target: str | os.PathLike[str] | Target,
    runs: int | None,
    secret: Sequence[str] | None,
    cache: Cache | None,
    progress: Progress | None,
    settings: Settings,
) -> TimingResult:
    """Runs ``target`` in twins while following its secrets, and then its randomness."""
    target = load(target)
    operation = target.operation(settings.get("operation"))
    secrets = secret_fields(operation, secret)
    if runs is not None and not (isinstance(runs, int | np.integer) and 1 <= runs < MAX_TRACES):
        raise InputError(f"the number of runs must be from 1 to 2^40, not {runs}")
    given, window = settings.get("values") or {}, settings.get("window")
    free = [f.name for f in operation.inputs if f.role != "random" and f.name not in given]
    whole: Settings = {**settings, "window": None, "vary": settings.get("vary") or free}
    experiment = Experiment(target, MAX_TRACES, **whole)
    experiment.field("cycles", range(_LANES))  # checks the outputs against the model
    random = [f.name for f in operation.inputs if f.role == "random" and f.name not in secrets]
    random = [] if settings.get("masks_off") else random
    if core := experiment._circuit():
        if cache:
            raise InputError("--cache-line does not apply to RTL")
        return judge_core(experiment, core, runs, secrets, random, progress, settings)
    inspector, cache = experiment._inspector(window), cache or Cache()
    if runs is None:
        runs = int(np.clip(_INSTRUCTIONS // inspector.instructions // _LANES * _LANES, *_RUNS))
    runs = int(runs + runs % 2)

    found, masks = Dependence(), Dependence()
    passes = [(secrets, found, runs), (random, masks, min(runs, 2 * _LANES) if random else 0)]
    step, done = _LANES * thread_count(settings.get("jobs")), 0
    for tracked, into, count in passes:
        for top in range(0, count, step):
            rows = range(top, min(top + step, count))
            inspector.track(twins(experiment, rows, tracked), tracked, into)
            done += len(rows)
            if progress:
                progress(done, sum(one[2] for one in passes))
            if into.failure:  # more runs could only take as long to hang again
                break

    pairs = np.concatenate(found.cycles)
    if (function := Window.parse(window).function) and not pairs.any() and not found.failure:
        raise InputError(f"{function} is never called; if it was inlined, mark it LL_NOINLINE")
    leaks = tuple(
        _leak(inspector, key, site, cache, randomised=_tainted(masks, key))
        for key, site in _leaking(found)
    )
    of_masks = tuple(
        _leak(inspector, key, site, cache, randomised=True)
        for key, site in sorted(masks.sites.items())
        if site.count and not _tainted(found, key)
    )
    failure = [f"on an edge or random input {found.failure}"] if found.failure else []
    return TimingResult(
        verdict="leak" if leaks else "inconclusive" if failure else "none-detected",
        leaks=leaks,
        random_dependent=of_masks,
        declassified=tuple(
            Declassification(**vars(inspector.place(at)), count=count, size=size or None)
            for at, (count, size) in sorted(found.declassified.items())
        ),
        unexecuted=tuple(map(inspector.place, inspector.unexecuted(found.executed))),
        executed=len(found.executed),
        secret=tuple(secrets),
        runs=min(runs, step * len(found.cycles)),
        cycles=(int(pairs.min()), int(pairs.max())) if pairs.size else None,
        line_size=cache.line_size,
        reasons=() if leaks else tuple(failure),
        notes=(*(failure if leaks else ()), *_notes(found, leaks, of_masks)),
        window=window,
        provenance=without_power(experiment.metadata.provenance),
        _pairs=pairs,
    )


def secret_fields(operation: Operation, chosen: Sequence[str] | None) -> list[str]:
    inputs = [field.name for field in operation.inputs]
    chosen = [chosen] if isinstance(chosen, str) else chosen or []
    for name in chosen:
        if name not in inputs:
            raise unknown("input", name, inputs)
    secrets = [f.name for f in operation.inputs if f.role == "secret" or f.name in chosen]
    if not secrets:
        raise InputError(
            f"{operation.name} has no secret input to follow; "
            'give a field role = "secret" in target.toml, or name one with --secret'
        )
    return secrets


def _tainted(found: Dependence, key: tuple[int, str]) -> bool:
    return key in found.sites and found.sites[key].count > 0


def _leaking(found: Dependence) -> list[tuple[tuple[int, str], Site]]:
    """The sites to report, in address order.

    Tracking does not follow what a secret branch decides, since that branch is a finding already.
    Where the window hides every such branch, or tracking found nothing, the places where twins
    differ are findings too.
    """
    sites = sorted(found.sites.items())
    kinds = {_KINDS[cause] for (_, cause), site in sites if site.count}
    compare = "branch" not in kinds and (not kinds or any(site.outside for _, site in sites))
    return [(k, site) for k, site in sites if site.count or (compare and site.differs_unexplained)]


def _leak(
    inspector: Inspector, key: tuple[int, str], site: Site, cache: Cache, *, randomised: bool
) -> TimingLeak:
    address, cause = key
    indexed = cause == "index" and site.count > 0
    # A conditional return has the closing brace for its line, so name the comparison's instead.
    line, instruction = inspector.place(site.comparison or address), inspector.place(address)
    place = dataclasses.replace(line, address=address, instruction=instruction.instruction)
    return TimingLeak(
        **vars(place),
        kind=_KINDS[cause],
        cause=cause,
        count=site.count,
        confirmed=site.differs or not site.count,
        randomised=randomised,
        symbol=inspector.variable_at(site.example) if indexed else None,
        crosses_lines=site.bits >= cache.line_size if indexed and inspector.cacheable else None,
        callers=_callers(inspector, site),
    )


def _callers(inspector: Inspector, site: Site) -> tuple[Place, ...]:
    """Of each stack of calls, the innermost that is not one of the compiler's own helpers'."""
    callers = set()
    for chain in site.chains:
        places = (inspector.place(address) for address in reversed(chain))
        callers.add(next((p for p in places if not (p.function or "").startswith("__")), None))
    return tuple(sorted((place for place in callers if place), key=lambda place: place.address))


def _notes(
    found: Dependence, leaks: Sequence[TimingLeak], of_masks: Sequence[TimingLeak]
) -> list[str]:
    notes = []
    if any(not leak.confirmed for leak in leaks):
        notes.append(
            "an unconfirmed finding depends on the secret although no two runs differed there: "
            "it may take a rare value, or the dependence may cancel out"
        )
    if any(leak.randomised for leak in leaks):
        notes.append(
            "a randomised finding depends on the randomness too; a fresh mask hides one "
            "observation, but two under the same mask can reveal the secret"
        )
    if of_masks:
        notes.append(
            "what depends on the randomness alone is not counted as a leak, but can give away a "
            "mask, an order or a nonce; pass --secret with that field to count it"
        )
    if leaks and all(leak.kind == "address" for leak in leaks):
        notes.append("addresses cost time only where there is a cache or a flash accelerator")
    if outside := sum(site.outside and not site.count for site in found.sites.values()):
        notes.append(f"the window leaves out {amount(outside, 'finding')}")
    return notes
