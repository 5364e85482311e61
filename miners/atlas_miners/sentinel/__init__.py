"""The Sentinel: does a change undo a colleague's recent work, or bring back reverted code?"""

from atlas_miners.sentinel.subject import Subject
from atlas_miners.sentinel.watch import Finding, Watch, watch

__all__ = ["Finding", "Subject", "Watch", "watch"]
