"""Why a path has its tier."""

import os
from dataclasses import dataclass

from atlas_receipts.trust.evidence import AgentChange, Outcome
from atlas_receipts.trust.judging import Scope, judge
from atlas_receipts.trust.ladder import Ladder
from atlas_receipts.trust.replay import Event
from atlas_receipts.trust.rules import Tier
from atlas_receipts.trust.tiers import Cap, Earned, policy_caps
from atlas_store.patterns import ROOT
from atlas_store.words import iso


@dataclass(frozen=True)
class ShownChange:
    """An agent change, as far as its fate is known at the time of the ladder."""

    commit: str
    merged_at: str
    title: str
    agents: tuple[str, ...]
    evidence: str
    proven: bool
    outcome: Outcome
    by: str | None
    """The commit that edited or reverted it. It is `commit` for an edit before the merge."""


@dataclass(frozen=True)
class Explanation:
    """A path's tier, with the record of its scope. The lists are latest first."""

    path: str
    exists: bool
    tier: Tier
    reason: str
    caps: tuple[Cap, ...]
    scope: Scope
    changes: tuple[ShownChange, ...]
    events: tuple[Event, ...]
    scopes_below: tuple[str, ...]
    """Those in a folder that have records of their own."""


def explain(ladder: Ladder, name: str) -> Explanation:
    """For a file or folder, named from the root."""
    tiers, path = ladder.tiers, _as_path(ladder, name)
    grant = tiers.at(path)
    scope = next((each for each in ladder.scopes if each.path == grant.scope), None) or judge(
        grant.scope, (), Earned(Tier.T1, 0), tiers.mines or (), tiers.policy, tiers.now
    )
    inner = [c for c in scope.caps if c.path in (scope.path, path) or path == scope.path]
    return Explanation(
        path,
        os.path.lexists(tiers.repo.root / name),
        grant.tier,
        grant.reason,
        tuple(dict.fromkeys([*policy_caps(tiers.policy, path), *inner])),
        scope,
        tuple(_shown(each, tiers.now) for each in reversed(ladder.changes.get(scope.path, ()))),
        tuple(event for event in reversed(ladder.events) if event.scope == scope.path),
        tuple(sorted(scopes_under(ladder, name) - {scope.path})),
    )


def scopes_under(ladder: Ladder, name: str) -> set[str]:
    """The scope of a file or folder, and every scope with a record in that folder."""
    path = _as_path(ladder, name)
    below = (each.path for each in ladder.scopes if path == ROOT or each.path.startswith(path))
    return {ladder.tiers.policy.scope_of(path), *(below if path.endswith("/") else ())}


def _as_path(ladder: Ladder, name: str) -> str:
    """A folder's name ends in `/`. One that was deleted is known by its record."""
    was_folder = any(scope.path.startswith(f"{name}/") for scope in ladder.scopes)
    return f"{name}/" if was_folder or os.path.isdir(ladder.tiers.repo.root / name) else name


def _shown(change: AgentChange, now: float) -> ShownChange:
    outcome = change.outcome(now)
    later = {Outcome.REVERTED: change.reverted, Outcome.EDITED: change.edited}.get(outcome)
    facts = (change.title, change.agents, change.evidence, change.proven, outcome)
    return ShownChange(change.commit, iso(change.merged_at), *facts, later and later.commit)
