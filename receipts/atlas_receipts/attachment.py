"""Finding the receipt of a commit, or of work that is not committed yet."""

from dataclasses import dataclass
from pathlib import Path

from atlas_receipts import records
from atlas_receipts.matching import Match, match
from atlas_receipts.receipt import Receipt
from atlas_receipts.records import Record
from atlas_store.change import Change, commit_change, staged_change
from atlas_store.repo import Repo


@dataclass(frozen=True)
class Found:
    """The receipt that is nearest to a change."""

    record: Record
    match: Match | None
    """None if the receipt is stale: it was made on the same base, but for other content."""


def receipt_of(repo: Repo, change: Change) -> Found | None:
    """The receipt of a change, else the newest that it has made stale."""
    for record in records.with_patch(repo, change.patch_hash):
        if fit := match(record.receipt, change):
            return Found(record, fit)
    for record in records.latest(repo, limit=1):
        if record.receipt.tree == change.tree:  # It is of the whole branch, this change included.
            return Found(record, Match(other_base=False, uncovered=()))
    paths = {file.path for file in change.files}
    for record in records.on_base(repo, change.base, limit=1):
        if not paths.isdisjoint(record.receipt.files):
            return Found(record, None)
    return None


def staged_receipt(repo: Repo, index_file: Path | None) -> Found | None:
    """`receipt_of` what is about to be committed. It costs little where no receipt was made."""
    if not records.on_base(repo, repo.head(), limit=1):
        return None
    return receipt_of(repo, staged_change(repo, index_file))


def match_commit(repo: Repo, receipt: Receipt, commit: str) -> Match | None:
    """How a receipt fits a commit: as that commit's own change, or as a branch that ends there."""
    base = receipt.base
    grew_from_base = base and repo.find_commit(base) and repo.is_ancestor(base, commit)
    if grew_from_base and (fit := match(receipt, commit_change(repo, commit, base))):
        return fit
    return match(receipt, commit_change(repo, commit))


def attach_receipt(repo: Repo, commit: str) -> Found | None:
    """Attach to a commit the receipt that is about it, if there is one."""
    newest = records.latest(repo, limit=1)
    if not newest:
        return None
    # The newest of all may be of a whole branch, and so not have the hash of its last commit.
    candidates = [
        *newest,
        *records.with_patch(repo, commit_change(repo, commit).patch_hash),
        *records.attached_to(repo, commit),
    ]
    for record in records.by_precedence(candidates):
        if fit := match_commit(repo, record.receipt, commit):
            records.attach(repo, commit, record)
            return Found(record, fit)
    return None
