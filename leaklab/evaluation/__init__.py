"""Whole evaluations, made of the layers below."""

from leaklab.evaluation.api import evaluate
from leaklab.evaluation.papers._api import paper_tables
from leaklab.evaluation.results import Evaluation
from leaklab.evaluation.scoring.rank import KeyRank, key_rank
from leaklab.evaluation.scoring.repeats import score
from leaklab.evaluation.scoring.result import ScoreResult

__all__ = [
    "Evaluation",
    "KeyRank",
    "ScoreResult",
    "evaluate",
    "key_rank",
    "paper_tables",
    "score",
]
