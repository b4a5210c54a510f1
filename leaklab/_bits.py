"""Counts the bits of arrays, for every layer."""

import numpy as np

from leaklab._runtime import Array


def hamming_weight(values: Array) -> Array:
    """The number of set bits in each unsigned value, in the values' own type."""
    if hasattr(np, "bitwise_count"):  # from NumPy 2 on
        return np.asarray(np.bitwise_count(values), values.dtype)
    wide = values.dtype.type
    ones = np.iinfo(values.dtype).max
    values = values - ((values >> wide(1)) & wide(ones // 3))
    values = (values & wide(ones // 5)) + ((values >> wide(2)) & wide(ones // 5))
    values = (values + (values >> wide(4))) & wide(ones // 17)
    weights: Array = (values * wide(ones // 255)) >> wide(8 * values.itemsize - 8)
    return weights
