"""How a cycle's activity becomes samples: ideally, or as a known oscilloscope would show it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from leaklab.errors import InputError, unknown

CLOCK_HZ = 7_372_800.0
DEFAULT_NOISE = 1.0
MAX_NOISE = 1e6


class Phase(NamedTuple):
    """One of a cycle's samples: a level, gains per bit of weight and of distance, and noise."""

    level: float
    weights: float
    distances: float
    noise: float


@dataclass(frozen=True)
class Scope:
    """A sampling instrument. With ``limits`` its samples are ADC codes, rounded and clipped."""

    name: str
    phases: tuple[Phase, ...]
    #: The ``--noise`` setting that gave ``phases``.
    noise: float
    limits: tuple[int, int] | None = None
    scale: float = 1.0
    offset: float = 0.0

    @property
    def dtype(self) -> np.dtype[Any]:
        """Codes and noise-free counts are int16, and anything else is float32."""
        return np.dtype(np.int16 if self.limits or not self.noise else np.float32)


# Fitted to captures of software AES on a ChipWhisperer-Lite with an STM32F303; docs/firmware.md
# compares the two. Transitions show at the clock edge, and values later in the cycle.
_CW_LITE = (
    Phase(level=455.0, weights=0.0, distances=-2.0, noise=2.6),
    Phase(level=560.0, weights=-5.7, distances=-0.5, noise=4.0),
    Phase(level=665.0, weights=-2.0, distances=0.0, noise=2.2),
    Phase(level=620.0, weights=0.0, distances=0.0, noise=1.37),
)

SCOPES = ("ideal", "cw-lite")


def scope(name: str, noise: float | None) -> Scope:
    """The scope called ``name``.

    On ``ideal``, ``noise`` is a standard deviation in bits. On a preset it multiplies the
    calibrated noise.
    """
    noise = DEFAULT_NOISE if noise is None else float(noise)
    if not (math.isfinite(noise) and 0 <= noise <= MAX_NOISE):
        raise InputError(f"noise must be from 0 to {MAX_NOISE:,.0f}, not {noise}")
    if name == "ideal":
        return Scope(name, (Phase(0.0, 1.0, 1.0, noise),), noise)
    if name == "cw-lite":
        phases = tuple(phase._replace(noise=phase.noise * noise) for phase in _CW_LITE)
        return Scope(name, phases, noise, limits=(0, 1023), scale=1 / 1024, offset=-0.5)
    raise unknown("scope", name, SCOPES)
