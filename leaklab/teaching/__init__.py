"""The course: its lessons, their exercises and cell magics, and challenges to mark."""

from leaklab.teaching.aids import AES_SBOX, weight
from leaklab.teaching.challenges import make_challenge
from leaklab.teaching.course import write_course
from leaklab.teaching.exercises import blank, check
from leaklab.teaching.marking import mark_challenge

__all__ = [
    "AES_SBOX",
    "blank",
    "check",
    "make_challenge",
    "mark_challenge",
    "weight",
    "write_course",
]
