"""What may be affected by a change to some lines: their callers, and the tests that reach them."""

from atlas_miners.impact.reach import DEFAULT_DEPTH, Caller, Impact, Subject, impact
from atlas_miners.impact.targets import lines_of

__all__ = ["DEFAULT_DEPTH", "Caller", "Impact", "Subject", "impact", "lines_of"]
