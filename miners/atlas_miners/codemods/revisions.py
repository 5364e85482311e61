"""The user's own edits: those not yet committed, or those of one commit."""

from collections.abc import Callable
from contextlib import suppress

from atlas_miners.codemods.edits import Revision
from atlas_miners.index.content import LeftOutError, read_bytes
from atlas_miners.syntax.languages import language_of
from atlas_store.change import Change, commit_change, working_change
from atlas_store.errors import UsageError
from atlas_store.repo import Repo

MAX_FILES = 1_000


def worktree_revisions(repo: Repo, max_bytes: int) -> list[Revision]:
    """The source files that differ from HEAD, staged or not."""
    change = working_change(repo, repo.commit("HEAD"))
    return _revisions(repo, change, max_bytes, lambda p: read_bytes(str(repo.root), p, max_bytes))


def commit_revisions(repo: Repo, revision: str, max_bytes: int) -> list[Revision]:
    """The source files that a commit changed."""
    commit = repo.commit(revision)
    change = commit_change(repo, commit)
    return _revisions(repo, change, max_bytes, lambda path: repo.read_at(commit, path, max_bytes))


def _revisions(
    repo: Repo, change: Change, max_bytes: int, read: Callable[[str], bytes]
) -> list[Revision]:
    files = [f for f in change.files if f.old_path and not f.deleted and language_of(f.path)]
    if len(files) > MAX_FILES:
        raise UsageError(
            f"The change edits {len(files):,} source files, and the limit is {MAX_FILES:,}.",
            "Make the edit in three places of a clean worktree, and use --from-worktree.",
        )
    revisions = []
    for file in files:
        assert change.base and file.old_path
        with suppress(LeftOutError):
            before, after = repo.read_at(change.base, file.old_path, max_bytes), read(file.path)
            if before and after:
                revisions.append(Revision.of(file.path, before, after))
    return revisions
