"""What ranking needs to know of a worktree's files, whatever the query."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from atlas_miners.index import Index

_FILES = """
SELECT files.id, path, files.blob_id, is_test, language NOT NULL, generated, size,
    next_id - first_id, (SELECT count(*) FROM imports WHERE target_id = files.id)
FROM files CROSS JOIN blobs ON blobs.id = files.blob_id CROSS JOIN texts ON texts.blob_id = blobs.id
WHERE worktree_id = ? ORDER BY path
"""


class File(NamedTuple):
    """One indexed file."""

    id: int
    path: str
    blob: int
    is_test: bool
    is_code: bool
    is_generated: bool
    size: int
    passages: int
    importers: int


@dataclass(frozen=True)
class Corpus:
    """The files of one worktree. Contents that only other branches hold count for nothing."""

    generation: str
    files: dict[int, File]
    by_blob: dict[int, list[File]]
    passages: int
    code_files: int
    mean_size: float
    """Of the files of code, if there are any."""


_latest: Corpus | None = None


def corpus_of(index: Index) -> Corpus:
    """The latest one is kept, which is what a daemon has warm."""
    global _latest
    corpus = _latest
    if corpus is None or corpus.generation != index.generation:
        corpus = _latest = _load(index)
    return corpus


def _load(index: Index) -> Corpus:
    files = list(map(File._make, index.db.rows(_FILES, (index.worktree,))))
    by_blob = defaultdict(list)
    for file in files:
        by_blob[file.blob].append(file)
    sizes = [file.size for file in files if file.is_code] or [file.size for file in files]
    return Corpus(
        index.generation,
        {file.id: file for file in files},
        dict(by_blob),
        sum(copies[0].passages for copies in by_blob.values()),
        len(sizes),
        (sum(sizes) + 1) / (len(sizes) + 1),
    )
