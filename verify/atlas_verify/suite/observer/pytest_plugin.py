"""Hearing each result from pytest, and narrowing a run to the chosen tests."""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import Any

import pytest

from .journal import WHOLE_SUITE, is_chosen, journal, plan

# pytest has read the variable. A pytest that a test starts is not to load this plugin.
_others = [name for name in os.environ.pop("PYTEST_PLUGINS", "").split(",") if name != __name__]
if any(_others):
    os.environ["PYTEST_PLUGINS"] = ",".join(_others)

# One red test must not hide the others.
_OPTIONS = {"maxfail": 0, "continue_on_collection_errors": True, "lf": False, "stepwise": False}
_reports: list[Any] = []


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests() -> Generator[None, Any, None]:
    """A `conftest.py` that cannot be imported ends the run before anything is collected."""
    outcome = yield
    if outcome.excinfo:
        journal.tell(WHOLE_SUITE, "unloaded", str(outcome.excinfo[1]))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_cmdline_main(config: Any) -> Generator[None, Any, None]:
    """A run of a few tests needs no workers."""
    is_narrow = plan["only"] is not None or plan["lists"]
    narrow = {"numprocesses": 0, "dist": "no"} if is_narrow else {}
    for name, value in {**_OPTIONS, **narrow}.items():
        if hasattr(config.option, name):
            setattr(config.option, name, value)
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_make_collect_report(collector: Any) -> Any:
    """Leave unread the files that hold none of the chosen tests."""
    if not isinstance(collector, pytest.File) or isinstance(collector, pytest.Package):
        return None
    if plan["files"] is None or collector.nodeid in plan["files"] or _is_chosen_file(collector):
        return None
    return pytest.CollectReport(collector.nodeid, "passed", None, [])


def _is_chosen_file(collector: Any) -> bool:
    """Whether a file is named by its path in the repository, or lies in a chosen folder."""
    path = os.path.relpath(getattr(collector, "path", None) or collector.fspath, plan["root"])
    return path in plan["files"] or (plan["only"] is not None and is_chosen(collector.nodeid))


def pytest_collectreport(report: Any) -> None:
    """Note a file that cannot be imported."""
    if report.failed:
        name = WHOLE_SUITE if report.nodeid in ("", ".") else report.nodeid
        journal.tell(name, "unloaded", _gist(report))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[Any]) -> None:
    """Keep the chosen tests, or none if they are only to be listed."""
    if plan["lists"]:
        journal.write(listed=[item.nodeid for item in items])
    items[:] = [item for item in items if is_chosen(item.nodeid) and not plan["lists"]]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: Any) -> Generator[None, Any, None]:
    """Only the process that runs a test comes here, so xdist's results are not told twice."""
    path, line, _ = item.location
    _reports.clear()
    filename = os.path.normpath(os.path.join(item.config.rootdir, path))
    journal.begin(item.nodeid, filename, None if line is None else line + 1)
    outcome = yield
    failed = [report for report in _reports if report.failed]
    if failed or outcome.excinfo:
        journal.end("failed", _gist(failed[0]) if failed else repr(outcome.excinfo[1]))
    elif any(report.when == "call" and report.passed for report in _reports):
        journal.end("passed")
    else:
        journal.end("skipped")


def pytest_runtest_logreport(report: Any) -> None:
    """Gather the phases of the running test."""
    if journal.test is not None:
        _reports.append(report)


def _gist(report: Any) -> str:
    text = str(report.longreprtext)
    return "\n".join(line[1:].strip() for line in text.split("\n") if line[:2] == "E ") or text
