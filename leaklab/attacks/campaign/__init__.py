"""Fault campaigns: inject, count the outcomes, and try for the key."""

from leaklab.attacks.campaign.result import FaultResult as FaultResult
from leaklab.attacks.campaign.run import fault as fault
