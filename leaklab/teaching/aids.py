"""The little mathematics that several lessons need."""

from __future__ import annotations

import numpy as np
import numpy.typing as npt

from leaklab._bits import hamming_weight
from leaklab._runtime import Array
from leaklab.targets.aes128.model import SBOX

#: The S-box of AES, as 256 bytes.
AES_SBOX: Array = SBOX.copy()


def weight(values: npt.ArrayLike) -> Array:
    """The number of ones in each of some whole numbers that are not negative."""
    words = np.asarray(values).astype(np.uint64)
    return hamming_weight(words.ravel()).astype(np.int64).reshape(words.shape)
