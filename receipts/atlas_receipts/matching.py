"""Whether a receipt is about a given change. No I/O."""

from dataclasses import dataclass

from atlas_receipts.receipt import FileIds, Receipt
from atlas_store.change import Change


@dataclass(frozen=True)
class Match:
    """A change is the one that a receipt was made for, with these reservations."""

    other_base: bool
    """The same patch, but checked on another base, as after a rebase or a squash."""
    uncovered: tuple[str, ...]
    """Files under `.atlas/` that the change adds, and that were untracked when it was checked."""


def file_ids(change: Change) -> dict[str, FileIds]:
    """A change's files as a receipt lists them."""
    return {file.path: FileIds(file.old_blob, file.blob, file.mode) for file in change.files}


def match(receipt: Receipt, change: Change) -> Match | None:
    """How a receipt fits a change, or None if it is about another one."""
    present = file_ids(change)
    if receipt.patch_hash != change.patch_hash or not present.keys() >= receipt.files.keys():
        return None
    # Equal patches can still lie in different places. What started alike must have ended alike.
    for path, checked in receipt.files.items():
        if checked.before == present[path].before and checked != present[path]:
            return None
    return Match(receipt.base != change.base, tuple(sorted(present.keys() - receipt.files.keys())))
