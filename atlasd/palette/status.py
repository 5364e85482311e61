"""Where the branch stands, and the state of each changed file."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from atlas_store import git
from atlas_store.operation import operation_in_progress
from atlas_store.repo import Repo

_CHANGES = {"A": "new", "D": "deleted", "R": "renamed", "C": "new", "T": "retyped"}
_FIELDS_BEFORE_PATH = {"1": 8, "2": 9, "u": 10, "?": 1}
"""By the kind of entry in `git status --porcelain=v2`."""


class State(StrEnum):
    """Where a file's change is, in the order in which the states are shown."""

    CONFLICT = "conflict"
    STAGED = "staged"
    PARTLY_STAGED = "partly-staged"
    UNSTAGED = "unstaged"
    UNTRACKED = "untracked"


@dataclass(frozen=True)
class FileState:
    """One changed file, or a folder in which nothing is tracked."""

    path: str
    state: State
    change: str
    """`modified`, `new`, `deleted`, `renamed` or `retyped`."""
    renamed_from: str | None


@dataclass(frozen=True)
class Status:
    """A worktree at one moment."""

    branch: str | None
    """None if HEAD is detached."""
    head: str | None
    upstream: str | None
    upstream_gone: bool
    to_push: int
    to_pull: int
    operation: str | None
    stashes: int
    files: list[FileState]


def read_status(repo: Repo) -> Status:
    """Ask git."""
    options = ("--porcelain=v2", "-z", "--branch", "--untracked-files=normal", "--renames")
    entries = iter(git.fields(repo.git("status", *options, "--ahead-behind")))
    headers, files = {}, []
    for entry in entries:
        if entry.startswith("#"):
            _, name, value = entry.split(" ", 2)
            headers[name.removeprefix("branch.")] = value
        else:
            files.append(_file(entry, entries))
    to_push, to_pull = (abs(int(count)) for count in headers.get("ab", "0 0").split())
    stashes = repo.git("rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--")
    return Status(
        branch=None if headers["head"] == "(detached)" else headers["head"],
        head=None if headers["oid"] == "(initial)" else headers["oid"],
        upstream=headers.get("upstream"),
        upstream_gone="upstream" in headers and "ab" not in headers,
        to_push=to_push,
        to_pull=to_pull,
        operation=operation_in_progress(repo),
        stashes=len(stashes.split()),
        files=files,
    )


def _file(entry: str, rest: Iterator[str]) -> FileState:
    kind, letters = entry[0], entry[2:4]
    path = entry.split(" ", _FIELDS_BEFORE_PATH[kind])[-1]
    if kind == "?":
        return FileState(path, State.UNTRACKED, "new", None)
    if kind == "u":
        return FileState(path, State.CONFLICT, "deleted" if "D" in letters else "modified", None)
    states = {0: State.UNSTAGED, 1: State.STAGED}
    change = _CHANGES.get(letters.replace(".", "").replace("M", "")[:1], "modified")
    state = states.get(letters.find("."), State.PARTLY_STAGED)
    return FileState(path, state, change, next(rest) if kind == "2" else None)
