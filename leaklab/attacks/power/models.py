"""Leakage models: what an attack predicts for each known value and guess."""

from __future__ import annotations

import inspect
import math
import numbers
import re
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.errors import InputError, unknown
from leaklab.targets.points import AttackPoint

#: A name, ``FILE.py:FUNCTION``, or a function of the intermediate or of ``(known, guess)``.
Model: TypeAlias = str | Callable[..., Any]

_NAMES = ("weight", "identity", "distance", "bit0")


@dataclass(frozen=True, eq=False)
class Predictor:
    """A model in tables, so that a user's function is called before any trace is read."""

    point: AttackPoint
    name: str
    #: Known values × guesses: an index into ``leakage``.
    codes: Array
    #: Codes × terms. A correlation has one term, and a regression one for each bit.
    leakage: Array
    #: Whether each code is first XORed with the point's neighbour.
    transition: bool = False

    @property
    def terms(self) -> int:
        """The number of values predicted for each guess."""
        return int(self.leakage.shape[1])

    @property
    def table(self) -> Array:
        """The predictions as known values × guesses × terms, unless they are of a transition."""
        return self.leakage.take(self.codes, axis=0)

    @property
    def follows_xor(self) -> bool:
        """Whether there is one prediction, which depends only on ``known ^ guess``."""
        if self.transition or self.terms > 1:
            return False
        table, values = self.table, np.arange(len(self.codes))
        return bool((table == table[values[:, None] ^ values, 0]).all())

    def row_codes(self, rows: Array) -> Array:
        """The codes as rows × parts × guesses, from the rows of the point's field."""
        codes: Array = self.codes[self.point.known(rows)]
        if self.transition and self.point.neighbour is not None:
            codes ^= self.point.neighbour(rows)[:, :, None]
        return codes

    def __call__(self, rows: Array) -> Array:
        """The predictions as rows × parts × guesses × terms."""
        return self.leakage.take(self.row_codes(rows), axis=0)


def predictor(point: AttackPoint, model: Model = "weight") -> Predictor:
    """The predictions of ``model`` at ``point``."""
    if isinstance(model, str) and re.fullmatch(r".+\.py:[^:]*", model):
        return _own(point, load_model(model), model)
    if callable(model):
        return _own(point, model, getattr(model, "__name__", type(model).__name__))
    if not isinstance(model, str):
        raise InputError(f"a model is a name or a function, not {type(model).__name__}")
    codes, values = _intermediates(point)
    if model == "distance" and point.neighbour is None:
        if point.before is None:
            raise InputError(f"{point.name} does not say what its value overwrites; use 'weight'")
        codes = codes ^ point.before(*_grid(point))
    if model in ("weight", "distance"):
        leakage = hamming_weight(values)
    elif model == "identity":
        leakage = values
    elif match := re.fullmatch(r"bit([0-9]{1,9})", model):
        bits = int(values[-1]).bit_length()
        if int(match[1]) >= bits:
            raise InputError(f"{point.name} has bits 0 to {bits - 1}, not {match[1]}")
        leakage = (values >> int(match[1])) & 1
    else:
        raise unknown("model", model, (*_NAMES, "FILE.py:FUNCTION"))
    centred = leakage - np.round(leakage.mean())
    return Predictor(point, model, codes, centred[:, None], point.neighbour is not None)


def bit_predictor(point: AttackPoint) -> Predictor:
    """Every bit of the intermediate as a term of its own. The codes are the intermediates."""
    codes, values = _intermediates(point)
    bits = (values[:, None] >> np.arange(int(values[-1]).bit_length())) & 1
    return Predictor(point, "bits", codes, bits.astype(np.float64), point.neighbour is not None)


def _grid(point: AttackPoint) -> tuple[Array, Array]:
    values = np.arange(point.guesses, dtype=np.min_scalar_type(point.guesses - 1))
    return values[:, None], values


def _intermediates(point: AttackPoint) -> tuple[Array, Array]:
    """The intermediate as known values × guesses, and every value of that many bits."""
    codes = point.intermediate(*_grid(point))
    return codes, np.arange(1 << max(point.bits, int(codes.max()).bit_length()), dtype=np.uint32)


def _own(point: AttackPoint, function: Callable[..., Any], name: str) -> Predictor:
    codes, values = _intermediates(point)
    pairs = required_arguments(function) == 2
    if pairs:
        codes = np.arange(codes.size).reshape(codes.shape)
        calls: list[tuple[int, ...]] = [divmod(code, point.guesses) for code in range(codes.size)]
    else:
        calls = [(value,) for value in range(len(values))]
    leakage = np.array([call_model(function, name, arguments) for arguments in calls])
    if leakage.min() == leakage.max():
        raise InputError(f"the model {name} gives {leakage[0]:g} for every input")
    # A correlation ignores scale and offset, and its sums are more accurate without them.
    leakage /= np.abs(leakage).max()
    leakage -= leakage.mean()
    transition = point.neighbour is not None and not pairs
    return Predictor(point, name, codes, leakage[:, None], transition)


def required_arguments(function: Callable[..., Any]) -> int:
    """How many positional arguments ``function`` cannot do without."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return 1
    positional = (p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD))
    return sum(p.default is p.empty for p in positional)


def call_model(function: Callable[..., Any], name: str, arguments: tuple[int, ...]) -> float:
    """One prediction of a user's model."""
    try:
        value = function(*arguments)
        if isinstance(value, numbers.Real | np.bool_) and math.isfinite(value):
            return float(value)
    except (Exception, SystemExit) as error:
        shown = ", ".join(map(str, arguments))
        problem = f"{type(error).__name__}: {error}"
        raise InputError(f"the model {name} raised {problem} (given {shown})") from error
    raise InputError(f"the model {name} must return a finite number, not {value!r:.60}")


def load_model(reference: str) -> Callable[..., Any]:
    """The function that ``FILE.py:FUNCTION`` names."""
    file, _, name = reference.rpartition(":")
    if not Path(file).is_file():
        raise InputError(f"the model file {file} does not exist")
    try:
        found = runpy.run_path(file).get(name)
    except (Exception, SystemExit) as error:
        raise InputError(f"the model file {file} raised {type(error).__name__}: {error}") from error
    if not callable(found):
        raise InputError(f"the model file {file} has no function {name!r}")
    function: Callable[..., Any] = found
    return function
