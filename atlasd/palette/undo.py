"""Taking back the last commit. Only the branch moves: no file and nothing staged is written."""

import os
from dataclasses import dataclass
from enum import StrEnum

from atlas_store.errors import UsageError
from atlas_store.operation import how_to_finish, operation_in_progress
from atlas_store.repo import Repo


class Kind(StrEnum):
    """What the last commit was."""

    COMMIT = "commit"
    FIRST = "first"
    AMEND = "amend"
    MERGE = "merge"


@dataclass(frozen=True)
class Undone:
    """A commit that was taken back."""

    commit: str
    subject: str
    kind: Kind
    head: str | None
    """What is checked out now."""
    pushed_to: str | None


def undo(repo: Repo, *, even_if_pushed: bool) -> Undone:
    """Go back to the moment before the last `git commit`, with its changes staged."""
    commit = repo.commit("HEAD")
    if operation := operation_in_progress(repo):
        raise UsageError(f"`git {operation}` is in progress.", how_to_finish(operation))
    parents = repo.git("rev-parse", f"{commit}^@").decode().split()
    message = repo.git("log", "-1", "--format=%B", commit, "--")
    pushed_to = _remote_with(repo, commit)
    if pushed_to and not even_if_pushed:
        raise UsageError(
            f"{commit[:10]} is on {pushed_to}, so others may have it. Nothing was undone.",
            f"`git revert {'-m 1 ' if parents[1:] else ''}{commit[:10]}` undoes it in a new "
            "commit. To rewrite the branch anyway, pass --force.",
        )
    kind, target = _way_back(repo, commit, parents)
    # The log is written even where it is switched off, as it keeps the commit from git's pruning.
    logged = ("--create-reflog", "-m", f"atlas g undo: {commit}")
    repo.git("update-ref", *logged, "ORIG_HEAD", commit)
    repo.git("update-ref", *logged, *(("HEAD", target) if target else ("-d", "HEAD")), commit)
    if kind is Kind.MERGE:
        _reopen_merge(repo, parents[1:], message)
    subject = message.decode(errors="replace").partition("\n")[0]
    return Undone(commit, subject, kind, target, pushed_to)


def _remote_with(repo: Repo, commit: str) -> str | None:
    found = repo.git("for-each-ref", "--format=%(refname)", "--contains", commit, "refs/remotes")
    names = (name.removeprefix("refs/remotes/") for name in os.fsdecode(found).split())
    return next((name for name in names if not name.endswith("/HEAD")), None)


def _way_back(repo: Repo, commit: str, parents: list[str]) -> tuple[Kind, str | None]:
    latest = repo.git("log", "--walk-reflogs", "-1", "--format=%H %gs", "HEAD", "--")
    if latest.startswith(f"{commit} commit (amend)".encode()) and (
        earlier := repo.find_commit("HEAD@{1}")
    ):
        return Kind.AMEND, earlier
    if parents[1:]:
        if repo.git("diff-index", "--cached", "--name-only", commit, "--"):
            raise UsageError(
                "The last commit is a merge, and what you have staged would become part of it.",
                "Unstage it with `git restore --staged :/`, or stash it. Then try again.",
            )
        return Kind.MERGE, parents[0]
    if parents:
        return Kind.COMMIT, parents[0]
    if b"\nparent " in repo.git("cat-file", "commit", commit).partition(b"\n\n")[0]:
        raise UsageError(
            "This clone is shallow, and lacks the commit before this one.",
            "Fetch it with `git fetch --deepen=1`.",
        )
    if not repo.git("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)):
        raise UsageError(
            "This is the first commit, and no branch is checked out.",
            "Make one with `git switch -c NAME`, then try again.",
        )
    return Kind.FIRST, None


def _reopen_merge(repo: Repo, others: list[str], message: bytes) -> None:
    """Without these, the next commit would pass the other side's work off as the user's own."""
    (repo.git_dir / "MERGE_MSG").write_bytes(message)
    (repo.git_dir / "MERGE_MODE").write_text("no-ff")
    (repo.git_dir / "MERGE_HEAD").write_text("".join(f"{other}\n" for other in others))
