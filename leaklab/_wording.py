"""Numbers as results write them."""

import math


def amount(count: float, noun: str) -> str:
    """``3,774 keys``, or a power of two where the digits would say nothing."""
    number = f"{count:,.0f}" if count < 10**12 else f"2^{math.log2(count):.1f}"
    return f"{number} {noun}{'' if count == 1 else 's'}"
