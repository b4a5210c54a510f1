"""Runs an attack many times, on ever more traces, and compares its guesses with the key."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import numpy.typing as npt

from leaklab._runtime import Array, Progress
from leaklab.analysis.inputs import as_trace_set, per_trace
from leaklab.analysis.labels import WithField
from leaklab.attacks import PowerResult
from leaklab.attacks.power.pairs import whole
from leaklab.attacks.profiled.known import known_rows
from leaklab.captures.traceset import TraceSet
from leaklab.errors import InputError
from leaklab.evaluation.scoring.rank import ranks
from leaklab.evaluation.scoring.result import ScoreResult
from leaklab.evaluation.scoring.sets import Withheld, orderings
from leaklab.targets.points import any_point

REPEATS, STEPS = 10, 10
MAX_REPEATS = 100_000

_BINS = 1 << 12


def score(
    attack: Callable[[TraceSet], PowerResult],
    traces: TraceSet | Sequence[TraceSet] | npt.ArrayLike,
    *,
    counts: Sequence[int] | None = None,
    repeats: int | None = None,
    reorder: bool = False,
    seed: int = 0,
    key: npt.ArrayLike | None = None,
    plaintext: npt.ArrayLike | None = None,
    ciphertext: npt.ArrayLike | None = None,
    progress: Progress | None = None,
) -> ScoreResult:
    """Success rate, guessing entropy, key rank and traces to disclosure of ``attack``.

    Args:
        attack: From a trace set to a result, such as ``leaklab.attacks.cpa`` or a
            ``functools.partial`` of it. Its sets have no key, masks or seed.
        traces: A set or an array, which is cut into disjoint repeats; or a list of a set for each.
        counts: The numbers of traces to attack. By default ten steps up to a repeat's length.
        repeats: By default 10, or with ``counts`` as many as the traces allow.
        reorder: Draws every repeat at random from the whole set, where that is too small to cut up.
            Such repeats share traces, so they show the set's luck as well as the attack's.
        seed: Decides those draws.
        key: The master key, as bytes or hex. By default the set's field.
        plaintext: Traces × bytes, for an array or a set that lacks them; likewise ``ciphertext``.
        progress: Called with the attacks done and their total.
    """
    if not callable(attack):
        raise InputError("the attack must be a function of a trace set, such as attacks.cpa")
    given = {"plaintext": plaintext, "ciphertext": ciphertext}
    sources = _sources(traces, {name: rows for name, rows in given.items() if rows is not None})
    seeds = [one for s in sources if (one := s.metadata.provenance.get("seed")) is not None]
    if len(set(seeds)) < len(seeds) or len(set(map(id, sources))) < len(sources):
        raise InputError("two of the sets are the same or share a seed, so are not independent")
    if len(sources) > 1 and (reorder or repeats not in (None, len(sources))):
        raise InputError("a list of sets makes one repeat each, and cannot be reordered")
    if key is None and any("key" not in source.fields for source in sources):
        raise InputError("scoring needs the key; give --known-key, or pass key=")
    steps, repeats = _plan(sources, counts, repeats, reorder)

    part_ranks: list[Array] = []
    key_ranks: list[tuple[float, float, float]] = []
    remarks: dict[str, None] = {}
    keys: dict[int, Array] = {}
    for source, repeat in _repeats(sources, steps[-1], repeats, reorder, whole(seed, "seed", 0)):
        for count in steps:
            result = attack(Withheld(repeat, range(count)))
            if not isinstance(result, PowerResult):
                raise InputError(f"the attack must return a PowerResult, not {result!r:.40}")
            if result.provenance.get("profile", {}).get("seed") in seeds:
                raise InputError("the profile and the attack traces share a seed; use another")
            if id(source) not in keys:
                keys[id(source)] = _one_key(source, result.point, key)
            parts, rank = ranks(result, keys[id(source)], _BINS)
            part_ranks.append(parts)
            key_ranks.append((rank.lower, rank.estimate, rank.upper))
            if progress:
                progress(len(key_ranks), repeats * len(steps))
        remarks |= dict.fromkeys(result.warnings if result.parts else result.reasons)
    provenance = dict(sources[0].metadata.provenance)
    return ScoreResult(
        attack=result.attack,
        point=result.point,
        model=result.model,
        counts=steps,
        independent=not reorder,
        part_ranks=np.reshape(part_ranks, (repeats, len(steps), -1)),
        key_ranks=np.reshape(key_ranks, (repeats, len(steps), 3)),
        warnings=tuple(remarks)[:3],
        window=sources[0].metadata.window,
        provenance=provenance | ({"seeds": seeds} if len(sources) > 1 else {}),
    )


def even_steps(last: int, steps: int = STEPS) -> tuple[int, ...]:
    """Up to ``steps`` evenly spaced counts of traces that end at ``last``."""
    steps = min(whole(steps, "the number of steps", 1), last)
    return tuple(-(-last * step // steps) for step in range(1, steps + 1))


def _sources(
    traces: TraceSet | Sequence[TraceSet] | npt.ArrayLike, given: dict[str, npt.ArrayLike]
) -> list[TraceSet]:
    listed = traces if isinstance(traces, list | tuple) else ()
    sources = [one for one in listed if isinstance(one, TraceSet)]
    if len(sources) > 1 and given:
        raise InputError("each set of a list must hold its own plaintexts and ciphertexts")
    sources = sources or [as_trace_set(traces)]  # type: ignore[arg-type]
    for name, rows in given.items():
        sources[0] = WithField(sources[0], name, per_trace(rows, name, sources[0]))
    for source in sources:
        if "group" in source.fields and len(np.unique(source.field("group"))) > 1:
            raise InputError("scoring needs random inputs, not a fixed-against-random set")
    return sources


def _plan(
    sources: list[TraceSet], counts: Sequence[int] | None, repeats: int | None, reorder: bool
) -> tuple[tuple[int, ...], int]:
    """The counts of traces, and the number of repeats."""
    available, cut = min(map(len, sources)), len(sources) == 1 and not reorder
    steps = None
    if counts is not None:
        steps = tuple(sorted({whole(count, "a count of traces", 1) for count in counts}))
        if not steps:
            raise InputError("counts must list at least one number of traces")
    if len(sources) > 1:
        repeats = len(sources)
    elif repeats is None:
        repeats = min(MAX_REPEATS, max(1, available // steps[-1])) if cut and steps else REPEATS
    if whole(repeats, "the number of repeats", 1) > MAX_REPEATS:
        raise InputError(f"there can be up to {MAX_REPEATS:,} repeats, not {repeats:,}")
    steps = steps or even_steps(max(1, available // repeats if cut else available))
    if steps[-1] > available:
        raise InputError(f"cannot attack {steps[-1]:,} traces of a set of {available:,}")
    if cut and repeats * steps[-1] > available:
        raise InputError(
            f"{repeats:,} independent repeats of {steps[-1]:,} traces need "
            f"{repeats * steps[-1]:,}, but the set has {available:,}; ask for fewer, or share "
            "traces with --reorder"
        )
    return steps, repeats


def _repeats(
    sources: list[TraceSet], length: int, repeats: int, reorder: bool, seed: int
) -> Iterator[tuple[TraceSet, TraceSet]]:
    """Each repeat's source, and its traces."""
    first = sources[0]
    if len(sources) > 1:
        yield from zip(sources, sources, strict=True)
    elif reorder:
        for repeat in orderings(Withheld(first, range(len(first))), length, repeats, seed):
            yield first, repeat
    else:
        for top in range(0, repeats * length, length):
            yield first, Withheld(first, range(top, top + length))


def _one_key(source: TraceSet, point: str, key: npt.ArrayLike | None) -> Array:
    rows = known_rows(source, any_point(point), "key", key)
    if (rows != rows[0]).any():
        raise InputError("the key varies from trace to trace, so there is no one key to rank")
    return np.asarray(rows[0])
