"""Deciding one mutant by exit codes, which say much less than they seem to.

A command fails for a mutant that does not compile, for a flaky test and for a busy machine. It
passes when it never loads the file. Each of these is ruled out before an outcome is given.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from atlas_verify.polygraph.command_runner.lane import Lane, Version
from atlas_verify.polygraph.command_runner.transcript import Transcript
from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.outcomes import Outcome, Status

_SLACK_SECONDS = 2.0
_SLOWDOWN = 1.5
_ATTEMPTS = 3
_NO_PROGRAM = b")(\n"
"""In no language."""


@dataclass
class Knowledge:
    """What the lanes have learnt about a project's tests, and share."""

    command: str
    goes_on: bool
    """Whether it still runs the other tests after one has failed."""
    shortcut: Callable[[str], str | None]
    """A narrower command for the mutants of a file."""
    controls: dict[str, Transcript]
    """How each command does with no mutant."""
    red: frozenset[str]
    build_seconds: float
    """Allowed for compiling a mutant. A control is built from the cache, so does not show it."""
    flaky: set[str] = field(default_factory=set)
    steady: set[str] = field(default_factory=set)
    """Tests seen to fail twice with a mutant, and to pass again without it."""
    loaded: dict[str, bool] = field(default_factory=dict)
    """Whether the command depends on a file of the copy at all."""


class Trial:
    """Decides mutants in one lane."""

    def __init__(self, lane: Lane, known: Knowledge) -> None:
        self._lane = lane
        self._known = known

    def decide(self, mutant: Mutant) -> Outcome:
        """The outcome of a mutant. Only the whole command lets one survive."""
        known, path = self._known, mutant.path
        if known.loaded.get(path, True):
            version = Version(path, mutant.apply(self._lane.assignment.sources[path]))
            for command in filter(None, (self._usable_shortcut(path), known.command)):
                outcome = self._try(command, mutant, version)
                if outcome and outcome.status.caught:
                    known.loaded[path] = True
                    return outcome
                if outcome and (command == known.command or not outcome.viable):
                    return outcome
        if self._is_loaded(path):
            ran = known.controls[known.command].tests or 0
            return Outcome(mutant, Status.SURVIVED, tests=(known.command,), tests_run=ran)
        if self._lane.is_mounted:
            return Outcome(mutant, Status.UNCOVERED)
        reason = "the tests do not load this file from the scratch copy"
        return Outcome(mutant, Status.NOT_RUN, reason=reason)

    def _usable_shortcut(self, path: str) -> str | None:
        controls = self._known.controls
        if (command := self._known.shortcut(path)) is None:
            return None
        if command not in controls:
            controls[command] = self._lane.run(command, None, self._limit(self._known.command))
        control, whole = controls[command], controls[self._known.command]
        is_sound = control.passed or (
            bool(control.failures) and control.failures <= self._known.red
        )
        is_quicker = control.seconds * _SLOWDOWN < whole.seconds
        return command if is_sound and is_quicker and control.tests != 0 else None

    def _try(self, command: str, mutant: Mutant, version: Version) -> Outcome | None:
        """What one command makes of a mutant, or None if it does not notice."""
        for _ in range(_ATTEMPTS):
            limit = self._limit(command)
            run = self._lane.run(command, version, limit)
            if run.timed_out:
                if self._control_holds(command) and self._limit(command) < limit * _SLOWDOWN:
                    return Outcome(mutant, Status.TIMEOUT)
            elif not run.passed and run.refusals - self._known.controls[command].refusals:
                reason = "the compiler or a linter refuses it"
                return Outcome(mutant, Status.NOT_RUN, reason=reason, viable=False)
            elif not self._notices(command, run):
                if run.passed or (self._known.goes_on and run.is_whole):
                    return None
            elif killer := self._confirmed(command, version, run):
                return Outcome(mutant, Status.KILLED, killed_by=killer)
        return Outcome(mutant, Status.NOT_RUN, reason="the tests give changing results")

    def _notices(self, command: str, run: Transcript) -> bool:
        """Whether a run went wrong in a way that neither a red nor a flaky test accounts for."""
        if run.passed:
            return False
        # When a red test is no longer named, the program died before it got there.
        expected = self._known.controls[command].failures - self._known.flaky
        return not run.failures or run.failures - self._known.flaky != expected

    def _confirmed(self, command: str, version: Version, run: Transcript) -> str | None:
        """A test that fails twice with the mutant, and passes without it."""
        known = self._known
        killers = set(run.failures - known.red - known.flaky) or {command}
        again = self._lane.run(command, version, self._limit(command))
        killers &= set() if again.passed or again.timed_out else again.failures | {command}
        # The mutant may be what is unsteady, so only a control can show that a test is flaky.
        if known.steady.isdisjoint(killers) and not self._control_holds(command):
            return None
        killers -= known.flaky
        # A failure with no name may have another cause each time, so it always gets a control.
        known.steady |= killers - {command}
        return min(killers, default=None)

    def _control_holds(self, command: str) -> bool:
        """Run with no mutant once more. This also shows how slow the machine is now."""
        known = self._known
        run = self._lane.run(command, None, self._limit(command) * _ATTEMPTS)
        if not run.timed_out:
            known.flaky |= run.failures - known.red
        holds = not run.timed_out and not self._notices(command, run)
        if holds and run.seconds > known.controls[command].seconds:
            known.controls[command] = run
        return holds

    def _is_loaded(self, path: str) -> bool:
        """Whether the tests fail when the file is no program: the proof that they use the copy."""
        known = self._known
        if path not in known.loaded:
            broken = Version(path, _NO_PROGRAM)
            run = self._lane.run(known.command, broken, self._limit(known.command))
            known.loaded[path] = bool(run.refusals) or self._notices(known.command, run)
        return known.loaded[path]

    def _limit(self, command: str) -> float:
        testing = self._known.controls[command].seconds * self._lane.assignment.timeout_factor
        return testing + self._known.build_seconds + _SLACK_SECONDS
