"""Deciding a Python project's mutants in several lanes at once."""

import queue
import threading
from collections import deque
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace

from atlas_verify.polygraph.mutants import Mutant
from atlas_verify.polygraph.outcomes import Baseline, Outcome, RedTest, Status
from atlas_verify.polygraph.runner import Assignment, Event, Inputs, UnsuitedError
from atlas_verify.polygraph.tuned.baseline import measure
from atlas_verify.polygraph.tuned.commands import TestCommand, recognise, unittest_discovery
from atlas_verify.polygraph.tuned.examiner import Examiner, FlakyError
from atlas_verify.polygraph.tuned.lane import Lane, WorkerGoneError

_MUTANTS_FOR_A_LANE = 4
_RESTARTS = 3
_DEFAULT = TestCommand("pytest")


def run_tuned(job: Assignment) -> Generator[Event, None, None]:
    """The runner for pytest and unittest suites."""
    command = recognise(job.project.commands.get("test", ""))
    if command is None or job.python is None:
        raise UnsuitedError
    with closing(_Team(job, command).events()) as events:
        baseline = next(events, None)
        if command != _DEFAULT or not isinstance(baseline, Baseline) or not _found_none(baseline):
            yield from filter(None, [baseline])
            yield from events
            return
    # The default command is a guess. Without pytest, or in a `tests.py`, unittest may find tests.
    discovery = unittest_discovery(job.repo.root / job.project.path)
    with closing(_Team(job, discovery).events()) as events:
        second = next(events, None)
        if isinstance(second, Baseline) and second.tests:
            yield second
            yield from events
        else:
            yield baseline


def _found_none(baseline: Baseline) -> bool:
    return baseline.runner == "missing" or (baseline.tests == 0 and not baseline.red)


class _Team:
    """Each lane has a thread. The first runs the baseline while the others collect."""

    def __init__(self, job: Assignment, command: TestCommand) -> None:
        self._job = job
        self._command = command
        self._files: dict[str, list[Mutant]] = {}
        for mutant in job.mutants:
            self._files.setdefault(mutant.path, []).append(mutant)
        self._waiting = deque(job.mutants)
        self._events: queue.SimpleQueue[Event | Exception | None] = queue.SimpleQueue()
        self._lanes: list[Lane] = []
        self._lock = threading.Lock()
        self._stopped = False
        self._measured = threading.Event()
        self._examiner: Examiner | None = None
        self._kills: dict[Mutant, str | None] = {}

    def events(self) -> Generator[Event, None, None]:
        count = min(self._job.jobs, -(-len(self._waiting) // _MUTANTS_FOR_A_LANE))
        threads = [threading.Thread(target=self._work, args=(n == 0,)) for n in range(count)]
        try:
            for thread in threads:
                thread.start()
            while count and self._job.seconds_left:
                event = self._events.get(timeout=self._job.seconds_left)
                if isinstance(event, Exception):
                    raise event
                if event is None:
                    count -= 1
                else:
                    yield event
        except queue.Empty:
            return
        finally:
            self._stop()
            for thread in threads:
                if thread.ident:
                    thread.join()

    def _stop(self) -> None:
        with self._lock:
            self._stopped = True
            for lane in self._lanes:
                lane.abort()
        self._measured.set()

    def _work(self, leads: bool) -> None:
        try:
            for _ in range(_RESTARTS):
                if self._stopped or self._serve(leads and not self._measured.is_set()):
                    break
        except Exception as error:
            self._events.put(error)
        finally:
            self._events.put(None)

    def _serve(self, leads: bool) -> bool:
        """Work in a new lane. False if its worker died before the work was done."""
        lane = Lane(self._job, self._command, self._files)
        with self._lock:
            self._lanes.append(lane)
            if self._stopped:
                return True
        try:
            with lane:
                if leads:
                    self._lead(lane)
                else:
                    lane.start()
                    lane.await_collection()
                    self._measured.wait()
                while self._examiner and (mutant := self._take()):
                    self._examine(self._examiner, lane, mutant)
        except WorkerGoneError:
            self._measured.wait()
            return self._examiner is None
        return True

    def _lead(self, lane: Lane) -> None:
        job = self._job
        try:
            try:
                planned = lane.start()
                if planned.runner == "missing":
                    self._events.put(_without_pytest(job))
                    return
                measured = measure(lane, job, self._files, planned)
            except WorkerGoneError:
                # As with a Python before 3.9. The command itself may work, or will say why not.
                raise UnsuitedError from None
            self._baseline = measured.baseline
            self._events.put(measured.baseline)
            self._events.put(Inputs(measured.inputs))
            if measured.baseline.usable:
                spans = {m: n for found in self._files.values() for n, m in enumerate(found)}
                self._examiner = Examiner(measured, spans, job.timeout_factor)
        finally:
            self._measured.set()

    def _take(self) -> Mutant | None:
        with self._lock:
            return self._waiting.popleft() if self._waiting and not self._stopped else None

    def _examine(self, examiner: Examiner, lane: Lane, mutant: Mutant) -> None:
        try:
            outcome = examiner.decide(lane, mutant)
        except FlakyError as error:
            self._leave_out(examiner, error, mutant)
            return
        except WorkerGoneError:
            if not self._stopped:
                reason = "The worker died while it was tried."
                self._events.put(Outcome(mutant, Status.NOT_RUN, reason=reason))
            raise
        with self._lock:
            if outcome.killed_by in examiner.flaky:
                self._waiting.append(mutant)
            else:
                self._kills[mutant] = outcome.killed_by
                self._events.put(outcome)

    def _leave_out(self, examiner: Examiner, error: FlakyError, mutant: Mutant) -> None:
        """Name a flaky test, and take back every kill that rested on it."""
        with self._lock:
            self._waiting.appendleft(mutant)
            if error.test in examiner.flaky:
                return
            examiner.flaky |= {error.test}
            red = RedTest(error.test, error.message, reaches_change=True, flaky=True)
            self._baseline = replace(self._baseline, red=(*self._baseline.red, red))
            self._events.put(self._baseline)
            for doubted in [each for each, test in self._kills.items() if test == error.test]:
                del self._kills[doubted]
                self._waiting.append(doubted)
                reason = f"Its killer, {error.test}, is flaky."
                self._events.put(Outcome(doubted, Status.NOT_RUN, reason=reason))


def _without_pytest(job: Assignment) -> Baseline:
    problem = f"pytest is not installed for {job.python}."
    fix = "Install it there, or pass --python with the interpreter that runs the tests."
    return Baseline(job.project.path, "missing", None, problem=problem, fix=fix)
