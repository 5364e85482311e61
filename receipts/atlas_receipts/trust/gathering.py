"""Gathering the agent changes of a branch from git, the ledger and the receipts."""

import time
from collections.abc import Mapping, Sequence

from atlas_miners.mainline.landings import MAX_LANDINGS, landings
from atlas_miners.mainline.reverts import find_reverts
from atlas_receipts.standing import passing_commits
from atlas_receipts.trust.credited import credited_in, with_rework
from atlas_receipts.trust.evidence import AgentChange
from atlas_receipts.trust.judging import earned_at
from atlas_receipts.trust.outcomes import History, changes_by_scope
from atlas_receipts.trust.replay import Event
from atlas_receipts.trust.rules import Policy
from atlas_receipts.trust.scan import scan
from atlas_receipts.trust.tiers import Tiers, remember
from atlas_store.config import Config
from atlas_store.progress import Progress
from atlas_store.repo import Repo


def gather(
    repo: Repo, tip: str, policy: Policy, progress: Progress, *, afresh: bool = False
) -> tuple[dict[str, list[AgentChange]], tuple[str, ...]]:
    """The changes by scope, and why there may be more."""
    row = landings(repo, tip)
    recorded = scan(repo, row, progress, afresh=afresh)
    credited = credited_in(repo, row, progress)
    can_earn = {commit for commit, files in recorded.items() if any(f.added for f in files)}
    can_earn |= {c for c, files in credited.items() if any(policy.earns(f.grade) for f in files)}
    passing = passing_commits(repo, can_earn)
    places = {landing.commit.id: at for at, landing in enumerate(row)}
    for commit in passing & credited.keys():
        onward = row[places[commit] :]
        credited[commit] = [
            *with_rework(repo, onward, credited[commit], policy.rework_days, progress)
        ]
    first = min((places[commit] for commit in (*can_earn, *credited)), default=len(row))
    reverts = find_reverts(repo, row[first:], progress, policy.demotion_days)
    history = History(row[first:], recorded, credited, reverts, passing)
    return changes_by_scope(history, policy), _caveats(repo, len(row))


def remember_earned(
    repo: Repo, config: Config, tip: str, events: Mapping[str, Sequence[Event]]
) -> Tiers:
    """Keep what each scope's events have led to by now, for the hooks."""
    policy, now = Policy(**config["trust"]), time.time()
    earned = {path: earned_at(own, policy, now) for path, own in events.items() if own}
    tiers = Tiers(repo, policy, now, earned, tip)
    remember(tiers, config)
    return tiers


def _caveats(repo: Repo, read: int) -> tuple[str, ...]:
    if repo.is_shallow:
        return (
            "this clone is shallow, so older changes are missing. Run `git fetch --unshallow`.",
        )
    if read == MAX_LANDINGS:
        return (f"only the last {MAX_LANDINGS:,} commits of the branch were read.",)
    return ()
