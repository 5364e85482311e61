"""Deciding a tier. Everything here is a function of records and a time, with no I/O."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from atlas_receipts.trust.rules import DAY, Policy, Tier
from atlas_store.words import counted


@dataclass(frozen=True)
class AgentChange:
    """What became of one commit's agent lines in one scope. Times are seconds since the epoch."""

    merged_at: float
    proven: bool
    """Whether it has a passing receipt."""
    edited_at: float = math.inf
    reverted_at: float = math.inf


@dataclass(frozen=True)
class Scope:
    """A folder's tier and the evidence for it."""

    path: str
    tier: Tier
    changes: int
    proven: int
    """The changes that have a passing receipt."""
    clean: int
    """Of the proven changes, those that were neither edited nor reverted."""
    reverts: int
    next: str
    """The open case, in words."""


def judge(path: str, changes: Sequence[AgentChange], policy: Policy, now: float) -> Scope:
    """Where a scope stands. What happens after `now` has no part in it."""
    merged = [change for change in changes if change.merged_at <= now]
    reverted = [change for change in merged if change.reverted_at <= now]
    proven, clean = _record(merged, policy, now)
    tier = _tier(merged, policy, now)
    if tier is Tier.T2:
        case = f"{path} has earned T2, with {clean} of {counted(proven, 'proven change')} clean"
    else:
        case = _open_case(path, merged, policy, now)
    return Scope(path, tier, len(merged), proven, clean, len(reverted), case)


def _tier(changes: Sequence[AgentChange], policy: Policy, now: float) -> Tier:
    while _merges_needed(*_record(changes, policy, now), policy) == 0:
        recent = _recent_reverts(changes, policy, now)
        if not recent:
            return Tier.T2
        if any(_demotes(change, policy) for change in recent):
            break
        # A late revert bars promotion but does not demote: the scope keeps what it had.
        now = math.nextafter(max(change.reverted_at for change in recent), -math.inf)
    return Tier.T1


def _record(changes: Sequence[AgentChange], policy: Policy, now: float) -> tuple[int, int]:
    """How many changes are proven, and how many of those are clean."""
    proven = [change for change in changes if change.proven and change.merged_at <= now]
    return len(proven), sum(
        change.reverted_at > now
        and change.edited_at > min(now, change.merged_at + policy.rework_days * DAY)
        for change in proven
    )


def _merges_needed(proven: int, clean: int, policy: Policy) -> int | None:
    """The fewest clean merges that meet both thresholds. None if no number of them can."""
    lacking = policy.min_clean_percent * proven - 100 * clean
    gain = 100 - policy.min_clean_percent
    if lacking > 0 and not gain:
        return None
    return max(policy.min_changes - proven, math.ceil(lacking / gain) if lacking > 0 else 0)


def _recent_reverts(
    changes: Sequence[AgentChange], policy: Policy, now: float
) -> list[AgentChange]:
    return [each for each in changes if 0 <= now - each.reverted_at < policy.revert_free_days * DAY]


def _demotes(change: AgentChange, policy: Policy) -> bool:
    return change.reverted_at - change.merged_at <= policy.demotion_days * DAY


def _open_case(path: str, changes: Sequence[AgentChange], policy: Policy, now: float) -> str:
    proven, clean = _record(changes, policy, now)
    needed = _merges_needed(proven, clean, policy)
    if needed is None:
        return f"{path} cannot reach T2 while the policy asks that every change be clean"
    steps = [counted(needed, "clean merge")] if needed else []
    if recent := _recent_reverts(changes, policy, now):
        since = now - max(change.reverted_at for change in recent)
        steps.append(
            f"{counted(math.ceil(policy.revert_free_days - since / DAY), 'day')} with no revert"
        )
    case = f"{path} is {' and '.join(steps)} from T2"
    if needed and (unproven := len(changes) - proven):
        case += f"; {counted(unproven, 'change')} had no passing receipt"
    return case
