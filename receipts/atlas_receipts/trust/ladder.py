"""Evaluating the ladder: the default branch's history, receipts, landmines and policy, together."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from atlas_miners.scars.survey import survey, survey_at
from atlas_receipts.trust.evidence import AgentChange
from atlas_receipts.trust.gathering import gather, remember_earned
from atlas_receipts.trust.judging import Scope, Sighting, earned_at, judge, log_of
from atlas_receipts.trust.replay import Event, replay
from atlas_receipts.trust.rules import Policy
from atlas_receipts.trust.sightings import note_sightings, sightings_until
from atlas_receipts.trust.tiers import Mine, Tiers, trust_branch
from atlas_store.config import Config
from atlas_store.errors import GitError
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo


@dataclass(frozen=True)
class Ladder:
    """Every scope in which an agent's change was merged. Any other has earned T1."""

    branch: str | None
    """None before the first commit."""
    as_of: datetime
    tiers: Tiers
    scopes: tuple[Scope, ...]
    changes: Mapping[str, Sequence[AgentChange]]
    """By scope, those merged by `as_of`."""
    events: tuple[Event, ...]
    """Oldest first. A scope's tier at any time is that of its last event before, or T1."""
    caveats: tuple[str, ...]


def evaluate_trust(
    repo: Repo,
    config: Config,
    as_of: datetime | None = None,
    progress: Progress = silent,
    *,
    afresh: bool = False,
) -> Ladder:
    """The ladder at a time, by default now. A commit is read only once, unless `afresh`.

    Only an evaluation of the present is kept, for `known_tiers` and for the log of caps.
    """
    policy = Policy(**config["trust"])
    branch = trust_branch(repo, policy)
    found, caveats = (
        gather(repo, branch.tip, policy, progress, afresh=afresh) if branch else ({}, ())
    )
    now = as_of.timestamp() if as_of else time.time()
    changes = {path: [c for c in found[path] if c.merged_at <= now] for path in sorted(found)}
    changes = {path: merged for path, merged in changes.items() if merged}
    events = {path: replay(path, found[path], policy) for path in found}
    if branch and not as_of:
        remember_earned(repo, config, branch.tip, events)
    try:
        mines = _landmines(repo, config, as_of, progress) if changes else None
    except GitError as error:
        mines, caveats = None, (*caveats, f"landmines were not checked. {error.cause}")
    earned = {path: earned_at(events[path], policy, now) for path in changes}
    scopes = [judge(path, changes[path], earned[path], mines, policy, now) for path in changes]
    seen = _sightings(repo, scopes, now, keep=not as_of)
    log = (e for path in changes for e in log_of(path, events[path], seen[path], policy))
    return Ladder(
        branch.name if branch else None,
        datetime.fromtimestamp(now, UTC),
        Tiers(repo, policy, now, earned, mines=mines),
        tuple(scopes),
        changes,
        tuple(sorted((event for event in log if event.at <= now), key=lambda event: event.at)),
        caveats,
    )


def _landmines(
    repo: Repo, config: Config, as_of: datetime | None, progress: Progress
) -> list[Mine] | None:
    """None if no history could be mined, as in a partial clone."""
    if as_of is None:
        found = survey_at(repo, config, repo.head(), progress)
    else:
        found = survey(repo, config, as_of.timestamp(), progress)
    mines = [Mine(each.path, each.symbol, each.level) for each in found.landmines if each.level]
    return mines if found.commits else None


def _sightings(
    repo: Repo, scopes: Sequence[Scope], now: float, *, keep: bool
) -> dict[str, list[Sighting]]:
    """What earlier evaluations saw of landmines' caps, and what this one sees that is new."""
    seen, new = sightings_until(repo, now), {}
    for scope in scopes:
        caps = [cap for cap in scope.caps if cap.path == scope.path and cap.kind != "policy"]
        was_capped = any(last.reason for last in seen[scope.path][-1:])
        if bool(caps) != was_capped and all(cap.kind == "landmine" for cap in caps):
            new[scope.path] = Sighting(now, caps[0].reason if caps else None)
            seen[scope.path].append(new[scope.path])
    if keep:
        note_sightings(repo, new)
    return seen
