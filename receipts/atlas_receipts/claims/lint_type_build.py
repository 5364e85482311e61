"""Do the project's own test, lint, type and build commands succeed on the change?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from atlas_receipts.claim import Claim, Finding, Level, Status
from atlas_receipts.inquiry import Inquiry
from atlas_store.words import counted
from atlas_verify.projects import Project
from atlas_verify.suite import Side, SuiteRun
from atlas_verify.suite.blame import Cause, Failure
from atlas_verify.suite.naming import has_passes
from atlas_verify.suite.suites import NO_TESTS
from atlas_verify.suite.tools import missing_tool

_OLD_FAILURES_SHOWN = 20
_WORDS = {
    "failed": "failed",
    "undecided": "could not be judged",
    "not_run": "could not be run",
    "failed_on_base": "failed only as on the base",
    "flaky": "passed when run again",
    "passed": "passed",
}
_BY_CAUSE = {
    Cause.CHANGE: "failed",
    Cause.UNKNOWN: "undecided",
    Cause.BASE: "failed_on_base",
    Cause.FLAKY: "flaky",
}


@dataclass(frozen=True)
class _Check:
    """One command of one project."""

    project: Project
    purpose: str
    run: SuiteRun
    failures: Sequence[Failure] = ()

    @property
    def result(self) -> str:
        causes = {failure.cause for failure in self.failures}
        gravest = (result for cause, result in _BY_CAUSE.items() if cause in causes)
        return "not_run" if self.run.problem else next(gravest, "passed")

    @property
    def label(self) -> str:
        return self.purpose if self.project.path == "." else f"{self.project.path} {self.purpose}"


def check(inquiry: Inquiry) -> Claim:
    """Fail for what the change broke. Pass only if the tests ran, and nothing is in doubt."""
    checks = [each for project in inquiry.suites.projects for each in _checks(inquiry, project)]
    findings = [finding for each in checks for finding in _findings(each)]
    boxes = (inquiry.suites.bench.sandbox(each.project) for each in checks)
    caveats = {box.caveat for box in boxes if box.caveat}
    findings += [Finding(Level.WARNING, caveat) for caveat in caveats]
    reason = "; ".join(
        f"{', '.join(labels)} {words}"
        for result, words in _WORDS.items()
        if (labels := [each.label for each in checks if each.result == result])
    )
    status, gap = Status.PASS, _gap(checks)
    if any(each.result == "failed" for each in checks):
        status = Status.FAIL
    elif gap or any(each.result == "undecided" for each in checks):
        status, reason = Status.SKIPPED, "; ".join(filter(None, (gap, reason)))
    commands = [
        {
            "project": each.project.path,
            "purpose": each.purpose,
            "command": each.run.command,
            "result": each.result,
            "seconds": round(each.run.transcript.seconds, 2),
            "failures": Counter(failure.cause.value for failure in each.failures),
        }
        for each in checks
    ]
    return Claim("lint_type_build", status, reason, tuple(findings), {"commands": commands})


def _checks(inquiry: Inquiry, project: Project) -> Iterator[_Check]:
    suites = inquiry.suites
    for purpose, command in project.commands.items():
        if not command:
            continue
        if purpose == "test":
            yield _Check(
                project, purpose, suites.baseline(project), inquiry.blame.of_tests(project)
            )
        elif tool := missing_tool(suites.bench, project, command):
            yield _Check(project, purpose, SuiteRun(command, problem=f"{tool} is not installed"))
        else:
            run = suites.run(project, command, Side.CHANGE)
            yield _Check(project, purpose, run, inquiry.blame.of_command(project, run))


def _gap(checks: Sequence[_Check]) -> str | None:
    """Why it cannot be said that the tests ran."""
    tests = [each for each in checks if each.purpose == "test" and each.run.problem != NO_TESTS]
    for each in tests:
        if each.run.problem:
            return f"the tests did not run, as {each.run.problem}"
        if not has_passes(each.run) and each.result != "flaky":
            return f"no test passed under `{each.run.command}`"
    return None if tests else "the change touches no project that has tests"


def _findings(each: _Check) -> Iterator[Finding]:
    command = f"`{each.run.command}`" + (
        "" if each.project.path == "." else f" in {each.project.path}"
    )
    if each.run.problem:
        yield Finding(Level.WARNING, f"{command} checked nothing, as {each.run.problem}")
    old = [failure for failure in each.failures if failure.cause is Cause.BASE]
    for failure in each.failures:
        if failure.cause is not Cause.BASE:
            yield _finding(each, failure)
    if old:
        shown = "\n".join(map(_line, old[:_OLD_FAILURES_SHOWN]))
        failures = counted(len(old), "failure")
        yield Finding(
            Level.WARNING, f"{command} has {failures} that the base has too", detail=shown
        )


def _finding(each: _Check, failure: Failure) -> Finding:
    is_diagnostic = failure.path and not failure.is_test
    message = f"{each.label}: {failure.name}{'' if is_diagnostic else ' fails'}"
    if failure.cause is Cause.FLAKY:
        message = f"{each.label}: {failure.name} may be flaky: it passed when run again"
    elif failure.doubt:
        message += f". {failure.doubt}"
    level = Level.ERROR if failure.cause is Cause.CHANGE else Level.WARNING
    return Finding(level, message, failure.path, failure.line, failure.detail)


def _line(failure: Failure) -> str:
    if failure.is_test:
        return failure.name
    return f"{failure.path}:{failure.line or 1}: {failure.name}" if failure.path else failure.detail
