"""The files that commits changed together, by today's names."""

from dataclasses import dataclass

from atlas_miners.history.freshness import History
from atlas_miners.history.renames import Renames

BULK_FILES = 30
"""A commit of more files than this is a sweep, which says nothing of how they belong together."""

_RECENT = """
SELECT position, commit_id FROM lineage CROSS JOIN commits ON commits.id = commit_id
WHERE worktree = ? AND files BETWEEN 1 AND ? ORDER BY position DESC LIMIT ?
"""
_PATHS = "SELECT path FROM changes CROSS JOIN history_paths ON id = path_id WHERE commit_id = ?"


@dataclass(frozen=True)
class ChangeSet:
    """The files of one commit. Some of them may have been deleted since."""

    commit_id: int
    age: int
    """How many commits have come after it."""
    paths: frozenset[str]


def change_set(history: History, renames: Renames, position: int, commit_id: int) -> ChangeSet:
    """What the commit at a position of the lineage changed."""
    paths = (renames.today(path, position) for (path,) in history.db.rows(_PATHS, (commit_id,)))
    return ChangeSet(commit_id, history.length - position, frozenset(paths))


def recent_change_sets(history: History, renames: Renames, limit: int) -> list[ChangeSet]:
    """The latest commits that are neither merges nor sweeps, latest first."""
    rows = history.db.rows(_RECENT, (history.worktree, BULK_FILES, limit))
    return [change_set(history, renames, *row) for row in rows]
