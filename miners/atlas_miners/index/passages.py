"""What is indexed of a file's text, for search.

A sync calls `extract` in a worker, then `store` and `store_paths` in the writer. Triggers in
`text.sql` remove the rows again.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from atlas_miners.syntax.facts import Kind, Symbol
from atlas_store.database import Database

Extracted = list[tuple[int | None, int, int, str, str, str]]
"""For each passage: its symbol's place in the file, its lines, and its name, scope and body."""

_MAX_LINES = 80
_HUMP = re.compile(r"[A-Z](?<=[A-Za-z0-9].)(?:(?<![A-Z].)|(?=[a-z]))")
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]+")
_NAMED_BY_FOLDER = {"__init__", "index", "lib", "mod"}
_TEST_MARK = re.compile(r"^test_|[._](?:test|spec)$|(?<=.)Tests?$")


def split_words(text: str) -> str:
    """The text with a space at each hump, as FTS5 does not split `retryBackoff`.

    Nor does it split Chinese or Japanese, so there each character is a word.
    """
    if not text.isascii():
        text = _UNSPACED.sub(lambda run: f" {' '.join(run[0])} ", text)
    return _HUMP.sub(lambda hump: " " + hump[0], text)


def split_path(path: str) -> tuple[str, str]:
    """The words of a file's folder, and those that say what the file is about."""
    folder, _, file = path.rpartition("/")
    name = file.rpartition(".")[0] or file
    if name in _NAMED_BY_FOLDER and folder:
        name = folder.rpartition("/")[2]
    return split_words(folder), split_words(_TEST_MARK.sub("", name))


def extract(content: bytes, symbols: Sequence[Symbol]) -> Extracted:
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
        for first in range(start, end, _MAX_LINES):
            last = min(first + _MAX_LINES, end)
            if body := "\n".join(lines[first:last]).strip():
                qualified = "" if owner is None else split_words(symbols[owner].qualified)
                scope, _, name = qualified.rpartition(".")
                found.append((owner, first + 1, last, name, scope, body))
        start = end
    return found


def store(db: Database, blob_id: int, first_symbol: int, extracted: Extracted) -> None:
    """Write a blob's passages. A symbol's id is `first_symbol` plus its place."""
    first = db.value("SELECT coalesce(max(id), 0) + 1 FROM passages")
    rows, words, size = [], [], 0
    for number, (owner, start, end, name, scope, body) in enumerate(extracted, first):
        rows.append((number, blob_id, first_symbol, owner, start, end, len(body)))
        words.append((number, name, scope, body))
        size += len(body)
    db.execute("INSERT INTO texts VALUES (?, ?, ?, ?)", (blob_id, size, first, first + len(rows)))
    db.execute_many("INSERT INTO passages VALUES (?, ?, ? + ?, ?, ?, ?)", rows)
    db.execute_many("INSERT INTO passage_words (rowid, name, scope, body) VALUES (?,?,?,?)", words)


def store_paths(db: Database, files: Iterable[tuple[int, str]]) -> None:
    """Write the words of new rows of `files`, given by id and path."""
    db.execute_many(
        "INSERT INTO path_words (rowid, folder, name) VALUES (?, ?, ?)",
        [(file_id, *split_path(path)) for file_id, path in files],
    )
