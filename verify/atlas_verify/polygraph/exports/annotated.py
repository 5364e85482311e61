"""A report as remarks on the lines of a pull request."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from atlas_verify.annotations import Annotation, Level
from atlas_verify.polygraph.outcomes import Status
from atlas_verify.polygraph.report import Report, Result

_VERDICT = "polygraph/verdict"
_SURVIVED = "polygraph/survived"
_UNCOVERED = "polygraph/uncovered"
_SKIPPED = "polygraph/skipped"
_REMARK = "polygraph/remark"
RULES = {
    _SURVIVED: "The tests still pass when this line is made wrong.",
    _UNCOVERED: "No test runs this line.",
    _SKIPPED: "This file could not be mutated.",
}
_DIFF_LINES_SHOWN = 12


def annotate(report: Report) -> list[Annotation]:
    """The verdict, then one annotation for each line on which a mutant was missed."""
    level: Level = "error" if report.verdict.exit_code else "note"
    verdict = f"{report.verdict.upper()}: {report.reason}. {report.next_step or ''}".strip()
    return [
        Annotation(_VERDICT, level, verdict),
        *(
            Annotation(_SKIPPED, "warning", f"{each.path} is not mutated: {each.reason}", each.path)
            for each in report.skipped
        ),
        *(_survivors(alike) for alike in _by_line(report, Status.SURVIVED)),
        *(_uncovered(alike[0]) for alike in _by_line(report, Status.UNCOVERED)),
        *(Annotation(_REMARK, "note", remark) for remark in dict.fromkeys(_remarks(report))),
    ]


def _by_line(report: Report, status: Status) -> list[list[Result]]:
    chosen = (each for each in report.mutants if each.status is status)
    return [list(alike) for _, alike in groupby(chosen, lambda each: (each.path, each.line))]


def _survivors(alike: Sequence[Result]) -> Annotation:
    first = alike[0]
    which = f"these {len(alike)} changes" if alike[1:] else "this change"
    parts = [f"No test notices {which} to {first.path}:{first.line}.", *map(_evidence, alike)]
    return Annotation(_SURVIVED, "warning", "\n\n".join(parts), first.path, first.line)


def _evidence(result: Result) -> str:
    body = result.diff.split("\n")[2:]
    lines = [
        line.rstrip()
        for mark in "-+"
        for line in [each for each in body if each.startswith(mark)][:_DIFF_LINES_SHOWN]
    ]
    if result.tests:
        more = f" and {result.tests_run - 1:,} more" if result.tests_run > 1 else ""
        lines.append(f"Tested by {result.tests[0]}{more}.")
    return "\n".join([*lines, f"{result.hint}."] if result.hint else lines)


def _uncovered(result: Result) -> Annotation:
    message = f"No test runs {result.path}:{result.line}."
    return Annotation(_UNCOVERED, "warning", message, result.path, result.line)


def _remarks(report: Report) -> Iterator[str]:
    if report.interrupted:
        yield "The run was interrupted: this is what was known."
    for baseline in report.baselines:
        yield from baseline.notes
        for test in baseline.red:
            yield f"{test.id} is {'flaky' if test.flaky else 'red'} with no mutant in place."
    for each in report.excused:
        yield f"Excused at {each.path}:{each.line}: {each.reason}"
