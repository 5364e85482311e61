"""A scope's agent changes, and what they add up to at any time. No I/O."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from atlas_receipts.trust.rules import DAY, Bar, Policy


class Outcome(StrEnum):
    """What a change is worth, worst first."""

    REVERTED = "reverted"
    EDITED = "edited"
    DECLARED = "declared"
    UNPROVEN = "unproven"
    CLEAN = "clean"


class Later(NamedTuple):
    """A commit that edited or reverted a change."""

    at: float
    commit: str


@dataclass(frozen=True)
class AgentChange:
    """What became of one commit's agent work in one scope. Times are seconds since the epoch."""

    commit: str
    merged_at: float
    proven: bool
    """Whether it can earn: it has a passing receipt, and evidence that policy lets earn."""
    edited: Later | None = None
    """Only an edit before the merge, or within the days that count as rework."""
    reverted: Later | None = None
    evidence: str = "recorded"
    agents: tuple[str, ...] = ()
    title: str = ""
    author: str = ""

    def outcome(self, now: float) -> Outcome:
        """As far as it is known by then."""
        if self.reverted and self.reverted.at <= now:
            return Outcome.REVERTED
        if self.edited and self.edited.at <= now:
            return Outcome.EDITED
        if self.proven:
            return Outcome.CLEAN
        return Outcome.DECLARED if self.evidence == "declared" else Outcome.UNPROVEN


class Tally(NamedTuple):
    """A record at one time."""

    proven: int
    clean: int
    days_idle: float
    """Since the last proven change."""
    days_revert_free: float

    def merges_needed(self, bar: Bar) -> int | None:
        """The fewest clean merges that meet a bar's count and share. None if no number can."""
        lacking = bar.clean_percent * self.proven - 100 * self.clean
        gain = 100 - bar.clean_percent
        if lacking > 0 and not gain:
            return None
        return max(bar.changes - self.proven, math.ceil(lacking / gain) if lacking > 0 else 0)


class Record:
    """Tallies of some changes, each found by bisection, as a replay asks for thousands."""

    def __init__(self, changes: Sequence[AgentChange], policy: Policy) -> None:
        proven = [(each, each.merged_at + policy.record_days * DAY) for each in changes]
        proven = [(each, expiry) for each, expiry in proven if each.proven]
        spoilt = [(_spoilt_at(each), expiry) for each, expiry in proven]
        self.merged = sorted(each.merged_at for each, _ in proven)
        self.expired = sorted(expiry for _, expiry in proven)
        self.spoilt = sorted(at for at, expiry in spoilt if at < expiry)
        self.reverted = sorted(each.reverted.at for each in changes if each.reverted)
        self._spoilt_expired = sorted(expiry for at, expiry in spoilt if at < expiry)

    def at(self, now: float) -> Tally:
        """What happens after `now` has no part in it."""
        proven = bisect_right(self.merged, now) - bisect_right(self.expired, now)
        spoilt = bisect_right(self.spoilt, now) - bisect_right(self._spoilt_expired, now)
        idle, revert_free = (_days_since(times, now) for times in (self.merged, self.reverted))
        return Tally(proven, proven - spoilt, idle, revert_free)


def _spoilt_at(change: AgentChange) -> float:
    return min((later.at for later in (change.edited, change.reverted) if later), default=math.inf)


def _days_since(times: Sequence[float], now: float) -> float:
    past = bisect_right(times, now)
    return (now - times[past - 1]) / DAY if past else math.inf
