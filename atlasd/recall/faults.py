"""What the project's own commands hold against a tree, and at which lines.

A receipt excuses what fails on its base too. Recalled code is in the base, so here nothing is
excused but a flaky test and what the sandbox denied.
"""

import ast
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from atlas_miners.roles import is_runnable_test, is_test
from atlas_store.words import a_few
from atlas_verify.projects import Project
from atlas_verify.suite import Outcome, Side, SuiteRun, Suites, TestResult
from atlas_verify.suite.diagnostics import read_diagnostics
from atlas_verify.suite.naming import excerpt, has_passes
from atlas_verify.suite.observer.probes import statements
from atlas_verify.suite.tools import missing_tool
from atlasd.recall.campaign import Recalled

_NO_MODULE = re.compile(r"ModuleNotFoundError: No module named '([\w.]+)'")


@dataclass(frozen=True)
class Fault:
    """A test that fails twice, or a diagnostic."""

    name: str
    detail: str = ""
    lines: Mapping[str, Collection[int]] = field(default_factory=dict)
    """Those that it ran, names or is defined at."""
    is_test: bool = True

    @property
    def lacks_module(self) -> bool:
        """Unless a hunk asks for that module, this is the fault of the environment."""
        return bool(_NO_MODULE.search(self.detail))

    def lies_in(self, hunk: Recalled) -> bool:
        return any(line in hunk.lines for line in self.lines.get(hunk.path, ()))


@dataclass(frozen=True)
class Checked:
    """One project."""

    faults: tuple[Fault, ...] = ()
    gap: str | None = None
    """Why it cannot be said that its tests ran."""
    caveats: tuple[str, ...] = ()
    """Its other commands that showed nothing."""
    tests: tuple[TestResult, ...] = ()
    """Only Python's runners tell them one by one."""
    idle: Mapping[str, Collection[int]] = field(default_factory=dict)
    """For Go and JavaScript: the lines that no test ran, with comments and blank lines."""

    def may_run(self, hunk: Recalled) -> bool:
        return any(line not in self.idle.get(hunk.path, ()) for line in hunk.lines)

    def doubt_of(self, hunk: Recalled) -> str | None:
        """Why it cannot be said that a hunk of test code passes."""
        if self.tests and is_runnable_test(hunk.path):
            own = [test for test in self.tests if test.path == hunk.path]
            for test in (test for test in own if test.outcome is not Outcome.PASSED):
                if test.line in hunk.lines or test.outcome.is_red:
                    return f"{test.name} did not pass ({test.outcome})"
            is_run = any(test.outcome is Outcome.PASSED for test in own)
            return None if is_run else "no test in its file was run"
        failing = [fault.name for fault in self.faults if fault.is_test]
        return (
            f"tests fail, and it may have a part in that: {a_few(failing, 2)}" if failing else None
        )


def check_project(suites: Suites, project: Project) -> Checked:
    """Run a project's test, lint, type and build commands, as a receipt does."""
    run = suites.baseline(project)
    faults, caveats = list(_failing_tests(suites, project, run)), []
    for purpose, command in project.commands.items():
        if purpose == "test" or not command:
            continue
        if tool := missing_tool(suites.bench, project, command):
            caveats.append(f"no {purpose} check, as {tool} is not installed")
        elif not (other := suites.run(project, command, Side.CHANGE)).passed:
            inside = suites.bench.sandbox(project).inside(suites.bench.copy.root)
            found = read_diagnostics(other.output, project.path, str(inside))
            faults += [
                Fault(f"{purpose}: {each.message}", "", {each.path: {each.line}}, is_test=False)
                for each in found
                if each.line
            ]
            caveats += [] if found else [f"`{command}` fails, and names no line"]
    root, paths = suites.bench.repo.root, {f.path for f in suites.change.files} & run.missed.keys()
    idle = {path: run.missed[path] | _comments((root / path).read_bytes()) for path in paths}
    return Checked(tuple(faults), _gap(run), tuple(caveats), tuple(run.tests.values()), idle)


def _comments(source: bytes) -> set[int]:
    lines = enumerate(source.split(b"\n"), 1)
    return {number for number, line in lines if line.strip()[:2] in (b"", b"//")}


def _gap(run: SuiteRun) -> str | None:
    if run.problem:
        return f"the tests did not run, as {run.problem}"
    if run.transcript.timed_out:
        return f"`{run.command}` took longer than `receipts.command_seconds`"
    if has_passes(run):
        return None
    if missing := _NO_MODULE.search("\n".join(test.message for test in run.tests.values())):
        return f"the tests cannot import {missing[1]}: install it, or name a Python with --python"
    return f"no test passed under `{run.command}`"


def _failing_tests(suites: Suites, project: Project, run: SuiteRun) -> Iterator[Fault]:
    if not run.failures:
        return
    again = suites.run_tests(project, run.failures, Side.CHANGE)
    paths = [file.path for file in suites.change.files]
    sources = {path: (suites.bench.repo.root / path).read_bytes() for path in paths}
    spans = {path: _statements(source) for path, source in sources.items()}
    for name in sorted(run.failures & again.failures):
        test = run.tests.get(name)
        said = test.message if test else excerpt(run.output, name)
        if suites.bench.sandbox(project).explain(said):
            continue
        lines = {
            path: _named_lines(said, path) | _failed_imports(said, path, source)
            for path, source in sources.items()
        }
        for path, starts in test.reached.items() if test else ():
            lines[path].update(line for start in starts for line in spans[path].get(start, ()))
        if test and test.path in lines and test.line:
            lines[test.path].add(test.line)
        yield Fault(name, said, lines)


def _named_lines(traceback: str, path: str) -> set[int]:
    return set(map(int, re.findall(rf'(?<![\w.-]){re.escape(path)}(?::|", line )(\d+)', traceback)))


def _failed_imports(said: str, path: str, source: bytes) -> set[int]:
    """Where code asks for a module that is missing. Its own package is only not installed."""
    missing = _NO_MODULE.search(said)
    if not missing or is_test(path) or missing[1] in path.split("/"):
        return set()
    asks = re.compile(rf"\s*(from|import)\s+{re.escape(missing[1])}\b".encode())
    return {number for number, line in enumerate(source.split(b"\n"), 1) if asks.match(line)}


def _statements(source: bytes) -> dict[int, range]:
    """The lines of each Python statement by its first, which is all that a run reports."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return {statement.lineno: lines for statement, lines in statements(ast.parse(source))}
    except (SyntaxError, ValueError):
        return {}
