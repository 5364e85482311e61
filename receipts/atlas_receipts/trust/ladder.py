"""Evaluating the ladder: the default branch's history, the receipts and the policy, together."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime

from atlas_receipts.standing import passing_commits
from atlas_receipts.trust.outcomes import changes_by_scope
from atlas_receipts.trust.policy import Policy, Scope, judge
from atlas_receipts.trust.scan import scan
from atlas_store.config import Config
from atlas_store.errors import UsageError
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo

_USUAL_BRANCHES = ("main", "master", "trunk")
_REMOTE = "refs/remotes/origin/"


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


def _default_branch(repo: Repo, policy: Policy) -> tuple[str, str] | None:
    """The name and the tip of the branch on which trust is earned."""
    if policy.branch:
        if found := _newer_of_local_and_remote(repo, policy.branch):
            return found
        raise UsageError(
            f"trust.branch is {policy.branch!r}, and this clone has no such branch.",
            "Fetch it, or name another with `atlas config set trust.branch NAME`.",
        )
    of_origin = _target(repo, f"{_REMOTE}HEAD").removeprefix(_REMOTE)
    current = _target(repo, "HEAD").removeprefix("refs/heads/")
    for name in filter(None, (of_origin, *_USUAL_BRANCHES, current)):
        if found := _newer_of_local_and_remote(repo, name):
            return found
    return ("HEAD", head) if (head := repo.head()) else None


def _newer_of_local_and_remote(repo: Repo, name: str) -> tuple[str, str] | None:
    """Somebody who works on feature branches fetches often, and seldom updates the local one."""
    local, remote = repo.find_commit(f"refs/heads/{name}"), repo.find_commit(_REMOTE + name)
    if local and (remote in (None, local) or repo.git("rev-list", "-1", local, f"^{remote}", "--")):
        return name, local
    return (f"origin/{name}", remote) if remote else None


def _target(repo: Repo, reference: str) -> str:
    return os.fsdecode(repo.git("symbolic-ref", "--quiet", reference, ok=(0, 1))).strip()
