"""Where and how the stages of a point leak, from a copy of the target with a known key."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.captures import Experiment
from leaklab.evaluation.assessments._traces import Traces
from leaklab.targets.points import StagedPoint

#: The longest pass of a loop, in samples, over which a shuffled step is summed.
MAX_STRIDE = 256
#: Pairs are sought within this many samples of the place where a part leaks without masks.
AROUND = 24
_MAX_ROWS, _MIN_ROWS = 50_000, 500
#: Dummy operations move a leak from where it is without them, so such a target keeps this much.
_LEAST_RANDOMISED = 4096
_MARGIN = 1.5
#: A part leaks at the first sample that has this share of its highest correlation.
_NEARLY = 0.8
_SUMMED_PARTS, _MOST_SUMMED = 8, 32
_CELLS = 1 << 24


@dataclass(frozen=True)
class Lead:
    """How to attack, and how clearly that sees the true intermediates."""

    model: str
    #: The parts' mean peak of traces × R², less what noise would reach.
    strength: float
    integrate: int = 1
    stride: int = 1
    pairs: tuple[tuple[int, int], ...] = ()


class Located:
    """The leaks of ``point``. Nothing here sees the key of a run that is attacked."""

    def __init__(self, traces: Traces, point: StagedPoint) -> None:
        self._traces, self._point = traces, point
        self.rows = min(traces.profiling, traces.most, _MAX_ROWS)
        self.width = traces.experiment(64, -1).samples
        self._stages = np.repeat(range(len(point.stages)), [one.parts for one in point.stages])
        self._values = _true_values(point, self._copy(self.rows, None))
        self._terms = {
            model: _standardised(np.stack([_weight(part) for part in parts], axis=1))
            for model, parts in self._values.items()
        }
        self._places, clear = self._find()
        #: The stages that show nowhere, even without masks.
        self.unseen = len(point.stages) - len(set(self._stages[clear].tolist()))
        #: The samples up to well after the last stage's leak, unless that is all of them.
        self.samples: range | None = None
        if not self.unseen and not traces.job.subject.settings.get("window"):
            stop = int(_MARGIN * self._places[clear].max()) + AROUND + 1
            stop = max(stop, _LEAST_RANDOMISED * traces.randomised)
            self.samples = range(stop) if stop < self.width else None

    def singles(self) -> list[Lead]:
        """By each model, in single samples."""
        leads = [Lead(model, _strength(z**2)) for model, z in self._scores.items()]
        model = "distance" if self._point.transition else "weight"
        if (bits := self._bits[1]).max() > 1:
            starts = np.cumsum(bits) - bits
            squares = np.add.reduceat(self._scored[-bits.sum() :] ** 2, starts)
            name = "changed-bits" if model == "distance" else "bits"
            leads.append(Lead(name, _strength(squares, bits)))
        return leads

    def sums(self) -> Lead:
        """The best sum of evenly spaced samples, in which a part shows whenever its turn comes."""
        best, every = Lead("weight", -math.inf), -(-len(self._stages) // _SUMMED_PARTS)
        width = self._scored.shape[1]
        # Samples share their noise, so the spread of a sum is measured.
        some = self._copy(min(self.rows, _MIN_ROWS), self.samples)
        columns = np.vstack([values for _, values in _centred(some, width)]).T.copy()
        spreads = columns.std(axis=1)
        for model, every_part in self._scores.items():
            scores = every_part[::every]
            for stride, count, sums in _combs(scores):
                teeth = np.abs(sums).argmax(axis=1)[:, None] + stride * np.arange(count)
                totals = (np.take_along_axis(scores, teeth, axis=1) * spreads[teeth]).sum(axis=1)
                peaks = totals**2 / (columns[teeth].sum(axis=1).var(axis=1) + 1e-30)
                strength = float(peaks.mean()) - _by_chance(width * _MOST_SUMMED, 1)
                if strength > best.strength:
                    best = Lead(model, strength, count, stride)
        return best

    def products(self) -> Lead:
        """Each part's best pair of samples."""
        source = self._copy(self.rows, self.samples)
        size = min(2 * AROUND + 1, source.samples)
        starts = np.clip(self._places - AROUND, 0, source.samples - size).tolist()
        sums = np.zeros((len(self._terms), len(starts), size, size))
        squares = np.zeros(source.samples)
        for rows, values in _centred(source, len(squares)):
            squares += np.einsum("ij,ij->j", values, values)
            for part, start in enumerate(starts):
                near = values[:, start : start + size]
                for own, terms in zip(sums, self._terms.values(), strict=True):
                    own[part] += (near * terms[rows, part, None]).T @ near
        spreads = np.stack([squares[start : start + size] / self.rows for start in starts])
        variances = spreads[:, :, None] * spreads[:, None, :] * (1 + np.eye(size))
        first, second = np.triu_indices(size)
        scores = (sums**2 / np.where(variances > 0, variances, np.inf))[..., first, second]
        leads = []
        for model, own in zip(self._terms, scores, strict=True):
            at = own.argmax(axis=1)
            pairs = np.unique(np.column_stack([starts + first[at], starts + second[at]]), axis=0)
            leads.append(Lead(model, _strength(own), pairs=tuple(map(tuple, pairs.tolist()))))
        return max(leads, key=lambda lead: lead.strength)

    def _copy(self, rows: int, samples: range | None, *, bare: bool = False) -> Experiment:
        """Runs under one key of the profiling seed. ``bare`` ones have no masks and no noise."""
        settings, target = self._traces.settings(-1, samples), self._traces.job.subject.target
        inputs = target.operation(settings.get("operation")).inputs
        secrets = {one.name for one in inputs if one.role == "secret"}
        settings["vary"] = [name for name in settings["vary"] or () if name not in secrets]
        if bare:
            settings["masks_off"] = self._traces.randomised
            if not settings.get("scope"):
                settings["noise"] = 0
        return Experiment(target, rows, **settings)

    def _find(self) -> tuple[Array, Array]:
        """Per part, the sample at which it leaks without masks, and whether it clearly does."""
        rows = min(self.rows, max(self.rows // 5, _MIN_ROWS))
        terms = _standardised(np.hstack([one[:rows] for one in self._terms.values()]))
        sizes = np.abs(_scores(self._copy(rows, None, bare=True), terms))
        sizes = sizes.reshape(len(self._terms), len(self._stages), -1).max(axis=0)
        peaks = sizes.max(axis=1)
        places = (sizes >= _NEARLY * peaks[:, None]).argmax(axis=1)
        return places, peaks**2 > _by_chance(1000 * sizes.size, 1)

    @functools.cached_property
    def _bits(self) -> tuple[Array, Array]:
        """Rows × the bits that a regression takes, and how many of them each part has."""
        parts = self._values["distance" if self._point.transition else "weight"]
        each = [_distinct_bits(part) for part in parts]
        return _standardised(np.hstack(each)), np.array([one.shape[1] for one in each])

    @functools.cached_property
    def _scored(self) -> Array:
        bits, counts = self._bits
        terms = np.hstack([*self._terms.values(), *[bits] * int(counts.max() > 1)])
        return _scores(self._copy(self.rows, self.samples), terms)

    @property
    def _scores(self) -> dict[str, Array]:
        """By model, parts × samples, with masks and noise."""
        parts = len(self._stages)
        return {model: self._scored[i * parts :][:parts] for i, model in enumerate(self._terms)}


def _true_values(point: StagedPoint, source: Experiment) -> dict[str, list[Array]]:
    """By model, each part's intermediate in every row, or the bits that it changes."""
    rows = {name: source.field(name) for name in point.fields}
    subkeys = [one[0] for one in point.subkeys_of(source.field("key", range(1)))]
    values: dict[str, list[Array]] = {"weight": [], "distance": []}
    for index, (stage, subkey) in enumerate(zip(point.stages, subkeys, strict=True)):
        found = tuple(one.astype(stage.every_guess.dtype) for one in subkeys[:index])
        guesses, own = np.unique(subkey.astype(stage.every_guess.dtype), return_inverse=True)
        shape, parts = (len(source), stage.parts, len(guesses)), np.arange(stage.parts)
        after = np.broadcast_to(stage.predict(rows, found, guesses), shape)[:, parts, own]
        values["weight"] += list(after.T)
        if stage.before:
            before = np.broadcast_to(stage.before(rows, found, guesses), shape)[:, parts, own]
            values["distance"] += list((after ^ before).T)
    return {model: parts for model, parts in values.items() if len(parts) == point.parts}


def _combs(scores: Array) -> Iterator[tuple[int, int, Array]]:
    """Strides and counts, with the sums of so many ``scores`` from each sample on."""
    for stride in range(1, MAX_STRIDE + 1):
        sums, count = scores, 1
        while count < _MOST_SUMMED and count * stride < sums.shape[1]:
            sums = sums[:, : -count * stride] + sums[:, count * stride :]
            count *= 2
            yield stride, count, sums


def _weight(values: Array) -> Array:
    return values if values.dtype.kind == "f" else hamming_weight(values)


def _distinct_bits(values: Array) -> Array:
    """Rows × bits, each once. Floats are the leakage itself."""
    if values.dtype.kind == "f":
        return values[:, None]
    shifts = range(max(1, int(values.max()).bit_length()))
    bits = [(values >> values.dtype.type(shift)).astype(np.uint8) & 1 for shift in shifts]
    return np.stack(list({one.tobytes(): one for one in bits}.values()), axis=1)


def _standardised(terms: Array) -> Array:
    """Each column with a mean of 0 and a norm of 1."""
    centred = terms.astype(np.float32) - terms.mean(axis=0).astype(np.float32)
    norms = np.sqrt(np.einsum("ij,ij->j", centred, centred))
    return np.asarray(centred / np.where(norms > 0, norms, 1))


def _centred(source: Experiment, width: int) -> Iterator[tuple[slice, Array]]:
    """Some rows at a time, about their mean."""
    step = max(256, _CELLS // width // 512 * 512)
    for top in range(0, len(source), step):
        rows = range(top, min(top + step, len(source)))
        values = source.read(rows, range(width)).astype(np.float32, copy=False)
        if values.shape[1] < width:
            values = np.pad(values, ((0, 0), (0, width - values.shape[1])))
        values -= values[0].copy()  # so that a constant sample is exactly zero
        values -= values.mean(axis=0)
        yield slice(rows.start, rows.stop), values


def _scores(source: Experiment, terms: Array) -> Array:
    """Terms × samples of correlations, in standard deviations of those that noise gives."""
    sums = np.zeros((terms.shape[1], source.samples), np.float32)
    squares = np.zeros(source.samples, np.float32)
    for rows, values in _centred(source, len(squares)):
        sums += terms[rows].T @ values
        squares += np.einsum("ij,ij->j", values, values)
    return np.asarray(sums / np.sqrt(np.where(squares > 0, squares, np.inf) / len(source)))


@functools.cache
def _by_chance(tries: int, terms: int) -> float:
    """About the highest of so many sums of squares of normal ``terms``."""
    from scipy.special import chdtri

    return float(chdtri(terms, 0.5 / tries))


def _strength(squares: Array, terms: Array | None = None) -> float:
    """From parts × tries of squared scores, each a sum of ``terms``."""
    each = [1] if terms is None else terms.tolist()
    floor = np.mean([_by_chance(squares.shape[1], count) for count in each])
    return float(squares.max(axis=1).mean() - floor)
