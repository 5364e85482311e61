"""Seeing a file as it was before a formatter wrapped or joined its lines.

Only marks of the earlier lines are known. So the text is cut, or glued, where a formatter would
have glued or cut it, and a guess counts if its mark is one that a recorded edit knows.
"""

import re
from collections.abc import Collection, Container, Iterator, Sequence
from typing import NamedTuple

from atlas_miners.provenance.marks import Mark, mark_of_squeezed, split_lines, squeeze

_MAX_LINES = 40
"""How many lines a formatter is taken to make of one."""
_MAX_BYTES = 500
_GOES_ON = tuple(bytes([each]) for each in b"([{,=+-*/%&|?<>\\")
_CONTINUES = re.compile(rb"[.)\]}?:+*/%&|<>=-]|and|or|if|else|for")
_FIRST_CUT = re.compile(rb"(?<=[(\[{,=])|(?=\.)")
_CUT = re.compile(rb"(?<!\w)|(?!\w)")


class Piece(NamedTuple):
    """A line as it once was, and the indexes of the present lines that hold its text."""

    mark: Mark
    lines: range


def former_lines(
    content: bytes, marks: Sequence[Mark], known: Collection[Mark], settled: Container[int]
) -> list[Piece]:
    """The whole file, in which runs that spell `known` lines have become those lines.

    No such run starts at a `settled` index.
    """
    lines = [squeeze(line) for line in split_lines(content)]
    gone = set(known).difference(marks)
    pieces: list[Piece] = []
    at = 0
    while at < len(lines):
        found = None if at in settled or not lines[at] else _read(lines, at, known, gone)
        pieces += found or [Piece(marks[at], range(at, at + 1))]
        at = pieces[-1].lines.stop
    return pieces


def certain_lines(
    pieces: Sequence[Piece], rank: int, sole: Container[int], known: Container[Mark]
) -> Sequence[int]:
    """Those of a piece's lines that cannot be what is left of another statement, as `)` can.

    Beyond its outermost `sole` lines, that takes a next sole line which the same edit has `known`.
    """
    lines = pieces[rank].lines
    if len(lines) == 1:
        return lines

    def is_enclosed(ranks: range) -> bool:
        beyond = (pieces[at] for at in ranks if any(line in sole for line in pieces[at].lines))
        return (neighbour := next(beyond, None)) is None or neighbour.mark in known

    own = [line for line in lines if line in sole]
    above, below = is_enclosed(range(rank - 1, -1, -1)), is_enclosed(range(rank + 1, len(pieces)))
    start = lines.start if above else min(own, default=lines.stop)
    return range(start, lines.stop if below else max(own, default=-1) + 1)


def _read(
    lines: list[bytes], first: int, known: Container[Mark], gone: Container[Mark]
) -> list[Piece] | None:
    """Known lines, the longest first, from the start of one present line to the end of one."""
    pieces: list[Piece] = []
    at, offset = first, 0
    while offset or not pieces:
        wanted = known if pieces else gone
        cuts = _CUT if pieces else _FIRST_CUT
        guesses = ((mark_of_squeezed(text), *end) for text, *end in _texts(lines, at, offset, cuts))
        if (found := next((guess for guess in guesses if guess[0] in wanted), None)) is None:
            return None
        line, last, offset = found
        pieces.append(Piece(line, range(at, last + 1)))
        at, offset = last, offset if lines[last][offset:].strip(b",;") else 0
    return pieces


def _texts(
    lines: list[bytes], first: int, offset: int, cuts: re.Pattern[bytes]
) -> Iterator[tuple[bytes, int, int]]:
    """What a former line that starts here may have read, with the line and offset of its end."""
    run = [lines[first][offset:], *_continuation(lines, first)]
    if len(run[0]) > _MAX_BYTES:
        return
    for count in range(len(run), 0, -1):
        end = (first + count - 1, len(lines[first + count - 1]))
        yield b"".join(run[:count]), *end
        if count > 2 and run[0].endswith(b"(") and run[count - 1].startswith(b")"):
            # The brackets may have been added only to make the break possible.
            yield b"".join([run[0][:-1], *run[1 : count - 1], run[count - 1][1:]]), *end
        if count <= 2:
            start, last = b"".join(run[: count - 1]), run[count - 1]
            for size in reversed([cut.end() for cut in cuts.finditer(last)]):
                if last[:size].strip(b",;") and size < len(last):
                    yield start + last[:size], end[0], end[1] - len(last) + size


def _continuation(lines: list[bytes], first: int) -> Iterator[bytes]:
    """The next lines, for as long as the break before each looks like a formatter's."""
    size = 0
    for at in range(first + 1, min(first + _MAX_LINES, len(lines))):
        size += len(lines[at])
        is_wrapped = lines[at - 1].endswith(_GOES_ON) or _CONTINUES.match(lines[at])
        if not lines[at] or not is_wrapped or size > _MAX_BYTES:
            return
        yield lines[at]
