"""All that is known of how one file relates to each of the others."""

from dataclasses import dataclass

from atlas_miners.coupling.cochange import (
    LONG_HALF_LIFE,
    SHORT_HALF_LIFE,
    CoChange,
    activity,
    co_change,
)
from atlas_miners.coupling.pairing import Pairing
from atlas_miners.coupling.similarity import Similarity
from atlas_miners.coupling.vocabulary import vocabularies
from atlas_miners.history import History, Renames, recent_change_sets
from atlas_miners.index import Index
from atlas_store.progress import Progress

_ACTIVITY_COMMITS = 1500
_FILES = """
SELECT path, files.id, is_test, coalesce(lines, 0) FROM files LEFT JOIN blobs ON blobs.id = blob_id
WHERE worktree_id = ? ORDER BY path
"""
_IMPORTED = "SELECT path FROM imports JOIN files ON id = target_id WHERE file_id = ?"
_IMPORTING = "SELECT path FROM imports JOIN files ON id = file_id WHERE target_id = ?"
_USED = """
SELECT path, count(DISTINCT target_symbol_id) FROM symbol_edges
JOIN files ON files.id = target_file_id WHERE file_id = ? GROUP BY path
"""
_USING = """
SELECT path, count(DISTINCT target_symbol_id) FROM symbol_edges
JOIN files ON files.id = file_id WHERE target_file_id = ? GROUP BY path
"""


@dataclass(frozen=True)
class File:
    """A file of the worktree."""

    path: str
    id: int
    is_test: bool
    lines: int


@dataclass(frozen=True)
class Evidence:
    """What ties other files, by their paths, to `file`."""

    file: File
    co_change: CoChange
    imported: frozenset[str]
    importing: frozenset[str]
    used: dict[str, int]
    """How many of each file's symbols it refers to."""
    using: dict[str, int]
    """How many of its symbols each file refers to."""
    partners: frozenset[str]
    similarity: dict[str, float]


class Surroundings:
    """What is the same whichever file is asked about."""

    def __init__(self, index: Index, history: History, progress: Progress) -> None:
        self._index = index
        self._history = history
        self.files = {
            path: File(path, file_id, bool(is_test), lines)
            for path, file_id, is_test, lines in index.db.rows(_FILES, (index.worktree,))
        }
        self._renames = Renames(history, self.files)
        recent = recent_change_sets(history, self._renames, _ACTIVITY_COMMITS)
        self.recent_activity = activity(recent, SHORT_HALF_LIFE)
        self.lasting_activity = activity(recent, LONG_HALF_LIFE)
        self._pairing = Pairing(self.files)
        words = vocabularies(index, progress)
        self._similarity = Similarity([words.get(path, b"") for path in self.files])

    def evidence(self, path: str) -> Evidence:
        """Gather the evidence on one of `files`."""
        file, db = self.files[path], self._index.db
        alike = self._similarity.to(list(self.files).index(path)).tolist()
        return Evidence(
            file,
            co_change(self._history, self._renames, path),
            frozenset(other for (other,) in db.rows(_IMPORTED, (file.id,))),
            frozenset(other for (other,) in db.rows(_IMPORTING, (file.id,))),
            dict(db.rows(_USED, (file.id,))),
            dict(db.rows(_USING, (file.id,))),
            frozenset(self._pairing.partners(path)),
            {other: each for other, each in zip(self.files, alike, strict=True) if other != path},
        )
