"""What the project's own commands hold against a tree, and at which lines.

A receipt excuses what fails on its base too. Recalled code is in the base, so here nothing is
excused but a flaky test and what the sandbox denied.
"""

import ast
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from atlas_verify.projects import Project
from atlas_verify.suite import Side, SuiteRun, Suites
from atlas_verify.suite.diagnostics import read_diagnostics
from atlas_verify.suite.naming import excerpt, has_passes
from atlas_verify.suite.observer.probes import statements
from atlas_verify.suite.tools import missing_tool
from atlasd.recall.campaign import Recalled


@dataclass(frozen=True)
class Fault:
    """A test that fails twice, or a diagnostic."""

    name: str
    detail: str = ""
    lines: Mapping[str, Collection[int]] = field(default_factory=dict)
    """Those that it ran, names or is defined at."""
    is_test: bool = True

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
            root = suites.bench.sandbox(project).inside(suites.bench.copy.root)
            found = read_diagnostics(other.output, project.path, str(root))
            faults += [
                Fault(f"{purpose}: {each.message}", "", {each.path: {each.line}}, is_test=False)
                for each in found
                if each.line
            ]
            caveats += [] if found else [f"`{command}` fails, and names no line"]
    return Checked(tuple(faults), _gap(run), tuple(caveats))


def _gap(run: SuiteRun) -> str | None:
    if run.problem:
        return f"the tests did not run, as {run.problem}"
    if run.transcript.timed_out:
        return f"`{run.command}` took longer than `receipts.command_seconds`"
    return None if has_passes(run) else f"no test passed under `{run.command}`"


def _failing_tests(suites: Suites, project: Project, run: SuiteRun) -> Iterator[Fault]:
    if not run.failures:
        return
    again = suites.run_tests(project, run.failures, Side.CHANGE)
    paths = [file.path for file in suites.change.files]
    spans = {path: _statements((suites.bench.repo.root / path).read_bytes()) for path in paths}
    for name in sorted(run.failures & again.failures):
        test = run.tests.get(name)
        said = test.message if test else excerpt(run.output, name)
        if suites.bench.sandbox(project).explain(said):
            continue
        lines = {path: _named_lines(said, path) for path in paths}
        for path, starts in test.reached.items() if test else ():
            lines[path].update(line for start in starts for line in spans[path].get(start, ()))
        if test and test.path in lines and test.line:
            lines[test.path].add(test.line)
        yield Fault(name, said, lines)


def _named_lines(traceback: str, path: str) -> set[int]:
    return set(map(int, re.findall(rf'(?<![\w.-]){re.escape(path)}(?::|", line )(\d+)', traceback)))


def _statements(source: bytes) -> dict[int, range]:
    """The lines of each Python statement by its first, which is all that a run reports."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return {statement.lineno: lines for statement, lines in statements(ast.parse(source))}
    except (SyntaxError, ValueError):
        return {}
