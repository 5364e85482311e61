"""From what commits did to lines, what became of each agent change. There is no I/O here."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from atlas_receipts.trust.policy import DAY, AgentChange, Policy
from atlas_receipts.trust.scan import CommitFacts


@dataclass(eq=False)
class _Followed:
    scope: str
    commit: CommitFacts
    lines: dict[str, int] = field(default_factory=dict)
    """How many lines each edit brought."""
    edited_at: float = math.inf
    reverted_at: float = math.inf


def changes_by_scope(
    commits: Sequence[CommitFacts], passing: Collection[str], policy: Policy
) -> dict[str, list[AgentChange]]:
    """Each scope's agent changes. `passing` are the commits that have a passing receipt."""
    by_commit: dict[str, list[_Followed]] = {}
    by_edit: dict[str, list[_Followed]] = defaultdict(list)
    for commit in commits:
        touched = {each for file in commit.files for edit in file.lost for each in by_edit[edit]}
        reverted = {each for each in touched if _undoes(commit, each, policy)}
        reverted.update(each for named in commit.reverts for each in by_commit.get(named, ()))
        for each in touched:
            each.edited_at = min(each.edited_at, commit.committed_at)
        for each in reverted:
            each.reverted_at = min(each.reverted_at, commit.committed_at)
        # A revert may bring back an agent's older lines, which is no new change.
        by_commit[commit.id] = [] if commit.says_revert else _changes_in(commit, policy)
        for each in by_commit[commit.id]:
            for edit in each.lines:
                by_edit[edit].append(each)
    scopes = defaultdict(list)
    for each in (each for followed in by_commit.values() for each in followed):
        proven = each.commit.id in passing
        change = AgentChange(each.commit.committed_at, proven, each.edited_at, each.reverted_at)
        scopes[each.scope].append(change)
    return scopes


def _changes_in(commit: CommitFacts, policy: Policy) -> list[_Followed]:
    changes: dict[str, _Followed] = {}
    for file in commit.files:
        if file.added:
            scope = policy.scope_of(file.path)
            change = changes.setdefault(scope, _Followed(scope, commit))
            change.lines.update(file.added)
            if file.altered:
                change.edited_at = commit.committed_at
    return list(changes.values())


def _undoes(commit: CommitFacts, change: _Followed, policy: Policy) -> bool:
    """Whether a commit that takes out some of a change's lines reverts it, by word or by deed."""
    if commit.says_revert:
        return True
    # Later on, deleting code without a word of reverting is ordinary upkeep.
    if commit.committed_at - change.commit.committed_at > policy.demotion_days * DAY:
        return False
    lost = {edit: n for file in commit.files if file.restores for edit, n in file.lost.items()}
    return all(lost.get(edit, -1) >= count for edit, count in change.lines.items())
