"""Leakage models for stages, whose predictions are made for each trace and not from a table."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.analysis.memory import require_memory
from leaklab.attacks.power.models import (
    Model,
    call_model,
    load_model,
    required_arguments,
)
from leaklab.attacks.power.peaks import whitening
from leaklab.errors import InputError, unknown
from leaklab.targets.points import StagedPoint
from leaklab.targets.primitive import Rows
from leaklab.targets.stages import Found, Stage

_NAMES = ("weight", "identity", "distance", "bits", "changed-bits", "bit0", "FILE.py:FUNCTION")


@dataclass(frozen=True)
class StageModel:
    """From intermediates to what they leak."""

    point: str
    name: str
    #: Whether the leak is of the bits that the intermediate changes.
    transition: bool
    function: Callable[[int], float] | None = None

    @classmethod
    def of(cls, point: StagedPoint, model: Model | None) -> StageModel:
        """``None`` makes each bit a term of its own."""
        transition = point.transition
        if model is None:
            model = "changed-bits" if transition else "bits"
        if callable(model):
            return cls._own(point, model, getattr(model, "__name__", type(model).__name__))
        if not isinstance(model, str):
            raise InputError(f"a model is a name or a function, not {type(model).__name__}")
        if re.fullmatch(r".+\.py:[^:]*", model):
            return cls._own(point, load_model(model), model)
        if not re.fullmatch(r"weight|identity|distance|bits|changed-bits|bit[0-9]{1,9}", model):
            raise unknown("model", model, _NAMES)
        changes = model in ("distance", "changed-bits")
        if changes and not all(stage.before for stage in point.stages):
            raise InputError(f"{point.name} does not say what its value overwrites; use 'weight'")
        return cls(point.name, model, changes or (transition and model not in ("weight", "bits")))

    @classmethod
    def _own(cls, point: StagedPoint, function: Callable[..., Any], name: str) -> StageModel:
        if required_arguments(function) == 2:
            raise InputError(f"at {point.name}, a model is a function of the intermediate alone")
        once = functools.cache(lambda value: call_model(function, name, (value,)))
        return cls(point.name, name, point.transition, once)

    @property
    def regression(self) -> bool:
        """Whether each bit is a term of its own."""
        return self.name in ("bits", "changed-bits") and not self.function

    def weights(self, stage: Stage, rows: Rows, found: Found) -> Array:
        """Traces × parts × guesses × terms: each guess's terms, centred and orthonormal."""
        traces = len(next(iter(rows.values())))
        require_memory(16 * traces * stage.parts * stage.guesses, "the attack")
        values = stage.predict(rows, found, stage.every_guess)
        if self.transition and stage.before:
            values = values ^ stage.before(rows, found, stage.every_guess)
        values = np.broadcast_to(values, (traces, stage.parts, stage.guesses))
        terms = self._terms(values)
        require_memory(8 * terms.size, "the attack")
        if terms.dtype in (np.uint8, np.uint16) and terms.shape[3] == 1 and not stage.decoys:
            return _standardised(terms)
        decoys = None
        if stage.decoys:
            decoys = np.broadcast_to(stage.decoys(rows, found), (traces, stage.parts))
        result = np.empty(terms.shape, np.float32)
        for part in range(stage.parts):
            own = terms[:, part].astype(np.float64)
            own -= own.mean(axis=0)
            whole = np.einsum("igt,igt->g", own, own)
            if decoys is not None:
                basis, flat = _basis(_bits(decoys[:, part])), own.reshape(traces, -1)
                flat -= basis @ (basis.T @ flat)
                own = flat.reshape(own.shape)
            squares = np.einsum("igt,igt->g", own, own)
            own *= np.where(squares > 1e-9 * whole, 1 / np.sqrt(squares + 1e-300), 0)[:, None]
            if own.shape[2] > 1:
                each = own.transpose(1, 0, 2)
                gram = each.transpose(0, 2, 1) @ each
                own = (each @ whitening(np.array(traces), each.sum(axis=1), gram)).transpose(
                    1, 0, 2
                )
            result[:, part] = own
        return result

    def _terms(self, values: Array) -> Array:
        if self.function:
            distinct, index = np.unique(values, return_inverse=True)
            leakage = np.array([self.function(value) for value in distinct.tolist()])
            return np.asarray(leakage[index].reshape(*values.shape, 1) / (abs(leakage).max() or 1))
        if self.name == "identity" or (values.dtype.kind == "f" and self.name == "weight"):
            return values[..., None]
        if values.dtype.kind == "f":
            raise InputError(f"{self.point} predicts leakage, which has no bits; use cpa")
        values = values.astype(f"u{values.itemsize}", copy=False)
        if self.regression:
            return _bits(values)
        if self.name in ("weight", "distance"):
            return hamming_weight(values)[..., None]
        bit, bits = int(self.name[3:]), max(1, int(values.max()).bit_length())
        if bit >= bits:
            raise InputError(f"{self.point} has bits 0 to {bits - 1}, not {bit}")
        return np.asarray((values[..., None] >> values.dtype.type(bit)) & values.dtype.type(1))


def _standardised(terms: Array) -> Array:
    """The usual case, of one small integer for each guess, without a detour through float64."""
    means = terms.sum(axis=0, dtype=np.int64) / len(terms)
    squares = np.einsum("i...,i...->...", terms, terms, dtype=np.int64) - len(terms) * means**2
    result: Array = terms - means.astype(np.float32)
    result *= np.where(squares > 0.25, np.maximum(squares, 0.25) ** -0.5, 0).astype(np.float32)
    return result


def _bits(values: Array) -> Array:
    """The bits that any of ``values`` has set, along a further axis."""
    used = int(np.bitwise_or.reduce(values, axis=None)) or 1
    shifts = np.array([bit for bit in range(used.bit_length()) if used >> bit & 1], values.dtype)
    return np.asarray((values[..., None] >> shifts).astype(np.uint8) & 1)


def _basis(bits: Array) -> Array:
    centred = bits - bits.mean(axis=0)
    white = whitening(np.array(len(bits)), centred.sum(axis=0), centred.T @ centred)
    return np.asarray(centred @ white)
