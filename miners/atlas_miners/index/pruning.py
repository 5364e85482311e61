"""Forgetting what no worktree uses.

The facts of a content outlive its file for a while, so that switching back to a branch parses
nothing.
"""

import os

from atlas_store.database import Database
from atlas_store.index import index_path, write_index
from atlas_store.repo import Repo

SPARE_BLOBS = 1000
"""A sync prunes by itself once there are this many blobs more than twice the files."""


def prune_index(repo: Repo) -> int:
    """Forget removed worktrees and unused blobs, and give the space back."""
    if not index_path(repo).exists():
        return 0
    with write_index(repo) as db:
        with db.transaction():
            for (name,) in db.rows("SELECT name FROM worktrees WHERE name != '.'"):
                if not _exists(repo, name):
                    forget_worktree(db, name)
                    (repo.state_dir / f"synced.{name}").unlink(missing_ok=True)
            count = _forget_unused(db)
        db.execute("PRAGMA incremental_vacuum")
    return count


def prune_if_bloated(db: Database) -> None:
    """Keep the index bounded where no weekly job runs."""
    excess = db.value("SELECT (SELECT count(*) FROM blobs) - 2 * (SELECT count(*) FROM files)")
    if excess > SPARE_BLOBS:
        with db.transaction():
            _forget_unused(db)


def forget_worktree(db: Database, name: str) -> None:
    """Delete a worktree's files and edges."""
    db.execute(
        "DELETE FROM files WHERE worktree_id = (SELECT id FROM worktrees WHERE name = ?)", (name,)
    )
    db.execute("DELETE FROM worktrees WHERE name = ?", (name,))


def _forget_unused(db: Database) -> int:
    return db.execute(
        "DELETE FROM blobs WHERE NOT EXISTS (SELECT 1 FROM files WHERE blob_id = blobs.id)"
    )


def _exists(repo: Repo, name: str) -> bool:
    """Git keeps a deleted worktree's own folder for months, but that points at nothing."""
    own = repo.common_dir / "worktrees" / name
    try:
        return (own / os.fsdecode((own / "gitdir").read_bytes().rstrip(b"\n"))).exists()
    except FileNotFoundError:
        return False
