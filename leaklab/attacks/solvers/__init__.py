"""Fault solvers. The module or package named after a primitive holds its ``SOLVER``."""

import importlib
import pkgutil

from leaklab.attacks.solvers._base import FaultSolver as FaultSolver
from leaklab.attacks.solvers._narrowing import Narrowed as Narrowed
from leaklab.attacks.solvers._narrowing import NarrowingSolver as NarrowingSolver


def solver_names() -> list[str]:
    """The primitives that have a solver."""
    return sorted(m.name for m in pkgutil.iter_modules(__path__) if not m.name.startswith("_"))


def fault_solver(primitive: str) -> FaultSolver | None:
    """The solver for a primitive such as ``aes128``, or ``None`` if it has none."""
    if primitive not in solver_names():
        return None
    solver: FaultSolver = importlib.import_module(f"{__name__}.{primitive}").SOLVER
    return solver
