"""The attacks to try on a point that takes several stages, as its profile suggests them."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

from leaklab import attacks
from leaklab.attacks import PowerResult
from leaklab.attacks.staged.attack import WIDTHS
from leaklab.captures import TraceSet
from leaklab.evaluation.assessments._locating import Lead, Located
from leaklab.evaluation.assessments._traces import Attack, Traces, Trial
from leaklab.targets.points import StagedPoint

#: A lead of less strength than this may be noise.
_VISIBLE = 4.0
#: An attack must look so many times as strong as those before it to be expected to beat them.
_BETTER, _FAR = 1.25, 3
#: The predictions that a wider beam may make, for each trace of the budget.
_PREDICTIONS = 1 << 16
#: Correlating a prediction with so many columns costs as much as making it.
_COLUMNS = 256
#: A regression's prediction costs as much as so many more.
_REGRESSION_COST = 16
_REGRESSIONS = ("bits", "changed-bits")


class StagedSearch:
    """Tries attacks on the first run, and keeps what it has to say about the rest."""

    def __init__(self, traces: Traces) -> None:
        self._traces, self._strongest = traces, 0.0
        self.trials: list[Trial] = []
        self.limits: list[str] = []
        #: The attacks that were not run, on the profile's word.
        self._left_out: list[str] = []

    def attack(self, point: StagedPoint) -> None:
        """Does nothing once the key has fallen."""
        if self._fewest:
            return
        located, first = Located(self._traces, point), not self.trials
        self._left_out = []
        leads = sorted([*located.singles(), located.sums()], key=_promise(point), reverse=True)
        for lead in leads:
            self._consider(point, located, lead, always=first and _is_own(point, lead))
        if not self._fewest:
            self._consider(point, located, located.products(), always=first)
        self.limits += self._limits(point, located)

    @property
    def _fewest(self) -> int | None:
        return min((one.end.rows for one in self.trials if one.end.recovered), default=None)

    def _consider(self, point: StagedPoint, located: Located, lead: Lead, *, always: bool) -> None:
        attack = _attack(point, lead, located.samples, self._traces.job.budget["traces"])
        fewest = self._fewest
        dear = lead.model in _REGRESSIONS or lead.integrate > 1 or _branching(point) > 1
        least = _BETTER * self._strongest if fewest or (dear and not lead.pairs) else 0
        if (fewest or not always) and lead.strength <= max(least, _VISIBLE):
            self._left_out.append(attack.name)
            return
        self._strongest = max(self._strongest, lead.strength)
        # One that is likely to fail, or has a count to beat, starts with the most traces.
        attack = dataclasses.replace(attack, slow=bool(fewest) or lead.strength <= _VISIBLE)
        most = fewest or self._traces.most
        self.trials.append(Trial(attack, 0, self._traces.search(attack, 0, most)))

    def _limits(self, point: StagedPoint, located: Located) -> list[str]:
        limits = []
        if located.samples:
            limits.append(
                f"For {point.name}, the attacks got the first {len(located.samples):,} of "
                f"{located.width:,} samples, in which profiling found every stage."
            )
        if located.unseen:
            limits.append(
                f"For {point.name}, profiling did not find {located.unseen} of the "
                f"{len(point.stages)} stages."
            )
        if self._left_out:
            limits.append(
                f"Not tried on {point.name}: {', '.join(self._left_out)}. With the key known, "
                f"{located.rows:,} traces showed them no leak, or no more than an attack that ran."
            )
        return limits


def _is_own(point: StagedPoint, lead: Lead) -> bool:
    return lead.model == point.model and lead.integrate == 1


def _promise(point: StagedPoint) -> Callable[[Lead], float]:
    """The point's own model goes first, unless another attack looks far stronger."""
    return lambda lead: max(lead.strength, _VISIBLE) * (_FAR if _is_own(point, lead) else 1)


def _branching(point: StagedPoint) -> int:
    return max(stage.branching for stage in point.stages)


def _attack(point: StagedPoint, lead: Lead, samples: range | None, budget: int) -> Attack:
    """With the narrowest beam, which is also the first that its command tries."""
    name = "regression" if lead.model in _REGRESSIONS else "CPA"
    options: dict[str, Any] = {}
    if lead.integrate > 1:
        name, options = f"integrated {name}", {"integrate": lead.integrate, "stride": lead.stride}
    function: Callable[..., PowerResult] = functools.partial(
        attacks.cpa, point=point.name, predict=lead.model, pairs=lead.pairs or None, **options
    )
    if lead.pairs:
        name, options = f"second-order {name}", {"pair": [f"{a},{b}" for a, b in lead.pairs]}
    if lead.model != point.model:
        name += f" by {lead.model}" * (lead.model not in _REGRESSIONS)
        options = {"predict": lead.model, **options}
    guesses = sum(one.parts * one.guesses for one in point.stages) * _branching(point)

    def widely(traces: TraceSet, **more: Any) -> PowerResult:
        columns = len(lead.pairs) or traces.samples
        each = 1 + columns // _COLUMNS + _REGRESSION_COST * (lead.model in _REGRESSIONS)
        paths = _PREDICTIONS * budget // (len(traces) * guesses * each)
        return function(traces, paths=max(paths, 1), **more)

    wider = lead.strength > _VISIBLE and _branching(point) < WIDTHS[-1]
    return Attack(
        name,
        point,
        functools.partial(function, paths=1),
        "cpa",
        options,
        samples=samples,
        thorough=widely if wider else None,
    )
