"""What a fork does with its order once the tests are collected."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator
from time import perf_counter

from . import state
from .imports import Loader
from .protocol import COLLECTION, Ended, Observed
from .server import Trial
from .suite import Suite
from .swap import Swaps, exchange, nested_code
from .watch import Watch

_QUICK_SECONDS = 0.02
# In a tuple, because freezegun replaces the clocks that it finds in modules.
_CLOCK = (perf_counter,)


class Run:
    """One trial's pass over a suite."""

    def __init__(self, trial: Trial, suite: Suite, watch: Watch, loader: Loader, root: str) -> None:
        self._trial = trial
        self._order = trial.order
        self._suite = suite
        self._watch = watch
        self._loader = loader
        self._root = root

    def observe(self) -> Ended:
        """Run the tests with no mutant, and report what each one does."""
        watch, written = self._watch, set[str]()
        watch.rearm()
        for test, following in self._steps():
            began = _CLOCK[0]()
            result = self._suite.run(test, following)
            seconds, reads = _CLOCK[0]() - began, sorted(watch.take_readers()[0])
            wrote, read = watch.take_files()
            gives, takes = [*result.fixtures, *wrote], [*result.fixtures, *(read & written)]
            written |= wrote
            hits = watch.take_hits()
            self._trial.send(
                Observed(test, seconds, result.failure, result.skipped, hits, reads, gives, takes)
            )
        modules = [
            vars(m).get("__file__") for m in list(sys.modules.values()) if type(m) is type(os)
        ]
        inputs = (watch.opened - written) | {*filter(None, modules), *sys.path}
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
        ended = self._first_failure() or self._passed(swaps, undoing)
        if stale_probe is not None and self._watch.was_hit(stale_probe):
            ended = Ended("unswappable")
        return ended._replace(dirty=self._watch.dirty)

    def _first_failure(self) -> Ended | None:
        for test, following in self._steps():
            began = _CLOCK[0]()
            if failure := self._suite.run(test, following).failure:
                self._suite.close()
                repeats = 2 if _CLOCK[0]() - began < _QUICK_SECONDS else 1
                again = self._order.path is None or all(
                    self._suite.run(test, None).failure for _ in range(repeats)
                )
                return Ended("failed", test, failure, repeatable=again)
        return None

    def _passed(self, swaps: Swaps, undoing: Swaps) -> Ended:
        if threading.active_count() > 1:
            # A real run waits for its threads, so one that never ends is a hang.
            threading._shutdown()  # type: ignore[attr-defined]
        complete = all(test in self._suite.tests for test in self._order.tests or ())
        if not self._order.digest:
            return Ended("passed", complete=complete)
        exchange(undoing)
        mutated = [inner for _, code in swaps for inner in (code, *nested_code(code))]
        return Ended("passed", complete=complete, digest=state.digest(self._root, mutated))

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
