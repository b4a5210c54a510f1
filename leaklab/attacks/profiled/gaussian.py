"""Gaussian templates with one covariance for all classes, and their projection by LDA."""

from __future__ import annotations

from typing import Self

import numpy as np

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.attacks.profiled.networks import Network, PartModel
from leaklab.attacks.profiled.points import Points
from leaklab.captures.traceset import Batch
from leaklab.errors import InputError

#: Added to the noise of standardised points, so that constant or equal ones do no harm.
_RIDGE = 1e-6


class Scatter:
    """The accumulator of a template, for batches of the points' columns with ``labels``."""

    def __init__(self, points: Points, values: int) -> None:
        parts, width, _ = points.places.shape
        self._points = points
        self.counts = np.zeros((parts, values))
        self.sums = np.zeros((parts, values, width))
        self.products = np.zeros((parts, width, width))

    def update(self, batch: Batch) -> None:
        """Adds a batch."""
        kept, columns = self._points.standardised(batch)
        values = self.counts.shape[1]
        for part, labels in enumerate(batch.data["labels"][kept].T):
            inputs = self._points.inputs(columns, part)
            self.counts[part] += np.bincount(labels, minlength=values)
            for index, column in enumerate(inputs.T):
                self.sums[part, :, index] += np.bincount(labels, column, values)
            self.products[part] += inputs.T @ inputs

    def merge(self, other: Self) -> None:
        """Adds the traces that ``other`` has seen."""
        self.counts += other.counts
        self.sums += other.sums
        self.products += other.products

    def template(self, part: int, leakage: str, components: int | None) -> PartModel:
        """One part's template, on its ``components`` most telling directions if given."""
        counts, sums = self.counts[part], self.sums[part]
        means, fitted = _means(counts, sums, leakage)
        rows, width = int(counts.sum()), sums.shape[1]
        if rows - fitted < width:
            raise InputError(
                f"{rows:,} traces are too few for {width} points and {fitted} fitted means; "
                "record more, or choose fewer points or the leakage 'weight'"
            )
        cross = means.T @ sums
        residual = self.products[part] - cross - cross.T + (means.T * counts) @ means
        sizes, directions = np.linalg.eigh(residual / (rows - fitted))
        white = directions / np.sqrt(np.maximum(sizes, 0) + _RIDGE)
        if components is not None:
            spread = np.sqrt(counts)[:, None] * (means - sums.sum(axis=0) / rows) @ white
            white = white @ np.linalg.svd(spread, full_matrices=False)[2][:components].T
        # With a shared covariance, the log-likelihoods differ by an affine function of the trace.
        centres = means @ white
        layer = white @ centres.T, -0.5 * (centres**2).sum(axis=1)
        values = len(counts)
        return PartModel(Network((layer,)), np.arange(values), np.full(values, -np.log(values)))


def _means(counts: Array, sums: Array, leakage: str) -> tuple[Array, int]:
    """Every value's mean, and how many numbers were fitted for each point."""
    values = np.arange(len(counts), dtype=np.uint32)
    if leakage == "weight":
        terms = hamming_weight(values)[:, None]
    else:
        terms = (values[:, None] >> np.arange(int(values[-1]).bit_length())) & 1
    basis = np.hstack([np.ones((len(values), 1)), terms - terms.mean(axis=0)])
    means = basis @ np.linalg.lstsq((basis.T * counts) @ basis, basis.T @ sums, rcond=1e-10)[0]
    if leakage != "value":
        return means, basis.shape[1]
    seen = counts > 0
    means[seen] = sums[seen] / counts[seen, None]
    return means, int(seen.sum())
