"""A landmine, as users and programs are shown it."""

from dataclasses import dataclass
from enum import StrEnum

ALARMING = 2
"""From this level on, a landmine interrupts whoever touches it."""


class Kind(StrEnum):
    """What happened to a function."""

    REVERT = "revert"
    AGENT_REVERT = "agent_revert"
    HOTFIX = "hotfix"
    QUICK_FIX = "quick_fix"
    """A fix to lines that were only days old."""
    FIX = "fix"
    FAILED_CLAIM = "failed_claim"
    REJECTED = "rejected"
    """A person denied an agent's diff to it. The commit is the one that was checked out."""
    BLAMED = "blamed"
    """It wrote lines that a fix or a revert then changed."""


@dataclass(frozen=True)
class Scar:
    """One line of a landmine's story."""

    commit: str
    kind: str
    date: str
    author: str
    subject: str
    link: str | None


@dataclass(frozen=True)
class Expert:
    """Someone who has changed a function."""

    name: str
    email: str
    commits: int
    last_date: str


@dataclass(frozen=True)
class Landmine:
    """A function with its risk. Its evidence is latest first, and its experts best first."""

    path: str
    symbol: str
    start_line: int
    end_line: int
    score: float
    level: int
    evidence: tuple[Scar, ...]
    experts: tuple[Expert, ...]
    dismissed: str | None = None
    """The reason, if someone has dismissed it. Its level is then 0."""
