"""Running tests through `python -m unittest` or Django's `manage.py test`."""

from __future__ import annotations

import os
import runpy
import sys
import unittest
import warnings
from collections.abc import Iterator
from typing import Any

from .suite import Host, Result, describe, last_line, unique


def run(host: Host, root: str, runner: str, args: list[str]) -> None:
    """Run the real command until it would start its tests, then hand over to `host`."""

    def take_over(text_runner: Any, tests: Any) -> unittest.TestResult:
        unittest.TextTestRunner.run = usual  # type: ignore[method-assign]
        if text_runner.warnings:
            warnings.simplefilter(text_runner.warnings)
        host.arrive(_UnittestSuite(host, root, tests))
        return unittest.TestResult()

    usual = unittest.TextTestRunner.run
    unittest.TextTestRunner.run = take_over  # type: ignore[method-assign, assignment]
    if runner == "django":
        sys.argv = ["manage.py", "test", *args, "--noinput", "--parallel=1"]
        runpy.run_path("manage.py", run_name="__main__")
    else:
        unittest.main(module=None, argv=["python -m unittest", *args])


class _Tally(unittest.TestResult):
    """One result serves all the tests, as unittest keeps the state of its fixtures there."""

    failure: str | None = None

    def _exc_info_to_string(self, error: Any, test: Any) -> str:
        self.failure = self.failure or describe(error[1])
        return self.failure


class _UnittestSuite:
    def __init__(self, host: Host, root: str, suite: Any) -> None:
        self.tests: dict[str, str] = {}
        self.broken: dict[str, str] = {}
        self._host = host
        self._cases: dict[str, Any] = {}
        self._tally = _Tally()
        self._shared: set[str] = set()
        for case in _flatten(suite):
            if type(case).__name__ == "_FailedTest":
                module = case._testMethodName
                self.broken[_module_file(module, root)] = last_line(str(case._exception))
                continue
            name = unique(case.id(), self.tests)
            file = getattr(sys.modules.get(type(case).__module__), "__file__", None) or ""
            self.tests[name], self._cases[name] = file.removeprefix(root + os.sep), case

    def run(self, test: str, following: str | None) -> Result:
        case, tally = self._cases[test], self._tally
        tally.failure = None
        skips, surprises = len(tally.skipped), len(tally.unexpectedSuccesses)
        faults = len(tally.errors) + len(tally.failures)
        group = f"fixture {type(case).__module__}"
        try:
            reached = self._host.reached_mutated_code()
            ready = self._set_up(case)
            if reached():
                self._shared.add(group)
            if ready:
                case(tally)
            self._tear_down(self._cases.get(following or ""))
        except BaseException as error:
            return Result(describe(error), False, [])
        failure = tally.failure if len(tally.errors) + len(tally.failures) > faults else None
        if len(tally.unexpectedSuccesses) > surprises:
            failure = "It was expected to fail."
        skipped = len(tally.skipped) > skips or not (ready or failure)
        return Result(failure, skipped, [group] if group in self._shared else [])

    def close(self) -> None:
        self._tear_down(None)

    def fork_hazard(self) -> str | None:
        if "django.db" in sys.modules:
            for connection in sys.modules["django.db"].connections.all():
                in_memory = getattr(connection, "is_in_memory_db", lambda: False)()
                if connection.connection is not None and not in_memory:
                    return "The test database is not in memory."
        return None

    # These two are the steps of `TestSuite.run`, which cannot stop between tests.

    def _set_up(self, case: Any) -> bool:
        steps: Any = unittest.TestSuite()
        tally: Any = self._tally
        steps._handleModuleFixture(case, tally)
        steps._handleClassSetUp(case, tally)
        tally._previousTestClass = type(case)
        return not (getattr(case, "_classSetupFailed", False) or tally._moduleSetUpFailed)

    def _tear_down(self, following: Any) -> None:
        steps: Any = unittest.TestSuite()
        tally: Any = self._tally
        previous = tally._previousTestClass
        steps._tearDownPreviousClass(following, tally)
        if previous and (following is None or type(following).__module__ != previous.__module__):
            steps._handleModuleTearDown(tally)
            tally._previousTestClass = None


def _flatten(suite: Any) -> Iterator[Any]:
    for each in suite:
        if isinstance(each, unittest.BaseTestSuite):
            yield from _flatten(each)
        else:
            yield each


def _module_file(module: str, root: str) -> str:
    stem = module.replace(".", os.sep)
    for folder in sys.path:
        for name in (f"{stem}.py", f"{stem}/__init__.py"):
            if os.path.exists(file := os.path.abspath(os.path.join(folder, name))):
                return file.removeprefix(root + os.sep)
    return module
