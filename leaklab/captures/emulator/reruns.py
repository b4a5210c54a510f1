"""Remembers how the last long runs ended, row by row.

An analysis opens several benches on the same first rows, and each runs them to learn their lengths
and outputs. At hundreds of millions of cycles that would take longer than the recording. Traces are
never kept.
"""

from __future__ import annotations

import collections
import hashlib

import numpy as np

from leaklab import _native
from leaklab.captures.core_bench import Raw
from leaklab.captures.emulator.harness import DONE, Inputs

#: Runs of fewer cycles are as quick to repeat, and more rows are not the first few.
LONG_CYCLES = 1 << 21
MAX_ROWS = 512
_KEPT_ROWS, _MAX_ROW_BYTES = 2048, 1 << 15

#: By the emulator's description and a hash of the row's inputs.
_ended: collections.OrderedDict[tuple[str, bytes], Raw] = collections.OrderedDict()


def has_ended(described: str) -> bool:
    """Whether a long run is remembered of the emulator that :meth:`Harness.describe` gave."""
    return any(emulator == described for emulator, _ in list(_ended))


def run(emulator: _native.Emulator, described: str, inputs: Inputs, jobs: int) -> Raw:
    """What ``emulator.run`` gives. It runs only the rows that are not remembered."""
    registers, memory = inputs
    if not 0 < len(registers) <= MAX_ROWS:
        return emulator.run(inputs, jobs)
    keys = [(described, digest) for digest in _digests(inputs)]
    rows = {number: row for number, key in enumerate(keys) if (row := _ended.get(key))}
    if new := [number for number in range(len(keys)) if number not in rows]:
        raw = emulator.run((registers[new], [(at, table[new]) for at, table in memory]), jobs)
        if raw["memory"].shape[1] <= _MAX_ROW_BYTES:
            long = (raw["status"] == DONE) & (raw["elapsed"] >= LONG_CYCLES)
            for at in np.flatnonzero(long).tolist():
                _remember(keys[new[at]], _row(raw, at))
        if not rows:
            return raw
        rows |= {number: _row(raw, at) for at, number in enumerate(new)}
    return {name: np.stack([rows[number][name] for number in sorted(rows)]) for name in rows[0]}


def _digests(inputs: Inputs) -> list[bytes]:
    registers, memory = inputs
    layout = repr([registers.shape[1], *((at, table.shape[1]) for at, table in memory)]).encode()
    rows = np.hstack([registers.view(np.uint8), *(table for _, table in memory)])
    return [hashlib.sha256(layout + row.tobytes()).digest() for row in rows]


def _row(raw: Raw, at: int) -> Raw:
    return {name: np.array(values[at]) for name, values in raw.items()}


def _remember(key: tuple[str, bytes], row: Raw) -> None:
    _ended[key] = row
    if len(_ended) > _KEPT_ROWS:
        _ended.popitem(last=False)
