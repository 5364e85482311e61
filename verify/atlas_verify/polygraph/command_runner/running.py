"""The runner: a baseline, then the mutants shared out among lanes."""

import posixpath
import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cache, partial

from atlas_store.errors import AtlasError
from atlas_verify.polygraph.command_runner.baseline import describe
from atlas_verify.polygraph.command_runner.lane import Lane, OutOfTimeError, open_lane
from atlas_verify.polygraph.command_runner.narrowing import narrowed, runs_every_test
from atlas_verify.polygraph.command_runner.transcript import Transcript
from atlas_verify.polygraph.command_runner.trial import Knowledge, Trial
from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.outcomes import Baseline, Outcome, RedTest
from atlas_verify.polygraph.runner import Assignment, Event

_MUTANTS_PER_LANE = 4
"""A lane costs a copy and a run of the suite, which fewer mutants do not pay for."""
_WORTH_NARROWING_SECONDS = 1.0
_NEAREST_TESTS = 5
_COMPILED = {"go", "rust", "java"}
_LEAST_BUILD_SECONDS = 20.0
_COLD_SECONDS = 5.0


def run_by_command(assignment: Assignment) -> Generator[Event, None, None]:
    """Decide mutants by running the project's test command on each."""
    project = assignment.project
    command = project.commands["test"]
    assignment.progress(f"Running `{command}`", 0, 0)
    cancelled = threading.Event()
    linked_tests = cache(partial(_linked_tests, assignment))
    with open_lane(assignment, cancelled) as lane:
        try:
            control = lane.run(command)
        except OutOfTimeError:
            problem = f"The budget ran out before `{command}` had run once."
            yield Baseline(project.path, command, None, problem=problem, fix="Raise --budget.")
            return
        yield (baseline := describe(lane, command, control, linked_tests))
        if not baseline.usable:
            return
        known = _knowledge(lane, command, control, linked_tests)
        # Closing it ends the other threads, which has to happen before the lane is removed.
        with closing(_outcomes(lane, known, cancelled)) as outcomes:
            for outcome in outcomes:
                yield outcome
                if (amended := _amended(baseline, known)) != baseline:
                    yield (baseline := amended)


def _linked_tests(assignment: Assignment, path: str) -> Sequence[str]:
    """The project's test files that the index links to a file's mutants, nearest first."""
    # A quick suite never needs the index, so it does not pay for importing it.
    from atlas_miners.impact import impact
    from atlas_miners.index import query

    lines = {path: {mutant.line for mutant in assignment.mutants if mutant.path == path}}
    with suppress(AtlasError):
        found = query(assignment.repo, assignment.config, lambda index: impact(index, lines))
        return [test for test in found.tests if assignment.project.holds(test)]
    return []


def _knowledge(
    lane: Lane,
    command: str,
    control: Transcript,
    linked_tests: Callable[[str], Sequence[str]],
) -> Knowledge:
    assignment, build_seconds = lane.assignment, 0.0
    if assignment.project.language in _COMPILED:
        build_seconds = max(control.seconds, _LEAST_BUILD_SECONDS)
        if control.seconds > _COLD_SECONDS:
            # The first run may have built every dependency, and says little about the tests' time.
            with suppress(OutOfTimeError):
                control = replace(control, seconds=min(control.seconds, lane.run(command).seconds))
    folder = assignment.repo.root / assignment.project.path
    local = partial(posixpath.relpath, start=assignment.project.path)

    def shortcut(path: str) -> str | None:
        if control.seconds < _WORTH_NARROWING_SECONDS:
            return None
        tests = [local(test) for test in linked_tests(path)[:_NEAREST_TESTS]]
        return narrowed(command, folder, tests, local(path))

    goes_on = runs_every_test(command, folder)
    controls = {command: control}
    return Knowledge(command, goes_on, cache(shortcut), controls, control.failures, build_seconds)


def _outcomes(
    first: Lane, known: Knowledge, cancelled: threading.Event
) -> Generator[Outcome, None, None]:
    assignment = first.assignment
    waiting = deque(assignment.mutants)
    decided: queue.SimpleQueue[Outcome | None] = queue.SimpleQueue()

    def work(lane: Lane | None) -> None:
        try:
            with suppress(OutOfTimeError), ExitStack() as stack:
                if lane is None:
                    lane = stack.enter_context(open_lane(assignment, cancelled))
                    # This fills the lane's build caches, and shows that two suites can run at once.
                    if lane.run(known.command).code != known.controls[known.command].code:
                        return
                trial = Trial(lane, known)
                while mutant := _take(waiting):
                    decided.put(trial.decide(mutant))
        finally:
            decided.put(None)

    affordable = len(waiting) // _MUTANTS_PER_LANE if first.is_private else 1
    lanes = [first, *[None] * (min(assignment.jobs, affordable) - 1)]
    with ThreadPoolExecutor(len(lanes)) as pool:
        futures = [pool.submit(work, lane) for lane in lanes]
        try:
            left, running = len(assignment.mutants), len(lanes)
            while left and running:
                if outcome := decided.get():
                    left -= 1
                    yield outcome
                else:
                    running -= 1
        finally:
            cancelled.set()
    for future in futures:
        future.result()


def _take(waiting: deque[Mutant]) -> Mutant | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None


def _amended(baseline: Baseline, known: Knowledge) -> Baseline:
    """The baseline, with what the mutants have shown about the tests since."""
    named = {test.id for test in baseline.red}
    flaky = [
        RedTest(
            name, "fails now and then with no mutant in place", reaches_change=False, flaky=True
        )
        for name in sorted(known.flaky - named)
    ]
    unloaded = [
        f"`{known.command}` passes whatever is in {path}: it loads another copy of it, or none."
        for path, is_loaded in dict(known.loaded).items()
        if not is_loaded
    ]
    notes = tuple(dict.fromkeys((*baseline.notes, *unloaded)))
    return replace(baseline, red=(*baseline.red, *flaky), notes=notes)
