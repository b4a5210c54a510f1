"""Scores errors with heavy tails, so that a few wild ones do not outvote the rest."""

from __future__ import annotations

import numpy as np

from leaklab._runtime import Array


def student_misfit(squares: Array, terms: int, freedom: float) -> Array:
    """Minus the log-density of Student's t, but for a constant, from sums of whitened squares."""
    return np.asarray((freedom + terms) / 2 * np.log1p(squares / freedom))
