"""What a fork does with its order once the tests are collected."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from signal import ITIMER_VIRTUAL, SIGVTALRM, setitimer, signal
from types import CodeType

from . import loops, state
from .clock import Stopwatch
from .imports import Loader
from .memos import Memos
from .protocol import COLLECTION, Ended, Observed, Order
from .server import Trial
from .suite import Suite
from .swap import Swaps, exchange, nested_code
from .watch import Watch

_VETTING_SECONDS = 0.1
_VETTING_REPEATS = 6
_LOOK_SECONDS = 0.25
_SCOUTED_OBJECTS = 20_000
"""With more state than this, a digest takes longer than a fork."""


class Run:
    """One trial's pass over a suite."""

    def __init__(self, trial: Trial, suite: Suite, watch: Watch, loader: Loader, root: str) -> None:
        self._trial = trial
        self._suite = suite
        self._watch = watch
        self._loader = loader
        self._root = root
        self._pristine: int | None = None
        self._repeats = 1

    @property
    def _order(self) -> Order:
        return self._trial.order

    def observe(self, opened: set[str]) -> Ended:
        """Run the tests with no mutant, and report what each one does."""
        watch, stopwatch, written = self._watch, Stopwatch(), set[str]()
        memos = Memos(self._root)
        watch.take_hits()
        watch.rearm(probed=True)
        for test, following in self._steps():
            began = stopwatch.read()
            failure, skipped, fixtures = self._suite.run(test, following)
            seconds, did = stopwatch.read() - began, watch.take(probed=True)
            filled, used = memos.take()
            gives = [*fixtures, *filled, *did.written]
            takes = [*fixtures, *used, *(did.opened & written)]
            written |= did.written
            opened |= did.opened
            self._trial.send(
                Observed(test, seconds, failure, skipped, did.hits, [*did.reads], gives, takes)
            )
        watch.rearm(probed=False)
        modules = [each for each in list(sys.modules.values()) if type(each) is type(sys)]
        inputs = (opened - written) | {*(vars(each).get("__file__") for each in modules), *sys.path}
        return Ended(
            "passed",
            dirty=watch.dirty,
            inputs=tuple(name for name in inputs if isinstance(name, str)),
            elsewhere=tuple(self._loader.imported_elsewhere()),
        )

    def decide(self, swaps: Swaps, stale_probe: int | None) -> Ended:
        """Run the tests until one fails.

        The mutated code has no probes. If `stale_probe` is hit, the old code still ran somewhere.
        """
        for file, message in self._suite.broken.items():
            if file not in self._order.left_out:
                return Ended("failed", COLLECTION, message, dirty=self._watch.dirty)
        self._watch.take_hits()
        undoing = exchange(swaps)
        ended = self._first_failure()
        if ended.how == "passed":
            ended = self._passed(swaps, undoing)
        elif self._order.path is not None:
            again = (self._run(self._trial.test) for _ in range(self._repeats))
            ended = ended._replace(repeatable=all(again))
        if stale_probe is not None and self._watch.was_hit(stale_probe):
            ended = Ended("unswappable")
        return ended._replace(dirty=self._watch.dirty)

    def scout(self, swaps: Swaps, stale_probe: int | None) -> Ended:
        """Look for a kill, and spare the next mutant a fork if the tests have left no trace.

        A kill counts if the test then passes without the mutant, and fails with it once more.
        """
        if self._pristine is None:
            self._pristine = state.digest(self._root, (), _SCOUTED_OBJECTS)
        if self._pristine is None or not swaps:
            return Ended("unscoutable" if swaps else "passed", dirty=False)
        self._watch.take_hits()
        undoing = exchange(swaps)
        ended = self._first_failure()
        exchange(undoing)
        rounds = (self._fails_only_with(swaps) for _ in range(-(-self._repeats // 2)))
        confirmed = ended.how == "failed" and all(rounds)
        stale = stale_probe is not None and self._watch.was_hit(stale_probe)
        stays = not (
            stale or self._watch.dirty or threading.active_count() > 1
        ) and self._pristine == state.digest(self._root, _code_of(swaps))
        ended = ended if confirmed and stays else Ended("passed")
        return ended._replace(dirty=self._watch.dirty, stays=stays)

    def _fails_only_with(self, swaps: Swaps) -> bool:
        if self._run(self._trial.test):
            return False
        undoing = exchange(swaps)
        failure = self._run(self._trial.test)
        exchange(undoing)
        return bool(failure)

    def _first_failure(self) -> Ended:
        tests, limits = self._order.tests or [], self._order.patience or []
        patience = {tests[index]: seconds for index, seconds in enumerate(limits)}
        stopwatch, passed = Stopwatch(), set[str]()
        try:
            for test, following in self._steps():
                began = stopwatch.read()
                if failure := self._run(test, following, patience.get(test, _LOOK_SECONDS)):
                    affordable = int(_VETTING_SECONDS / max(stopwatch.read() - began, 1e-6))
                    most = 1 if test in self._order.proven else _VETTING_REPEATS
                    self._repeats = max(min(affordable, most), 1)
                    if following:
                        self._suite.close()
                    return Ended("failed", test, failure, first_turn=test not in passed)
                passed.add(test)
        finally:
            stopwatch.stop()
        return Ended("passed")

    def _run(self, test: str, following: str | None = None, patience: float = 0) -> str | None:
        """Run a test, with a look at what it is doing once it has used this much CPU time."""
        if not patience or self._order.path is None:
            return self._suite.run(test, following).failure
        signal(SIGVTALRM, lambda _, frame: loops.examine(frame, self._judge_loop))
        setitimer(ITIMER_VIRTUAL, patience)
        failure = self._suite.run(test, following).failure
        setitimer(ITIMER_VIRTUAL, 0)
        return failure

    def _judge_loop(self, endless: bool) -> None:
        if endless:
            self._trial.exit(Ended("endless", self._trial.test, "It never ends."))
        if self._order.patience:
            self._trial.exit(Ended("stalled", self._trial.test))

    def _passed(self, swaps: Swaps, undoing: Swaps) -> Ended:
        if threading.active_count() > 1:
            # A real run waits for its threads, so one that never ends is a hang.
            threading._shutdown()  # type: ignore[attr-defined]
        complete = all(test in self._suite.tests for test in self._order.tests or ())
        if not self._order.digest:
            return Ended("passed", complete=complete)
        exchange(undoing)
        return Ended("passed", complete=complete, digest=state.digest(self._root, _code_of(swaps)))

    def _steps(self) -> Iterator[tuple[str, str | None]]:
        order, known = self._order, self._suite.tests
        left_out = set(order.left_out)
        asked = known if order.tests is None else order.tests
        tests = [test for test in asked if test in known and test not in left_out]
        if order.until == COLLECTION:
            return
        if order.until in tests:
            del tests[tests.index(order.until) + 1 :]
        for index, test in enumerate(tests, 1):
            self._trial.begin(test)
            yield test, tests[index] if index < len(tests) else None


def _code_of(swaps: Swaps) -> list[CodeType]:
    return [inner for _, code in swaps for inner in (code, *nested_code(code))]
