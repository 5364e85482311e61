"""What a file defines."""

from dataclasses import dataclass

from atlas_miners.index import Index
from atlas_miners.index.files import indexed_file


@dataclass(frozen=True)
class Entry:
    """One definition."""

    symbol: str
    kind: str
    start_line: int
    end_line: int
    depth: int
    """How many definitions enclose it."""
    signature: str


@dataclass(frozen=True)
class Outline:
    """A file's definitions, in order."""

    path: str
    language: str | None
    lines: int
    error_line: int | None
    """The first line that the grammar could not read. Definitions near it may be missing."""
    symbols: tuple[Entry, ...]


def outline(index: Index, path: str) -> Outline:
    """The outline of a file. One that is not indexed raises an error that says why."""
    here = (indexed_file(index, path).blob,)
    [(language, lines, error_line)] = index.db.rows(
        "SELECT language, lines, error_line FROM blobs WHERE id = ?", here
    )
    depths: dict[int | None, int] = {None: -1}
    entries = []
    for number, parent, name, kind, start, end, signature in index.db.rows(
        "SELECT id, parent_id, qualified, kind, start_line, end_line, signature FROM symbols"
        " WHERE blob_id = ? ORDER BY id",
        here,
    ):
        depths[number] = depths[parent] + 1
        entries.append(Entry(name, kind, start, end, depths[number], signature))
    return Outline(path, language, lines, error_line, tuple(entries))
