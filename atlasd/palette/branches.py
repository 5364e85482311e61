"""The branches, newest first, and how each stands to the default branch and to its upstream."""

import os
import re
from dataclasses import dataclass
from datetime import datetime

from atlas_store.branches import Branch, default_branch
from atlas_store.repo import Repo

_FIELDS = (
    "refname:lstrip=2",
    "objectname",
    "HEAD",
    "committerdate:iso-strict",
    "upstream:short",
    "upstream:track",
    "worktreepath",
    "subject",
    "symref",
)
_FORMAT = "--format=" + "".join(f"%({field})%00" for field in _FIELDS)


@dataclass(frozen=True)
class BranchState:
    """One branch."""

    name: str
    commit: str
    current: bool
    date: str
    subject: str
    ahead: int | None
    behind: int | None
    """Commits, against the default branch. None if there is none."""
    upstream: str | None
    upstream_gone: bool
    to_push: int
    to_pull: int
    worktree: str | None
    """Another worktree in which it is checked out."""

    @property
    def time(self) -> float:
        return datetime.fromisoformat(self.date).timestamp()


@dataclass(frozen=True)
class Branches:
    """The newest branches."""

    default: str | None
    total: int
    branches: list[BranchState]


def list_branches(repo: Repo, limit: int, *, remote: bool) -> Branches:
    """The local branches, or those of the remotes. The one that is checked out comes first."""
    order = ("--sort=-committerdate", "--sort=-HEAD")
    listed = repo.git("for-each-ref", *order, _FORMAT, "refs/remotes" if remote else "refs/heads")
    rows = [row.split("\0") for row in os.fsdecode(listed).split("\0\n")[:-1]]
    rows = [row[:-1] for row in rows if not row[-1]]
    default = default_branch(repo)
    states = [_state(repo, row, default) for row in rows[:limit]]
    return Branches(default.name if default else None, len(rows), states)


def _state(repo: Repo, row: list[str], default: Branch | None) -> BranchState:
    name, commit, mark, date, upstream, track, worktree, subject = row
    ahead = behind = None
    if default:
        counts = repo.git("rev-list", "--left-right", "--count", f"{commit}...{default.tip}", "--")
        ahead, behind = map(int, counts.split())
    tracked = dict(re.findall(r"(ahead|behind) (\d+)", track))
    return BranchState(
        name,
        commit,
        current=mark == "*",
        date=date,
        subject=subject,
        ahead=ahead,
        behind=behind,
        upstream=upstream or None,
        upstream_gone=track == "[gone]",
        to_push=int(tracked.get("ahead", 0)),
        to_pull=int(tracked.get("behind", 0)),
        worktree=worktree if worktree and mark != "*" else None,
    )
