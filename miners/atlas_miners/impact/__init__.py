"""What may be affected by a change to some lines: their callers, and the tests that reach them."""

from atlas_miners.impact.change import impact_of_change
from atlas_miners.impact.findings import Caller, Impact, Subject
from atlas_miners.impact.reach import DEFAULT_DEPTH, impact
from atlas_miners.impact.targets import impact_of_targets

__all__ = [
    "DEFAULT_DEPTH",
    "Caller",
    "Impact",
    "Subject",
    "impact",
    "impact_of_change",
    "impact_of_targets",
]
