"""Do the change's new tests pass on it, and would they fail without it?"""

from collections import Counter
from collections.abc import Iterator, Sequence

from atlas_miners.roles import is_test
from atlas_miners.syntax.languages import language_of
from atlas_receipts.claim import Claim, Finding, Level, Status
from atlas_receipts.inquiry import Inquiry
from atlas_store.words import counted
from atlas_verify.suite.proof import Proof, Standing, find_proofs
from atlas_verify.suite.reach import find_unreached
from atlas_verify.suite.written import TestEdits

_MAX_LISTED = 500
_LEVELS = {
    Standing.FAILS: Level.ERROR,
    Standing.FLAKY: Level.WARNING,
    Standing.NOT_RUN: Level.WARNING,
}
_LABELS = {
    Standing.PROVES: "proves the change: it ",
    Standing.CHARACTERISES: "is characterising: it ",
}
_TALLIES = {
    Standing.FAILS: "failing",
    Standing.PROVES: "proving the change",
    Standing.CHARACTERISES: "characterising",
    Standing.PASSES: "not run on the base",
    Standing.FLAKY: "flaky",
    Standing.NOT_RUN: "not checked",
}
_PASSING = {Standing.PROVES, Standing.CHARACTERISES, Standing.PASSES}


def check(inquiry: Inquiry) -> Claim:
    """Fail if a new test fails, and pass if one passes. Weakened tests are named either way."""
    proofs = find_proofs(inquiry.suites, inquiry.blame, inquiry.test_edits)
    unreached, unmeasured = _reach(inquiry)
    weakened = list(weakened_in(inquiry.test_edits))
    counts = Counter(proof.standing for proof in proofs)
    tally = ", ".join(f"{counts[each]} {words}" for each, words in _TALLIES.items() if counts[each])
    new = "new" if all(proof.is_new for proof in proofs) else "new or changed"
    reasons = [f"{counted(len(proofs), f'{new} test')}: {tally}" if proofs else "no test is new"]
    if weakened:
        reasons.append(f"{counted(len(weakened), 'test')} deleted or weakened")
    if missed := [lines for found in unreached.values() for lines in found]:
        reasons.append(f"no test reaches {counted(sum(map(len, missed)), 'changed line')}")
    findings = [*weakened, *_findings(proofs)]
    findings += [
        Finding(Level.WARNING, f"no test reaches {_span(lines)}", path, lines.start)
        for path, found in unreached.items()
        for lines in found
    ]
    facts = {
        "counts": {standing.value: counts[standing] for standing in Standing},
        "weakened": len(weakened),  # They are the first of the findings.
        "tests": [
            {
                "name": p.name,
                "path": p.path,
                "line": p.line,
                "new": p.is_new,
                "standing": p.standing,
            }
            for p in proofs[:_MAX_LISTED]
        ],
        "unreached": {
            path: [[lines.start, lines[-1]] for lines in found] for path, found in unreached.items()
        },
        "reach_unmeasured": unmeasured[:_MAX_LISTED],
    }
    if unmeasured:
        message = f"which lines the tests reach is unknown in {counted(len(unmeasured), 'file')}"
        findings.append(Finding(Level.NOTE, message))
    return Claim("tests_added", _status(counts), "; ".join(reasons), tuple(findings), facts)


def _status(counts: Counter[Standing]) -> Status:
    if counts[Standing.FAILS]:
        return Status.FAIL
    return Status.PASS if counts.keys() & _PASSING else Status.SKIPPED


def _findings(proofs: Sequence[Proof]) -> Iterator[Finding]:
    """The cases of one function that fare alike share a finding."""
    groups: dict[object, list[Proof]] = {}
    for proof in proofs:
        groups.setdefault((proof.path, proof.line, proof.standing, proof.remark), []).append(proof)
    for first, *others in groups.values():
        level = _LEVELS.get(first.standing, Level.NOTE)
        name = first.name + (f" (and {counted(len(others), 'more case')})" if others else "")
        message = f"{name} {_LABELS.get(first.standing, '')}{first.remark}"
        yield Finding(level, message, first.path, first.line, first.detail)


def weakened_in(edits: TestEdits) -> Iterator[Finding]:
    """A warning for each test that a change deleted or made weaker."""
    for gone in edits.deleted:
        yield Finding(Level.WARNING, f"{gone.test.name} was deleted", gone.path)
    for each in edits.written:
        now, before = each.test, each.before
        if before and now.skips > before.skips:
            what = "is now skipped, or expected to fail"
        elif now.is_focused and not (before and before.is_focused):
            what = "has `.only`, which keeps other tests from running"
        elif before and (lost := before.assertions - now.assertions) > 0:
            what = f"lost {lost} of its {counted(before.assertions, 'assertion')}"
        else:
            continue
        yield Finding(Level.WARNING, f"{each.name} {what}", each.path, now.lines.start)


def _reach(inquiry: Inquiry) -> tuple[dict[str, list[range]], list[str]]:
    """The unreached lines of each changed source file, and the files for which they are unknown."""
    unreached, unmeasured = {}, []
    for file in inquiry.change.files:
        is_code = language_of(file.path) and not file.path.endswith(".pyi")
        if not is_code or not file.lines or is_test(file.path) or not file.mode.startswith("100"):
            continue
        found = None
        if project := inquiry.suites.project_of(file.path):
            source = (inquiry.repo.root / file.path).read_bytes()
            found = find_unreached(inquiry.suites.baseline(project), file, source)
        if found is None:
            unmeasured.append(file.path)
        elif found:
            unreached[file.path] = found
    return unreached, unmeasured


def _span(lines: range) -> str:
    return f"lines {lines.start}-{lines[-1]}" if len(lines) > 1 else "this line"
