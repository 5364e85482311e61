"""A worktree's index in a form that can be compared with that of a rebuild."""

import shutil
from pathlib import Path

from atlas_miners.index import Index, query
from atlas_store.config import load_config
from atlas_store.database import Row
from atlas_store.repo import Repo

_HERE = "JOIN files AS f ON f.worktree_id = ? AND"
_TABLES = {
    "counts": "SELECT symbols, edges FROM worktrees WHERE id = ?",
    "files": "SELECT path, skipped, is_test, digest FROM files"
    " LEFT JOIN blobs ON blobs.id = blob_id WHERE worktree_id = ?",
    "symbols": "SELECT path, qualified, kind, start_line, end_line"
    f" FROM symbols AS s {_HERE} f.blob_id = s.blob_id",
    "imports": "SELECT f.path, t.path, line, deferred"
    f" FROM imports CROSS {_HERE} f.id = file_id LEFT JOIN files AS t ON t.id = target_id",
    "edges": "SELECT f.path, t.path, target_id IS NULL, binding, kind, arity, sites FROM edges"
    f" CROSS {_HERE} f.id = edges.id >> 24 LEFT JOIN files AS t ON t.id = target_id",
}
State = dict[str, set[Row]]


def state_of(index: Index) -> State:
    """Every row of a worktree, with paths in place of ids."""
    return {name: set(index.db.rows(sql, (index.worktree,))) for name, sql in _TABLES.items()}


def synced_state(root: Path) -> State:
    """The state of a worktree after a sync."""
    repo = Repo.discover(root)
    return query(repo, load_config(repo), state_of)


def rebuilt_state(root: Path, copy: Path) -> State:
    """The state of a copy of a worktree that is indexed from nothing."""
    state = str(root / ".git")
    shutil.copytree(root, copy, symlinks=True, ignore=lambda at, _: ["atlas"] * (at == state))
    try:
        return synced_state(copy)
    finally:
        shutil.rmtree(copy)
