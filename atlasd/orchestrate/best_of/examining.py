"""Gathering the evidence on a candidate, and what to tell it if it is to be repaired."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from atlas_miners.syntax.languages import language_of
from atlas_receipts.claim import Finding, Level, Status
from atlas_receipts.inquiry import Inquiry
from atlas_receipts.issuing import CLAIMS, issue_receipt
from atlas_receipts.records import Record
from atlas_receipts.signers import take_signer
from atlas_store.change import ChangedFile, commit_change
from atlas_store.errors import AtlasError, UsageError
from atlas_verify.definitions import code_tokens
from atlasd import __version__
from atlasd.agent.events import Result, Stop
from atlasd.agent.task import Parent
from atlasd.agent.verification import BREAKING, Doubt, judge
from atlasd.orchestrate.best_of.originals import Originals, Outcomes
from atlasd.orchestrate.best_of.ranking import Evidence
from atlasd.orchestrate.copies import Copy
from atlasd.orchestrate.lens.shape import Shape

_WANTS_GREEN = re.compile(
    r"\b(fail\w*|broken|red)\s+(\w+\s+)?(tests?|specs?|suite)\b"
    r"|\b(tests?|specs?|suite)\s+(\w+\s+)?(pass\w*|green|fail\w*)\b|\bfix\s+the\s+tests?\b",
    re.IGNORECASE,
)
_RESTORE = "Put back what the request does not call for."


@dataclass(frozen=True)
class Examined:
    """A candidate's tree, with what was found."""

    tree: str
    evidence: Evidence
    doubts: tuple[Doubt, ...] = ()


def examine(parent: Parent, originals: Originals, copy: Copy, result: Result) -> Examined:
    """A candidate that cannot be examined does not pass, and the others go on."""
    stopped = "" if result.stop is Stop.ANSWERED else f"it did not finish: {result.reason}"
    evidence, tree = Evidence(stopped=stopped.rstrip(".")), ""
    try:
        work = copy.work()
        shape = Shape.of(work.diff.encode())
        evidence, tree = replace(evidence, files=work.paths, shape=shape), work.after
        return _examine(parent, originals, copy, result, Examined(tree, evidence))
    except UsageError:
        raise  # Such as a wrong `--python`, which is the same for all.
    except AtlasError as error:
        why = f"it could not be checked: {error.cause.rstrip('.')}"
        return Examined(tree, replace(evidence, stopped=why))


def _examine(
    parent: Parent, originals: Originals, copy: Copy, result: Result, known: Examined
) -> Examined:
    if not known.evidence.files:
        return known

    def progress(label: str, done: int, total: int) -> None:
        # Not an `AtlasError`, which a receipt would take for a claim that could not be checked.
        if parent.given.controls.cancel.is_set():
            raise KeyboardInterrupt
        parent.given.progress(f"{result.label}: {label}", done, total)

    outcomes = originals.try_tree(known.tree, progress)
    # From where it began, so that the user's uncommitted work is neither its credit nor its fault.
    change = commit_change(copy.repo, known.tree, copy.repo.commit(copy.reference))
    inquiry = Inquiry(copy.repo, parent.given.config, change, parent.task.python, progress)
    record = issue_receipt(inquiry, CLAIMS, take_signer(), __version__)
    altered = tuple(_alterations(inquiry, originals, record))
    sources = (file for file in change.files if not originals.is_judging(file.path))
    evidence = replace(
        _with_claims(known.evidence, record),
        changes_code=any(_changes_code(inquiry, file) for file in sources),
        passed=len(outcomes.passed),
        fixed=tuple(sorted(outcomes.fixed)),
        broken=tuple(outcomes.broken),
        failing=tuple(outcomes.failing),
        unmet=unmet_by(parent.task.prompt, outcomes),
        altered=altered,
        hides_failures=bool(altered) and _own_failures(record) < len(outcomes.failing),
    )
    doubts = (
        _doubt("It breaks these", "Mend the code, and not the tests.", outcomes.broken),
        _doubt(
            "These still fail", "They failed before too. Fix those asked for.", outcomes.failing
        ),
        _doubt("It alters the checks", _RESTORE, dict.fromkeys(altered, "")),
        *judge(copy.repo, result.session, record, (), careful=False).doubts,
    )
    return Examined(known.tree, evidence, tuple(doubt for doubt in doubts if doubt.findings))


def unmet_by(request: str, outcomes: Outcomes) -> tuple[str, ...]:
    """The tests that still fail and were to be fixed. Many a suite has others that always fail.

    They are those that the request names. Where a candidate fixed none, they are all of them if
    the request speaks of failing tests, or if no test passes at all.
    """
    words = set(re.findall(r"\w+", request))
    named = [name for name in outcomes.failing if words & _names_of(name)]
    is_asked = _WANTS_GREEN.search(request) or not outcomes.passed
    return tuple(named or (outcomes.failing if is_asked and not outcomes.fixed else ()))


def _names_of(test: str) -> set[str]:
    """Its function, class and file, as far as they cannot be taken for ordinary words."""
    words = re.findall(r"\w+", test.partition("[")[0])
    return {word for word in words if re.match(r"test_|Test[A-Z]|\w+_(test|spec)$", word)}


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
    """A file of tests that only gained lines is not altered, unless the receipt saw a skip."""
    edits = inquiry.test_edits
    edited = edits.reshaped | {each.path for each in edits.written if each.is_edited}
    added = next(claim for claim in record.receipt.claims if claim.name == "tests_added")
    weakened = added.findings[: added.facts.get("weakened", 0)]
    yield from (finding.message for finding in weakened)
    for file in inquiry.change.files:
        is_data = originals.is_judging(file.path) and not language_of(file.path)
        is_rewritten = file.old_lines and (file.path in edited or is_data)
        is_told = any(finding.path == file.path for finding in weakened)
        if (originals.is_setting(file.path) or is_rewritten) and not is_told:
            yield f"{file.path} was changed"


def _changes_code(inquiry: Inquiry, file: ChangedFile) -> bool:
    if not (language := language_of(file.path)):
        return False
    change, read = inquiry.change, inquiry.repo.read_at
    before = read(change.base, file.old_path) if change.base and file.old_path else b""
    after = b"" if file.deleted else read(change.tree, file.path)
    is_moved = file.old_path not in (None, file.path)
    return is_moved or code_tokens(before, language) != code_tokens(after, language)


def _doubt(summary: str, advice: str, messages: Mapping[str, str]) -> Doubt:
    findings = [Finding(Level.ERROR, name, detail=text) for name, text in messages.items()]
    return Doubt(summary, advice, findings)
