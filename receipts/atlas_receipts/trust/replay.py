"""Playing a scope's record forward, to find every rise and fall of its tier. No I/O.

No tier is carried from one evaluation to the next, so the same changes give the same events.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from atlas_receipts.trust.evidence import AgentChange, Record, Tally
from atlas_receipts.trust.rules import DAY, Policy, Tier
from atlas_store.words import counted


class Kind(StrEnum):
    """What happened to a scope."""

    PROMOTED = "promoted"
    DEMOTED = "demoted"
    """By a revert, which also opens a careful window."""
    CAREFUL = "careful"
    """Such a revert at T1, where there is no tier to take."""
    LAPSED = "lapsed"
    """Too few of its changes stayed clean."""
    DECAYED = "decayed"
    CAPPED = "capped"
    UNCAPPED = "uncapped"


@dataclass(frozen=True)
class Event:
    """One entry of the log. Its tiers are those after it."""

    at: float
    scope: str
    kind: Kind
    earned: Tier
    tier: Tier
    """`earned`, under the caps of that time."""
    reason: str
    commit: str | None = None
    """The merge, edit or revert that caused it. None if only time did."""
    author: str | None = None
    """For a promotion, the address of whoever wrote the last proven change."""


def replay(scope: str, changes: Sequence[AgentChange], policy: Policy) -> list[Event]:
    """A scope's events without caps, in order, to the last that time alone would bring."""
    return [*_Replay(scope, changes, policy).events()]


def careful_until(event: Event, policy: Policy) -> float:
    """The end of the careful window that an event opens, or 0."""
    opens = event.kind in (Kind.DEMOTED, Kind.CAREFUL)
    return event.at + policy.careful_days * DAY if opens else 0


class _Replay:
    def __init__(self, scope: str, changes: Sequence[AgentChange], policy: Policy) -> None:
        self._scope, self._policy, self._top = scope, policy, policy.top_of(scope)
        self._record = Record(changes, policy)
        self._tier = Tier.T1
        self._careful_until = -math.inf
        self._author: str | None = None
        self._merged = {each.merged_at: each for each in changes if each.proven}
        self._spoilers: dict[float, str] = {}
        # A commit that reverts several changes takes one tier.
        self._demotions: dict[float, dict[str, AgentChange]] = defaultdict(dict)
        for each in changes:
            self._spoilers.update(filter(None, (each.edited, each.reverted)))
            if each.reverted and each.reverted.at - each.merged_at <= policy.demotion_days * DAY:
                self._demotions[each.reverted.at][each.reverted.commit] = each

    def events(self) -> Iterator[Event]:
        for now in self._moments():
            tally = self._record.at(now)
            if merged := self._merged.get(now):
                self._author = merged.author
            yield from self._demote(now)
            yield from self._fall(now, tally)
            if now >= self._careful_until and now not in self._demotions:
                yield from self._rise(now, tally, merged)

    def _moments(self) -> list[float]:
        """Every time at which a threshold can be crossed."""
        record, policy = self._record, self._policy
        waits = [policy.bar(tier).revert_free_days for tier in (Tier.T2, Tier.T3)]
        after = (
            at + days * DAY for at in record.reverted for days in (0, policy.careful_days, *waits)
        )
        idle = (at + policy.idle_days * DAY for at in record.merged)
        return sorted({*record.merged, *record.spoilt, *record.expired, *after, *idle})

    def _demote(self, now: float) -> Iterator[Event]:
        for commit, change in self._demotions.get(now, {}).items():
            kind = Kind.DEMOTED if self._tier > Tier.T1 else Kind.CAREFUL
            self._tier = max(self._tier.step(-1), Tier.T1)
            self._careful_until = now + self._policy.careful_days * DAY
            days = int((now - change.merged_at) // DAY)
            when = f"after {counted(days, 'day')}" if days else "within a day"
            yield self._event(now, kind, f"{change.commit[:10]} was reverted {when}", commit)

    def _fall(self, now: float, tally: Tally) -> Iterator[Event]:
        before = self._tier
        while self._tier > Tier.T1 and not self._supports(tally, self._tier):
            self._tier = self._tier.step(-1)
        if self._tier is before:
            return
        if tally.days_idle >= self._policy.idle_days:
            reason = f"no proven change for {counted(self._policy.idle_days, 'day')}"
            yield self._event(now, Kind.DECAYED, reason)
        elif commit := self._spoilers.get(now):
            yield self._event(now, Kind.LAPSED, f"only {_share(tally)}", commit)
        else:
            yield self._event(now, Kind.DECAYED, f"old changes left the record: {_share(tally)}")

    def _rise(self, now: float, tally: Tally, merged: AgentChange | None) -> Iterator[Event]:
        while self._tier < self._top and self._supports(tally, above := self._tier.step(1)):
            if tally.days_revert_free < self._policy.bar(above).revert_free_days:
                return
            self._tier = above
            commit = merged.commit if merged else None
            yield self._event(now, Kind.PROMOTED, _share(tally), commit, self._author)

    def _supports(self, tally: Tally, tier: Tier) -> bool:
        is_fresh = tally.days_idle < self._policy.idle_days
        return is_fresh and tally.merges_needed(self._policy.bar(tier)) == 0

    def _event(
        self, now: float, kind: Kind, why: str, commit: str | None = None, author: str | None = None
    ) -> Event:
        return Event(now, self._scope, kind, self._tier, self._tier, why, commit, author)


def _share(tally: Tally) -> str:
    return f"{tally.clean:,} of {counted(tally.proven, 'proven change')} clean"
