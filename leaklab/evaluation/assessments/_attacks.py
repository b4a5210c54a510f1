"""The attacks to try on a point. They follow from the traces, never from a variant's name."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from leaklab import analysis, attacks
from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.analysis.labels import intermediates
from leaklab.attacks import Profile
from leaklab.evaluation.assessments._locating import MAX_STRIDE
from leaklab.evaluation.assessments._traces import AnyPoint, Attack, Traces
from leaklab.targets.points import AttackPoint, StagedPoint
from leaklab.targets.primitive import primitive

#: The samples that CPA gets of a longer trace, where a profile says which.
CPA_SAMPLES = 2048
#: By order, the points of interest of each part.
_POINTS = {1: 48, 2: 20}
_MEAN_ROWS = 256


class Attacks:
    """What can be tried on one point."""

    def __init__(self, traces: Traces, point: AnyPoint) -> None:
        self._traces, self._point, self._job = traces, point, traces.job
        #: A point that takes several stages cannot be profiled.
        self._profiled = False
        if isinstance(point, StagedPoint):
            self._parts = point.stages[0].parts
            self._overwrites = all(stage.before for stage in point.stages)
        else:
            self._profiled = not traces.recorded and point.subkey_of is not None
            self._parts = point.parts
            self._overwrites = point.before is not None and point.neighbour is None
        source = self._job.subject.traces if traces.recorded else traces.experiment(64, -1)
        self.width = source.samples
        #: A window of the user's own cannot be narrowed further on the command line.
        self._may_narrow = not self._job.subject.settings.get("window")
        self._profile: Profile | None = None

    @property
    def quiet(self) -> bool:
        """Whether profiling, which knows the key, saw no clear leak of some part."""
        return self._profile is not None and bool(self._profile.warnings)

    def templates(self) -> Iterator[Attack]:
        """The first-order template attack, where the target can be profiled."""
        if self._profiled:
            self._profile, attack = self._template(1, None)
            yield attack

    def correlations(self) -> Iterator[Attack]:
        """The attacks on single samples that need no profile."""
        samples = self._busiest(self._profile) if self._profile else None
        yield self._cpa("CPA", samples)
        if self._overwrites and not self._point.transition:
            yield self._cpa("CPA", samples, "distance")
        # On a transition it is too slow, and a template does all that it could.
        if not self._profiled and not getattr(self._point, "neighbour", None):
            function = functools.partial(attacks.lra, point=self._point.name)
            yield Attack("regression", self._point, function, "lra")

    def integrations(self) -> Iterator[Attack]:
        """CPA on sums of samples, against shuffling and jitter."""
        count = self._parts
        if count < 2 or self.width <= count:
            return
        if self._profiled:
            start, stride, model = self._slots()
            stop = min(self.width, start + (count + 1) * stride)
            samples = range(max(0, start - stride), stop) if self._may_narrow else None
            yield self._cpa("integrated CPA", samples, model, integrate=count, stride=stride)
            return
        for stride in dict.fromkeys((1, self._period())):
            yield self._cpa("integrated CPA", None, integrate=count, stride=stride)

    def products(self) -> Iterator[Attack]:
        """The second-order attacks, against masking."""
        samples = self.paired_samples()
        if not self._profiled:
            yield self._cpa("second-order CPA", samples, slow=True, order=2)
            return
        learnt, attack = self._template(2, samples)
        yield attack
        pairs = sorted({(first, second) for first, second in learnt.samples[:, 0].tolist()})
        function = functools.partial(attacks.cpa, point=self._point.name, pairs=pairs)
        options = {"pair": [f"{first},{second}" for first, second in pairs]}
        yield Attack("second-order CPA", self._point, function, "cpa", options, (), samples)

    def paired_samples(self) -> range | None:
        """Where pairs are sought, if not everywhere: at the end that the known data is at."""
        most, point = self._job.budget["paired_samples"], self._point
        if self.width <= most or not self._may_narrow:
            return None
        outputs = primitive(point.primitive).operation(point.operation).outputs
        late = point.field in (field.name for field in outputs)
        return range(self.width - most, self.width) if late else range(most)

    def _cpa(
        self,
        name: str,
        samples: range | None,
        model: str | None = None,
        slow: bool = False,
        **options: Any,
    ) -> Attack:
        function = functools.partial(attacks.cpa, point=self._point.name, predict=model, **options)
        if model not in (None, self._point.model):
            name, options = f"{name} by {model}", {"predict": model, **options}
        return Attack(name, self._point, function, "cpa", options, (), samples, slow)

    def _template(self, order: int, samples: range | None) -> tuple[Profile, Attack]:
        job, point, rows = self._job, self._point, self._traces.profiling
        source = self._traces.experiment(rows, -1, samples)
        points = max(1, min(_POINTS[order], rows // 10, source.samples * order // 2))
        options: dict[str, Any] = {"point": point.name, "order": order, "points": points}
        learnt = attacks.profile(source, **options, jobs=job.jobs, progress=job.progress)
        file = f"{point.name}-order-{order}.npz"
        settings = self._traces.settings(-1, samples)
        command = job.command("profile", settings, **options, n=rows, o=file, overwrite=True)
        name = "template" if order == 1 else "second-order template"
        function = functools.partial(attacks.template, profile=learnt)
        attack = Attack(name, point, function, "template", {"profile": file}, (command,), samples)
        return learnt, attack

    def _busiest(self, learnt: Profile) -> range | None:
        """The stretch in which the parts' best points of interest add up to the most."""
        if self.width <= CPA_SAMPLES or not self._may_narrow:
            return None
        places = learnt.samples[..., 0]
        starts = np.unique(np.minimum(places, self.width - CPA_SAMPLES))

        def worth(start: int) -> float:
            inside = (places >= start) & (places < start + CPA_SAMPLES)
            return float(np.sqrt((np.maximum(learnt.snr, 0) * inside).max(axis=1)).sum())

        start = max(starts.tolist(), key=worth)
        return range(start, start + CPA_SAMPLES)

    def _slots(self) -> tuple[int, int, str]:
        """The first sample and the stride of the loop that handles the parts, and its model.

        In whatever order they come, each pass of it shows in the total prediction for all parts.
        """
        point, source = self._point, self._traces.experiment(self._traces.profiling, -1)
        assert isinstance(point, AttackPoint)
        data = {name: source.field(name) for name in (point.field, "key")}
        leaking = {"weight": intermediates(point.name, data)}
        if self._overwrites and point.before and point.subkey_of:
            earlier = point.before(point.known(data[point.field]), point.subkey_of(data["key"]))
            leaking["distance"] = leaking["weight"] ^ earlier
        classes = []
        for values in leaking.values():
            totals = hamming_weight(values).sum(axis=1, dtype=np.int64)
            classes.append(np.searchsorted(np.quantile(totals, np.arange(1, 8) / 8), totals))
        found = analysis.snr(source, np.stack(classes, axis=1), jobs=self._job.jobs)
        shortest = int(source.field("length", range(min(len(source), _MEAN_ROWS))).min())
        ratios = np.nan_to_num(found.snr[:, : max(shortest, point.parts + 1)], posinf=0)
        heights = np.sqrt(np.maximum(ratios - np.median(ratios), 0))
        combs = [_best_comb(one, point.parts) for one in heights]
        (_, start, stride), model = max(zip(combs, leaking, strict=True))
        return start, stride, model

    def _period(self) -> int:
        """The lag at which the mean trace is most like itself: the length of its main loop."""
        traces = (
            self._job.subject.traces if self._traces.recorded else self._traces.experiment(64, 0)
        )
        mean = np.diff(np.nan_to_num(traces.read(range(_MEAN_ROWS), range(1 << 16))).mean(axis=0))
        lags = range(2, min(MAX_STRIDE, (len(mean) - 1) // self._parts) + 1)
        return max(lags, key=lambda lag: float(mean[lag:] @ mean[:-lag]), default=1)


def _best_comb(heights: Array, teeth: int) -> tuple[float, int, int]:
    """The highest sum of ``teeth`` evenly spaced ``heights``, with its start and stride."""
    best = (-1.0, 0, 1)
    for stride in range(1, min(MAX_STRIDE, (len(heights) - 1) // (teeth - 1)) + 1):
        starts = len(heights) - (teeth - 1) * stride
        sums = np.sum([heights[tooth * stride :][:starts] for tooth in range(teeth)], axis=0)
        best = max(best, (float(sums.max()), int(sums.argmax()), stride))
    return best
