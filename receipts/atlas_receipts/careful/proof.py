"""Whether a receipt proves a change well enough for careful mode."""

from dataclasses import dataclass
from enum import StrEnum

from atlas_receipts.attachment import Found, receipt_of
from atlas_receipts.claim import Status
from atlas_receipts.receipt import Receipt
from atlas_receipts.records import Record
from atlas_store.change import Change
from atlas_store.repo import Repo


class State(StrEnum):
    """How far a change is proved."""

    PROVED = "proved"
    MISSING = "missing"
    STALE = "stale"
    UNTRUSTED = "untrusted"
    FAILED = "failed"
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Proof:
    """A state, with its reason in words and the id of the receipt that it rests on."""

    state: State
    reason: str
    receipt: str | None = None

    @property
    def holds(self) -> bool:
        """Whether careful mode is satisfied."""
        return self.state is State.PROVED


NO_RECEIPT = Proof(State.MISSING, "it has no receipt")


def proof_of(repo: Repo, change: Change) -> Proof:
    """What the receipt of exactly this change proves."""
    found = receipt_of(repo, change)
    if found is None:
        return NO_RECEIPT
    if not _covers(repo, found, change):
        reason = "its receipt is for other content: there were edits since, or a part is left out"
        return Proof(State.STALE, reason, found.record.id)
    return proof_by(repo, found.record)


def proof_by(repo: Repo, record: Record) -> Proof:
    """What a receipt proves of its own change."""
    from atlas_receipts.verification import usual_demands, verify_record

    verification = verify_record(record, usual_demands(repo))
    if not verification.valid:
        reason = f"its receipt does not count, as {verification.reason}"
        return Proof(State.UNTRUSTED, reason, record.id)
    return Proof(*_judge(record.receipt), record.id)


def _covers(repo: Repo, found: Found, change: Change) -> bool:
    """A receipt can end in the same tree and yet start later, as once commits are undone."""
    receipt = found.record.receipt
    if found.match is None:
        return False
    if receipt.patch_hash == change.patch_hash or receipt.base is None:
        return True
    base = repo.find_commit(receipt.base)
    return bool(base and change.base and repo.is_ancestor(base, change.base))


def _judge(receipt: Receipt) -> tuple[State, str]:
    if receipt.failed_claims:
        return State.FAILED, f"its receipt did not pass: {', '.join(receipt.failed_claims)}"
    if receipt.is_passing:
        return State.PROVED, "the tests pass, and Polygraph trusts them"
    claims = {claim.name: claim for claim in receipt.claims}
    tests, mutation = claims["lint_type_build"], claims["mutation_touched"]
    # A change that only deletes lines has no mutant, and could otherwise never be proved.
    if tests.status is Status.PASS and mutation.facts.get("verdict") == "empty":
        return State.PROVED, "the tests pass, and Polygraph found nothing to mutate"
    skipped = mutation if tests.status is Status.PASS else tests
    return State.UNCHECKED, f"its receipt skipped {skipped.name} ({skipped.reason.rstrip('.')})"
