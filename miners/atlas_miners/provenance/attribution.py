"""Giving the lines of a file to the recorded edits that wrote them."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from atlas_miners.provenance.contents import read_blobs, read_file
from atlas_miners.provenance.edits import Author, Edit, edits_of, paths_of_similar_files
from atlas_miners.provenance.hunks import Version, find_written
from atlas_miners.provenance.marks import Mark, marks_of
from atlas_store.database import Database
from atlas_store.ledger import open_ledger
from atlas_store.repo import Repo

if TYPE_CHECKING:  # The hook imports this package, and has no time for what it does not use.
    from atlas_store.change import Change


@dataclass(frozen=True)
class Contribution:
    """How many lines of a change one author wrote."""

    author: Author
    lines: int


def contributions(repo: Repo, change: "Change") -> list[Contribution]:
    """Who wrote the changed lines, most lines first.

    A line with no record is in nobody's count.
    """
    counts: Counter[Author] = Counter()
    files = [file for file in change.files if file.lines]
    blobs = read_blobs(repo, (file.blob for file in files))
    with open_ledger(repo) as ledger:
        for file in files:
            # Git does not hold the content of uncommitted work.
            if content := blobs[file.blob] or read_file(repo.root / file.path):
                names = {file.path, file.old_path or file.path}
                writers = attribute_working_file(repo, ledger, names, content)
                counts.update(edit.author for at, edit in writers.items() if at + 1 in file.lines)
    return [Contribution(author, lines) for author, lines in counts.most_common()]


def attribute_working_file(
    repo: Repo, ledger: Database, names: Iterable[str], content: bytes
) -> dict[int, Edit]:
    """`attribute` for a file of the working tree that has gone by these names."""
    marks = marks_of(content)
    edits = edits_of_file(ledger, names, marks, lambda path: os.path.lexists(repo.root / path))
    return attribute(edits, marks)


def edits_of_file(
    ledger: Database, names: Iterable[str], marks: Sequence[Mark], exists: Callable[[str], bool]
) -> list[Edit]:
    """The edits made to a file under the names known for it, or under one that git never saw.

    A similar file that is gone was renamed. One that still `exists` was copied, by whom is unknown.
    """
    known = set(names)
    renamed = {path for path in paths_of_similar_files(ledger, marks) - known if not exists(path)}
    return [edit for path in known | renamed for edit in edits_of(ledger, path)]


def attribute(edits: Iterable[Edit], marks: Sequence[Mark]) -> dict[int, Edit]:
    """The edit that wrote each line, by the line's index. Of two that did, the later counts."""
    version = Version(marks)
    return {
        index: edit
        for edit in sorted(edits, key=lambda edit: (edit.recorded_at, edit.id))
        for index in find_written(edit.hunks, version)
    }
