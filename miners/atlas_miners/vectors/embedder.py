"""What turns text into vectors, and how a vector is stored."""

import math
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass

PROBE = "retry the request when the connection times out"
"""Embedded beside other texts. If its vector changes, another model has taken the name."""

_SAME_DIRECTION = 0.97
_LARGEST_BYTE = 127


@dataclass(frozen=True)
class Embedder:
    """A model, as the floors that never call one see it."""

    name: str
    """The key of its vectors. Those of two names are never compared."""
    embed: Callable[[Sequence[str]], list[bytes]]
    """One packed vector for each text. It raises `AtlasError` if it cannot."""
    reach: int
    """How many characters of a passage it is given."""
    knows_meaning: bool = True
    """If not, it only tells how alike two texts are spelled."""


def pack(vector: Sequence[float]) -> bytes:
    """A vector's direction, in one signed byte for each dimension."""
    scale = _LARGEST_BYTE / (max(map(abs, vector)) or 1)
    return array("b", [round(value * scale) for value in vector]).tobytes()


def is_same_model(probe: bytes, other: bytes) -> bool:
    """Whether two vectors of `PROBE` differ by no more than a server's rounding."""
    if probe == other or len(probe) != len(other):
        return probe == other
    ours, theirs = array("b", probe), array("b", other)
    dot = sum(a * b for a, b in zip(ours, theirs, strict=True))
    return dot > _SAME_DIRECTION * math.hypot(*ours) * math.hypot(*theirs)
