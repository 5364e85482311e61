"""The words of each file, counted once for each content and kept in the index."""

import re
import zlib
from collections import Counter
from functools import lru_cache

import numpy as np

from atlas_miners.index import Index
from atlas_miners.index.content import digest_of, reader_of
from atlas_miners.sources import source_of
from atlas_store.index import write_index
from atlas_store.progress import Progress

TERM_BITS = 20
COUNT_BITS = 8
STORED_AS = np.dtype("<u4")
MAX_TERMS = 1000
"""Of a file with more distinct words, the most frequent are kept."""

_MAX_COUNT = (1 << COUNT_BITS) - 1
_BATCH_FILES = 500
_NAMES_ONLY = bytes(
    byte if byte > 127 or chr(byte).isalnum() or byte == ord("_") else 32 for byte in range(256)
)
_PART = re.compile(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_STORED = """
SELECT path, digest, terms FROM files JOIN blobs ON blobs.id = files.blob_id
LEFT JOIN vocabularies USING (blob_id) WHERE worktree_id = ?
"""
_STORE = "INSERT OR IGNORE INTO vocabularies SELECT id, ? FROM blobs WHERE digest = ?"


def vocabularies(index: Index, progress: Progress) -> dict[str, bytes]:
    """The packed words of every indexed file, by path."""
    rows = index.db.rows(_STORED, (index.worktree,))
    found = {path: terms for path, _, terms in rows if terms is not None}
    missing = [(path, digest) for path, digest, terms in rows if terms is None]
    for done in range(0, len(missing), _BATCH_FILES):
        progress("Counting words", done, len(missing))
        counted = []
        for path, digest in missing[done : done + _BATCH_FILES]:
            content = source_of(index, path)
            found[path] = pack(content)
            # A file that has changed since the sync must not be stored as its earlier content.
            if digest_of(reader_of(path), content) == digest:
                counted.append((found[path], digest))
        with write_index(index.repo, progress) as db, db.transaction():
            db.execute_many(_STORE, counted)
    return found


def pack(content: bytes) -> bytes:
    """The hashes and counts of a text's names, and of their parts."""
    counts: dict[int, int] = {}
    for name, count in Counter(content.translate(_NAMES_ONLY).split()).items():
        for term in _terms(name):
            counts[term] = counts.get(term, 0) + count
    kept = sorted(counts, key=counts.__getitem__, reverse=True)[:MAX_TERMS]
    packed = [term << COUNT_BITS | min(counts[term], _MAX_COUNT) for term in kept]
    return np.array(packed, STORED_AS).tobytes()


@lru_cache(1 << 16)
def _terms(name: bytes) -> tuple[int, ...]:
    if name[:1].isdigit():
        return ()
    words = dict.fromkeys(word.lower() for word in (name, *_PART.findall(name)) if len(word) > 2)
    return tuple(zlib.crc32(word) >> (32 - TERM_BITS) for word in words)
