"""Attacks. They see only what an attacker would have."""

from leaklab.attacks.campaign import FaultResult, fault
from leaklab.attacks.differential.attacks import dfa, sifa
from leaklab.attacks.differential.results import DfaResult, SifaResult
from leaklab.attacks.finishing.result import PowerResult
from leaklab.attacks.playing.api import list_scenarios, play
from leaklab.attacks.playing.result import ScenarioResult
from leaklab.attacks.power.unprofiled import cpa, dpa, lra
from leaklab.attacks.profiled.matching import template
from leaklab.attacks.profiled.profile import Profile
from leaklab.attacks.profiled.storage import load_profile
from leaklab.attacks.profiled.training import profile
from leaklab.attacks.scanning.api import scan
from leaklab.attacks.scanning.result import ScanResult
from leaklab.attacks.timed.api import timing
from leaklab.attacks.timed.result import TimingAttackResult

__all__ = [
    "DfaResult",
    "FaultResult",
    "PowerResult",
    "Profile",
    "ScanResult",
    "ScenarioResult",
    "SifaResult",
    "TimingAttackResult",
    "cpa",
    "dfa",
    "dpa",
    "fault",
    "list_scenarios",
    "load_profile",
    "lra",
    "play",
    "profile",
    "scan",
    "sifa",
    "template",
    "timing",
]
