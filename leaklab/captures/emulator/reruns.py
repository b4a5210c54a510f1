"""Remembers how the last few long runs ended.

An analysis opens several benches on the same first rows, and each runs them to learn their lengths
and outputs. At hundreds of millions of cycles that would take longer than the recording. Traces are
never kept.
"""

from __future__ import annotations

import collections
import hashlib

import numpy as np

from leaklab.captures.core_bench import Raw
from leaklab.captures.emulator.harness import Inputs

#: Runs of fewer cycles are as quick to repeat, and more rows are not the first few.
LONG_CYCLES = 1 << 22
MAX_ROWS = 256
_KEPT, _MAX_OUTPUT_BYTES = 16, 1 << 22

_ended: collections.OrderedDict[bytes, Raw] = collections.OrderedDict()


def run_key(emulator: str, inputs: Inputs) -> bytes:
    """Names a run of the ``emulator`` that :meth:`Harness.describe` gave."""
    registers, memory = inputs
    layout = [registers.shape, *((address, table.shape) for address, table in memory)]
    digest = hashlib.sha256(repr((emulator, layout)).encode())
    for table in (registers, *(table for _, table in memory)):
        digest.update(np.ascontiguousarray(table).data)
    return digest.digest()


def recalled(key: bytes) -> Raw | None:
    """How that run ended, if it is remembered."""
    raw = _ended.get(key)
    return raw and _copy(raw)


def remember(key: bytes, raw: Raw) -> None:
    """Keeps the end of a run, if it was long."""
    if raw["elapsed"].max(initial=0) >= LONG_CYCLES and raw["memory"].size <= _MAX_OUTPUT_BYTES:
        _ended[key] = _copy(raw)
        if len(_ended) > _KEPT:
            _ended.popitem(last=False)


def _copy(raw: Raw) -> Raw:
    return {name: values.copy() for name, values in raw.items()}
