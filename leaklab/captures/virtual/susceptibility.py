"""What a glitch does to the chip. This is a model made for teaching and testing, fitted to nothing.

A pulse has a strength, which noise varies. Near 1 it faults an instruction; well above, it crashes
the chip. docs/chipwhisperer.md states the figures.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterable
from statistics import NormalDist
from typing import TypeAlias

#: A delay in seconds, an effect, and the bits that it flips.
Strike: TypeAlias = tuple[float, str, int]

FAULTS_FROM, CRASHES_FROM, SPREAD = 0.8, 1.25, 0.12
#: The share of faults that are skips, and that are skips or wrong results.
_SKIPS, _SKIPS_OR_RESULTS = 0.4, 0.85
#: By the crowbar's transistors: high power, low power, both.
_DRIVE = {1: 1.1, 2: 1.0, 3: 1.2}


def _timing(offset: float, depth: float) -> float:
    """1 at the offset where the chip is weakest, and ``1 - depth`` half a period from it."""
    return 1 - depth * math.sin(math.pi * (offset + 0.1)) ** 2


def clock_strength(width: float, offset: float) -> float:
    """Of a pulse in the clock, whose width and offset are in periods."""
    return width / 0.12 * _timing(offset, 0.5)


def crowbar_strength(width: float, offset: float, transistors: int) -> float:
    """Of a short across the supply, whose width and offset are in periods."""
    return width / 0.36 * _timing(offset, 0.2) * _DRIVE[transistors]


def nano_strength(ticks: int) -> float:
    """Of the Nano's short across the supply."""
    return ticks / 5


def strikes(strength: float, delays: Iterable[float], dice: random.Random) -> list[Strike]:
    """Draws the effects of pulses at ``delays``."""
    if not strength:
        return []
    felt = NormalDist(strength, SPREAD * strength)
    harmless, survived = felt.cdf(FAULTS_FROM), felt.cdf(CRASHES_FROM)
    drawn: list[Strike] = []
    for delay in delays:
        roll = dice.random()
        if roll < harmless:
            continue
        kind, bits = dice.random(), dice.random()
        if roll >= survived:
            return [*drawn, (delay, "hang" if kind < 0.5 else "reset", 0)]
        if kind < _SKIPS:
            drawn.append((delay, "skip", 0))
        elif kind < _SKIPS_OR_RESULTS:
            drawn.append((delay, "result", 1 + int(bits * 255)))
        else:
            drawn.append((delay, "instruction", 1 << int(bits * 16)))
    return drawn
