"""Running tests through the project's own pytest, with its config, plugins and fixtures."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Generator
from typing import Any

import pytest
from _pytest.runner import CallInfo

from .imports import is_project_file
from .suite import Host, Result, describe, last_line, unique

_OPTIONS = {
    "numprocesses": 0,  # pytest-xdist would run the tests in processes of its own.
    "dist": "no",
    "tx": [],
    "looponfail": False,
    "maxfail": 0,
    "usepdb": False,
    "lf": False,
    "stepwise": False,
    "testmon": False,
    "no_cov": True,
    "cov_source": [],
    "reruns": 0,
    "randomly_seed": 1,
    "random_order_seed": "1",
}
_REPORTING_HOOKS = (
    "pytest_runtest_logstart",
    "pytest_runtest_makereport",
    "pytest_runtest_logreport",
    "pytest_runtest_logfinish",
)
_VALUES = (type(None), bool, int, float, str, bytes)


def run(host: Host, root: str, temp: str, args: list[str]) -> None:
    """Run pytest until it has collected, then hand over to `host`."""
    # Asserts stay rewritten: that keeps their operands alive, and some tests depend on it.
    options = ["--tb=line", f"--basetemp={temp}/pytest"]
    pytest.main([*args, *options], plugins=[_PytestSuite(host, root)])


class _PytestSuite:
    """A suite, and the plugin that fills it."""

    def __init__(self, host: Host, root: str) -> None:
        self.tests: dict[str, str] = {}
        self.broken: dict[str, str] = {}
        self._host = host
        self._root = root
        self._items: dict[str, Any] = {}
        self._session: Any = None
        self._failure: str | None = None
        self._skipped = False
        self._has_readers = True
        self._shared: dict[str, str] = {}

    def run(self, test: str, following: str | None) -> Result:
        item = self._items[test]
        self._failure, self._skipped = None, False
        try:
            item.config.hook.pytest_runtest_protocol(
                item=item, nextitem=self._items.get(following or "")
            )
        except BaseException as error:  # `pytest.exit`, `KeyboardInterrupt` or a plugin's fault.
            self._failure = describe(error)
        names = getattr(item, "fixturenames", ()) if self._shared else ()
        return Result(
            self._failure, self._skipped, [self._shared[n] for n in names if n in self._shared]
        )

    def close(self) -> None:
        with contextlib.suppress(BaseException):
            self._session._setupstate.teardown_exact(None)

    def fork_hazard(self) -> str | None:
        return None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, Any, None]:
        _override(early_config.known_args_namespace)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None, Any, None]:
        _override(config.option)
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        wanted = self._host.wanted_files()
        is_file = isinstance(collector, pytest.File) and not isinstance(collector, pytest.Package)
        if wanted is not None and is_file and self._file(collector) not in wanted:
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_exception_interact(self, node: Any, report: Any) -> None:
        if report.when == "collect":
            self.broken[self._file(node)] = last_line(str(report.longrepr))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        self._session = session
        self._has_readers = any(
            not str(each.function.__module__).startswith(("_pytest.", __name__))
            for name in _REPORTING_HOOKS
            for each in getattr(session.config.hook, name).get_hookimpls()
        )
        for item in session.items:
            name = unique(item.nodeid, self.tests)
            self.tests[name], self._items[name] = self._file(item), item
            # Writing out a traceback takes longer than most tests do.
            item.repr_failure = item._repr_failure_py = _briefly
        self._host.arrive(self)
        return True

    def pytest_runtest_protocol(self, item: Any, nextitem: Any) -> bool | None:
        """Run a test without the reports that nobody reads, which take a third of its time."""
        if self._has_readers or self._host.wants_every_step():
            return None
        if getattr(item, "_request", None) is False:
            item._initrequest()
        if self._phase(item, "setup"):
            self._phase(item, "call")
        self._phase(item, "teardown", nextitem=nextitem)
        if hasattr(item, "_request"):
            item._request, item.funcargs = False, None
        return True

    def _phase(self, item: Any, when: Any, **arguments: Any) -> bool:
        hooks = item.ihook
        hook = getattr(hooks, f"pytest_runtest_{when}")
        call = CallInfo.from_call(lambda: hook(item=item, **arguments), when)
        # pytest settles these as it makes the report: unittest's results, xfail, and `tmp_path`.
        if (
            call.excinfo
            or getattr(item, "_excinfo", None)
            or (when == "call" and item.get_closest_marker("xfail"))
            or (when == "setup" and "tmp_path" in getattr(item, "fixturenames", ()))
        ):
            report = hooks.pytest_runtest_makereport(item=item, call=call)
            self.pytest_runtest_logreport(report)
            return bool(report.passed)
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        if fixturedef.scope == "function":
            yield
            return
        reached = self._host.reached_mutated_code()
        yield
        value = (fixturedef.cached_result or [None])[0]
        code = getattr(fixturedef.func, "__code__", None)
        ours = code is not None and is_project_file(code.co_filename, self._root)
        if reached() or (ours and not isinstance(value, _VALUES)):
            self._shared[fixturedef.argname] = f"fixture {fixturedef.baseid}::{fixturedef.argname}"

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed and self._failure is None:
            self._failure = last_line(str(report.longrepr)) or "It failed."
        self._skipped = self._skipped or (report.skipped and not hasattr(report, "wasxfail"))

    def _file(self, node: Any) -> str:
        return str(getattr(node, "path", None) or node.fspath).removeprefix(self._root + os.sep)


def _override(options: Any) -> None:
    for name, value in _OPTIONS.items():
        if hasattr(options, name):
            setattr(options, name, value)


def _briefly(excinfo: Any, *args: object, **options: object) -> str:
    return describe(excinfo.value)
