"""The assessments. Each module here lists its own in ``ASSESSMENTS``; nothing else names them."""

import importlib
import pkgutil

from leaklab.evaluation.assessments._base import Assessment as Assessment
from leaklab.evaluation.assessments._base import Column as Column
from leaklab.evaluation.assessments._base import Job as Job
from leaklab.evaluation.assessments._base import NotApplicable as NotApplicable
from leaklab.evaluation.assessments._base import Watch as Watch


def assessments() -> dict[str, Assessment]:
    """Every assessment by name, in the order of the table."""
    found: list[Assessment] = [
        one
        for module in pkgutil.iter_modules(__path__)
        if not module.name.startswith("_")
        for one in importlib.import_module(f"{__name__}.{module.name}").ASSESSMENTS
    ]
    return {one.name: one for one in sorted(found, key=lambda one: (one.position, one.name))}
