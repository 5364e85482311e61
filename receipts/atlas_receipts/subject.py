"""What a receipt is to be about: the working tree, or a commit."""

from collections.abc import Iterator
from contextlib import contextmanager

from atlas_store.change import Change, commit_change, working_change, working_tree_id
from atlas_store.repo import Repo


@contextmanager
def examined(repo: Repo, base: str | None, commit: str | None) -> Iterator[tuple[Repo, Change]]:
    """A worktree that holds the change, and the change."""
    if commit is None:
        yield repo, working_change(repo, base)
        return
    change = commit_change(repo, commit, repo.merge_base(base, commit) if base else None)
    if working_tree_id(repo) == change.tree:
        yield repo, change
        return
    from atlas_verify.commit_checkout import checked_out

    with checked_out(repo, commit) as worktree:
        yield worktree, change
