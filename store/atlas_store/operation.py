"""What git is in the middle of."""

from atlas_store.repo import Repo

# A rebase leaves the marks of a merge or a cherry-pick too, so it comes first.
_MARKS = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


def operation_in_progress(repo: Repo) -> str | None:
    """The git command that has begun and waits to be finished."""
    return next((name for mark, name in _MARKS.items() if (repo.git_dir / mark).exists()), None)


def how_to_finish(operation: str) -> str:
    """The next step, in words."""
    if operation == "bisect":
        return "End it with `git bisect reset`."
    return f"Finish it with `git {operation} --continue`, or leave with `git {operation} --abort`."
