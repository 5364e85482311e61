"""Polygraph's report as text: the verdict, the evidence, the next step."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from atlas_store.words import counted
from atlas_verify.polygraph import Baseline, Report, Result, Status, Verdict
from atlasd.cli.output import Styled, say

_STYLES = {
    Verdict.TRUSTED: "good",
    Verdict.UNTRUSTED: "bad",
    Verdict.INCONCLUSIVE: "warn",
    Verdict.EMPTY: "strong",
}
_SURVIVORS_SHOWN = 20
_DIFF_LINES_SHOWN = 12
_NAMED = 5
_TESTS_SHOWN = 2
_NOTHING_TRIED = (
    "No test was run. The change is what is uncommitted, or else the last commit.\n"
    "To look at other code, name a PATH or pass --base REV."
)


def show_report(report: Report) -> None:
    """Print a report."""
    timing = f"{report.seconds:.1f} s" + (f", {report.cached:,} cached" if report.cached else "")
    verdict = Styled(report.verdict.upper(), _STYLES[report.verdict])
    say(verdict, f"  {report.reason} ", Styled(f"({timing})", "faint"))
    survived = [each for each in report.mutants if each.status is Status.SURVIVED]
    for result in survived[:_SURVIVORS_SHOWN]:
        _show_survivor(result)
    if more := len(survived[_SURVIVORS_SHOWN:]):
        say()
        say(f"  and {counted(more, 'more survivor')}, which --json lists")
    _show_uncovered([each for each in report.mutants if each.status is Status.UNCOVERED])
    for baseline in report.baselines:
        _show_red_tests(baseline)
    if remarks := _remarks(report):
        say()
        for remark in remarks:
            say(remark)
    if step := report.next_step or (_NOTHING_TRIED if report.verdict is Verdict.EMPTY else None):
        say()
        say(step)


def _show_survivor(result: Result) -> None:
    say()
    say("  ", Styled(f"{result.path}:{result.line}", "strong"), "  no test notices this change")
    body = result.diff.split("\n")[2:]
    for mark, style in (("-", "removed"), ("+", "added")):
        lines = [line.rstrip() for line in body if line.startswith(mark) and line[1:].strip()]
        for line in lines[:_DIFF_LINES_SHOWN]:
            say("  ", Styled(line, style))
    if result.tests:
        shown = result.tests[:_TESTS_SHOWN]
        more = result.tests_run - len(shown)
        say(
            Styled(
                f"     covered by {', '.join(shown)}{f' and {more:,} more' * (more > 0)}", "faint"
            )
        )
    if result.hint:
        say(f"     {result.hint}.")


def _show_uncovered(results: Sequence[Result]) -> None:
    if results:
        say()
    for path, group in groupby(results, key=lambda result: result.path):
        lines = [result.line for result in group]
        place = Styled(f"{path}:{_ranges(sorted(set(lines)))}", "strong")
        say("  ", place, f"  no test runs this code ({counted(len(lines), 'mutant')})")


def _ranges(lines: Sequence[int]) -> str:
    runs = (
        [line for _, line in run] for _, run in groupby(enumerate(lines), lambda p: p[1] - p[0])
    )
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def _show_red_tests(baseline: Baseline) -> None:
    red = sorted(baseline.red, key=lambda test: not test.reaches_change)
    if red:
        say()
    for test in red[:_NAMED]:
        role = "is flaky, so it was left out" if test.flaky else "is red"
        role += "" if test.reaches_change else " elsewhere, so it was left out"
        say("  ", Styled(test.id, "strong"), f"  {role}")
        for line in test.message.splitlines()[-_DIFF_LINES_SHOWN:]:
            say(Styled(f"     {line}", "faint"))
    if more := len(red[_NAMED:]):
        say(f"  and {counted(more, 'more red test')}, which --json lists")
    if red and baseline.usable and baseline.fix:
        say(f"  {baseline.fix}")


def _remarks(report: Report) -> list[str]:
    remarks = ["Interrupted: this is what was known."] if report.interrupted else []
    if report.survivors and report.score is not None:
        remarks.append(
            f"The tests caught {int(report.score * 100)}% of the decided mutants; "
            f"trusted needs {report.threshold:.0%} of all."
        )
    excuses = Counter((each.path, each.line, each.reason) for each in report.excused)
    remarks += [
        f"Excused {counted(count, 'mutant')} at {path}:{line}: {reason}"
        for (path, line, reason), count in excuses.items()
    ]
    remarks += [f"Not mutated: {each.path}: {each.reason}" for each in report.skipped]
    if report.excluded:
        remarks.append(f"Left out {counted(len(report.excluded), 'file')} by `polygraph.exclude`.")
    if report.unviable:
        remarks.append(f"Left out {counted(report.unviable, 'mutant')} that would not compile.")
    remarks += [
        f"{each.project}: {each.problem}"
        for each in report.baselines
        if each.problem and each.problem.removesuffix(".") != report.reason
    ]
    return [*remarks, *dict.fromkeys(note for each in report.baselines for note in each.notes)]
