"""Whether a change to a file undoes earlier changes to it. No I/O.

Lines are compared without their layout. A hunk of the change counts only if reversals explain most
of it, or if it puts back just what was replaced: a rewrite that happens to take a colleague's line
with it undoes nothing.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from atlas_miners.patches import FilePatch, Hunk

_EXPLAINED = 0.6
"""The share of a hunk's lines that must be reversals."""
_UNDONE = 0.8
"""The share of what is left of an earlier hunk, or file's patch, that must be reversed."""

_LAYOUT = b" \t\r\f\v,;\\"
_ONE_QUOTE = bytes.maketrans(b"'", b'"')
_WORD = re.compile(rb"[\w\x80-\xff]")

Line = tuple[bool, bytes]
"""Whether it was added, and its text without layout."""


class Reversal(NamedTuple):
    """What a change undoes of one earlier patch to a file."""

    lines: frozenset[Line]
    """As the change has them."""
    whole: bool
    """Whether that is about all that was left of the patch."""
    hunks: tuple[Hunk, ...]
    """The change's hunks that do it."""

    @property
    def restores(self) -> bool:
        """Whether it brings lines back."""
        return any(added for added, _ in self.lines)

    @property
    def texts(self) -> list[bytes]:
        """Its lines as they were written."""
        return [
            text
            for hunk in self.hunks
            for side, added in ((hunk.removed, False), (hunk.added, True))
            for text in side
            if _line_of(text, added=added) in self.lines
        ]


def _line_of(text: bytes, *, added: bool) -> Line:
    """A line as it is compared."""
    return added, text.translate(_ONE_QUOTE, _LAYOUT)


def moved_lines(change: Iterable[FilePatch]) -> set[Line]:
    """Both ends of each line that a change removes in one place and adds in another."""
    lines = _all_lines(change)
    return lines & _inverse(lines)


def claimed_lines(other_side: Iterable[FilePatch]) -> set[Line]:
    """What the other side of a merge changed. Keeping it, or what it replaced, tells nothing."""
    lines = _all_lines(other_side)
    return lines | {(True, text) for _, text in lines}


def find_reversals(
    change: FilePatch, ignored: set[Line], earlier: Sequence[FilePatch]
) -> Iterator[tuple[int, Reversal]]:
    """The reversal of each of the `earlier` patches that has one, by its index. Newest first."""
    wanted = list(_undoings(earlier, ignored))
    every = {line for hunks in wanted for lines in hunks for line in lines}
    own = [(hunk, _lines(hunk) - ignored) for hunk in change.hunks if not _is_layout(hunk)]
    swaps = [lines for hunks in wanted for lines in hunks if len({add for add, _ in lines}) == 2]
    own = [
        (hunk, lines)
        for hunk, lines in own
        if _share(lines, every) >= _EXPLAINED or any(swap <= lines for swap in swaps)
    ]
    done = {line for _, lines in own for line in lines}
    for index, hunks in enumerate(wanted):
        everything = {line for lines in hunks for line in lines}
        whole = _share(everything, done) >= _UNDONE
        undone = [lines for lines in hunks if whole or _share(lines, done) >= _UNDONE]
        if found := done.intersection(line for lines in undone for line in lines):
            doing = tuple(hunk for hunk, lines in own if lines & found)
            yield index, Reversal(frozenset(found), whole, doing)


def _undoings(earlier: Sequence[FilePatch], ignored: set[Line]) -> Iterator[list[set[Line]]]:
    """For each patch, the lines that would undo each of its hunks.

    What a later patch undid, or an earlier one did the other way, was only ever passing through:
    a stale copy from before both does not show it.
    """
    effects = []
    for patch in earlier:
        shuffled = moved_lines([patch])
        effects.append([_lines(hunk) - shuffled for hunk in patch.hunks if not _is_layout(hunk)])
    later: set[Line] = set()
    for hunks in effects:
        yield [_inverse(lines) - later - ignored for lines in hunks]
        later.update(*hunks)


def _all_lines(change: Iterable[FilePatch]) -> set[Line]:
    return {line for file in change for hunk in file.hunks for line in _lines(hunk)}


def _lines(hunk: Hunk) -> set[Line]:
    sides = ((hunk.removed, False), (hunk.added, True))
    return {
        _line_of(text, added=added) for side, added in sides for text in side if _WORD.search(text)
    }


def _is_layout(hunk: Hunk) -> bool:
    """Whether it only wraps, joins or brackets lines."""
    before, after = (
        b"".join(side).translate(_ONE_QUOTE, _LAYOUT + b"()") for side in (hunk.removed, hunk.added)
    )
    return before == after


def _inverse(lines: set[Line]) -> set[Line]:
    return {(not added, text) for added, text in lines}


def _share(lines: set[Line], among: set[Line]) -> float:
    return len(lines & among) / len(lines) if lines else 0
