"""What ranking needs to know of a worktree's files, whatever the query."""

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from atlas_miners.index import Index

NO_BLOB = 0

_UNPARSED_CODE = frozenset(
    re.findall(
        r"\w+",
        """bash c cc clj cpp cs cu cxx dart erl ex exs fs groovy h hpp hs jl kt kts lua m ml mm php
        pl proto pyx r scala sh sql svelte swift vue zig""",
    )
)
"""Suffixes of code that has no symbols in the index, but must not rank as low as prose."""
_FILES = """
SELECT files.id, path, files.blob_id, is_test, language NOT NULL, generated, size,
    first_id, next_id, (SELECT count(*) FROM imports WHERE target_id = files.id)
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
    first_passage: int
    next_passage: int
    importers: int


@dataclass(frozen=True, eq=False)
class Corpus:
    """The files of one worktree. Contents that only other branches hold count for nothing."""

    generation: str
    files: dict[int, File]
    by_blob: dict[int, list[File]]
    by_name: dict[str, list[File]]
    blob_of: Sequence[int]
    """By the id of a passage. `NO_BLOB` for one that is not of this worktree."""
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
    files = [
        file._replace(is_code=True) if file.path.rpartition(".")[2] in _UNPARSED_CODE else file
        for file in map(File._make, index.db.rows(_FILES, (index.worktree,)))
    ]
    by_blob, by_name = defaultdict(list), defaultdict(list)
    blob_of = array("i", [NO_BLOB]) * max((file.next_passage for file in files), default=0)
    for file in files:
        by_blob[file.blob].append(file)
        by_name[file.path.rpartition("/")[2]].append(file)
        first, end = file.first_passage, file.next_passage
        blob_of[first:end] = array("i", [file.blob]) * (end - first)
    sizes = [file.size for file in files if file.is_code] or [file.size for file in files]
    return Corpus(
        index.generation,
        {file.id: file for file in files},
        dict(by_blob),
        dict(by_name),
        blob_of,
        len(blob_of) - blob_of.count(NO_BLOB),
        len(sizes),
        (sum(sizes) + 1) / (len(sizes) + 1),
    )
