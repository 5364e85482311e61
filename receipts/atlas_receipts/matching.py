"""Whether a receipt is about a given change. No I/O."""

from dataclasses import dataclass

from atlas_receipts.receipt import Receipt
from atlas_store.change import Change


@dataclass(frozen=True)
class Match:
    """A change is the one that a receipt was made for, with these reservations."""

    other_base: bool
    """The same patch, but checked on another base, as after a rebase or a squash."""
    uncovered: tuple[str, ...]
    """Files under `.atlas/` that the change adds, and that were untracked when it was checked."""


def file_ids(change: Change) -> dict[str, str]:
    """A change's files as a receipt lists them."""
    return {file.path: f"{file.mode} {file.blob}" for file in change.files}


def match(receipt: Receipt, change: Change) -> Match | None:
    """How a receipt fits a change, or None if it is about another one."""
    if receipt.patch_hash != change.patch_hash:
        return None
    other_base = receipt.base != change.base
    present = file_ids(change)
    # On the same base every file must be the very same, since the patch hash does not say where
    # in a file the lines go. On another, that can be asked only of what the patch hash leaves out.
    patched = {file.path for file in change.files if other_base and not file.is_new_atlas_file}
    if any(
        present.get(path) != held for path, held in receipt.files.items() if path not in patched
    ):
        return None
    return Match(other_base, tuple(sorted(present.keys() - receipt.files.keys())))
