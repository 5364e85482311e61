"""The test command with no mutant in place: whether its tests can decide anything."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from atlas_miners.roles import is_test
from atlas_verify.polygraph.command_runner.lane import Lane
from atlas_verify.polygraph.command_runner.narrowing import runs_every_test
from atlas_verify.polygraph.command_runner.transcript import Transcript
from atlas_verify.polygraph.outcomes import Baseline, RedTest
from atlas_verify.polygraph.runner import Assignment

_NOT_FOUND = 127
_CHECK_OUTSIDE = (
    "If it passes when you run it yourself, grant what it needs under `sandbox` in config."
)
_SUBTEST = re.compile(r"(?<=\w)/.*")


def describe(
    lane: Lane, command: str, run: Transcript, linked_tests: Callable[[str], Sequence[str]]
) -> Baseline:
    """What a run of the unmutated project means."""
    assignment = lane.assignment
    notes = (lane.box.caveat,) if lane.box.caveat else ()
    baseline = Baseline(assignment.project.path, command, run.tests, (), run.seconds, notes=notes)
    if run.tests == 0 and not run.failures:
        return replace(baseline, problem=f"`{command}` runs no tests.", fix="Add a test.")
    if run.passed:
        return baseline
    denied = lane.box.explain(run.output)
    fix = denied or f"Make `{command}` pass. {_CHECK_OUTSIDE}"
    if run.code == _NOT_FOUND and not denied:
        fix = "Install the project's dependencies, or correct its test command in config."
    if not run.failures:
        problem = f"`{command}` fails with no mutant in place (exit code {run.code})."
        return replace(baseline, problem=problem, fix=fix, notes=(*notes, run.ending))
    folder = assignment.repo.root / assignment.project.path
    can_go_on = run.is_whole and not run.refusals and runs_every_test(command, folder)
    apart = _apart(assignment, run.failures, linked_tests) if can_go_on else set()
    message = "fails with no mutant in place"
    red = tuple(RedTest(name, message, name not in apart) for name in sorted(run.failures))
    return replace(baseline, red=red, fix=fix)


def _apart(
    assignment: Assignment, names: frozenset[str], linked_tests: Callable[[str], Sequence[str]]
) -> set[str]:
    """The red tests that stand only in test files which the index does not link to the change."""
    mutated = {mutant.path for mutant in assignment.mutants}
    if not all(map(linked_tests, mutated)):
        return set()
    near = mutated.union(*map(linked_tests, mutated))
    far = {path for path in assignment.repo.files() if is_test(path)} - near
    near_text, far_text = (_text(assignment, paths) for paths in (near, far))
    marks = {name: _mark(name) for name in names}
    return {name for name, mark in marks.items() if mark in far_text and mark not in near_text}


def _mark(name: str) -> str:
    """The part of a test's name that is spelled out in its file, or else the file's own name."""
    if re.match(r"(Test|Example|Fuzz)\w*/", name):
        return _SUBTEST.sub("", name)
    return re.split(" > | \u203a |::", name)[-1].partition("[")[0].strip()


def _text(assignment: Assignment, paths: set[str]) -> str:
    files = (assignment.repo.root / path for path in paths if assignment.project.holds(path))
    return "\n".join(f"{f}\n{f.read_text(errors='replace')}" for f in files if f.is_file())
