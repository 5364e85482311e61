"""Embedding the passages that have no vector yet.

The model works with no lease held, so no query waits for it, and what it has made is written
every few seconds, so an interrupted run loses little.
"""

import hashlib
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from atlas_miners.index import Index
from atlas_miners.index.changes import worktree_name
from atlas_miners.index.content import LeftOutError, digest_of, read_source, reader_of
from atlas_miners.sources import MAX_SOURCE_BYTES
from atlas_miners.vectors.embedder import PROBE, Embedder, is_same_model
from atlas_store.database import Database
from atlas_store.errors import AtlasError
from atlas_store.index import read_index, write_index
from atlas_store.locks import Lock
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo

_BATCH = 64
_WRITE_SECONDS = 3.0
_SOURCES = """
FROM worktrees CROSS JOIN files ON worktree_id = worktrees.id
CROSS JOIN blobs ON blobs.id = files.blob_id CROSS JOIN texts ON texts.blob_id = blobs.id
WHERE worktrees.name = :worktree AND NOT is_test AND language NOT NULL AND NOT generated
    AND size > 0
"""
_IS_EMBEDDED = """EXISTS (SELECT 1 FROM vectors WHERE passage_id = first_id
    AND embedder_id = (SELECT id FROM embedders WHERE name = :embedder))"""
_PENDING = f"SELECT min(path), digest {_SOURCES} AND NOT {_IS_EMBEDDED} GROUP BY blobs.id"
_PASSAGES = """
SELECT passages.id - first_id, qualified, passages.start_line, passages.end_line
FROM blobs CROSS JOIN texts ON texts.blob_id = blobs.id
CROSS JOIN passages ON passages.id >= first_id AND passages.id < next_id
LEFT JOIN symbols ON symbols.id = symbol_id WHERE digest = ?
"""
_KNOWN = """
SELECT packed FROM vectors CROSS JOIN embedders ON embedders.id = embedder_id
WHERE digest = ? AND name = ? LIMIT 1
"""
# The blob is found again by its digest: the index may have been rebuilt since it was read.
_INSERT = """
INSERT OR IGNORE INTO vectors SELECT first_id + ?2, ?5, ?3, ?4
FROM blobs CROSS JOIN texts ON texts.blob_id = blobs.id WHERE blobs.digest = ?1
"""


class Coverage(NamedTuple):
    """How many of a worktree's source files have vectors."""

    embedded: int
    files: int


class _Passage(NamedTuple):
    blob: bytes
    place: int
    digest: int
    text: str


def coverage(index: Index, embedder: Embedder) -> Coverage:
    """How far the filling has come."""
    given = {"worktree": worktree_name(index.repo), "embedder": embedder.name}
    [row] = index.db.rows(f"SELECT coalesce(sum({_IS_EMBEDDED}), 0), count(*) {_SOURCES}", given)
    return Coverage(*row)


def fill(
    repo: Repo, embedder: Embedder, progress: Progress = silent, *, recheck: bool = False
) -> None:
    """Embed what the last sync left without vectors, unless another process is doing so.

    With nothing left the model is not called, unless to `recheck` that it is still the same one.
    """
    lock = Lock(repo.state_dir / "vectors.lock")
    if not lock.acquire():
        return
    try:
        if db := read_index(repo):
            with db:
                given = {"worktree": worktree_name(repo), "embedder": embedder.name}
                if recheck or db.row(f"{_PENDING} LIMIT 1", given):
                    _fill(repo, db, embedder, given, progress)
    finally:
        lock.release()


def _fill(
    repo: Repo, db: Database, embedder: Embedder, given: dict[str, str], progress: Progress
) -> None:
    [probe] = embedder.embed([PROBE])
    _write(repo, embedder, probe, [])
    made: list[tuple[bytes, int, int, bytes]] = []
    due = time.monotonic() + _WRITE_SECONDS
    try:
        for batch in _batches(repo, db, db.rows(_PENDING, given), embedder.reach, progress):
            vectors = _vectors(db, embedder, batch)
            if any(len(vector) != len(probe) for vector in vectors.values()):
                raise AtlasError(
                    f"{embedder.name} gave vectors of different lengths.",
                    "Make sure that one model answers under that name.",
                )
            made += [(*passage[:3], vectors[passage.digest]) for passage in batch]
            if time.monotonic() > due:
                _write(repo, embedder, probe, made)
                made, due = [], time.monotonic() + _WRITE_SECONDS
    finally:
        if made:
            _write(repo, embedder, probe, made)


def _batches(
    repo: Repo, db: Database, pending: list[tuple[str, bytes]], reach: int, progress: Progress
) -> Iterator[list[_Passage]]:
    """Whole files at a time, because a file counts as embedded once its first passage is."""
    batch: list[_Passage] = []
    for done, (path, blob) in enumerate(pending):
        progress("Embedding files", done, len(pending))
        with suppress(LeftOutError, OSError):
            content = read_source(str(repo.root), path, MAX_SOURCE_BYTES)
            if digest_of(reader_of(path), content) == blob:
                batch += _passages(db, blob, content.decode(errors="replace").split("\n"), reach)
        if len(batch) >= _BATCH:
            yield batch
            batch = []
    yield batch


def _passages(db: Database, blob: bytes, lines: list[str], reach: int) -> Iterator[_Passage]:
    for place, name, start, end in db.rows(_PASSAGES, (blob,)):
        body = filter(None, map(str.strip, lines[start - 1 : end]))
        text = "\n".join([name or "", *body])[:reach]
        digest = hashlib.blake2b(text.encode(), digest_size=8).digest()
        yield _Passage(blob, place, int.from_bytes(digest, signed=True), text)


def _vectors(db: Database, embedder: Embedder, batch: list[_Passage]) -> dict[int, bytes]:
    """By digest. Looking a vector up is worth it only where a model would have to make it."""
    texts = {passage.digest: passage.text for passage in batch}
    known = {}
    if embedder.knows_meaning:
        known = {digest: db.value(_KNOWN, (digest, embedder.name)) for digest in texts}
    new = [digest for digest in texts if known.get(digest) is None]
    return known | dict(zip(new, embedder.embed([texts[digest] for digest in new]), strict=True))


def _write(
    repo: Repo, embedder: Embedder, probe: bytes, made: list[tuple[bytes, int, int, bytes]]
) -> None:
    """Store vectors, after dropping those of another model that had the same name."""
    name = (embedder.name,)
    with write_index(repo) as db, db.transaction():
        earlier = db.value("SELECT probe FROM embedders WHERE name = ?", name)
        if earlier is not None and not is_same_model(earlier, probe):
            db.execute("DELETE FROM embedders WHERE name = ?", name)
        db.execute("INSERT OR IGNORE INTO embedders (name, probe) VALUES (?, ?)", (*name, probe))
        embedder_id = db.value("SELECT id FROM embedders WHERE name = ?", name)
        db.execute_many(_INSERT, [(*row, embedder_id) for row in made])
