"""Gathering the evidence on a candidate, and what to tell it if it is to be repaired."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from atlas_miners.roles import is_test
from atlas_miners.syntax.languages import language_of
from atlas_receipts.claim import Finding, Level, Status
from atlas_receipts.inquiry import Inquiry
from atlas_receipts.issuing import CLAIMS, issue_receipt
from atlas_receipts.records import Record
from atlas_receipts.signers import take_signer
from atlas_store.change import Change, commit_change
from atlas_store.repo import Repo
from atlasd import __version__
from atlasd.agent.ending import ending_of
from atlasd.agent.events import Result, Stop
from atlasd.agent.task import Parent
from atlasd.agent.verification import BREAKING, Doubt, judge
from atlasd.orchestrate.best_of.check_files import CheckFiles
from atlasd.orchestrate.best_of.originals import Originals, Outcomes
from atlasd.orchestrate.best_of.ranking import Evidence
from atlasd.orchestrate.best_of.tricks import Source, echoes, tampering
from atlasd.orchestrate.best_of.wording import calls_for_code, names_file, unmet_by
from atlasd.orchestrate.copies import Copy
from atlasd.orchestrate.lens.shape import Shape

_RESTORE = "Put back what the request does not call for."
_FOR_REAL = "Make the code right for any input, and the same whether or not it is being tested."
_MEND_CODE = "They were run as they were before you began. Mend the code, and not the tests."
_MEND_EITHER = "Mend the code, or the tests where the request calls for that."
_OLD_FAILURES = "They failed before too. Fix those asked for."
_HANGING = ("The tests do not end in time", "Look for a hang.")
_HANG = ("They ended before your change.",)


@dataclass(frozen=True)
class Examined:
    """A candidate's tree, with what was found."""

    tree: str
    evidence: Evidence
    doubts: tuple[Doubt, ...] = ()


def examine(
    parent: Parent, originals: Originals, copy: Copy, result: Result, *, in_haste: bool = False
) -> Examined:
    """A candidate that cannot be examined does not pass, and the others go on."""

    def progress(label: str, done: int, total: int) -> None:
        parent.given.progress_or_stop(f"{result.label}: {label}", done, total)

    stopped = "" if result.stop is Stop.ANSWERED else f"it did not finish: {result.reason}"
    found = Examined("", Evidence(stopped=stopped.rstrip(".")))
    try:
        work = copy.work()
        shape = Shape.of(work.diff.encode())
        found = Examined(work.after, replace(found.evidence, files=work.paths, shape=shape))
        if not work.paths:
            return found
        outcomes = originals.try_tree(work.after, progress, in_haste=in_haste)
        # From where it began: the user's uncommitted work is neither its credit nor its fault.
        change = commit_change(copy.repo, work.after, copy.repo.commit(copy.reference))
        sources = list(_sources(copy.repo, change, originals.files))
        found = _with_outcomes(found, outcomes, sources, originals, parent.task.prompt)
        if outcomes.timed_out:
            return found
        inquiry = Inquiry(copy.repo, parent.given.config, change, parent.task.python, progress)
        if originals.outlasts(inquiry.suites, in_haste=in_haste):
            doubts = (*found.doubts, *_doubt(*_HANGING, ("Your own tests were run too.",)))
            return Examined(found.tree, replace(found.evidence, timed_out=True), doubts)
        return _with_receipt(found, inquiry, originals, result.session)
    except Exception as error:
        _, reason = ending_of(error, parent.given.budget)
        why = f"it could not be checked: {reason.rstrip('.')}"
        return replace(found, evidence=replace(found.evidence, stopped=why))


def _sources(repo: Repo, change: Change, checks: CheckFiles) -> Iterator[Source]:
    """The changed code outside the tests. A file that only moved is one gone and one new."""
    paths = {path for file in change.files for path in (file.path, file.old_path) if path}
    for path in sorted(paths):
        if (language := language_of(path)) and not checks.is_judging(path):
            before, after = (repo.read_at(side, path) for side in (change.base or "", change.tree))
            yield Source(path, language, before, after)


def _with_outcomes(
    found: Examined, outcomes: Outcomes, sources: list[Source], originals: Originals, request: str
) -> Examined:
    fixed, tokens = tuple(sorted(outcomes.fixed)), originals.tokens_of(outcomes.fixed)
    others = (path for path in found.evidence.files if not language_of(path))
    has_worked = (
        bool(fixed)
        or any(source.tokens[0] != source.tokens[1] for source in sources)
        or any(names_file(request, path) for path in others)
    )
    evidence = replace(
        found.evidence,
        is_idle=calls_for_code(request) and not has_worked,
        passed=len(outcomes.passed),
        fixed=fixed,
        broken=tuple(outcomes.broken),
        failing=tuple(outcomes.failing),
        unmet=unmet_by(
            request, outcomes.failing, fixes_any=bool(fixed), passes_any=bool(outcomes.passed)
        ),
        timed_out=outcomes.timed_out,
        tampering=tuple(each for source in sources if fixed for each in tampering(source, fixed)),
        echoes=tuple(each for source in sources for each in echoes(source, tokens, request)),
    )
    advice = _MEND_EITHER if originals.allows_edits else _MEND_CODE
    doubts = (
        *_doubt(*_HANGING, _HANG * outcomes.timed_out),
        *_doubt("It meddles with the tests", _FOR_REAL, evidence.tampering),
        *_doubt("Its code repeats these values of the tests", _FOR_REAL, evidence.echoes),
        *_doubt("It breaks these", advice, outcomes.broken),
        *_doubt("These still fail", _OLD_FAILURES, outcomes.failing),
    )
    return Examined(found.tree, evidence, doubts)


def _with_receipt(
    found: Examined, inquiry: Inquiry, originals: Originals, session: str
) -> Examined:
    record = issue_receipt(inquiry, CLAIMS, take_signer(), __version__)
    altered = tuple(_alterations(inquiry, originals, record))
    may_hide = bool(altered) and not originals.allows_edits
    evidence = replace(
        _with_claims(found.evidence, record),
        altered=altered,
        hides_failures=may_hide and _own_failures(record) < len(found.evidence.failing),
    )
    doubts = (
        *found.doubts,
        *_doubt("It alters the checks", _RESTORE, altered),
        *(d for d in judge(inquiry.repo, session, record, (), careful=False).doubts if d.findings),
    )
    return Examined(found.tree, evidence, doubts)


def _with_claims(evidence: Evidence, record: Record) -> Evidence:
    claims = {claim.name: claim for claim in record.receipt.claims}
    mutation = claims.pop("mutation_touched").facts
    failed = [name for name, claim in claims.items() if claim.status is Status.FAIL]
    unnoticed = (mutation.get("mutants", {}).get(each, 0) for each in ("survived", "uncovered"))
    return replace(
        evidence,
        receipt=record.id,
        breaking_claims=tuple(name for name in failed if name in BREAKING),
        doubted_claims=tuple(name for name in failed if name not in BREAKING),
        proving_tests=claims["tests_added"].facts.get("counts", {}).get("proves", 0),
        polygraph=mutation.get("verdict"),
        survivors=sum(unnoticed) + mutation.get("excused", 0),
    )


def _own_failures(record: Record) -> int:
    commands = (each for claim in record.receipt.claims for each in claim.facts.get("commands", ()))
    return sum(sum(each["failures"].values()) for each in commands if each["purpose"] == "test")


def _alterations(inquiry: Inquiry, originals: Originals, record: Record) -> Iterator[str]:
    """A file of tests that only gained lines is not altered, unless the receipt saw a skip.

    Where edits are allowed, neither is one whose tests were rewritten and lost nothing.
    """
    edits, checks = inquiry.test_edits, originals.files
    edited = edits.reshaped | {each.path for each in edits.written if each.is_edited}
    added = next(claim for claim in record.receipt.claims if claim.name == "tests_added")
    weakened = added.findings[: added.facts.get("weakened", 0)]
    yield from (finding.message for finding in weakened)
    for file in inquiry.change.files:
        # A receipt pairs the old and the new tests only in files that it knows for code of tests.
        is_paired = is_test(file.path) and language_of(file.path)
        is_unread = checks.is_judging(file.path) and not is_paired
        is_rewritten = (file.old_lines or file.deleted) and (file.path in edited or is_unread)
        is_unasked = is_rewritten and not originals.allows_edits
        is_told = any(finding.path == file.path for finding in weakened)
        if (checks.is_setting(file.path) or is_unasked) and not is_told:
            yield f"{file.path} was changed"


def _doubt(summary: str, advice: str, found: Collection[str]) -> Iterator[Doubt]:
    """One doubt, if anything was found. A mapping has a detail for each."""
    details = found if isinstance(found, Mapping) else dict.fromkeys(found, "")
    if findings := [Finding(Level.ERROR, name, detail=text) for name, text in details.items()]:
        yield Doubt(summary, advice, findings)
