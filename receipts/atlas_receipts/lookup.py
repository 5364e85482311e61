"""Finding the receipt that the user means."""

from typing import NamedTuple

from atlas_receipts import records
from atlas_receipts.attachment import attach_receipt, receipt_of
from atlas_receipts.matching import Match
from atlas_receipts.records import Record
from atlas_store.change import working_change
from atlas_store.errors import AtlasError, UsageError
from atlas_store.repo import Repo


class Lookup(NamedTuple):
    """A receipt, and how it stands to the change that it was found by, if it was."""

    record: Record
    match: Match | None = None
    stale: bool = False


def look_up(repo: Repo, name: str | None) -> Lookup:
    """By the start of its id, else by its commit. With no name, the present change's."""
    if name is None:
        head = repo.head()
        change = working_change(repo, head)
        if not change.files and head:
            return _of_commit(repo, head)
        if found := receipt_of(repo, change):
            return Lookup(found.record, found.match, stale=found.match is None)
        raise AtlasError("The present change has no receipt.", "Make one with `atlas receipts`.")
    if record := records.by_id(repo, name):
        return Lookup(record)
    if commit := repo.find_commit(name):
        return _of_commit(repo, commit)
    raise UsageError(f"{name!r} is neither a receipt nor a commit.", "See `atlas receipts list`.")


def _of_commit(repo: Repo, commit: str) -> Lookup:
    if found := attach_receipt(repo, commit):
        return Lookup(found.record, found.match)
    raise AtlasError(
        f"Commit {commit[:10]} has no receipt.",
        f"Make one with `atlas receipts --commit {commit[:10]}`.",
    )
