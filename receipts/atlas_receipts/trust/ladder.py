"""Evaluating the ladder: the default branch's history, the receipts and the policy, together."""

from dataclasses import dataclass
from datetime import UTC, datetime

from atlas_receipts.standing import passing_commits
from atlas_receipts.trust.outcomes import changes_by_scope
from atlas_receipts.trust.policy import Policy, Scope, judge
from atlas_receipts.trust.scan import scan
from atlas_store.branches import Branch, current_branch, default_branch, find_branch
from atlas_store.config import Config
from atlas_store.errors import UsageError
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo


@dataclass(frozen=True)
class Ladder:
    """Every scope in which an agent's change was merged. Any other is at T1."""

    branch: str | None
    """None before the first commit."""
    as_of: datetime
    scopes: tuple[Scope, ...]


def evaluate_trust(
    repo: Repo,
    config: Config,
    as_of: datetime | None = None,
    progress: Progress = silent,
    *,
    afresh: bool = False,
) -> Ladder:
    """The tiers at a time, by default now. A commit is read only once, unless `afresh`."""
    policy = Policy(**config["trust"])
    as_of = as_of or datetime.now(UTC)
    if (found := _default_branch(repo, policy)) is None:
        return Ladder(None, as_of, ())
    branch, tip = found
    commits = scan(repo, tip, progress, afresh=afresh)
    candidates = {commit.id for commit in commits if any(file.added for file in commit.files)}
    changes = changes_by_scope(commits, passing_commits(repo, candidates), policy)
    scopes = (judge(path, changes[path], policy, as_of.timestamp()) for path in sorted(changes))
    return Ladder(branch, as_of, tuple(scope for scope in scopes if scope.changes))


def _default_branch(repo: Repo, policy: Policy) -> Branch | None:
    """The branch on which trust is earned."""
    if policy.branch:
        if found := find_branch(repo, policy.branch):
            return found
        raise UsageError(
            f"trust.branch is {policy.branch!r}, and this clone has no such branch.",
            "Fetch it, or name another with `atlas config set trust.branch NAME`.",
        )
    return default_branch(repo) or current_branch(repo)
