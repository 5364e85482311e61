"""Finding the receipt of a commit, or of work that is not committed yet."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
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
    alike = records.with_patch(repo, change.patch_hash)
    if found := _nearest(alike, lambda receipt: match(receipt, change)):
        return found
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
    if base == commit and not receipt.files:
        return None  # It found nothing to check on top of that commit.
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
    found = _nearest(candidates, lambda receipt: match_commit(repo, receipt, commit))
    if found:
        records.attach(repo, commit, found.record)
    return found


def _nearest(candidates: Iterable[Record], fit: Callable[[Receipt], Match | None]) -> Found | None:
    """The receipt that counts. One from another base yields to one as thorough from this base."""
    ranked = records.by_precedence(candidates)
    for _, peers in groupby(ranked, lambda record: record.receipt.thoroughness):
        elsewhere = None
        for record in peers:
            if (fitting := fit(record.receipt)) and not fitting.other_base:
                return Found(record, fitting)
            if fitting and elsewhere is None:
                elsewhere = Found(record, fitting)
        if elsewhere:
            return elsewhere
    return None
