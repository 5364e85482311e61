"""One scratch copy in its sandbox, in which test commands run one after another."""

import shlex
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from atlas_verify.polygraph.command_runner.transcript import Transcript
from atlas_verify.polygraph.runner import Assignment
from atlas_verify.sandbox import Kind, Sandbox
from atlas_verify.scratch import ScratchCopy, scratch_copy

# CI keeps vitest and jest out of their watch modes, and from writing snapshots of a mutant.
_ENVIRONMENT = {"CI": "true", "NO_COLOR": "1"}
# Go would answer from its cache of results, and `go vet` would fail mutants that no test noticed.
_GO_FLAGS = "-count=1 -vet=off"


class OutOfTimeError(Exception):
    """The budget ran out, or the run was cancelled."""


@dataclass(frozen=True)
class Version:
    """A file with other content than the worktree's."""

    path: str
    content: bytes


class Lane:
    """Runs commands, each on a copy that holds no trace of the one before."""

    def __init__(
        self, assignment: Assignment, copy: ScratchCopy, cancelled: threading.Event
    ) -> None:
        self.assignment = assignment
        programs = [assignment.python] if assignment.python else []
        self.box = Sandbox.create(assignment.repo, assignment.config, programs=programs, copy=copy)
        self._copy = copy
        self._cancelled = cancelled

    @property
    def is_private(self) -> bool:
        """Whether the tests can reach no port, database or file that those of another lane can."""
        grants = self.box.grants
        return self.is_mounted and not (grants.network or grants.ports or grants.write)

    @property
    def is_mounted(self) -> bool:
        """Whether the copy has taken the worktree's place, so no path leads to the original."""
        return self.box.support.kind is Kind.BUBBLEWRAP

    def run(
        self, command: str, version: Version | None = None, seconds: float = float("inf")
    ) -> Transcript:
        """Run a shell command in the project's folder."""
        left = self.assignment.seconds_left
        if not left or self._cancelled.is_set():
            raise OutOfTimeError
        contents = {
            **self.assignment.sources,
            **({version.path: version.content} if version else {}),
        }
        self._copy.reset(contents)
        if python := self.assignment.python:
            command = f'python() {{ {shlex.quote(str(python))} "$@"; }}\n{command}'
        go_flags = f"{self.box.environment.get('GOFLAGS', '')} {_GO_FLAGS}".strip()
        finished = self.box.run(
            ["/bin/sh", "-c", command],
            cwd=self._copy.root / self.assignment.project.path,
            seconds=min(seconds, left),
            env={**_ENVIRONMENT, "GOFLAGS": go_flags},
            cancelled=self._cancelled,
        )
        if finished.timed_out and (left <= seconds or self._cancelled.is_set()):
            raise OutOfTimeError
        return Transcript.of(finished)


@contextmanager
def open_lane(assignment: Assignment, cancelled: threading.Event) -> Iterator[Lane]:
    """A lane with a fresh copy of the worktree."""
    with scratch_copy(assignment.repo, assignment.config) as copy:
        yield Lane(assignment, copy, cancelled)
