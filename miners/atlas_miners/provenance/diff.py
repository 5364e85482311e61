"""Which lines a new version of a file certainly added.

An ordinary diff picks one of several equally good alignments, and calls a moved line new. Here a
line that could be an old one is never called new.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence

from atlas_miners.provenance.marks import Mark, length, sole_places
from atlas_miners.sequences import shared_start


def added_lines(before: Sequence[Mark], after: Sequence[Mark]) -> set[int]:
    """The indexes in `after` of the lines that are new, and not moved or kept."""
    added: list[int] = []
    taken_out: set[Mark] = set()
    for old, new in _gaps(before, after):
        was, now = before[old.start : old.stop], after[new.start : new.stop]
        # Both ends may claim the same old lines. Then the insertion can slide, and whatever it
        # slides over is left out.
        head, tail = shared_start(was, now), shared_start(was[::-1], now[::-1])
        replaced = was[head : len(was) - tail]
        taken_out.update(replaced if len(was) <= len(now) else was)
        blanks = {line for line in replaced if not length(line)}
        added += [index for index in new[head : len(new) - tail] if after[index] not in blanks]
    return {index for index in added if after[index] not in taken_out or not length(after[index])}


def lost_marks(before: Sequence[Mark], after: Sequence[Mark]) -> set[Mark]:
    """The lines, blank ones aside, of which there are fewer than before."""
    return {line for line in Counter(before) - Counter(after) if length(line)}


def _gaps(before: Sequence[Mark], after: Sequence[Mark]) -> Iterator[tuple[range, range]]:
    """The stretches between lines that occur once in each version and kept their order."""
    places = sole_places(before)
    pairs = [(places[line], new) for line, new in sole_places(after).items() if line in places]
    old_start = new_start = 0
    for old, new in [*_in_order(pairs), (len(before), len(after))]:
        if old > old_start or new > new_start:
            yield range(old_start, old), range(new_start, new)
        old_start, new_start = old + 1, new + 1


def _in_order(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest run of pairs, not necessarily adjacent, whose first members increase."""
    tops: list[int] = []
    ranks = []
    for old, _ in pairs:
        rank = bisect_left(tops, old)
        tops[rank : rank + 1] = [old]
        ranks.append(rank)
    chosen: list[tuple[int, int]] = []
    for pair, rank in zip(reversed(pairs), reversed(ranks), strict=True):
        if rank == len(tops) - 1 - len(chosen):
            chosen.append(pair)
    return chosen[::-1]
