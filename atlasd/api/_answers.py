"""What the queries, Polygraph and receipts answer. Paths are from the root; lines count from 1."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True, kw_only=True)
class Found(Generic[T_co]):
    """The answer to a query."""

    results: tuple[T_co, ...]
    caveats: tuple[str, ...]
    """What made the answer less than it could be."""


@dataclass(frozen=True, kw_only=True)
class Hit:
    """A definition, or a run of lines, that matches a search."""

    path: str
    start_line: int
    end_line: int
    symbol: str | None


@dataclass(frozen=True, kw_only=True)
class Relative:
    """A file that tends to change with another."""

    path: str
    score: float


@dataclass(frozen=True, kw_only=True)
class Caller:
    """A line from which some code can be reached."""

    path: str
    line: int
    symbol: str | None
    depth: int
    exact: bool
    """False if a step on the way is a guess."""


@dataclass(frozen=True, kw_only=True)
class Impact:
    """What depends on some lines."""

    callers: tuple[Caller, ...]
    tests: tuple[str, ...]
    guessed_tests: tuple[str, ...]
    """Those of `tests` that only a guess leads to."""
    caveats: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Scar:
    """A fix, a revert or the like in a function's history."""

    commit: str
    kind: str
    subject: str


@dataclass(frozen=True, kw_only=True)
class Landmine:
    """A function where fixes and reverts gather."""

    path: str
    symbol: str
    start_line: int
    end_line: int
    score: float
    level: int
    evidence: tuple[Scar, ...]


@dataclass(frozen=True, kw_only=True)
class Reversal:
    """A place where a change undoes a colleague's recent commit."""

    path: str
    line: int
    reverses: str
    author: str


@dataclass(frozen=True, kw_only=True)
class Attribution:
    """Who wrote a line. With no `agent` that is unknown, which does not mean a person."""

    line: int
    commit: str | None
    evidence: Literal["recorded", "imported", "declared"] | None
    agent: str | None
    model: str | None
    fingerprint: str | None
    session: str | None


@dataclass(frozen=True, kw_only=True)
class Trust:
    """What an agent may do at a path."""

    path: str
    tier: Literal["T0", "T1", "T2", "T3"]
    reason: str
    caveats: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Mutant:
    """A small wrong version of a line, and what became of it."""

    path: str
    line: int
    status: Literal["killed", "survived", "uncovered", "timeout", "not_run"]
    diff: str
    killed_by: str | None


@dataclass(frozen=True, kw_only=True)
class PolygraphReport:
    """Whether the tests would notice a bug."""

    verdict: Literal["trusted", "untrusted", "inconclusive", "empty"]
    reason: str
    mutants: tuple[Mutant, ...]
    caveats: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Claim:
    """One thing that a receipt says of a change."""

    name: str
    status: Literal["pass", "fail", "skipped", "oracle-weak"]
    reason: str
    evidence: Mapping[str, Any]
    """As in the JSON of `atlas receipts`."""


@dataclass(frozen=True, kw_only=True)
class Receipt:
    """What was checked about a change."""

    id: str
    path: str
    """Of the signed envelope."""
    verdict: Literal["passed", "failed", "unchecked"]
    diff_hash: str
    claims: tuple[Claim, ...]
    caveats: tuple[str, ...]
