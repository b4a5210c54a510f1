"""Remembers how the last long runs of a simulator ended, row by row.

An analysis opens several benches on the same first rows, and each runs them to learn their lengths
and outputs. On a long operation that would take longer than the recording. Traces are never kept.
"""

from __future__ import annotations

import collections
import hashlib
from collections.abc import Callable, Sequence

import numpy as np

from leaklab._runtime import Array
from leaklab.captures.bench import Raw

#: A shorter run, in a processor's cycles, is not worth remembering.
LONG_CYCLES = 1 << 21
#: Only an experiment's first rows run more than once, and they come in small batches.
_MAX_ROWS = 512
_KEPT_ROWS, _MAX_ROW_BYTES = 2048, 1 << 15

#: By the simulator's description and a hash of the row's inputs.
_ended: collections.OrderedDict[tuple[str, bytes], Raw] = collections.OrderedDict()


def has_ended(described: str) -> bool:
    """Whether a long run of that simulator is remembered."""
    return any(simulator == described for simulator, _ in list(_ended))


def run(
    described: str,
    tables: Sequence[Array],
    simulate: Callable[[Sequence[Array]], Raw],
    cycles: Callable[[Raw], Array],
) -> Raw:
    """What ``simulate(tables)`` gives. It runs only the rows that are not remembered.

    ``described`` must be all that decides, with a row of each table, how the row ends. ``cycles``
    gives the effort of each row, or 0 where it did not end well.
    """
    count = len(tables[0])
    if not 0 < count <= _MAX_ROWS:
        return simulate(tables)
    numbers = range(count) if has_ended(described) else ()
    rows = {n: row for n in numbers if (row := _ended.get(_key(described, tables, n)))}
    if new := [number for number in range(count) if number not in rows]:
        ends = simulate([table[new] for table in tables] if rows else tables)
        if sum(values[:1].nbytes for values in ends.values()) <= _MAX_ROW_BYTES:
            for at in np.flatnonzero(cycles(ends) >= LONG_CYCLES).tolist():
                _remember(_key(described, tables, new[at]), _row(ends, at))
        if not rows:
            return ends
        rows |= {number: _row(ends, at) for at, number in enumerate(new)}
    return {name: np.stack([rows[number][name] for number in range(count)]) for name in rows[0]}


def _key(described: str, tables: Sequence[Array], row: int) -> tuple[str, bytes]:
    digest = hashlib.sha256(repr([table.shape[1:] for table in tables]).encode())
    for table in tables:
        digest.update(table[row].tobytes())
    return described, digest.digest()


def _row(ends: Raw, at: int) -> Raw:
    return {name: np.array(values[at]) for name, values in ends.items()}


def _remember(key: tuple[str, bytes], row: Raw) -> None:
    _ended[key] = row
    if len(_ended) > _KEPT_ROWS:
        _ended.popitem(last=False)
