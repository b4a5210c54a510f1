"""What is evaluated: primitives, their implementations, and how those are built."""

from leaklab.targets.export import build
from leaklab.targets.scaffolding import scaffold
from leaklab.targets.target import Target, absent_targets, list_targets, load

__all__ = [
    "Target",
    "absent_targets",
    "build",
    "list_targets",
    "load",
    "scaffold",
]
