"""Verifying hunks again: a receipt's commands first, then Polygraph on the hunks that pass them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from atlas_miners.provenance.sessions import excerpt
from atlas_miners.roles import is_test
from atlas_miners.syntax.languages import language_of
from atlas_receipts.claim import Claim, Finding, Level, Status
from atlas_receipts.issuing import CLAIMS, sign_claims
from atlas_receipts.redaction import redacted, secrets_in
from atlas_receipts.signers import Signer
from atlas_store.change import Change
from atlas_store.config import Config
from atlas_store.files import write_atomically
from atlas_store.progress import Progress
from atlas_store.repo import PROJECT_FOLDER, Repo
from atlas_store.words import a_few, counted
from atlas_verify.polygraph import Report, Request, Verdict, run_polygraph
from atlas_verify.polygraph.verdict import OUT_OF_TIME, conclude
from atlas_verify.suite import Suites
from atlasd import __version__
from atlasd.models.budget import Budget
from atlasd.recall import records
from atlasd.recall.campaign import NOTHING_TO_MUTATE, SOUND, Recalled, Standing
from atlasd.recall.commits import as_change, narrowed, worktree_of
from atlasd.recall.faults import Checked, Fault, check_project

_DETAIL_CHARACTERS = 800
_FAULTS_KEPT = 20
_PROSE = (".md", ".markdown", ".rst", ".adoc")
_BY_VERDICT = {
    Verdict.TRUSTED: Standing.PASSED,
    Verdict.UNTRUSTED: Standing.ORACLE_WEAK,
    Verdict.INCONCLUSIVE: Standing.UNCHECKED,
    Verdict.EMPTY: Standing.EMPTY,
}


@dataclass(frozen=True)
class Examiner:
    """What verifies the hunks of one recall."""

    repo: Repo
    config: Config
    recall: str
    signer: Signer
    python: str | None
    progress: Progress

    def examine(
        self, commit: str, hunks: Sequence[Recalled], budget: Budget | None = None
    ) -> list[Recalled]:
        """The hunks of a commit with their standing. Those that `budget` cuts off stay pending."""
        hunks = [replace(h, status=Standing.PENDING, faults=(), detail="") for h in hunks]
        code = [hunk for hunk in hunks if _is_code(hunk.path)]
        others = [_beyond_tests(hunk) for hunk in hunks if not _is_code(hunk.path)]
        if not code:
            return others
        change = as_change(self.repo, commit, code)
        with worktree_of(self.repo, commit) as worktree:
            judged = _Examination(self, worktree, change, budget).judge(code)
        secrets = secrets_in(os.environ, self.config["sandbox"]["variables"])
        judged = [_without(secrets, hunk) for hunk in judged]
        receipt = self._sign(change, judged)
        return [*others, *(replace(hunk, receipt=receipt) for hunk in judged)]

    def _sign(self, change: Change, hunks: Sequence[Recalled]) -> str:
        """Kept with the recall. In the ledger it would be taken for that of the user's own work."""
        checked = {
            "lint_type_build": _claim("lint_type_build", hunks, Standing.FAILED),
            "mutation_touched": _claim("mutation_touched", hunks, Standing.ORACLE_WEAK),
        }
        why = "recalled lines have no earlier version to be compared with"
        claims = [checked.get(name, Claim(name, Status.SKIPPED, why)) for name in CLAIMS]
        record = sign_claims(change, claims, self.signer, __version__, partial=True)
        file = records.folder_of(self.repo, self.recall) / f"{record.short_id}.json"
        write_atomically(file, record.envelope.to_bytes())
        return record.id


class _Examination:
    def __init__(self, by: Examiner, worktree: Repo, change: Change, budget: Budget | None) -> None:
        self._by, self._worktree, self._change, self._budget = by, worktree, change, budget
        self._suites = Suites(worktree, by.config, change, by.python, by.progress)
        self._placed: set[str] = set()
        """The faults that were traced to a hunk. That of the test itself explains nothing."""

    def judge(self, hunks: Sequence[Recalled]) -> list[Recalled]:
        judged, owners = [], [self._suites.project_of(hunk.path) for hunk in hunks]
        for project in (*self._suites.projects, None):
            if own := [hunk for hunk, owner in zip(hunks, owners, strict=True) if owner == project]:
                untested = Checked(gap="it lies in no project that has tests")
                checked = check_project(self._suites, project) if project else untested
                judged += self._in_project(own, checked)
        return judged

    def _in_project(self, hunks: Sequence[Recalled], checked: Checked) -> list[Recalled]:
        judged = [_by_commands(hunk, checked) for hunk in hunks]
        code = [hunk for hunk in hunks if not is_test(hunk.path)]
        self._placed |= {f.name for f in checked.faults if any(map(f.lies_in, code))}
        rest = [hunk for hunk in judged if hunk.status is Standing.PENDING]
        decided = [hunk for hunk in judged if hunk.status is not Standing.PENDING]
        return [*decided, *(self._mutated(rest, checked) if rest else ())]

    def _mutated(self, hunks: Sequence[Recalled], checked: Checked) -> list[Recalled]:
        seconds = max(self._budget.seconds_left, 1) if self._budget else None
        change = narrowed(self._change, hunks)
        # The cache goes by the checkout's path, which no later run will have.
        request = Request(change=change, budget=seconds, python=self._by.python, use_cache=False)
        report = run_polygraph(self._worktree, self._by.config, request, self._by.progress)
        if report.interrupted:
            raise KeyboardInterrupt
        red = {t.id: t.message for b in report.baselines for t in b.red if t.reaches_change}
        paths = sorted({hunk.path for hunk in hunks})
        if paths[1:] and red and not all(baseline.usable for baseline in report.baselines):
            # A red test that may reach one file is no reason to learn nothing of the others.
            files = ([hunk for hunk in hunks if hunk.path == path] for path in paths)
            return [hunk for own in files for hunk in self._mutated(own, checked)]
        # Beyond Python, and for what runs on import, only Polygraph knows what a test may reach.
        stray = [f for f in checked.faults if f.name in red and f.name not in self._placed]
        stray = [fault for fault in stray if not fault.lacks_module]
        return [
            _failed(hunk, stray, "may reach these lines")
            if stray and checked.may_run(hunk)
            else self._by_mutants(hunk, report, checked)
            for hunk in hunks
        ]

    def _by_mutants(self, hunk: Recalled, report: Report, checked: Checked) -> Recalled:
        if hunk.path in report.excluded:
            return _standing(hunk, Standing.UNCHECKED, "`polygraph.exclude` names its file")
        mutants = [m for m in report.mutants if m.path == hunk.path and m.line in hunk.lines]
        skipped = [each for each in report.skipped if each.path == hunk.path]
        own = conclude(mutants, report.baselines, report.threshold, skipped)
        status = _BY_VERDICT[own.verdict]
        if status is Standing.UNCHECKED and any(m.reason == OUT_OF_TIME for m in mutants):
            status = Standing.PENDING if self._budget else status
        elif status in (Standing.PASSED, Standing.EMPTY) and checked.gap:
            return _standing(hunk, Standing.UNCHECKED, checked.gap)
        hunk = _standing(hunk, status, "; ".join((own.reason, *checked.caveats)))
        if status is not Standing.ORACLE_WEAK:
            return hunk
        first = own.survivors[0]
        edit = [row for row in first.diff.split("\n@@")[-1].split("\n") if row[:1] in ("-", "+")]
        return replace(hunk, detail="\n".join([f"line {first.line}, {first.status}:", *edit]))


def _is_code(path: str) -> bool:
    """The data of tests counts, as they show whether it is sound."""
    is_run = language_of(path) is not None or (is_test(path) and not _is_prose(path))
    return is_run and not path.startswith(f"{PROJECT_FOLDER}/")


def _is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE)


def _beyond_tests(hunk: Recalled) -> Recalled:
    """A script, a query or a setting can be broken, though Atlas cannot tell."""
    if _is_prose(hunk.path):
        return _standing(hunk, Standing.NOT_APPLICABLE, "it is prose")
    return _standing(hunk, Standing.UNCHECKED, "it is in no language that Atlas can test")


def _by_commands(hunk: Recalled, checked: Checked) -> Recalled:
    """Still pending, it is Polygraph's to judge."""
    if faults := [fault for fault in checked.faults if fault.lies_in(hunk)]:
        return _failed(hunk, faults, "runs these lines")
    if checked.gap and not any(f.is_test and not f.lacks_module for f in checked.faults):
        return _standing(hunk, Standing.UNCHECKED, checked.gap)
    if not is_test(hunk.path):
        return hunk
    if doubt := checked.doubt_of(hunk) or checked.gap:
        return _standing(hunk, Standing.UNCHECKED, doubt)
    return _standing(hunk, Standing.NOT_APPLICABLE, "it is test code, and no test of it fails")


def _failed(hunk: Recalled, faults: Sequence[Fault], how: str) -> Recalled:
    tests = [fault.name for fault in faults if fault.is_test]
    reasons = [f"a failing test {how}: {a_few(tests, 2)}"] if tests else []
    reasons.append(a_few([fault.name for fault in faults if not fault.is_test], 2))
    names = tuple(fault.name for fault in faults[:_FAULTS_KEPT])
    hunk = _standing(hunk, Standing.FAILED, "; ".join(filter(None, reasons)))
    return replace(hunk, faults=names, detail=faults[0].detail)


def _standing(hunk: Recalled, status: Standing, reason: str) -> Recalled:
    return replace(hunk, status=status, reason=reason)


def _without(secrets: dict[str, str], hunk: Recalled) -> Recalled:
    reason, detail = redacted([hunk.reason, hunk.detail], secrets)
    return replace(hunk, reason=reason, detail=excerpt(detail, _DETAIL_CHARACTERS) or "")


def _claim(name: str, hunks: Iterable[Recalled], failing: Standing) -> Claim:
    """It passes only if it was checked on every hunk."""
    sound = {*SOUND, Standing.ORACLE_WEAK} - {failing}
    hunks = list(hunks)
    bad = [hunk for hunk in hunks if hunk.status is failing]
    unknown = [hunk for hunk in hunks if hunk.status not in {*sound, failing}]
    findings = tuple(
        Finding(level, hunk.reason, hunk.path, hunk.start_line, hunk.detail)
        for level, listed in ((Level.ERROR, bad), (Level.WARNING, unknown))
        for hunk in listed
    )
    is_shown = not unknown and any(hunk.status not in NOTHING_TO_MUTATE for hunk in hunks)
    status = Status.FAIL if bad else Status.PASS if is_shown else Status.SKIPPED
    tally = f"of {counted(len(hunks), 'recalled hunk')}, {len(bad)} fail it"
    return Claim(name, status, f"{tally} and {len(unknown)} could not be judged", findings)
