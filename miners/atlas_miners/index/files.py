"""Finding a file's row."""

import os
from typing import NamedTuple

from atlas_miners.index.freshness import Index
from atlas_miners.index.survey import NOT_UTF8
from atlas_store.errors import AtlasError, UsageError


class File(NamedTuple):
    """An indexed file of the worktree."""

    id: int
    path: str
    blob: int


def find_file(index: Index, path: str) -> File | None:
    """A file's row, unless it is absent or left out."""
    row = _row(index, path)
    return File(row[0], path, row[1]) if row and row[1] else None


def indexed_file(index: Index, path: str) -> File:
    """The row of a file that the user named, or else an error that says why it has none."""
    if found := find_file(index, path):
        return found
    if (row := _row(index, path)) or path in index.unnamable:
        reason = row[2] if row else NOT_UTF8
        raise AtlasError(
            f"{path} is left out of the index: {reason}.",
            "`atlas sync --skipped` lists such files, and `atlas config show` the limits.",
        )
    full = index.repo.root / path
    if os.path.isdir(full):
        raise UsageError(f"{path} is a folder.", "Name a file in it.")
    if os.path.lexists(full):
        raise UsageError(
            f"{path} is not indexed: it is ignored, excluded or in another repository.",
            "Name a file that `git ls-files --cached --others --exclude-standard` lists.",
        )
    raise UsageError(f"There is no file {path}.", "Check the path, or find it with `atlas search`.")


def _row(index: Index, path: str) -> tuple[int, int | None, str | None] | None:
    return index.db.row(
        "SELECT id, blob_id, skipped FROM files WHERE worktree_id = ? AND path = CAST(? AS TEXT)",
        (index.worktree, os.fsencode(path)),
    )
