"""Two ways past a target that detects single faults. Neither looks at the secret."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from leaklab._runtime import Array
from leaklab.attacks.campaign.judge import Judge
from leaklab.attacks.campaign.tally import Tally, run_all
from leaklab.captures.faults.bench import FaultBench, FaultSpace
from leaklab.targets.primitive import Rows

#: SIFA tries each setting first with a few inputs, and then with many.
_TRIAL_RUNS, _RUNS = 32, 320
_SURVIVAL = (0.15, 0.85)


def guided_pairs(
    judge: Judge, space: FaultSpace, singles: Tally, *, only_overruns: bool = False
) -> Tally | None:
    """Gives a second fault to single ones that the target detected, if the bench knows how."""
    first, ends = (np.concatenate(part) for part in zip(*singles.noticed, strict=True))
    pairs = space.guided_pairs(first[:, 0], ends)
    if pairs is None:
        return None
    chosen = pairs[space.overruns(pairs)] if only_overruns else pairs
    return run_all(judge, len(chosen), lambda part: chosen[part.start : part.stop])


def ineffective_runs(
    bench: FaultBench,
    space: FaultSpace,
    inputs: Callable[[range], Rows],
    span: tuple[float, float] | None = None,
) -> tuple[Rows, Rows, Array, int] | None:
    """Sticks a bit at zero under many ``inputs``: late in the run, or in that ``span`` of it.

    Returns the inputs and outputs of the runs that the fault left unchanged, the number of each
    one's setting, and how many runs were made. ``None`` if the bench does not know how.
    """
    settings = space.biasing_within(span, _RUNS) if span else space.biasing(_RUNS)
    if settings is None:
        return None
    none = np.zeros((_RUNS, 1, settings.shape[1]), np.uint32)

    def unchanged(chosen: Array, rows: range) -> tuple[Rows, Rows, Array]:
        """The inputs and clean outputs of ``rows``, and settings × rows of which came out right."""
        given = inputs(rows)
        clean = bench.inject(none[: len(rows)], given).outputs
        same = np.zeros((len(chosen), len(rows)), bool)
        for start in range(0, len(chosen), 128):
            part = chosen[start : start + 128]
            tiled = {name: np.tile(values, (len(part), 1)) for name, values in given.items()}
            runs = bench.inject(np.repeat(part, len(rows), axis=0)[:, None], tiled)
            right = runs.finished.reshape(len(part), -1)
            for name, values in runs.outputs.items():
                right &= (values.reshape(len(part), *clean[name].shape) == clean[name]).all(axis=2)
            same[start : start + 128] = right
        return given, clean, same

    survival = unchanged(settings, range(_TRIAL_RUNS))[2].mean(axis=1)
    useful = settings[(_SURVIVAL[0] <= survival) & (survival <= _SURVIVAL[1])]
    given, clean, same = unchanged(useful, range(_TRIAL_RUNS, _TRIAL_RUNS + _RUNS))
    labels, rows = np.nonzero(same)
    made = len(settings) * _TRIAL_RUNS + len(useful) * _RUNS
    return _rows(given, rows), _rows(clean, rows), labels, made


def _rows(fields: Rows, rows: Array) -> Rows:
    return {name: values[rows] for name, values in fields.items()}
