"""What a commit did to lines: which became which, also across files, and which really changed."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from atlas_miners.lines import bare, changes_code, indent, is_code
from atlas_miners.patches import FilePatch, Hunk, first_index

VERSION = 1
"""Raised when the same commit would give other edits."""

Line = tuple[int | None, bool, int | None, int]
"""Its indent, whether it is code that changed, and the edit and index of its other self, if any."""
Side = tuple[int, list[Line]]
"""The index in the file at which a hunk begins, and its lines."""

_DISTINCT_LENGTH = 10
_MOVED_LINES = 3
"""A shorter run that turns up elsewhere was put in another order, which changes what code does."""
_MAX_COMPARISONS = 2500
_ALIKE = 0.5
_WORDS = re.compile(rb"\w+")


class Edit(NamedTuple):
    """From one content of a file to the next."""

    path: str
    old_blob: str
    new_blob: str
    removed: list[Side]
    added: list[Side]
    """One for each of `removed`."""
    removed_sum: int
    added_sum: int
    """Checksums of the code on each side. An inverse patch has them the other way round."""

    def reversed(self) -> "Edit":
        """The edit that undoes this one."""
        sides = (self.added, self.removed, self.added_sum, self.removed_sum)
        return Edit(self.path, self.new_blob, self.old_blob, *sides)


@dataclass(slots=True, eq=False)
class _Line:
    text: bytes
    bare: bytes
    edit: int
    index: int
    changed: bool
    partner: "_Line | None" = None

    def pair(self, other: "_Line", *, same: bool) -> None:
        self.partner, other.partner = other, self
        if same:
            self.changed = other.changed = False


class _Hunk(NamedTuple):
    old_at: int
    removed: list[_Line]
    new_at: int
    added: list[_Line]


def edits_of(patch: Sequence[FilePatch]) -> list[Edit]:
    """The edits of one commit."""
    files = [file for file in patch if file.old_blob != file.new_blob]
    hunks = [[_read(number, hunk) for hunk in file.hunks] for number, file in enumerate(files)]
    every = [hunk for own in hunks for hunk in own]
    _pair_moved(every)
    for hunk in every:
        if hunk.removed and hunk.added:
            _pair_equal(hunk)
            _pair_alike(hunk)
    return [_edit(file, own) for file, own in zip(files, hunks, strict=True)]


def _read(edit: int, hunk: Hunk) -> _Hunk:
    matters = changes_code(hunk)

    def side(start: int, texts: list[bytes]) -> tuple[int, list[_Line]]:
        at = first_index(start, texts)
        return at, [
            _Line(text, bare(text), edit, index, matters and is_code(text))
            for index, text in enumerate(texts, at)
        ]

    return _Hunk(*side(hunk.old_start, hunk.removed), *side(hunk.new_start, hunk.added))


def _pair_moved(hunks: Sequence[_Hunk]) -> None:
    """Pair each line that was removed once and added once, and the equal lines around it."""
    removed = _sole([hunk.removed for hunk in hunks])
    for text, (new, at) in _sole([hunk.added for hunk in hunks]).items():
        if text in removed and not new[at].partner:
            old, old_at = removed[text]
            run = [*_equal(old, old_at, new, at, 1), *_equal(old, old_at - 1, new, at - 1, -1)]
            if len(run) >= _MOVED_LINES:
                for before, after in run:
                    before.pair(after, same=True)


def _sole(sides: Sequence[list[_Line]]) -> dict[bytes, tuple[list[_Line], int]]:
    places = defaultdict(list)
    for side in sides:
        for at, line in enumerate(side):
            if len(line.bare) >= _DISTINCT_LENGTH:
                places[line.bare].append((side, at))
    return {text: found[0] for text, found in places.items() if len(found) == 1}


def _equal(
    old: list[_Line], old_at: int, new: list[_Line], new_at: int, step: int
) -> Iterator[tuple[_Line, _Line]]:
    while 0 <= old_at < len(old) and 0 <= new_at < len(new):
        before, after = old[old_at], new[new_at]
        if before.bare != after.bare or before.partner or after.partner:
            return
        yield before, after
        old_at, new_at = old_at + step, new_at + step


def _pair_equal(hunk: _Hunk) -> None:
    waiting = defaultdict(list)
    for line in reversed(hunk.removed):
        if not line.partner and _WORDS.search(line.bare):
            waiting[line.bare].append(line)
    for line in hunk.added:
        if not line.partner and waiting.get(line.bare):
            waiting[line.bare].pop().pair(line, same=True)


def _pair_alike(hunk: _Hunk) -> None:
    """Pair the lines that were altered, by the words that they share."""
    old, new = (
        [(line, set(_WORDS.findall(line.text))) for line in side if not line.partner]
        for side in (hunk.removed, hunk.added)
    )
    if len(old) * len(new) > _MAX_COMPARISONS:
        return
    likeness = [
        (-shared / len(was | now), i, j)
        for i, (_, was) in enumerate(old)
        for j, (_, now) in enumerate(new)
        if (shared := len(was & now))
    ]
    is_one_for_one = len(hunk.removed) == len(hunk.added) == 1
    for score, i, j in sorted(likeness):
        if -score < _ALIKE and not is_one_for_one:
            break
        if not old[i][0].partner and not new[j][0].partner:
            old[i][0].pair(new[j][0], same=False)


def _edit(file: FilePatch, hunks: Sequence[_Hunk]) -> Edit:
    return Edit(
        file.path,
        file.old_blob,
        file.new_blob,
        [(hunk.old_at, [*map(_stored, hunk.removed)]) for hunk in hunks],
        [(hunk.new_at, [*map(_stored, hunk.added)]) for hunk in hunks],
        sum(zlib.crc32(line.bare) for hunk in hunks for line in hunk.removed if line.changed),
        sum(zlib.crc32(line.bare) for hunk in hunks for line in hunk.added if line.changed),
    )


def _stored(line: _Line) -> Line:
    edit, index = (line.partner.edit, line.partner.index) if line.partner else (None, 0)
    return indent(line.text), line.changed, edit, index
