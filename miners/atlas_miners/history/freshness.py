"""Bringing the stored history up to date, and reading it once it is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import unquote

from atlas_miners.history.lineage import lineage_name, tip_of
from atlas_miners.history.update import has_view, update
from atlas_miners.history.view import View
from atlas_store.database import Database
from atlas_store.errors import AtlasError
from atlas_store.index import index_path, read_index, rebuilding_if_damaged, write_index
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo

T = TypeVar("T")

_ATTEMPTS = 5
_FORGET_PATHS = """
DELETE FROM history_paths
WHERE NOT EXISTS (SELECT 1 FROM changes WHERE path_id = history_paths.id)
    AND NOT EXISTS (SELECT 1 FROM changes WHERE old_path_id = history_paths.id)
"""


@dataclass(frozen=True)
class History:
    """One state of the index, in which this worktree's lineage ends at `view.head`."""

    repo: Repo
    db: Database
    view: View
    length: int
    """How many commits HEAD reaches, which is also its own position."""

    @property
    def worktree(self) -> str:
        """The `worktree` of its rows in `lineage`."""
        return lineage_name(self.repo)


def query_history(repo: Repo, ask: Callable[[History], T], progress: Progress = silent) -> T:
    """Bring the history up to date and let `ask` read it, in one snapshot.

    With no new commit this waits for no other process. It may be called inside an index query.
    """

    def attempt() -> T:
        for _ in range(_ATTEMPTS):
            view = View.of(repo)
            if not _is_stored(repo, view):
                update(repo, view, progress)
            if db := read_index(repo):
                with db, db.snapshot():
                    if history := _history(repo, db, view):
                        return ask(history)
        raise AtlasError(
            "The history kept changing while it was being read.",
            "Let the fetch or rebase finish, then try again.",
        )

    return rebuilding_if_damaged(repo, attempt)


def sync_history(repo: Repo, progress: Progress = silent) -> int:
    """Read the commits that are new. Returns how many HEAD reaches."""
    return query_history(repo, lambda history: history.length, progress)


def prune_history(repo: Repo) -> int:
    """Forget the commits that no worktree reached when it was last read. Returns how many."""
    return rebuilding_if_damaged(repo, lambda: _prune(repo)) if index_path(repo).exists() else 0


def _history(repo: Repo, db: Database, view: View) -> History | None:
    tip, length = tip_of(db, lineage_name(repo))
    return History(repo, db, view, length) if tip == view.head and has_view(db, view) else None


def _is_stored(repo: Repo, view: View) -> bool:
    if db := read_index(repo):
        with db:
            return _history(repo, db, view) is not None
    return False


def _prune(repo: Repo) -> int:
    with write_index(repo) as db:
        with db.transaction():
            for (name,) in db.rows("SELECT DISTINCT worktree FROM lineage WHERE worktree != '.'"):
                if not (
                    repo.common_dir / "worktrees" / unquote(name, errors="surrogateescape")
                ).exists():
                    db.execute("DELETE FROM lineage WHERE worktree = ?", (name,))
            count = db.execute(
                "DELETE FROM commits WHERE id NOT IN (SELECT commit_id FROM lineage)"
            )
            db.execute(_FORGET_PATHS)
        db.execute("PRAGMA incremental_vacuum")
    return count
