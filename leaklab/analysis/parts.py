"""Accumulates consecutive parts of a trace set apart, in as few passes as memory allows.

A simulator takes as long for one row as for a full batch, so a pass for each small part would
repeat its work many times.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, Self

from leaklab._runtime import Progress
from leaklab.analysis import streaming
from leaklab.analysis.streaming import A
from leaklab.captures.traceset import Batch, TraceSet


class _Parts(Generic[A]):
    """An accumulator for the rows between each two ``edges``, made when its first row comes."""

    def __init__(self, make_accumulator: Callable[[], A], edges: Sequence[int]) -> None:
        self._make, self._edges = make_accumulator, edges
        self._by_top: dict[int, A] = {}

    def take(self, top: int) -> A:
        """Hands over the part that starts at row ``top``."""
        return self._by_top.pop(top) if top in self._by_top else self._make()

    def _part(self, top: int) -> A:
        if top not in self._by_top:
            self._by_top[top] = self._make()
        return self._by_top[top]

    def update(self, batch: Batch) -> None:
        for top, stop in itertools.pairwise(self._edges):
            rows = range(max(top, batch.first_row), min(stop, batch.first_row + len(batch)))
            if rows:
                cut = slice(rows.start - batch.first_row, rows.stop - batch.first_row)
                data = {name: values[cut] for name, values in batch.data.items()}
                self._part(top).update(
                    Batch(batch.traces[cut], data, rows.start, batch.first_sample)
                )

    def merge(self, other: Self) -> None:
        for top, accumulator in other._by_top.items():
            self._part(top).merge(accumulator)


def accumulate_parts(
    source: TraceSet,
    make_accumulator: Callable[[], A],
    edges: Sequence[int],
    *,
    at_once: int,
    samples: range | None,
    progress: Progress | None,
    max_bytes: int,
) -> Iterator[A]:
    """Yields an accumulator for the rows between each two of the rising ``edges``.

    A pass fills ``at_once`` of them. Delete each before asking for the next.
    """

    def report(top: int, done: float, _: float) -> None:
        if progress:
            progress(top + done, len(source))

    for first in range(0, len(edges) - 1, at_once):
        own = edges[first : first + at_once + 1]
        parts = streaming.accumulate(
            source,
            functools.partial(_Parts, make_accumulator, own),
            rows=range(own[0], own[-1]),
            samples=samples,
            progress=functools.partial(report, own[0]),
            max_bytes=max_bytes,
        )
        for top in own[:-1]:
            yield parts.take(top)
