"""What a run of a project's command showed."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from functools import cached_property
from pathlib import Path
from typing import Any

from atlas_verify.polygraph.command_runner.transcript import Transcript

WHOLE_SUITE = "the test suite"
"""The name of what was not loaded, when no test could be."""

Lines = Mapping[str, frozenset[int]]
NOT_RUN = Transcript(0, False, 0.0, "", frozenset(), None)
# As Jest and RSpec put it.
_UNLOADED_FILE = re.compile(
    r"FAIL +(\S+).*\s+● Test suite failed to run|error occurred while loading (\S+)\."
)


class Side(Enum):
    """Which files a command is run on."""

    CHANGE = auto()
    BASE = auto()
    """The base's code, under the tests as the change has them."""
    ORIGINAL = auto()
    """The base, with its own tests."""


class Outcome(StrEnum):
    """How a test came out."""

    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    UNLOADED = "unloaded"
    """Its file could not be imported or compiled."""
    ABSENT = "absent"
    """It was not run, so nothing is known."""

    @property
    def is_red(self) -> bool:
        return self in (Outcome.FAILED, Outcome.UNLOADED)


@dataclass(frozen=True)
class TestResult:
    """One test in one run. If it is `UNLOADED`, the name may be that of a whole file."""

    __test__ = False

    name: str
    outcome: Outcome
    path: str | None = None
    line: int | None = None
    """Where its function is defined."""
    message: str = ""
    reached: Lines = field(default_factory=dict)
    """The changed statements that it ran, and the first of each function in a changed file."""


@dataclass(frozen=True)
class Recorder:
    """A script that is shown the calls of some functions in the baseline run.

    It defines `start(settings, folder)`, `called(path, line, frame, test)` and `finish()`, uses
    only the standard library of Python 3.9, and leaves its findings as files in `folder`.
    """

    script: Path
    functions: Mapping[str, Collection[int]]
    """For each file, the lines on which their `def` stands."""
    settings: Any = None


@dataclass(frozen=True)
class SuiteRun:
    """One run of a command. Tests are told one by one only by pytest and unittest."""

    command: str
    transcript: Transcript = NOT_RUN
    problem: str | None = None
    """Why the command was not run, or shows nothing about these files."""
    tests: Mapping[str, TestResult] = field(default_factory=dict)
    listed: frozenset[str] = frozenset()
    """The tests that were collected, in a run that only lists them."""
    reached: Lines = field(default_factory=dict)
    """What the whole run reached, imports included."""
    recorded: Mapping[str, bytes] = field(default_factory=dict)
    unprobed: frozenset[str] = frozenset()
    """Python files that ran unseen, because some other tool compiled them."""
    missed: Lines = field(default_factory=dict)
    """For Go and JavaScript: the lines that did not run, in the files that were measured."""
    loaded: frozenset[str] = frozenset()
    """For JavaScript and TypeScript: the worktree's files that Node loaded, packages aside."""

    @property
    def passed(self) -> bool:
        """Whether it ran to its end and exited with 0."""
        return not (self.problem or self.transcript.timed_out or self.transcript.code)

    @cached_property
    def failures(self) -> frozenset[str]:
        """The tests that failed and the files that did not load, where they are known."""
        red = frozenset(name for name, test in self.tests.items() if test.outcome.is_red)
        files = ("".join(groups) for groups in _UNLOADED_FILE.findall(self.output))
        return red or self.transcript.failures.union(files if self.transcript.code else ())

    @property
    def is_measured(self) -> bool:
        """Whether tests were watched to the end, so that `reached` is all that they reach."""
        ran = any(test.outcome is not Outcome.UNLOADED for test in self.tests.values())
        return ran and not (self.problem or self.transcript.timed_out)

    @property
    def output(self) -> str:
        return self.transcript.output

    @property
    def ending(self) -> str:
        return self.transcript.ending

    def result_of(self, name: str) -> TestResult:
        """How a test came out, or a file or class of tests that some other run could not load."""
        if name in self.tests:
            return self.tests[name]
        for other in self.tests.values():
            if other.outcome is Outcome.UNLOADED and _lies_in(name, other.name):
                return TestResult(name, Outcome.UNLOADED, message=other.message)
        was_loaded = any(_lies_in(other, name) for other in self.tests)
        return TestResult(name, Outcome.PASSED if was_loaded else Outcome.ABSENT)


def _lies_in(name: str, group: str) -> bool:
    return group == WHOLE_SUITE or name.startswith((f"{group}::", f"{group}/", f"{group}."))
