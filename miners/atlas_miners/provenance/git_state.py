"""What git says about a worktree around a shell command, and which lines git already held."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from atlas_miners.provenance.marks import Mark, marks_of
from atlas_store import git
from atlas_store.repo import Repo

_OWN_COMMITS = (b"commit", b"rebase (pick)", b"pull --rebase (pick)")
"""Reflog entries for commits whose lines are new, or else are also in another commit."""


class Status(NamedTuple):
    """How a worktree differs from its commit."""

    head: str | None
    dirty: dict[str, str | None]
    """Each path that differs, with the id of its staged blob if that is not the committed one."""
    conflicted: set[str]


def read_status(repo: Repo) -> Status:
    """Ask git, once."""
    options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
    listed = repo.git("status", *options, "--untracked-files=all", "--ignore-submodules=all")
    head, conflicted = None, set()
    dirty: dict[str, str | None] = {}
    for entry in git.fields(listed):
        if entry.startswith("# branch.oid ") and not entry.endswith("(initial)"):
            head = entry.split()[2]
        elif entry.startswith("1 "):
            _, state, *_, staged, path = entry.split(" ", 8)
            dirty[path] = None if state[0] in ".D" else staged
        elif entry.startswith("u "):
            conflicted.add(path := entry.split(" ", 10)[-1])
            dirty[path] = None
        elif entry.startswith("? ") and not entry.endswith("/"):
            dirty[entry[2:]] = None
    return Status(head, dirty, conflicted)


def stamp(path: Path) -> list[int]:
    """What changes whenever a file is written: its time of change in nanoseconds comes first."""
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [status.st_ctime_ns, status.st_size, status.st_ino]


def stashes(repo: Repo) -> list[str]:
    """The commits of the stash, which no ref reaches once they are popped."""
    if not any((repo.common_dir / name).exists() for name in ("logs/refs/stash", "reftable")):
        return []
    return repo.git("rev-list", "-g", "--ignore-missing", "refs/stash", "--").decode().split()


def reflog_size(repo: Repo) -> int:
    """Where the next entry of HEAD's reflog will start."""
    log = repo.git_dir / "logs/HEAD"
    return log.stat().st_size if log.exists() else 0


def commits_made(repo: Repo, since_size: int) -> list[str]:
    """The commits made here, and not fetched or switched to, since the reflog had this size."""
    if reflog_size(repo) <= since_size:
        return []
    with (repo.git_dir / "logs/HEAD").open("rb") as log:
        log.seek(since_size)
        entries = [entry.partition(b"\t") for entry in log]
    return [ids.split()[1].decode() for ids, _, why in entries if why.startswith(_OWN_COMMITS)]


def paths_changed_by(repo: Repo, commits: Iterable[str]) -> set[str]:
    """The paths that these commits changed. A merge changes none."""
    if not (listed := "".join(f"{commit}\n" for commit in commits)):
        return set()
    options = ("--stdin", "-r", "-z", "--root", "--no-commit-id", "--name-only", "--no-renames")
    return set(git.fields(repo.git("diff-tree", *options, stdin=listed.encode())))


def lines_in_history(
    repo: Repo, paths: Collection[str], also: Iterable[str], but: Collection[str]
) -> set[Mark]:
    """Every line that these paths ever had, in any commit that git knows of `but` some."""
    revisions = ("--all", "--reflog", "--ignore-missing", "FETCH_HEAD", *also)
    options = ("--full-history", "--diff-merges=first-parent", "--no-renames", "--format=%H")
    patch = ("--patch", "--unified=0", *git.PLAIN_DIFF)
    lines, counts = set(), True
    for row in git.stream(
        repo.root, "log", *options, *patch, *revisions, "--", *paths, separator=b"\n"
    ):
        if row.isalnum():
            counts = os.fsdecode(row) not in but
        elif counts and row.startswith(b"+"):
            lines.add(row[1:])
    return set(marks_of(b"\n".join(lines)))


def committed_blobs(repo: Repo, commit: str | None) -> set[str]:
    """The ids of all the files of a commit."""
    rows = git.fields(repo.git("ls-tree", "-r", "-z", commit)) if commit else []
    return {row.split(maxsplit=3)[2] for row in rows}
