"""Correlation power analysis, the difference of means, and linear regression."""

from __future__ import annotations

from typing import Unpack

import numpy.typing as npt

from leaklab.attacks.finishing.attempt import Attempt, Options
from leaklab.attacks.finishing.evidence import Evidence
from leaklab.attacks.finishing.result import PowerResult
from leaklab.attacks.power.models import Model, bit_predictor, predictor
from leaklab.attacks.power.pairs import Pairs, whole
from leaklab.attacks.power.peaks import Statistic
from leaklab.attacks.power.search import Search
from leaklab.attacks.staged.attack import WIDTHS, attack_in_stages
from leaklab.attacks.staged.columns import Columns
from leaklab.attacks.staged.models import StageModel
from leaklab.captures.traceset import TraceSet
from leaklab.errors import InputError
from leaklab.targets.points import StagedPoint


class SearchOptions(Options, total=False):
    """What is searched. The attacks that need no profile take these as keywords."""

    #: 2 searches the centred products of pairs of samples, against masking.
    order: int
    #: The pairs to multiply: two samples, or two ranges of them, at a time.
    pairs: Pairs | None
    #: Without ``pairs``: try all that lie at most this far apart; 16 by default.
    reach: int | None
    #: Searches the sums of this many samples, ``stride`` apart, against shuffling and jitter.
    integrate: int
    stride: int
    #: At a staged point, the widest of the beams of 1, 6 and 36 paths that may be tried.
    paths: int


def cpa(
    traces: TraceSet | npt.ArrayLike,
    point: str | None = None,
    *,
    predict: Model | None = None,
    **options: Unpack[SearchOptions],
) -> PowerResult:
    """Recovers a key by correlating traces with the leakage that it predicts at ``point``.

    Args:
        traces: A trace set, or an array of traces × samples.
        point: Such as ``aes128.sbox``. By default the one for the set's primitive and platform.
        predict: ``weight``, ``identity``, ``distance``, a bit such as ``bit0``, or a function of
            the intermediate or of ``(known, guess)``, which may be named as ``FILE.py:FUNCTION``.
            By default the point's own, which is ``weight`` for most.
        **options: ``plaintext`` and ``ciphertext`` as traces × bytes, where the set lacks them,
            and ``fields`` for any others; ``samples``, a range; ``order``, ``pairs`` and ``reach``,
            against masking; ``integrate`` and ``stride``, against shuffling; ``budget``, the keys
            to enumerate, and ``known``, the fields of a run to try them on; ``paths``, the widest
            beam at a staged point; ``jobs``; ``progress``.
    """
    attempt = Attempt(traces, point, options, SearchOptions)
    return _run(
        "CPA", attempt, attempt.chosen.model if predict is None else predict, "correlation", options
    )


def dpa(
    traces: TraceSet | npt.ArrayLike,
    point: str | None = None,
    *,
    bit: int = 0,
    **options: Unpack[SearchOptions],
) -> PowerResult:
    """Recovers a key from the difference of means between traces where ``bit`` is 1 and 0.

    The other arguments are those of :func:`cpa`.
    """
    attempt = Attempt(traces, point, options, SearchOptions)
    return _run("DPA", attempt, f"bit{whole(bit, 'bit', 0)}", "difference", options)


def lra(
    traces: TraceSet | npt.ArrayLike, point: str | None = None, **options: Unpack[SearchOptions]
) -> PowerResult:
    """Recovers a key by regressing traces on the intermediate's bits, whatever each one weighs.

    The arguments are those of :func:`cpa`.
    """
    attempt = Attempt(traces, point, options, SearchOptions)
    return _run("linear regression", attempt, None, "R²", options)


def _run(
    name: str, attempt: Attempt, model: Model | None, statistic: Statistic, options: SearchOptions
) -> PowerResult:
    """``model`` is ``None`` for a regression."""
    pairs, reach = options.get("pairs"), options.get("reach")
    order = check_order(options.get("order", 1), pairs, reach)
    count = whole(options.get("integrate", 1), "the number of samples to integrate", 1)
    stride = whole(options.get("stride", 1), "stride", 1)
    if count == 1 and stride > 1:
        raise InputError("a stride needs the number of samples to integrate")
    if order == 2 and count > 1:
        raise InputError("integration works at order 1 only")

    if order == 2:
        name = f"second-order {name}"
    elif count > 1:
        name += f" over sums of {count} samples" + f" {stride} apart" * (stride > 1)

    if isinstance(point := attempt.chosen, StagedPoint):

        def columns() -> Columns:
            if order == 2:
                return Columns.of_products(attempt, pairs, reach)
            return Columns.of_sums(attempt, count, stride) if count > 1 else Columns(attempt)

        paths = whole(options.get("paths", WIDTHS[-1]), "paths", 1)
        return attack_in_stages(name, attempt, point, StageModel.of(point, model), columns, paths)
    if "paths" in options:
        raise InputError(f"{point.name} has no stages, and so no paths to limit")
    predictions = bit_predictor(point) if model is None else predictor(point, model)

    def run() -> Evidence:
        search = Search(attempt, predictions, statistic)
        if order == 2:
            return search.products(pairs, reach)
        return search.sums(count, stride) if count > 1 else search.samples()

    return attempt.finish(name, predictions.name, run)


def check_order(order: int, pairs: Pairs | None, reach: int | None) -> int:
    """The order of an attack: pairs, or a reach, imply the second."""
    if order not in (1, 2):
        raise InputError(f"the order of an attack must be 1 or 2, not {order}")
    return 2 if pairs is not None or reach is not None else order
