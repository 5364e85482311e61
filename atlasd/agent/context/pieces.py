"""The parts of a context, and fitting them into a number of tokens."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from atlas_miners.likely_secrets import masked
from atlas_miners.repo_map.tokens import line_tokens


class Kind(StrEnum):
    """What a piece tells. A context has them in this order."""

    INSTRUCTIONS = "instructions"
    STATE = "state"
    MAP = "map"
    SUMMARY = "summary"
    EXCERPT = "excerpt"
    HIT = "hit"
    COUPLED = "coupled"
    LANDMINE = "landmine"


@dataclass(frozen=True)
class Piece:
    """Text that is given whole or not at all, and where it came from."""

    kind: Kind
    source: str
    path: str | None = None
    start_line: int | None = None
    end_line: int | None = None

    @cached_property
    def text(self) -> str:
        """As the model gets it: valid Unicode, and without what looks like a credential."""
        return masked(self.source.encode(errors="replace").decode())

    @cached_property
    def tokens(self) -> int:
        return tokens_of(self.text)


def tokens_of(text: str) -> int:
    """An estimate on the high side."""
    return sum(map(line_tokens, text.split("\n"))) if text else 0


def first_lines(text: str, tokens: int) -> list[str]:
    """As many whole lines from the start of a text as fit."""
    kept = []
    for line in text.split("\n"):
        if (tokens := tokens - line_tokens(line)) < 0:
            break
        kept.append(line)
    return kept


def fitting(pieces: Iterable[Piece], tokens: int) -> list[Piece]:
    """Each piece, in order, for which there is still room."""
    kept = []
    for piece in pieces:
        if piece.tokens <= tokens:
            kept.append(piece)
            tokens -= piece.tokens
    return kept
