"""Telling lines that a formatter only wrapped or joined from lines that are new."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from itertools import accumulate, groupby

from atlas_miners.provenance.diff import lost_marks
from atlas_miners.provenance.marks import Mark, length, mark, sole_places, split_lines

_LAYOUT = b" \t\r\f\v,;()\\'\"`"


def outlines_of(content: bytes) -> list[Mark]:
    """A mark for each line without whatever a formatter may add, drop or change."""
    return [mark(_outline(line)) for line in split_lines(content)]


def reformatted(content: bytes, added: Collection[int], outlines: Sequence[Mark]) -> set[int]:
    """Those of the added lines that only lay out anew the file that had these outlines."""
    lines = [_outline(line) for line in split_lines(content)]
    starts = [0, *accumulate(map(len, lines))]
    covered = _cover(lines, starts, [piece for piece in outlines if length(piece)])
    new = {index for index in added if 0 in covered[starts[index] : starts[index + 1]]}
    return _without_substance(added, new, lines)


def _cover(lines: list[bytes], starts: list[int], pieces: list[Mark]) -> bytearray:
    """Read the old lines off the new text, wherever it breaks its own, and flag the bytes found.

    Where the two part ways, reading goes on from a line that is gone or that occurred just once.
    """
    text = b"".join(lines)
    gone = lost_marks(pieces, [mark(line) for line in lines])
    entries = {piece: rank for rank, piece in enumerate(pieces) if piece in gone}
    entries.update(sole_places(pieces))
    sizes = sorted({length(piece) for piece in gone}, reverse=True)
    covered = bytearray(len(text))
    at = rank = 0
    while at < len(text):
        if rank == len(pieces) or mark(text[at : at + length(pieces[rank])]) != pieces[rank]:
            next_line = starts[bisect_right(starts, at)]
            tried = (mark(text[at : at + size]) for size in (next_line - at, *sizes))
            if (piece := next((each for each in tried if each in entries), None)) is None:
                at = next_line
                continue
            rank = entries[piece]
        size = length(pieces[rank])
        covered[at : at + size] = b"\1" * size
        at, rank = at + size, rank + 1
    return covered


def _without_substance(added: Collection[int], new: set[int], lines: list[bytes]) -> set[int]:
    """The added lines that are not new. A blank line or a `)` goes with the run that it is in."""
    old: set[int] = set()
    for _, numbered in groupby(enumerate(sorted(added)), lambda pair: pair[1] - pair[0]):
        run = [index for _, index in numbered]
        old.update(run if new.isdisjoint(run) else (i for i in run if lines[i] and i not in new))
    return old


def _outline(line: bytes) -> bytes:
    return line.translate(None, _LAYOUT).lower()
