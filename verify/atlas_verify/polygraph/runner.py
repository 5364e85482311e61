"""The seam between Polygraph and a way of running one project's tests."""

import time
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from pathlib import Path

from atlas_store.config import Config
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.outcomes import Baseline, Outcome
from atlas_verify.projects import Project


@dataclass(frozen=True)
class Assignment:
    """The mutants of one project, and the limits within which to decide them."""

    repo: Repo
    config: Config
    project: Project
    python: Path | None
    """The project's interpreter, if it is a Python project."""
    mutants: tuple[Mutant, ...]
    """In the order in which to try them."""
    sources: Mapping[str, bytes]
    """The content of each mutated file, to which the mutants' offsets refer."""
    jobs: int
    deadline: float
    """By `time.monotonic`."""
    timeout_factor: float
    """A mutant is a `timeout` once its tests take this many times as long as the baseline."""
    progress: Progress = silent
    """For the baseline. The mutants are counted by the caller."""

    @property
    def seconds_left(self) -> float:
        """What remains of the budget."""
        return max(self.deadline - time.monotonic(), 0.0)


@dataclass(frozen=True)
class Inputs:
    """Files and folders, by absolute path, that the tests read and git may not know of."""

    paths: frozenset[str]


Event = Baseline | Outcome | Inputs

Runner = Callable[[Assignment], Generator[Event, None, None]]
"""Yields a `Baseline`, then an `Outcome` for each mutant as it is decided.

A later baseline, or a later outcome for the same mutant, replaces the earlier one. A runner returns
at the deadline and leaves the rest unmentioned. It is closed early after a baseline that is not
usable, and on Ctrl-C, so it cleans up in `with` or `finally`.
"""


class UnsuitedError(Exception):
    """Raised by a runner, before it yields anything, to hand the project to the next one."""
