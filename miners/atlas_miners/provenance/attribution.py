"""Giving the lines of a file to the recorded edits that wrote them."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from atlas_miners.provenance.aside import sessions_aside
from atlas_miners.provenance.contents import read_blobs, read_file
from atlas_miners.provenance.edits import (
    Author,
    Edit,
    edits_of,
    paths_of_similar_files,
    removals_elsewhere,
)
from atlas_miners.provenance.hunks import Version, find_written, marks_in
from atlas_miners.provenance.marks import Mark, length, marks_of, sole_places
from atlas_store.database import Database
from atlas_store.ledger import open_ledger
from atlas_store.repo import Repo

if TYPE_CHECKING:  # The hook imports this package, and has no time for what it does not use.
    from atlas_store.change import Change

_LINES_THAT_MAKE_A_MOVE = 3


@dataclass(frozen=True)
class Contribution:
    """How many lines of a change one author wrote."""

    author: Author
    lines: int


def contributions(repo: Repo, change: "Change", trusted: Container[str] = ()) -> list[Contribution]:
    """Who wrote the changed lines, most lines first.

    A line with no record, or one that was shared under a key not `trusted`, is in nobody's count.
    """
    counts: Counter[Author] = Counter()
    files = [file for file in change.files if file.lines]
    blobs = read_blobs(repo, (file.blob for file in files))
    with open_ledger(repo) as ledger:
        for file in files:
            # Git does not hold the content of uncommitted work.
            if content := blobs[file.blob] or read_file(repo.root / file.path):
                names = {file.path, file.old_path or file.path}
                writers = attribute_working_file(repo, ledger, names, content, trusted)
                counts.update(
                    edit.author
                    for at, edit in writers.items()
                    if at + 1 in file.lines and edit.is_vouched(trusted)
                )
    return [Contribution(author, lines) for author, lines in counts.most_common()]


def attribute_working_file(
    repo: Repo, ledger: Database, names: Iterable[str], content: bytes, trusted: Container[str] = ()
) -> dict[int, Edit]:
    """The writers of a file that has gone by these names.

    A stranger's record only fills gaps, and so does one of work that is still in another copy.
    """
    marks = marks_of(content)
    edits = edits_of_file(ledger, names, marks, lambda path: os.path.lexists(repo.root / path))
    writers: dict[int, Edit] = {}
    aside = sessions_aside(repo, ledger, but_here=True) if edits else set[str]()
    by_rank: dict[tuple[bool, bool], list[Edit]] = {}
    for edit in edits:
        rank = (edit.is_vouched(trusted), edit.author.session not in aside)
        by_rank.setdefault(rank, []).append(edit)
    for _, own in sorted(by_rank.items()):
        writers |= attribute_text(own, content, moved_in(ledger, own, marks))
    return writers


def edits_of_file(
    ledger: Database, names: Iterable[str], marks: Sequence[Mark], exists: Callable[[str], bool]
) -> list[Edit]:
    """The edits made to a file under the names known for it, or under one that git never saw.

    A similar file that is gone was renamed. One that still `exists` was copied, by whom is unknown.
    """
    known = set(names)
    renamed = {path for path in paths_of_similar_files(ledger, marks) - known if not exists(path)}
    return [edit for path in known | renamed for edit in edits_of(ledger, path)]


def moved_in(ledger: Database, edits: Sequence[Edit], marks: Sequence[Mark]) -> list[set[Mark]]:
    """Blocks that the sessions of these edits took out of other files, where no agent wrote them.

    To cut a person's function from one file and type it into another is not to write it.
    """
    sole = sole_places(marks).keys() if edits else set[Mark]()
    blocks, signers = [], {"", *(edit.signer for edit in edits)}
    for path, removed in removals_elsewhere(ledger, edits):
        if len(sole & removed) >= _LINES_THAT_MAKE_A_MOVE:
            there = (edit for edit in edits_of(ledger, path) if edit.signer in signers)
            theirs = {line for edit in there for line in edit.written_marks()}
            blocks.append(removed - (sole & theirs))
    return blocks


def attribute_text(
    edits: Sequence[Edit], content: bytes, moved: Collection[set[Mark]] = ()
) -> dict[int, Edit]:
    """`attribute`, which also sees through a formatter's wrapping and joining of lines."""
    from atlas_miners.provenance.relayout import certain_lines, former_lines

    if not edits:
        return {}
    marks = marks_of(content)
    writers = attribute(edits, marks, moved)
    pieces = former_lines(content, marks, marks_in(edit.hunks for edit in edits), writers)
    if (former := [piece.mark for piece in pieces]) == marks:
        return writers
    found = attribute(edits, former, moved)
    parts: dict[int, list[Edit | None]] = {}
    sole, known = set(sole_places(marks).values()), cache(lambda hunks: marks_in([hunks]))
    for rank, piece in enumerate(pieces):
        writer = found.get(rank)
        certain = certain_lines(pieces, rank, sole, known(writer.hunks)) if writer else ()
        for index in piece.lines:
            parts.setdefault(index, []).append(writer if index in certain else None)
    return {
        index: edit
        for index, (edit, *others) in parts.items()
        if edit and all(other and other.author == edit.author for other in others)
    } | writers


def attribute(
    edits: Iterable[Edit], marks: Sequence[Mark], moved: Collection[set[Mark]] = ()
) -> dict[int, Edit]:
    """The edit that wrote each line, by the line's index. Of two that did, the later counts.

    An edit does not write what it puts back: lines that an earlier one took out, or that were
    `moved` here. Those stay with the edit that wrote them before, if one did.
    """
    version = Version(marks)
    sole = version.places.keys()
    taken = {line: block for block in moved for line in sole & block}
    last_taken: set[Mark] = set()
    authors: dict[Mark, Edit] = {}
    writers: dict[int, Edit] = {}
    for edit in sorted(edits, key=lambda edit: (edit.recorded_at, edit.id)):
        if own := version.written_by(edit.hunks):
            # A common line tells nothing by itself, but goes with the block that it was cut in.
            blocks = [taken[line] for line in own & taken.keys()]
            foreign = own if own <= last_taken else set[Mark]().union(*blocks)
            authors.update(dict.fromkeys((own - foreign) & sole, edit))
            for index in find_written(edit.hunks, version):
                if not foreign or (length(marks[index]) and marks[index] not in foreign):
                    writers[index] = edit
                elif marks[index] in authors:
                    writers[index] = authors[marks[index]]
        if edit.removed:
            last_taken = edit.removed_marks()
            taken.update(dict.fromkeys(sole & last_taken, last_taken))
    return writers
