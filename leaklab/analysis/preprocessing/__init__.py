"""Preprocessing. Each step gives a trace set that is computed as it is read, and records itself."""

from leaklab.analysis.preprocessing.alignment import align
from leaklab.analysis.preprocessing.cutting import crop, select
from leaklab.analysis.preprocessing.filters import (
    bandpass,
    decimate,
    highpass,
    integrate,
    lowpass,
    moving_average,
)
from leaklab.analysis.preprocessing.whole_rows import fft, normalise

__all__ = [
    "align",
    "bandpass",
    "crop",
    "decimate",
    "fft",
    "highpass",
    "integrate",
    "lowpass",
    "moving_average",
    "normalise",
    "select",
]
