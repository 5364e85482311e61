"""Do the changed functions still give their callers what they gave them before?"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence

from atlas_receipts.claim import ACCEPTED_AS, Claim, Finding, Level, Status
from atlas_receipts.inquiry import Inquiry
from atlas_store.words import a_few, counted
from atlas_verify.behavior.comparing import compare_versions
from atlas_verify.behavior.intent import proving_tests
from atlas_verify.behavior.judging import Judgement, Result, judge, suspects, unproven
from atlas_verify.behavior.linked import Linked, linked_tests
from atlas_verify.behavior.search import Comparison
from atlas_verify.behavior.subjects import Subject, survey
from atlas_verify.behavior.versions import Stage
from atlas_verify.projects import Project, interpreter
from atlas_verify.suite import SuiteRun
from atlas_verify.suite.blame import Cause
from atlas_verify.suite.naming import has_passes
from atlas_verify.suite.reach import reaches_none

_MAX_LISTED = 500
_LOOSE_FILES = Project(".", "python", None, {})
_TALLIES = {
    Result.DIFFERS: "different",
    Result.SAME: "the same",
    Result.INTENDED: "different as intended",
    Result.DOUBTFUL: "different, but in doubt",
    Result.NOT_COMPARED: "not compared",
}
_MESSAGES = {
    Result.DIFFERS: (Level.ERROR, "behaves differently, and no test asks for that"),
    Result.DOUBTFUL: (Level.WARNING, "behaves differently, but "),
    Result.NOT_COMPARED: (Level.WARNING, "was not compared: "),
    Result.INTENDED: (Level.NOTE, "differs as intended: "),
}


def check(inquiry: Inquiry) -> Claim:
    """Fail on a difference that nobody asked for. Pass only if something was compared."""
    found = survey(inquiry.repo, inquiry.change)
    judgements, caveats = _judgements(inquiry, found.subjects)
    files = linked_tests(inquiry.repo, inquiry.config, inquiry.change, inquiry.progress)
    tested = [(each, *_run_linked(inquiry, each)) for each in files]
    findings = [finding for each in judgements for finding in _findings(each)]
    findings += dict.fromkeys(finding for _, _, some in tested for finding in some)
    findings += [Finding(Level.WARNING, caveat) for caveat in caveats]
    findings += [
        Finding(Level.WARNING, "not compared: a version of it cannot be parsed", path)
        for path in found.unreadable
    ]
    counts = Counter(each.result for each in judgements)
    outcomes = Counter(status for _, status, _ in tested)
    status = Status.SKIPPED
    if counts[Result.DIFFERS] or outcomes[Status.FAIL]:
        status = Status.FAIL
    elif counts[Result.SAME] or counts[Result.INTENDED] or outcomes[Status.PASS]:
        status = Status.PASS
    differing = suspects([each.comparison for each in judgements])
    facts = {
        ACCEPTED_AS: sorted({name for each in differing for name in _accepting(inquiry, each)}),
        "counts": {result.value: counts[result] for result in Result},
        "functions": [_fact(each) for each in judgements[:_MAX_LISTED]],
        "linked_tests": [
            {"path": linked.file.path, "status": outcome, "tests": len(linked.tests)}
            for linked, outcome, _ in tested[:_MAX_LISTED]
        ],
    }
    reason = _reason(judgements, outcomes, found.unreadable)
    return Claim("callsite_behavior", status, reason, tuple(findings), facts)


def _judgements(inquiry: Inquiry, subjects: Sequence[Subject]) -> tuple[list[Judgement], set[str]]:
    groups: list[tuple[Project, list[Subject]]] = []
    for subject in subjects:
        project = inquiry.suites.project_of(subject.path)
        project = project if project and project.language == "python" else _LOOSE_FILES
        if not any(known == project for known, _ in groups):
            groups.append((project, []))
        next(group for known, group in groups if known == project).append(subject)
    judgements: list[Judgement] = []
    caveats: set[str] = set()
    seconds = inquiry.config["receipts"]["behavior_seconds"]
    for project, group in groups:
        python = interpreter(inquiry.repo, project, inquiry.python)
        stage = Stage(inquiry.repo, inquiry.config, inquiry.change, project, python)
        run = SuiteRun("") if project is _LOOSE_FILES else inquiry.suites.baseline(project)
        started = time.monotonic()
        done = compare_versions(stage, group, run.recorded, seconds, inquiry.progress)
        seconds -= time.monotonic() - started
        found = judge(done.each, _meant(inquiry, project, done.each))
        is_blind = not run.is_measured and any(project.holds(t.path) for t in inquiry.written_tests)
        judgements += map(unproven, found) if is_blind else found
        caveats |= {done.caveat} if done.caveat else set()
    return judgements, caveats


def _meant(
    inquiry: Inquiry, project: Project, comparisons: Sequence[Comparison]
) -> dict[Subject, str]:
    """The functions that were meant to change, each with the ground for saying so."""
    open_ = suspects(comparisons)
    accepted = {each: "it was accepted" for each in open_ if _accepting(inquiry, each)}
    if project is _LOOSE_FILES or not (open_ := open_ - accepted.keys()):
        return accepted
    return accepted | proving_tests(inquiry.suites, project, open_, inquiry.written_tests)


def _accepting(inquiry: Inquiry, subject: Subject) -> list[str]:
    return inquiry.accepting(subject.name, subject.name.removesuffix(".__init__"))


def _run_linked(inquiry: Inquiry, linked: Linked) -> tuple[Status, list[Finding]]:
    """The baseline run holds the linked tests, so nothing is run for them alone."""
    file = linked.file

    def unchecked(why: str) -> tuple[Status, list[Finding]]:
        return Status.SKIPPED, [Finding(Level.WARNING, f"not checked: {why}", file.path)]

    project = inquiry.suites.project_of(file.path)
    tests = [path for path in linked.tests if project and project.holds(path)]
    if project is None or not tests:
        return unchecked("no test of its project is linked to the changed code or its callers")
    if (run := inquiry.suites.baseline(project)).problem:
        return unchecked(run.problem)
    failures = inquiry.blame.of_tests(project)
    if broken := [each for each in failures if each.cause is Cause.CHANGE]:
        return Status.FAIL, [
            Finding(Level.ERROR, f"{f.name} fails since the change", f.path, f.line, f.detail)
            for f in broken
        ]
    if not has_passes(run) or any(each.cause is Cause.UNKNOWN for each in failures):
        return unchecked(f"`{run.command}` gave no clear answer")
    if reaches_none(run, file, (inquiry.repo.root / file.path).read_bytes()):
        return unchecked("its linked tests run none of the changed lines")
    message = f"`{run.command}` has no new failure; the linked tests are in {a_few(tests)}"
    return Status.PASS, [Finding(Level.NOTE, message, file.path)]


def _findings(judgement: Judgement) -> Iterator[Finding]:
    comparison, difference = judgement.comparison, judgement.difference
    subject = comparison.subject

    def finding(level: Level, words: str, detail: str = "", line: int = subject.line) -> Finding:
        return Finding(level, f"{subject.name} {words}", subject.path, line, detail)

    if judgement.result is Result.SAME:
        calls = counted(comparison.calls, "call")
        yield finding(Level.NOTE, f"is the same on {calls}, {comparison.recorded} from the tests")
        if lines := comparison.unreached:
            words = (
                f"was not compared on line{'s' * (len(lines) > 1)} {a_few(list(map(str, lines)))}"
            )
            yield finding(Level.WARNING, f"{words}, which no call reached", line=lines[0])
    else:
        level, words = _MESSAGES[judgement.result]
        shown = (
            difference and f"{difference.call}\n  old: {difference.old}\n  new: {difference.new}"
        )
        yield finding(level, words + judgement.ground, shown or "")
    if not difference:
        yield from (finding(Level.NOTE, words, call) for words, call in comparison.remarks)


def _fact(judgement: Judgement) -> dict[str, object]:
    comparison, found = judgement.comparison, judgement.difference
    return {
        "name": comparison.subject.name,
        "path": comparison.subject.path,
        "line": comparison.subject.line,
        "result": judgement.result,
        "ground": judgement.ground or None,
        "calls": comparison.calls,
        "recorded_calls": comparison.recorded,
        "difference": found and {"call": found.call, "old": found.old, "new": found.new},
    }


def _reason(
    judgements: Sequence[Judgement], files: Counter[Status], unreadable: Sequence[str]
) -> str:
    counts, parts = Counter(each.result for each in judgements), []
    if judgements:
        tally = ", ".join(f"{counts[r]} {words}" for r, words in _TALLIES.items() if counts[r])
        parts.append(f"{counted(len(judgements), 'function')}: {tally}")
    if files[Status.FAIL]:
        parts.append("the change breaks tests of its callers")
    elif files:
        total = counted(files.total(), "changed file")
        parts.append(f"linked tests hold for {files[Status.PASS]} of {total}")
    if unreadable:
        parts.append(f"{a_few(unreadable)} cannot be parsed")
    if names := [e.comparison.subject.name for e in judgements if e.result is Result.DIFFERS]:
        parts.append(f"if intended, add a test or pass --accept {names[0]}")
    return "; ".join(parts) or "no function was edited in place"
