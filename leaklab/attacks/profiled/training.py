"""Profiling. It is the only part of an attack that reads a key: that of its own traces."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
import numpy.typing as npt

from leaklab._bits import hamming_weight
from leaklab._runtime import Array, Progress
from leaklab.analysis.inputs import as_trace_set, no_samples, sample_range
from leaklab.analysis.labels import WithField, intermediates
from leaklab.analysis.memory import require_memory
from leaklab.analysis.streaming import accumulate
from leaklab.attacks.finishing.attempt import choose_point
from leaklab.attacks.power.models import bit_predictor
from leaklab.attacks.power.pairs import Pairs, plan_pairs, whole
from leaklab.attacks.power.unprofiled import check_order
from leaklab.attacks.profiled.classifiers import Examples, check_classifier, train
from leaklab.attacks.profiled.gaussian import Scatter
from leaklab.attacks.profiled.known import known_rows
from leaklab.attacks.profiled.networks import PartModel
from leaklab.attacks.profiled.points import Points, choose_pairs, choose_samples, measure
from leaklab.attacks.profiled.profile import Profile
from leaklab.captures.traceset import TraceSet, within
from leaklab.errors import InputError, unknown
from leaklab.targets.points import attack_point
from leaklab.targets.primitive import primitive

METHODS = ("pooled", "lda", "mlp")
LEAKAGES = ("weight", "bits", "value")
MAX_POINTS = 1000

_POINTS, _COMPONENTS = 20, 4
#: By default, means are fitted bit by bit from this many traces on.
_TRACES_FOR_BITS = 500
#: And each value is a class of its own from this many traces per value, if the key varies.
_TRACES_PER_VALUE = 200


def profile(
    traces: TraceSet | npt.ArrayLike,
    point: str | None = None,
    *,
    method: Any = "pooled",
    leakage: str | None = None,
    points: int | None = None,
    spacing: int = 1,
    components: int | None = None,
    order: int = 1,
    pairs: Pairs | None = None,
    reach: int | None = None,
    key: npt.ArrayLike | None = None,
    plaintext: npt.ArrayLike | None = None,
    ciphertext: npt.ArrayLike | None = None,
    samples: range | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Profile:
    """Learns how ``point`` leaks from traces whose key is known.

    Args:
        traces: A trace set, or an array of traces × samples.
        point: Such as ``aes128.sbox``. By default the first point of the set's primitive.
        method: ``pooled`` or ``lda`` for Gaussian templates, ``mlp``, or any scikit-learn
            classifier, which is copied for each part.
        leakage: ``weight`` or ``bits`` fits a template's means by regression, and ``value`` gives
            each value its own. A classifier learns the ``weight`` or the ``value``. By default
            the richest that the number of traces supports.
        points: The points of interest per part; by default a tenth of the traces, up to 20.
        spacing: The least distance between them.
        components: The directions that ``lda`` keeps; 4 by default.
        order: 2 takes centred products for points, from ``pairs`` or within ``reach``.
        key: One key as bytes or hex, or traces × bytes. By default the set's field.
        plaintext: Traces × bytes. By default the set's field; likewise ``ciphertext``.
        samples: The samples to search. By default all.
        jobs: The threads to use. By default one per core.
        progress: Called with the work done and its total.
    """
    source, samples = as_trace_set(traces), sample_range(samples)
    chosen, order = attack_point(choose_point(source, point).name), check_order(order, pairs, reach)
    name, gaussian = _check_method(method, leakage)
    if name == "lda":
        components = _COMPONENTS if components is None else whole(components, "components", 1)
    elif components is not None:
        raise InputError("components apply to the method lda only")
    if order == 2 and spacing != 1:
        raise InputError("a spacing applies at order 1 only")
    if points is not None and whole(points, "the number of points", 1) > MAX_POINTS:
        raise InputError(f"a profile takes up to {MAX_POINTS:,} points per part, not {points:,}")
    if not (span := within(samples, source.samples)):
        raise no_samples(source, samples.start if samples else 0)

    given = {"key": key, "plaintext": plaintext, "ciphertext": ciphertext}
    data = {one: known_rows(source, chosen, one, given.get(one)) for one in (chosen.field, "key")}
    values, count = intermediates(chosen.name, data), len(bit_predictor(chosen).leakage)
    if (values == values[0]).all(axis=0).any():
        raise InputError(f"{chosen.name} never varies in some part; profile on random inputs")
    varied = bool((data["key"] != data["key"][0]).any())
    plenty = varied and len(source) >= _TRACES_PER_VALUE * count
    if leakage is None:
        fitted = "bits" if gaussian and len(source) >= _TRACES_FOR_BITS else "weight"
        leakage = "value" if plenty else fitted

    # Under one key, a value names its input too, and the input's own leak would be chosen.
    labels = values if plenty else hamming_weight(values)
    wanted = points or min(_POINTS, max(1, len(source) // 10))
    if order == 2:
        plan = plan_pairs(span, pairs, reach)
        outputs = primitive(chosen.primitive).operation(chosen.operation).outputs
        backwards = chosen.field in (field.name for field in outputs)
        wanted = points or min(wanted, len(plan.chunk(0, 1 << 12)))
        choice = choose_pairs(source, labels, plan, wanted, backwards, jobs, progress)
    else:
        wanted = points or min(wanted, -(-len(span) // (2 * whole(spacing, "spacing", 1))))
        choice = choose_samples(source, labels, samples, wanted, spacing, jobs, progress)
    found = measure(source, choice.places, jobs)
    rows = found.of(WithField(source, "labels", values))
    if gaussian:
        scatter = accumulate(rows, functools.partial(Scatter, found, count))
        models = [scatter.template(part, leakage, components) for part in range(chosen.parts)]
        used = int(scatter.counts[0].sum())
    else:
        classifier = None if isinstance(method, str) else method
        models, used = _classifiers(rows, found, classifier, leakage, count, progress)

    warnings = []
    if quiet := ", ".join(map(str, np.flatnonzero(~choice.significant))):
        warnings.append(
            f"no point stands clear of the noise in part {quiet}; check the key, or record more"
        )
    if leakage == "value" and not varied:
        warnings.append("under one key, classes by value also learn the input; vary the key")
    return Profile(
        point=chosen.name,
        method=name,
        leakage=leakage,
        traces=used,
        snr=choice.snr,
        warnings=tuple(warnings),
        window=source.metadata.window,
        provenance=dict(source.metadata.provenance),
        _points=found,
        _models=tuple(models),
    )


def _check_method(method: Any, leakage: str | None) -> tuple[str, bool]:
    """The method's name, and whether it is a Gaussian template."""
    if not isinstance(method, str):
        check_classifier(method)
    elif method not in METHODS:
        raise unknown("method", method, METHODS)
    name = method if isinstance(method, str) else type(method).__name__
    if leakage is not None and leakage not in LEAKAGES:
        raise unknown("leakage", leakage, LEAKAGES)
    gaussian = name in ("pooled", "lda")
    if leakage == "bits" and not gaussian:
        raise InputError("a classifier learns the leakage 'weight' or 'value', not 'bits'")
    return name, gaussian


def _classifiers(
    rows: TraceSet,
    points: Points,
    classifier: Any,
    leakage: str,
    count: int,
    progress: Progress | None,
) -> tuple[list[PartModel], int]:
    """A classifier for each part, and the number of traces that they learnt from."""
    parts, width, _ = points.places.shape
    require_memory(8 * len(rows) * (rows.samples + 4 * width + count), "training a classifier")
    examples = accumulate(rows, functools.partial(Examples, points))
    class_of: Array = np.arange(count, dtype=np.uint32)
    class_of = hamming_weight(class_of) if leakage == "weight" else class_of
    models = []
    for part in range(parts):
        inputs, values = examples.part(part)
        models.append(train(classifier, inputs, values, class_of))
        if progress:
            progress(part + 1, parts)
    return models, len(inputs)
