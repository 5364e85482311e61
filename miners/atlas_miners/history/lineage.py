"""Which commits a worktree's HEAD reaches, and in what order."""

from bisect import insort
from urllib.parse import quote

from atlas_store.database import Database
from atlas_store.repo import Repo

_OLD, _NEW, _BOTH = 1, 2, 3
_COMMIT = "SELECT clock, hash, id, parents FROM commits WHERE hash = ?"
_LAST = """
SELECT hash, position FROM lineage JOIN commits ON commits.id = commit_id
WHERE worktree = ? ORDER BY position DESC LIMIT 1
"""


def lineage_name(repo: Repo) -> str:
    """The worktree's name as text that SQLite can hold."""
    return quote(repo.worktree_name, errors="surrogateescape")


def tip_of(db: Database, worktree: str) -> tuple[str | None, int]:
    """The commit at which a worktree's lineage ends, and the length of that lineage."""
    commit, length = db.row(_LAST, (worktree,)) or (None, 0)
    return commit, length


def move_tip(db: Database, worktree: str, head: str | None) -> None:
    """Make a lineage end at a stored commit. The work is that of the part which differs."""
    tip, length = tip_of(db, worktree)
    dropped, added = _difference(db, tip, head)
    kept = length - dropped
    db.execute("DELETE FROM lineage WHERE worktree = ? AND position > ?", (worktree, kept))
    db.execute_many(
        "INSERT INTO lineage VALUES (?, ?, ?)",
        ((worktree, *numbered) for numbered in enumerate(reversed(added), kept + 1)),
    )


def _difference(db: Database, old: str | None, new: str | None) -> tuple[int, list[int]]:
    """How many commits to drop from the end of the old lineage, and which to add, latest first.

    Both tips are walked back together, latest commit first, until all that waits is reached from
    both. As `clock` never runs backwards, the rest of the two lineages is then the same.
    """
    frontier = _Frontier(db)
    for tip, side in ((old, _OLD), (new, _NEW)):
        if tip:
            frontier.reach(tip, side)
    dropped, added = 0, []
    while not frontier.is_shared():
        commit_id, parents, sides = frontier.pop()
        dropped += bool(sides & _OLD)
        if sides & _NEW:
            added.append(commit_id)
        for parent in parents.split():
            frontier.reach(parent, sides)
    return dropped, added


class _Frontier:
    """The commits that a walk has reached and not yet passed."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._sides: dict[str, int] = {}
        self._waiting: list[tuple[int, str, int, str]] = []

    def reach(self, commit: str, sides: int) -> None:
        if commit not in self._sides:
            [row] = self._db.rows(_COMMIT, (commit,))
            insort(self._waiting, row)
        self._sides[commit] = self._sides.get(commit, 0) | sides

    def pop(self) -> tuple[int, str, int]:
        _, commit, commit_id, parents = self._waiting.pop()
        return commit_id, parents, self._sides.pop(commit)

    def is_shared(self) -> bool:
        return all(sides == _BOTH for sides in self._sides.values())
