"""The answer of `atlas impact`, which is also its JSON."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Subject:
    """A symbol that was asked about, or with no `symbol` the top level of a file."""

    path: str
    line: int
    symbol: str | None
    removed: bool
    """If so, `path` and `line` are those before the change."""


@dataclass(frozen=True)
class Caller:
    """A line from which a subject can be reached."""

    path: str
    line: int
    symbol: str | None
    """None at the top level of the file."""
    depth: int
    exact: bool
    """Whether every step from here to the subject was resolved."""
    link: str
    """`calls`, `uses` or `extends`."""
    target: str
    """The symbol that this line refers to."""


@dataclass(frozen=True)
class Impact:
    """What depends on some lines."""

    symbols: tuple[Subject, ...]
    callers: tuple[Caller, ...]
    tests: tuple[str, ...]
    """Test files at any distance: the exact ones, nearest first, and then the guessed ones."""
    guessed_tests: tuple[str, ...]
    """Those of `tests` that only a guess or an import leads to."""
    omitted: int
    """Calls of a common name, far from a subject, that were not counted as guesses."""
    complete: bool
    """False if there were too many mentions to follow those that are no calls."""
    not_followed: tuple[str, ...] = ()
    """Changed files that are in no language that Atlas parses, or are left out of the index."""
