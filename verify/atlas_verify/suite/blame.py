"""Telling the failures that a change caused from those that it only meets."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from atlas_verify.projects import Project
from atlas_verify.suite.diagnostics import Diagnostic, read_diagnostics, sort_out
from atlas_verify.suite.naming import excerpt, has_passes, is_named
from atlas_verify.suite.observation import NEVER_ENDED
from atlas_verify.suite.results import Outcome, Side, SuiteRun
from atlas_verify.suite.suites import Suites
from atlas_verify.suite.written import WrittenTest

_RETRIES = 2
_NUMBERS = re.compile(r"\d+(\.\d+)?")


class Cause(StrEnum):
    """Why something fails."""

    CHANGE = "change"
    BASE = "base"
    """The base has the same failure."""
    FLAKY = "flaky"
    UNKNOWN = "unknown"
    """It may be the change's doing, or the sandbox's or the machine's."""


@dataclass(frozen=True)
class Failure:
    """A red test, a diagnostic, or a command that fails and names neither."""

    name: str
    cause: Cause
    path: str | None = None
    line: int | None = None
    detail: str = ""
    doubt: str = ""
    """What makes the cause unknown."""
    is_test: bool = False


class Blame:
    """Runs the base, and the change again, for what failed and for nothing else."""

    def __init__(self, suites: Suites, written: Sequence[WrittenTest]) -> None:
        self._suites = suites
        self._written = written
        self._known: dict[tuple[str, str], tuple[Failure, ...]] = {}

    def of_tests(self, project: Project) -> tuple[Failure, ...]:
        """The failures of the baseline run."""
        key = (project.path, project.language)
        if key not in self._known:
            self._known[key] = tuple(self._of_baseline(project, self._suites.baseline(project)))
        return self._known[key]

    def of_command(self, project: Project, run: SuiteRun) -> list[Failure]:
        """The failures of a lint, type or build command."""
        if run.passed:
            return []
        return self._of_output(project, run, self._suites.run(project, run.command, Side.ORIGINAL))

    def _of_baseline(self, project: Project, run: SuiteRun) -> Iterator[Failure]:
        if run.problem or (run.passed and not run.failures):
            return
        if run.failures and run.failures <= run.tests.keys() and not run.transcript.timed_out:
            yield from self._of_observed(project, run)
            return
        base = self._suites.original(project)
        if run.transcript.timed_out:
            yield from self._of_output(project, run, base)
        elif run.failures:
            yield from self._of_named(project, run, base)
        elif base.passed and self._suites.run_tests(project, None, Side.CHANGE).passed:
            yield Failure(f"`{run.command}`", Cause.FLAKY, detail=run.ending)
        else:
            yield from self._of_output(project, run, base)

    def _of_observed(self, project: Project, run: SuiteRun) -> Iterator[Failure]:
        def red(names: Collection[str], side: Side, *, alone: bool = True) -> frozenset[str]:
            if not names:
                return frozenset()
            again = self._suites.run_tests(project, names if alone else None, side)
            if side is not Side.CHANGE:
                return _red_in(again, names)
            return frozenset(n for n in names if again.result_of(n).outcome is not Outcome.PASSED)

        base = self._suites.run_tests(project, run.failures, Side.ORIGINAL)
        old = _red_in(base, run.failures)
        unseen = {n for n in run.failures if base.result_of(n).outcome is Outcome.ABSENT}
        moved = [each for each in self._written if not (each.is_new or each.is_edited)]
        old |= red([n for n in unseen if any(m.covers(run.tests[n]) for m in moved)], Side.BASE)
        steady = _persisting(run.failures - old, lambda names: red(names, Side.CHANGE))
        # What passes alone may still fail after some other test, every time.
        in_order = red(run.failures - old - steady, Side.CHANGE, alone=False)
        old |= red(in_order, Side.ORIGINAL, alone=False)
        known = {_symptom(name, run.tests[name].message) for name in old}
        for name in sorted(run.failures):
            test = run.tests[name]
            cause = _cause(name, old, steady | in_order)
            failure = Failure(name, cause, test.path, test.line, test.message, is_test=True)
            if cause is Cause.CHANGE and name in unseen:
                failure = self._doubted(project, failure, test.message)
                if _symptom(name, test.message) in known:
                    failure = _unknown(failure, "Tests of the base fail here in the same way.")
            elif cause is not Cause.CHANGE and test.message == NEVER_ENDED:
                failure = _unknown(failure, "It keeps the tests after it from running.")
            yield failure

    def _of_named(self, project: Project, run: SuiteRun, base: SuiteRun) -> Iterator[Failure]:
        def red(names: Collection[str]) -> frozenset[str]:
            again = self._suites.run_tests(project, None, Side.CHANGE)
            is_telling = again.passed or (again.failures and again.transcript.is_whole)
            return again.failures.intersection(names) if is_telling else frozenset(names)

        steady = _persisting(run.failures - base.failures, red)
        is_dead = base.failures and not (has_passes(base) or has_passes(run))
        for name in sorted(run.failures):
            if any(other.startswith(f"{name}/") for other in run.failures):
                continue  # Go fails a test along with its subtest.
            cause = _cause(name, base.failures, steady)
            failure = Failure(name, cause, detail=excerpt(run.output, name), is_test=True)
            if written := next((each for each in self._written if is_named(each, name)), None):
                failure = replace(failure, path=written.path, line=written.test.lines.start)
                if written.is_new and cause is Cause.CHANGE:
                    failure = self._doubted(project, failure, failure.detail)
            if failure.cause is Cause.CHANGE and is_dead:
                failure = _unknown(failure, "No test passes here on the base either.")
            yield failure
        if run.transcript.refusals:
            yield from self._of_output(project, run, base)
        elif not steady and not run.transcript.is_whole:
            whole = Failure(f"`{run.command}`", Cause.UNKNOWN, detail=run.ending)
            yield _unknown(whole, "It crashed before every test had run.")

    def _of_output(self, project: Project, run: SuiteRun, base: SuiteRun) -> list[Failure]:
        whole = Failure(f"`{run.command}`", Cause.CHANGE, detail=run.ending)
        if run.transcript.timed_out:
            return [self._of_timeout(whole, base)]
        before = [] if base.passed else self._diagnostics(project, base)
        new, old = sort_out(self._diagnostics(project, run), before, self._suites.change)
        if new or old:
            return [
                *(self._doubted(project, _failure(d, Cause.CHANGE), d.message) for d in new),
                *(_failure(each, Cause.BASE) for each in old),
            ]
        added = _lines(run) - _lines(base)
        lacks_only_coverage = run.transcript.passed and base.transcript.passed
        if not base.passed and (not added or lacks_only_coverage):
            return [replace(whole, cause=Cause.BASE)]
        names = [file.path.rpartition("/")[2] for file in self._suites.change.files]
        names_change = not run.tests and any(name in line for line in added for name in names)
        lost_its_tests = base.transcript.tests and not run.transcript.tests
        if base.passed or names_change or lost_its_tests:
            return [self._doubted(project, whole, run.ending)]
        return [_unknown(whole, "It fails on the base too, in other words.")]

    def _of_timeout(self, whole: Failure, base: SuiteRun) -> Failure:
        seconds = self._suites.bench.seconds
        stopped = f"It was stopped, with `receipts.command_seconds` at {seconds:g}."
        if base.transcript.timed_out or base.transcript.seconds > seconds / 2:
            return _unknown(whole, f"{stopped} The base is slow too, so raise that.")
        return replace(whole, detail=f"{whole.detail}\n{stopped} The base ends in time.".strip())

    def _diagnostics(self, project: Project, run: SuiteRun) -> list[Diagnostic]:
        if run.tests:
            return []  # The lines of a traceback look like them.
        bench = self._suites.bench
        root = bench.sandbox(project).inside(bench.copy.root)
        return read_diagnostics(run.output, project.path, str(root))

    def _doubted(self, project: Project, failure: Failure, words: str) -> Failure:
        denial = self._suites.bench.sandbox(project).explain(words)
        return _unknown(failure, denial) if denial else failure


def _red_in(run: SuiteRun, names: Collection[str]) -> frozenset[str]:
    return frozenset(name for name in names if run.result_of(name).outcome.is_red)


def _persisting(
    names: frozenset[str], retry: Callable[[Collection[str]], frozenset[str]]
) -> frozenset[str]:
    for _ in range(_RETRIES):
        names = names and retry(names)
    return names


def _cause(name: str, old: Collection[str], steady: Collection[str]) -> Cause:
    return Cause.BASE if name in old else Cause.CHANGE if name in steady else Cause.FLAKY


def _symptom(name: str, message: str) -> tuple[str, str]:
    """Two tests can fail the same assertion by chance, unless they are cases of one function."""
    first = message.partition("\n")[0]
    return (name.partition("[")[0] if "assert" in first.lower() else ""), first


def _unknown(failure: Failure, doubt: str) -> Failure:
    return replace(failure, cause=Cause.UNKNOWN, doubt=doubt)


def _failure(diagnostic: Diagnostic, cause: Cause) -> Failure:
    return Failure(diagnostic.message, cause, diagnostic.path, diagnostic.line)


def _lines(run: SuiteRun) -> set[str]:
    return {"".join(line.split()) for line in _NUMBERS.sub("", run.output).splitlines()}
