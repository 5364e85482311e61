"""Following files through their renames."""

import math
from collections.abc import Container
from typing import NamedTuple

from atlas_miners.history.freshness import History
from atlas_miners.history.log import staged_renames
from atlas_store.database import Row

_PATH = "(SELECT id FROM history_paths WHERE path = :path)"
_IN_LINEAGE = "CROSS JOIN lineage ON lineage.commit_id = changes.commit_id AND worktree = :worktree"
_DEPARTURES = f"""
SELECT position, path FROM changes {_IN_LINEAGE} CROSS JOIN history_paths ON id = path_id
WHERE old_path_id = {_PATH} ORDER BY position
"""
_ARRIVALS = f"""
SELECT position, path FROM changes {_IN_LINEAGE} LEFT JOIN history_paths ON id = old_path_id
WHERE path_id = {_PATH} AND status IN ('A', 'R') ORDER BY position
"""
_TOUCHES = f"""
SELECT position, changes.commit_id FROM changes {_IN_LINEAGE} WHERE path_id = {_PATH}
"""


class Touch(NamedTuple):
    """A commit that changed a file, and the name that the file had in it."""

    position: int
    commit_id: int
    path: str


class _Departure(NamedTuple):
    position: int
    target: str
    until: float
    """The position from which the old name means another file."""


class Renames:
    """What the files of earlier commits are called today.

    A name goes on meaning the renamed file until another file takes it, because a branch that
    began before the rename still edits the file under that name.
    """

    def __init__(self, history: History, present: Container[str]) -> None:
        """`present` holds the paths that exist now. Staged renames count as the latest commit."""
        self._history = history
        self._present = present
        self._staged = {
            change.old_path: change.path
            for change in staged_renames(history.repo, history.view)
            if change.old_path
        }
        self._staged_from = {new: old for old, new in self._staged.items()}
        self._departures: dict[str, list[_Departure]] = {}

    def today(self, path: str, position: int) -> str:
        """The latest name of the file that the commit at `position` called `path`."""
        while move := next((each for each in self._moves(path) if position < each.until), None):
            path, position = move.target, move.position
        return path

    def touches(self, path: str) -> list[Touch]:
        """The commits that changed a file, under any of its names, latest first."""
        names = [path]
        for name in names:
            names += {old for _, old in self._arrivals(name) if old} - set(names)
        found = {
            position: Touch(position, commit_id, name)
            for name in sorted(names)
            for position, commit_id in self._rows(_TOUCHES, name)
            if self.today(name, position) == path
        }
        return sorted(found.values(), reverse=True)

    def _moves(self, path: str) -> list[_Departure]:
        if path not in self._departures:
            moves = self._rows(_DEPARTURES, path)
            if path in self._staged:
                moves.append((self._history.length + 1, self._staged[path]))
            arrivals = [position for position, _ in self._arrivals(path)] if moves else []
            self._departures[path] = [
                _Departure(position, target, self._reused_at(path, position, arrivals))
                for position, target in moves
            ]
        return self._departures[path]

    def _reused_at(self, path: str, left: int, arrivals: list[int]) -> float:
        # A file can also come back unseen: in a merge, or without being committed.
        unseen = left if path in self._present else math.inf
        return next((position for position in arrivals if position >= left), unseen)

    def _arrivals(self, path: str) -> list[Row]:
        arrivals = self._rows(_ARRIVALS, path)
        if path in self._staged_from:
            arrivals.append((self._history.length + 1, self._staged_from[path]))
        return arrivals

    def _rows(self, sql: str, path: str) -> list[Row]:
        return self._history.db.rows(sql, {"path": path, "worktree": self._history.worktree})
