"""Chooses the instructions that faults are aimed at, as a bit for each, low bits first."""

from __future__ import annotations

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.captures.bench import Window
from leaklab.captures.faults.bench import Choice
from leaklab.captures.faults.choosing import on_line
from leaklab.captures.faults.firmware.base import CoreFaults
from leaklab.captures.inputs import random_rows
from leaklab.errors import InputError

_LATEST = (1 << 32) - 1


def aim(bench: CoreFaults, choice: Choice) -> Array:
    """The steps that are in one of the functions, on one of the lines, and in the window."""
    chosen = np.full(-(-bench.steps // 8), 0xFF, np.uint8)
    chosen[-1] >>= -bench.steps % 8
    part = Window.parse(choice.window)
    if part.function:
        chosen &= bench.select(function=part.function)
    elif choice.window:
        ends = (bench.start + part.start, bench.start + (part.stop or _LATEST))
        chosen &= bench.select(cycles=(min(ends[0], _LATEST), min(ends[1], _LATEST)))
    if choice.functions:
        chosen &= np.bitwise_or.reduce([bench.select(function=name) for name in choice.functions])
    if choice.lines:
        chosen &= np.bitwise_or.reduce([_on_line(bench, text) for text in choice.lines])
    if not chosen.any():
        cycles = f"cycles {-bench.start} to {bench.elapsed - bench.start - 1}"
        raise InputError(f"no instruction that runs is within that aim; the run has {cycles}")
    return chosen


def unpacked(chosen: Array, steps: int) -> Array:
    """The bits of a run of ``steps`` as booleans."""
    return np.unpackbits(chosen, count=steps, bitorder="little").view(bool)


def thinned(chosen: Array, most: int, seed: int) -> tuple[Array, int]:
    """A random one in so many of the steps, such that there are ``most`` at most; and how many."""
    one_in = 1
    while hamming_weight(chosen).sum(dtype=np.int64) > most:
        chosen = chosen & random_rows(seed, f"thinning {one_in}", range(1), len(chosen))[0]
        one_in *= 2
    return chosen, one_in


def _on_line(bench: CoreFaults, text: str) -> Array:
    addresses = bench.addresses()
    hits = on_line(text, [bench.origin(address) for address in addresses])
    chosen = bench.select(addresses=np.compress(hits, addresses).tolist())
    if not chosen.any():
        raise InputError(f"no instruction that runs comes from {text}")
    return chosen
