"""What the worker needs of a test runner."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Protocol

_MAX_MESSAGE = 300


class Result(NamedTuple):
    """How one test went."""

    failure: str | None
    skipped: bool
    fixtures: list[str]
    """Names for what it shares with other tests through fixtures of a wider scope."""


class Suite(Protocol):
    """Collected tests."""

    tests: dict[str, str]
    """The file of each test, by id, in the suite's order."""
    broken: dict[str, str]

    def run(self, test: str, following: str | None) -> Result:
        """Run one test, and tear down the fixtures that the following one does not need."""

    def close(self) -> None:
        """Tear down every fixture."""

    def fork_hazard(self) -> str | None:
        """Why forks of this process would not be independent of one another."""


class Host(Protocol):
    """What a test runner needs of the worker."""

    def wanted_files(self) -> list[str] | None:
        """The only files that need collecting, if not all do."""

    def wants_every_step(self) -> bool:
        """Whether to leave out nothing that the runner does for a test, however idle it seems."""

    def reached_mutated_code(self) -> Callable[[], bool]:
        """A function that tells whether a mutated file has been run or read since this call."""

    def arrive(self, suite: Suite) -> None:
        """Take over once the tests are collected."""


def describe(error: BaseException | None) -> str:
    """An exception in one line."""
    try:
        text = str(error).strip().partition("\n")[0]
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text[:_MAX_MESSAGE]}".removesuffix(": ")


def last_line(text: str) -> str:
    """The line of a traceback that says what went wrong."""
    return text.strip().rpartition("\n")[2].removeprefix("E ").strip()[:_MAX_MESSAGE]


def unique(name: str, taken: dict[str, str]) -> str:
    """An id that no earlier test has."""
    candidate, count = name, 1
    while candidate in taken:
        count += 1
        candidate = f"{name} ({count})"
    return candidate
