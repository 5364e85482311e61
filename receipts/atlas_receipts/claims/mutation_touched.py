"""Would the tests notice a bug in the changed lines? Polygraph answers."""

from collections import Counter

from atlas_receipts.claim import Claim, Finding, Level, Status
from atlas_receipts.inquiry import Inquiry
from atlas_verify.polygraph import Verdict

_STATUSES = {Verdict.TRUSTED: Status.PASS, Verdict.UNTRUSTED: Status.FAIL}


def check(inquiry: Inquiry) -> Claim:
    """Pass on `trusted` and fail on `untrusted`. Any other verdict proves nothing."""
    report = inquiry.polygraph
    status = _STATUSES.get(report.verdict, Status.SKIPPED)
    if status is Status.FAIL and _never_saw_a_mutant(inquiry):
        reason = "could not check: the tests load built files, and no mutant was built"
        fix = "Make the test command build first, as a `pretest` script does."
        return Claim("mutation_touched", Status.SKIPPED, reason, (Finding(Level.WARNING, fix),))
    level = Level.ERROR if status is Status.FAIL else Level.WARNING
    findings = [
        Finding(level, f"no test notices this. {each.hint}", each.path, each.line, _edit(each.diff))
        for each in report.survivors
    ]
    if report.verdict is Verdict.INCONCLUSIVE and report.next_step:
        findings.append(Finding(Level.NOTE, report.next_step))
    notes = dict.fromkeys(note for baseline in report.baselines for note in baseline.notes)
    findings += [Finding(Level.NOTE, note) for note in notes]
    facts = {
        "verdict": report.verdict,
        "threshold": report.threshold,
        "mutants": Counter(mutant.status for mutant in report.mutants),
        "excused": len(report.excused),
    }
    return Claim("mutation_touched", status, report.reason, tuple(findings), facts)


def _never_saw_a_mutant(inquiry: Inquiry) -> bool:
    """Whether every mutant survived, each in a project whose tests run on its last build."""
    report, suites = inquiry.polygraph, inquiry.suites
    projects = (suites.project_of(each.path) for each in report.survivors)
    caught_none = not any(mutant.status.caught for mutant in report.mutants)
    return caught_none and all(each and suites.needs_build(each) for each in projects)


def _edit(diff: str) -> str:
    """The removed and added lines of a mutant's diff."""
    hunks = diff.partition("\n@@")[2].split("\n")
    return "\n".join(line.rstrip() for line in hunks if line.startswith(("-", "+")))
