"""Hearing each result from unittest, and from runners built on it such as Django's."""

from __future__ import annotations

import inspect
import re
import traceback
from collections.abc import Callable
from typing import Any
from unittest.case import TestCase
from unittest.result import TestResult
from unittest.suite import BaseTestSuite

from .journal import is_chosen, journal, plan

_UNIMPORTED = "unittest.loader._FailedTest."
_FIXTURE = re.compile(r"\w+ \((.+)\)")


class _Listener:
    """Has the methods of a result. A run that a test makes within itself is not heard."""

    def __init__(self) -> None:
        self._test: Any = None
        self._outcome = ("passed", "")

    def start(self, test: Any) -> None:
        if journal.test is None:
            self._test, self._outcome = test, ("passed", "")
            journal.begin(test.id().replace(_UNIMPORTED, ""), *_place(test))

    def stop(self, test: Any) -> None:
        if test is self._test:
            self._test = None
            journal.end(*self._outcome)

    def fail(self, test: Any, error: Any = None) -> None:
        message = "It was expected to fail."
        if error:
            message = "".join(traceback.format_exception_only(*error[:2])).strip()
        if test is self._test:
            self._outcome = ("unloaded" if test.id().startswith(_UNIMPORTED) else "failed", message)
        elif journal.test is None and (fixture := _FIXTURE.fullmatch(test.id())):
            journal.tell(fixture[1], "unloaded", message)

    def subtest(self, test: Any, _: Any, error: Any) -> None:
        if error:
            self.fail(test, error)

    def skip(self, test: Any, _: Any) -> None:
        if test is self._test:
            self._outcome = ("skipped", "")


def install() -> None:
    """Listen in on every result, and keep tests that were not chosen out of every suite."""
    listener = _Listener()
    hearing: dict[str, Callable[..., None]] = {
        "startTest": listener.start,
        "stopTest": listener.stop,
        "addError": listener.fail,
        "addFailure": listener.fail,
        "addUnexpectedSuccess": listener.fail,
        "addSubTest": listener.subtest,
        "addSkip": listener.skip,
        "addExpectedFailure": listener.skip,
    }
    for name, hear in hearing.items():
        _listen(name, hear)
    add = BaseTestSuite.addTest

    def add_if_chosen(suite: BaseTestSuite, test: Any) -> None:
        is_ours = journal.test is None and isinstance(test, TestCase)
        if not is_ours or test.id().startswith(_UNIMPORTED):
            add(suite, test)
        elif plan["lists"]:
            journal.write(listed=[test.id()])
        elif is_chosen(test.id()):
            add(suite, test)

    BaseTestSuite.addTest = add_if_chosen  # type: ignore[method-assign, assignment]


def _listen(name: str, hear: Callable[..., None]) -> None:
    usual = getattr(TestResult, name)

    def method(result: TestResult, *arguments: Any, **named: Any) -> Any:
        if journal.test is None:
            result.failfast = False  # One red test must not hide the others.
        hear(*arguments, *named.values())
        return usual(result, *arguments, **named)

    setattr(TestResult, name, method)


def _place(test: Any) -> tuple[str | None, int | None]:
    method = getattr(test, getattr(test, "_testMethodName", ""), None)
    code = getattr(inspect.unwrap(method), "__code__", None) if method else None
    return (code.co_filename, code.co_firstlineno) if code else (None, None)
