"""Where a scope stands at a time, its open case, and its log with caps. No I/O."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from atlas_receipts.trust.evidence import AgentChange, Outcome, Record, Tally
from atlas_receipts.trust.replay import Event, Kind, careful_until
from atlas_receipts.trust.rules import DAY, Policy, Tier
from atlas_receipts.trust.tiers import Cap, Earned, Mine, landmine_caps, policy_caps
from atlas_store.words import counted, iso


@dataclass(frozen=True)
class Scope:
    """A folder's tier and the evidence for it."""

    path: str
    tier: Tier
    earned: Tier
    """What the record supports, before any cap."""
    changes: int
    declared: int
    """The changes that only a commit's own words give to an agent."""
    proven: int
    """The changes in the record: they can earn, and are not too old."""
    clean: int
    """Of the proven changes, those that were neither edited nor reverted."""
    edited: int
    reverts: int
    caps: tuple[Cap, ...]
    """Those on the whole scope, and those on files in it."""
    careful_until: str | None
    next: str
    """The open case, in words."""


class Sighting(NamedTuple):
    """An evaluation found that landmines had begun to cap a scope, or had ceased to."""

    at: float
    reason: str | None


def earned_at(events: Sequence[Event], policy: Policy, now: float) -> Earned:
    """The tier that a scope's events have led to, and until when it holds."""
    past = [event for event in events if event.at <= now]
    tier = past[-1].earned if past else Tier.T1
    until = next((e.at for e in events[len(past) :] if e.earned < tier), math.inf)
    window = max(past, key=lambda event: careful_until(event, policy), default=None)
    if window is None or (end := careful_until(window, policy)) <= now:
        return Earned(tier, until)
    return Earned(tier, until, end, window.commit)


def judge(
    path: str,
    changes: Sequence[AgentChange],
    earned: Earned,
    mines: Collection[Mine] | None,
    policy: Policy,
    now: float,
) -> Scope:
    """Where a scope stands. What happens after `now` has no part in it."""
    merged = [change for change in changes if change.merged_at <= now]
    outcomes = Counter(change.outcome(now) for change in merged)
    tally, rung = Record(merged, policy).at(now), Tier(earned.tier)
    whole = [*policy_caps(policy, path), *landmine_caps(policy, path, mines)]
    files = sorted({mine.path for mine in mines or () if policy.scope_of(mine.path) == path})
    caps = dict.fromkeys([*whole, *(c for f in files for c in landmine_caps(policy, f, mines))])
    tier = min([rung, *(cap.tier for cap in whole)])
    case = _open_case(path, rung, tally, policy, (earned.careful_until - now) / DAY)
    return Scope(
        path,
        tier,
        rung,
        changes=len(merged),
        declared=sum(change.evidence == "declared" for change in merged),
        proven=tally.proven,
        clean=tally.clean,
        edited=outcomes[Outcome.EDITED],
        reverts=outcomes[Outcome.REVERTED],
        caps=tuple(caps),
        careful_until=iso(earned.careful_until) if earned.careful_until else None,
        next=f"{path} {case}{_held(whole, rung)}",
    )


def log_of(
    path: str, events: Sequence[Event], sightings: Sequence[Sighting], policy: Policy
) -> list[Event]:
    """A scope's events with its caps among them, each with the tier that then held."""
    limit = min((cap.tier for cap in policy_caps(policy, path)), default=Tier.T3)
    earned, is_capped, log = Tier.T1, False, []
    entries: list[Event | Sighting] = [*events, *sightings]
    for entry in sorted(entries, key=lambda each: each.at):
        if isinstance(entry, Event):
            event, earned = entry, entry.earned
        elif bool(entry.reason) == is_capped:
            continue
        else:
            is_capped = bool(entry.reason)
            kind = Kind.CAPPED if is_capped else Kind.UNCAPPED
            reason = entry.reason or "no landmine caps it any more"
            event = Event(entry.at, path, kind, earned, earned, reason)
        log.append(replace(event, tier=min(earned, limit, Tier.T1 if is_capped else limit)))
    return log


def _open_case(path: str, earned: Tier, tally: Tally, policy: Policy, days_careful: float) -> str:
    if earned >= policy.top_of(path):
        return f"has earned {earned}" + (", and T3 needs an opt-in" if earned is Tier.T2 else "")
    goal = earned.step(1)
    bar = policy.bar(goal)
    if (needed := tally.merges_needed(bar)) is None:
        return f"cannot reach {goal} while the policy asks that every change be clean"
    needed = max(needed, int(tally.days_idle >= policy.idle_days))
    steps = [counted(needed, "clean merge")] if needed else []
    if (days := max(bar.revert_free_days - tally.days_revert_free, days_careful)) > 0:
        steps.append(f"{counted(math.ceil(days), 'day')} with no revert")
    return f"is {' and '.join(steps or ['1 clean merge'])} from {goal}"


def _held(caps: Sequence[Cap], earned: Tier) -> str:
    """A cap is part of the case if it holds back this tier or the next."""
    cap = min(caps, key=lambda each: each.tier, default=None)
    if cap is None or cap.tier > earned:
        return ""
    cause = {"policy": "policy", "landmine": "landmines"}.get(cap.kind, "unknown landmines")
    return f"; capped at {cap.tier} by {cause}"
