"""What comparing two versions of an API found."""

from dataclasses import dataclass
from typing import NamedTuple


class Place(NamedTuple):
    """A line of a file."""

    path: str
    line: int


@dataclass(frozen=True)
class Difference:
    """One way in which a public symbol is not what it was."""

    names: tuple[str, ...]
    """Every dotted name under which it shows, the shortest first."""
    problem: str
    """What happened, as the rest of a sentence that begins with the name."""
    doubt: str
    """Why this may break nobody. It is empty for a break."""
    old: Place
    new: Place | None
    """None if the symbol is gone."""
    held: tuple[str, ...] = ()
    """The public members that went with it."""

    @property
    def name(self) -> str:
        """The name by which users know it."""
        return self.names[0]


class Unread(NamedTuple):
    """A changed file whose API is unknown."""

    path: str
    line: int | None
    reason: str


@dataclass(frozen=True)
class Report:
    """The API of a change against that of its base."""

    files: tuple[str, ...] = ()
    """The changed files that could hold API, and were compared."""
    differences: tuple[Difference, ...] = ()
    unread: tuple[Unread, ...] = ()
    foreign: tuple[str, ...] = ()
    """Changed source files in a language that Atlas does not read."""
