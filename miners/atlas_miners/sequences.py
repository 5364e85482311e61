"""How far two sequences, such as the lines of two versions of a file, are alike at their ends."""

from collections.abc import Sequence


def shared_start(first: Sequence[object], second: Sequence[object]) -> int:
    """How many items they begin with in common."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(first), len(second)))


def shared_ends(first: Sequence[object], second: Sequence[object]) -> tuple[int, int]:
    """How many items they begin with in common, and how many of the rest they end with."""
    head = shared_start(first, second)
    return head, shared_start(first[head:][::-1], second[head:][::-1])
