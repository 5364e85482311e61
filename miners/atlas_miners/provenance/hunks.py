"""The lines that an edit wrote, among their neighbours, and finding them in a later file.

A line that occurred once in the file then, and occurs once now, is an *anchor*. One anchor proves
little, as anybody may write the same line, so only a chain of anchors near one another counts. A
common line, such as `}`, is found only between two anchors of such a chain.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from atlas_miners.provenance.marks import Mark, length, mark, pack, sole_places, unpack
from atlas_miners.sequences import shared_start

# No line holds a line break, so no line has either mark.
_START, _END = mark(b"\nstart"), mark(b"\nend")
_WRITTEN, _SOLE, _FLAG_BITS = 2, 1, 2
_BETWEEN_HUNKS = 0

_NEIGHBOURS_WANTED = 3
"""How many lines fit to be anchors are kept on each side of what was written."""
_NEIGHBOURS_AT_MOST = 16
_LOST_IN_A_CHAIN = 4
"""How many anchors in a row may be gone before a chain breaks."""
_INSERTED_IN_A_CHAIN = 12
_OPEN_CHAINS = 4
_TELLING_LENGTH = 20


class Line(NamedTuple):
    """One line of a hunk."""

    mark: Mark
    written: bool
    """Whether the edit wrote it. If not, it is a neighbour."""
    sole: bool
    """Whether it occurred just once in the file."""


class _Anchor(NamedTuple):
    rank: int
    then: int
    now: int


class Version:
    """One version of a file, in which hunks are looked for."""

    def __init__(self, marks: Sequence[Mark]) -> None:
        self.lines = [_START, *marks, _END]
        self.places = sole_places(self.lines)
        self._as_written = {
            line << _FLAG_BITS | flags
            for line in marks
            if length(line)
            for flags in (_WRITTEN, _WRITTEN | _SOLE)
        }

    def written_by(self, packed: bytes) -> set[Mark]:
        """Its lines, blank ones aside, that these hunks wrote somewhere.

        None if the hunks wrote lines of their own and only common ones are left, as is true of most
        old edits to a busy file.
        """
        numbers = unpack(packed)
        left = self._as_written.intersection(numbers)
        if not any(n & _SOLE for n in left) and any(n & _WRITTEN and n & _SOLE for n in numbers):
            return set()
        return {number >> _FLAG_BITS for number in left}


def pack_hunks(marks: Sequence[Mark], written: Collection[int]) -> bytes:
    """The stored form of the lines at these indexes: marks with two flags, a zero between hunks."""
    lines = [_START, *marks, _END]
    sole = set(sole_places(lines).values())
    own = {index + 1 for index in written}
    kept = set(own)
    for index in own:
        for step in (-1, 1):
            if index + step not in own:
                kept.update(_neighbours(index, step, len(lines), sole))
    numbers: list[int] = []
    for index in sorted(kept):
        if numbers and index - 1 not in kept:
            numbers.append(_BETWEEN_HUNKS)
        flags = _WRITTEN * (index in own) | _SOLE * (index in sole)
        numbers.append(lines[index] << _FLAG_BITS | flags)
    return pack(numbers)


def unpack_hunks(packed: bytes) -> Iterator[list[Line]]:
    """The inverse of `pack_hunks`."""
    for is_hunk, numbers in groupby(unpack(packed), bool):
        if is_hunk:
            yield [Line(n >> _FLAG_BITS, bool(n & _WRITTEN), bool(n & _SOLE)) for n in numbers]


def marks_in(packed: Iterable[bytes]) -> set[Mark]:
    """Every line of these hunks, written or a neighbour."""
    return {number >> _FLAG_BITS for number in set(unpack(b"".join(packed)))}


def find_written(packed: bytes, version: Version) -> Iterator[int]:
    """The indexes of the lines of a version that these hunks wrote."""
    for hunk in unpack_hunks(packed):
        written = sum(line.written and line.sole for line in hunk)
        for chain in _chains(hunk, version):
            if _convinces([hunk[anchor.then] for anchor in chain], written):
                pairs = [(anchor.then, anchor.now) for anchor in chain]
                for first, second in pairwise(chain):
                    pairs += _between(hunk, version.lines, first, second)
                yield from (now - 1 for then, now in pairs if hunk[then].written)


def _neighbours(index: int, step: int, count: int, sole: Collection[int]) -> Iterator[int]:
    found = 0
    for neighbour in range(index + step, index + step * (_NEIGHBOURS_AT_MOST + 1), step):
        if found == _NEIGHBOURS_WANTED or not 0 <= neighbour < count:
            return
        found += neighbour in sole
        yield neighbour


def _chains(hunk: Sequence[Line], version: Version) -> list[list[_Anchor]]:
    chains: list[list[_Anchor]] = []
    for rank, then in enumerate(index for index, line in enumerate(hunk) if line.sole):
        if (now := version.places.get(hunk[then].mark)) is None:
            continue
        anchor = _Anchor(rank, then, now)
        for chain in reversed(chains[-_OPEN_CHAINS:]):
            if _follows(chain[-1], anchor):
                chain.append(anchor)
                break
        else:
            chains.append([anchor])
    return chains


def _follows(first: _Anchor, second: _Anchor) -> bool:
    furthest = first.now + second.then - first.then + _INSERTED_IN_A_CHAIN
    return first.now < second.now <= furthest and second.rank - first.rank <= _LOST_IN_A_CHAIN + 1


def _convinces(anchors: Sequence[Line], written_in_hunk: int) -> bool:
    """Whether a chain is more than the same few words written again by somebody else."""
    written = [line.mark for line in anchors if line.written]
    if len(anchors) < 2:
        return False
    if not written or len(written) > 2 or 2 * len(written) >= written_in_hunk:
        return True
    return len(anchors) > len(written) and sum(map(length, written)) >= _TELLING_LENGTH


def _between(
    hunk: Sequence[Line], lines: Sequence[Mark], first: _Anchor, second: _Anchor
) -> Iterator[tuple[int, int]]:
    """Where the lines between two anchors were and are, as far as that is certain."""
    gap = hunk[first.then + 1 : second.then]
    was = [line.mark for line in gap]
    now = lines[first.now + 1 : second.now]
    if was == now:
        yield from ((first.then + step, first.now + step) for step in range(1, len(was) + 1))
        return
    # A person who replaces a whole function may well end it as the agent did, so a neighbour
    # vouches for nothing here. Nor is it known which of two equal lines is the newcomer,
    # or which of two writers' equal lines is left.
    counts_then, counts_now = Counter(was), Counter(now)
    foreign = {line.mark for line in gap if not line.written}
    for anchor, way in ((first, 1), (second, -1)):
        shared = shared_start(was[::way], now[::way]) if hunk[anchor.then].written else 0
        for step in range(way, way * (shared + 1), way):
            line = lines[anchor.now + step]
            if counts_then[line] == counts_now[line] and line not in foreign:
                yield anchor.then + step, anchor.now + step
