"""Finding the branch into which work is merged."""

import os
from typing import NamedTuple

from atlas_store.repo import Repo

_USUAL_NAMES = ("main", "master", "trunk")
_REMOTE = "refs/remotes/origin/"


class Branch(NamedTuple):
    """A branch's name as it is shown, and its newest commit."""

    name: str
    tip: str


def default_branch(repo: Repo) -> Branch | None:
    """The one that `origin` calls its default, else one with a usual name."""
    of_origin = _target(repo, f"{_REMOTE}HEAD").removeprefix(_REMOTE)
    found = (find_branch(repo, name) for name in (of_origin, *_USUAL_NAMES) if name)
    return next(filter(None, found), None)


def current_branch(repo: Repo) -> Branch | None:
    """What is checked out, if there is a commit."""
    name = _target(repo, "HEAD").removeprefix("refs/heads/") or "HEAD"
    return Branch(name, head) if (head := repo.head()) else None


def find_branch(repo: Repo, name: str) -> Branch | None:
    """The local branch, or `origin`'s if that is ahead: many fetch often and seldom pull."""
    local, remote = repo.find_commit(f"refs/heads/{name}"), repo.find_commit(_REMOTE + name)
    if local and (remote in (None, local) or not repo.is_ancestor(local, str(remote))):
        return Branch(name, local)
    return Branch(f"origin/{name}", remote) if remote else None


def _target(repo: Repo, reference: str) -> str:
    return os.fsdecode(repo.git("symbolic-ref", "--quiet", reference, ok=(0, 1))).strip()
