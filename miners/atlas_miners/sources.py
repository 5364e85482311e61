"""Reading an indexed file again. The index keeps no text."""

from atlas_miners.index import Index
from atlas_miners.index.content import LeftOutError, read_source

MAX_SOURCE_BYTES = 16_000_000
"""The most that `index.max_file_bytes` can be."""


def source_of(index: Index, path: str) -> bytes:
    """A file as a sync reads it. It is empty if it has gone since."""
    try:
        return read_source(str(index.repo.root), path, MAX_SOURCE_BYTES)
    except (LeftOutError, OSError):
        return b""
