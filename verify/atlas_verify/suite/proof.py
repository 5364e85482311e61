"""What each of a change's tests shows: how it does on the change, and on the base's code."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from atlas_miners.roles import is_runnable_test
from atlas_verify.projects import Project
from atlas_verify.suite.blame import Blame, Cause, Failure
from atlas_verify.suite.naming import is_named, outcome_in
from atlas_verify.suite.results import Outcome, Side, SuiteRun, TestResult
from atlas_verify.suite.suites import Suites
from atlas_verify.suite.written import TestEdits, WrittenTest


class Standing(StrEnum):
    """What a test is worth as evidence."""

    PROVES = "proves"
    CHARACTERISES = "characterises"
    PASSES = "passes"
    """It passes on the change, and the base gave no answer."""
    FAILS = "fails"
    FLAKY = "flaky"
    NOT_RUN = "not_run"


@dataclass(frozen=True)
class Proof:
    """A new test, a new case of an old one, or an old one that was changed."""

    name: str
    path: str | None
    line: int | None
    is_new: bool
    standing: Standing = Standing.NOT_RUN
    remark: str = ""
    detail: str = ""


_ON_BASE = {
    Outcome.FAILED: (Standing.PROVES, "fails on the base"),
    Outcome.UNLOADED: (Standing.PROVES, "cannot be imported or built on the base"),
    Outcome.PASSED: (Standing.CHARACTERISES, "passes on the base too"),
}
_UNANSWERED = (Standing.PASSES, "was not run on the base")
_UNNAMED = ", going by the command as a whole, which names no test that passes"
_UNLOADED = "cannot be built or loaded"
_LEAF = re.compile(r"(\w+)(\[.*\])?$")


def find_proofs(suites: Suites, blame: Blame, edits: TestEdits) -> list[Proof]:
    """The new tests, and the changed ones that fail on either side."""
    proofs = [
        replace(_proof(each), remark="belongs to no project with a test command")
        for each in edits.written
        if suites.project_of(each.path) is None
    ]
    for project in suites.projects:
        written = [each for each in edits.written if suites.project_of(each.path) == project]
        reshaped = {path for path in edits.reshaped if project.holds(path)}
        if not written and not (reshaped and project.language == "python"):
            continue
        run = suites.baseline(project)
        if run.problem:
            remark = f"was not run, as {run.problem}"
            proofs += [replace(_proof(each), remark=remark) for each in written]
        elif run.tests:
            proofs += _observed(suites, blame, project, written, reshaped)
        else:
            proofs += _transcribed(suites, blame, project, written)
    telling = (Standing.PROVES, Standing.FAILS)
    return [proof for proof in proofs if proof.is_new or proof.standing in telling]


def _observed(
    suites: Suites,
    blame: Blame,
    project: Project,
    written: Sequence[WrittenTest],
    reshaped: set[str],
) -> Iterator[Proof]:
    run = suites.baseline(project)
    owners = {
        test.name: each for each in written for test in run.tests.values() if each.covers(test)
    }
    new = {name for name, each in owners.items() if each.is_new}
    has_cases = {w.path for name, w in owners.items() if w.is_edited and name.endswith("]")}
    if files := reshaped | has_cases:
        new |= _new_cases(suites, project, files, owners)
    chosen = new | {name for name, each in owners.items() if each.is_edited}
    tests = [test for test in run.tests.values() if test.name in chosen]
    on_base = suites.on_base(project, [t.name for t in tests if t.outcome is Outcome.PASSED])
    for test in tests:
        proof = Proof(test.name, test.path, test.line, test.name in new)
        if test.outcome is Outcome.PASSED:
            yield _judged(proof, on_base[test.name].outcome, on_base[test.name].message)
        elif test.outcome.is_red:
            yield _red(proof, [each for each in blame.of_tests(project) if each.name == test.name])
        else:
            yield replace(proof, remark="was skipped, or is expected to fail")
    for each in written:
        if (each.is_new or each.is_edited) and each not in owners.values():
            yield _unheard(_proof(each), run, blame.of_tests(project))


def _new_cases(
    suites: Suites, project: Project, files: set[str], owners: dict[str, WrittenTest]
) -> set[str]:
    """Tests that the base does not collect, such as a new case or a new heir of a test class."""
    is_narrow = all(path.endswith(".py") and is_runnable_test(path) for path in files)
    old_paths = {file.old_path for file in suites.change.files if file.old_path}
    before = suites.list_original_tests(project, old_paths if is_narrow else None)
    if not before.listed:
        return set()
    now = suites.baseline(project).tests
    gone = Counter(_leaf(name) for name in before.listed - now.keys())
    new = set()
    for test in now.values():
        if test.name in before.listed or not _could_be_listed(test, before, files, is_narrow):
            continue
        owner = owners.get(test.name)
        leaf = _leaf(test.name, owner.before.name if owner and owner.before else None)
        gone[leaf] -= 1
        if gone[leaf] < 0:
            new.add(test.name)
    return new


def _could_be_listed(test: TestResult, before: SuiteRun, files: set[str], is_narrow: bool) -> bool:
    file, is_pytest, _ = test.name.partition("::")
    was_read = not (is_narrow and is_pytest) or any(f"/{p}".endswith(f"/{file}") for p in files)
    outcomes = (test.outcome, before.result_of(test.name).outcome)
    return was_read and Outcome.UNLOADED not in outcomes


def _leaf(name: str, function: str | None = None) -> tuple[str, str | None]:
    """A test's function and case, which stay the same when it moves."""
    found = _LEAF.search(name)
    return (function or found[1], found[2]) if found else (name, None)


def _unheard(proof: Proof, run: SuiteRun, failures: Sequence[Failure]) -> Proof:
    place = f"/{(proof.path or '').removesuffix('.py')}/"
    for failure in failures:
        is_unloaded = run.result_of(failure.name).outcome is Outcome.UNLOADED
        stem = failure.name.removesuffix(".py").replace(".", "/")
        if is_unloaded and (f"/{stem}/" in place or len(run.tests) == 1):
            standing = Standing.FAILS if failure.cause is Cause.CHANGE else Standing.NOT_RUN
            remark = f"cannot be imported. {failure.doubt}".rstrip(". ")
            return replace(proof, standing=standing, remark=remark, detail=failure.detail)
    return replace(proof, remark=f"is not run by `{run.command}`")


def _transcribed(
    suites: Suites, blame: Blame, project: Project, written: Sequence[WrittenTest]
) -> Iterator[Proof]:
    run, failures = suites.baseline(project), blame.of_tests(project)
    old = frozenset(each.name for each in failures if each.cause is Cause.BASE)
    written = [each for each in written if each.is_new or each.is_edited]
    for each in written:
        proof = replace(_proof(each), is_new=each.is_new or each.gained_cases)
        outcome = outcome_in(run, each, old if each.is_new else frozenset())
        if outcome is Outcome.FAILED:
            yield _red(proof, [f for f in failures if is_named(each, f.name)] or failures)
        elif outcome is Outcome.UNLOADED:
            yield _red(proof, failures, _UNLOADED)
        elif outcome is Outcome.ABSENT:
            yield replace(proof, remark=f"is skipped, or not run by `{run.command}`")
        else:
            base = suites.run_files(project, {each.path for each in written}, Side.BASE)
            before = outcome_in(base, each, run.failures)
            if any(f.path == each.path and not f.old_path for f in suites.change.files) and (
                before is Outcome.ABSENT and each.path.endswith(".rs")
            ):
                before = Outcome.UNLOADED  # It went with its module, which the base lacks.
            proof = _judged(proof, before or Outcome.PASSED)
            if outcome is not None or proof.standing is Standing.PROVES:
                yield proof
            elif proof.is_new and _shows_it_ran(suites, project, each):
                yield replace(proof, remark=proof.remark + _UNNAMED)
            else:
                remark = f"may not have run: nothing that `{run.command}` prints shows that it did"
                yield replace(proof, standing=Standing.NOT_RUN, remark=remark)


def _shows_it_ran(suites: Suites, project: Project, test: WrittenTest) -> bool:
    """Whether the command names the test's file or class, or counts more tests than the base's."""
    run, file = suites.baseline(project), posixpath.basename(test.path).removesuffix(".java")
    if re.search(rf"(?<![\w-]){re.escape(file)}\b", run.output):
        return True
    if not (count := run.transcript.tests):
        return False
    return count > (suites.original(project).transcript.tests or 0)


def _proof(written: WrittenTest) -> Proof:
    return Proof(written.name, written.path, written.test.lines.start, written.is_new)


def _judged(proof: Proof, on_base: Outcome, message: str = "") -> Proof:
    # One new import stops a whole file on the base, which says nothing of the old tests in it.
    is_silent = on_base is Outcome.UNLOADED and not proof.is_new
    standing, remark = _UNANSWERED if is_silent else _ON_BASE.get(on_base, _UNANSWERED)
    return replace(proof, standing=standing, remark=remark, detail=message)


def _red(proof: Proof, failures: Sequence[Failure], remark: str = "fails") -> Proof:
    """A test that is red on the change, by the gravest of the failures that account for it."""
    order = (Cause.CHANGE, Cause.UNKNOWN, Cause.FLAKY, Cause.BASE)
    failure = min(failures, key=lambda each: order.index(each.cause), default=None)
    if failure is None:
        return replace(proof, remark=remark)
    proof = replace(proof, detail=failure.detail or failure.name)
    if failure.cause is Cause.FLAKY:
        return replace(proof, standing=Standing.FLAKY, remark="failed, and passed when run again")
    # A new test that ran and failed is wrong whatever the base does. One that never began is not.
    has_run = proof.is_new and failure.is_test and remark != _UNLOADED
    if failure.cause is Cause.CHANGE or (failure.cause is Cause.BASE and has_run):
        return replace(proof, standing=Standing.FAILS, remark=remark)
    return replace(proof, remark=f"{remark}. {failure.doubt or 'The base fails too'}".rstrip("."))
