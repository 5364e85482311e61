"""What a runner finds out: how the tests do as they are, and what becomes of each mutant."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from atlas_verify.polygraph.mutants import Mutant

TESTS_NAMED = 10
"""How many of the tests that ran a survivor are kept by name."""


class Status(StrEnum):
    """What became of a mutant."""

    KILLED = "killed"
    SURVIVED = "survived"
    UNCOVERED = "uncovered"
    TIMEOUT = "timeout"
    NOT_RUN = "not_run"

    @property
    def caught(self) -> bool:
        """Whether the tests noticed."""
        return self in (Status.KILLED, Status.TIMEOUT)

    @property
    def missed(self) -> bool:
        """Whether the tests are known not to notice."""
        return self in (Status.SURVIVED, Status.UNCOVERED)


@dataclass(frozen=True)
class Outcome:
    """A runner's decision on one mutant."""

    mutant: Mutant
    status: Status
    killed_by: str | None = None
    tests: tuple[str, ...] = ()
    """The first `TESTS_NAMED` of the tests that ran a survivor."""
    tests_run: int = 0
    reason: str | None = None
    """Why it was not run."""
    viable: bool = True
    """False if it does not compile. It is then no mutant: neither a kill nor left to decide."""


@dataclass(frozen=True)
class RedTest:
    """A test that fails with no mutant in place. It takes no part in deciding any."""

    id: str
    message: str
    reaches_change: bool
    flaky: bool = False
    """Whether it was seen to pass as well."""


@dataclass(frozen=True)
class Baseline:
    """One project's tests, run with no mutant."""

    project: str
    runner: str
    """`pytest`, `unittest`, or the command that was run."""
    tests: int | None
    """How many ran, red ones included and skipped ones not. None if the command does not say."""
    red: tuple[RedTest, ...] = ()
    seconds: float = 0.0
    problem: str | None = None
    """Why no mutant can be decided with these tests, as one sentence."""
    fix: str | None = None
    notes: tuple[str, ...] = ()
    """What else the user should know, such as that there was no sandbox."""

    @property
    def usable(self) -> bool:
        """Whether these tests can decide a mutant."""
        blocked = any(test.reaches_change and not test.flaky for test in self.red)
        return self.problem is None and self.tests != 0 and not blocked


@dataclass(frozen=True)
class Findings:
    """What is known so far. A mutant with no outcome was not run."""

    baselines: tuple[Baseline, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    interrupted: bool = False
    cached: int = 0
    """How many of the outcomes an earlier run found."""

    @classmethod
    def joined(cls, parts: Iterable["Findings"]) -> "Findings":
        """The findings of several runs as one. Where two speak of the same, the later wins."""
        parts = list(parts)
        baselines = {(b.project, b.runner): b for part in parts for b in part.baselines}
        outcomes = {outcome.mutant: outcome for part in parts for outcome in part.outcomes}
        return cls(
            tuple(baselines.values()),
            tuple(outcomes.values()),
            any(part.interrupted for part in parts),
            sum(part.cached for part in parts),
        )
