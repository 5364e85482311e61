"""What is indexed of a file's text, for search.

A sync calls `extract` in a worker, then `store` and `store_paths` in the writer. Triggers in
`text.sql` remove the rows again.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from atlas_miners.syntax.facts import Kind, Symbol
from atlas_miners.syntax.languages import Language
from atlas_store.database import Database

Extracted = list[tuple[int | None, int, int, str, str]]
"""For each passage: its symbol's place in the file, its lines, and the words of name and body."""

_MAX_LINES = 80
_HUMP = re.compile(r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]))")


def split_words(text: str) -> str:
    """The text with a space at each hump, as FTS5 does not split `retryBackoff`."""
    return _HUMP.sub(lambda hump: " " + hump[0], text)


def extract(content: bytes, symbols: Sequence[Symbol], language: Language | None) -> Extracted:
    """Cut a file into passages. Each line goes to the innermost symbol that holds it."""
    lines = split_words(content.decode(errors="replace")).split("\n")
    owners: list[int | None] = [None] * len(lines)
    for place, symbol in enumerate(symbols):
        if symbol.kind != Kind.FIELD:
            first, last = symbol.first_line - 1, symbol.end_line
            owners[first:last] = [place] * (last - first)
    found: Extracted = []
    start = 0
    for owner, run in groupby(owners):
        end = start + len(list(run))
        name = "" if owner is None else split_words(symbols[owner].qualified)
        for first in range(start, end, _MAX_LINES):
            last = min(first + _MAX_LINES, end)
            if body := "\n".join(lines[first:last]).strip():
                found.append((owner, first + 1, last, name, body))
        start = end
    return found


def store(db: Database, blob_id: int, first_symbol: int, extracted: Extracted) -> None:
    """Write a blob's passages. A symbol's id is `first_symbol` plus its place."""
    numbered = list(enumerate(extracted, db.value("SELECT coalesce(max(id), 0) + 1 FROM passages")))
    db.execute_many(
        "INSERT INTO passages VALUES (?, ?, ? + ?, ?, ?)",
        [(number, blob_id, first_symbol, *passage[:3]) for number, passage in numbered],
    )
    db.execute_many(
        "INSERT INTO passage_words (rowid, name, body) VALUES (?, ?, ?)",
        [(number, *passage[3:]) for number, passage in numbered],
    )


def store_paths(db: Database, files: Iterable[tuple[int, str]]) -> None:
    """Write the words of new rows of `files`, given by id and path."""
    db.execute_many(
        "INSERT INTO path_words (rowid, path) VALUES (?, ?)",
        [(file_id, split_words(path)) for file_id, path in files],
    )
