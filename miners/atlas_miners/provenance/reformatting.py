"""Telling lines that a formatter only wrapped or joined from lines that are new."""

from collections.abc import Collection, Iterable
from itertools import accumulate, groupby

from atlas_miners.provenance.marks import Mark, length, mark, split_lines

_LAYOUT = b" \t\r\f\v,;()\\'\"`"


def outlines_of(content: bytes) -> list[Mark]:
    """A mark for each line without whatever a formatter may add, drop or change."""
    return [mark(_outline(line)) for line in split_lines(content)]


def reformatted(content: bytes, added: Collection[int], removed: Iterable[Mark]) -> set[int]:
    """Those of the added lines that are made of the outlines of removed lines, and nothing else."""
    pieces = set(filter(length, removed))
    sizes = sorted({length(piece) for piece in pieces}, reverse=True)
    lines = [_outline(line) for line in split_lines(content)]
    starts = [0, *accumulate(map(len, lines))]
    text = b"".join(lines)
    covered = bytearray(len(text))
    for index in sorted(added):
        # The first part of a wrapped line may be a line such as `[` that is not known to be new.
        for at in starts[max(index - 1, 0) : index + 1]:
            while at < starts[index + 1] and not covered[at]:
                size = next((n for n in sizes if mark(text[at : at + n]) in pieces), 0)
                if not size or at + size > len(text):
                    break
                covered[at : at + size] = b"\1" * size
                at += size
    new = {index for index in added if 0 in covered[starts[index] : starts[index + 1]]}
    return _without_substance(added, new, lines)


def _without_substance(added: Collection[int], new: set[int], lines: list[bytes]) -> set[int]:
    """The added lines that are not new. A blank line or a `)` goes with the run that it is in."""
    old: set[int] = set()
    for _, numbered in groupby(enumerate(sorted(added)), lambda pair: pair[1] - pair[0]):
        run = [index for _, index in numbered]
        old.update(run if new.isdisjoint(run) else (i for i in run if lines[i] and i not in new))
    return old


def _outline(line: bytes) -> bytes:
    return line.translate(None, _LAYOUT).lower()
