"""Receipts as they are kept: in the ledger, and as files under `.atlas/receipts/`."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from atlas_receipts.envelope import Envelope
from atlas_receipts.receipt import Receipt
from atlas_store.database import Database
from atlas_store.errors import UsageError
from atlas_store.files import write_atomically
from atlas_store.ledger import ledger_rows, open_ledger
from atlas_store.repo import Repo

_SHORT_ID = 12


@dataclass(frozen=True)
class Record:
    """A receipt in its envelope. Having one says nothing about who signed it."""

    envelope: Envelope

    @cached_property
    def receipt(self) -> Receipt:
        """What the envelope says."""
        return Receipt.from_payload(self.envelope.payload)

    @property
    def id(self) -> str:
        """The SHA-256 of the statement."""
        return hashlib.sha256(self.envelope.payload).hexdigest()

    @property
    def short_id(self) -> str:
        """The id as it is shown."""
        return self.id[:_SHORT_ID]


def keep(repo: Repo, record: Record) -> None:
    """Append a receipt to the ledger."""
    with open_ledger(repo) as ledger:
        insert(ledger, record)


def insert(ledger: Database, record: Record) -> bool:
    """`keep`, in a ledger that is open. Returns whether the receipt was new."""
    receipt = record.receipt
    row = (record.id, receipt.created_at.timestamp(), receipt.base, receipt.patch_hash)
    statement = (
        "INSERT OR IGNORE INTO receipts (id, created_at, base, patch_hash, envelope) "
        "VALUES (?, ?, ?, ?, ?)"
    )
    return bool(ledger.execute(statement, (*row, record.envelope.to_bytes())))


def write_file(repo: Repo, record: Record) -> Path:
    """Write a receipt's file, in a folder that git ignores. The ledger can always give it again."""
    write_atomically(repo.project_path("receipts", ".gitignore"), b"*\n")
    path = repo.project_path("receipts", f"{record.short_id}.json")
    write_atomically(path, record.envelope.to_bytes())
    return path


def latest(repo: Repo, limit: int) -> list[Record]:
    """The newest receipts, newest first."""
    return _select(repo, "TRUE", limit=limit)


def with_patch(repo: Repo, patch_hash: str) -> list[Record]:
    """The receipts of a patch, on whatever base, the one that counts first."""
    return by_precedence(_select(repo, "patch_hash = ?", patch_hash))


def on_base(repo: Repo, base: str | None, limit: int) -> list[Record]:
    """The newest receipts of changes to a commit."""
    return _select(repo, "base IS ?", base, limit=limit)


def attached_to(repo: Repo, commit: str) -> list[Record]:
    """The receipts that have been attached to a commit, the one that counts first."""
    attached = "id IN (SELECT receipt_id FROM receipt_commits WHERE commit_id = ?)"
    return by_precedence(_select(repo, attached, commit))


def by_precedence(found: Iterable[Record]) -> list[Record]:
    """Receipts of one change, the one that counts first."""
    return sorted(found, key=lambda r: (r.receipt.thoroughness, r.receipt.created_at), reverse=True)


def by_id(repo: Repo, prefix: str) -> Record | None:
    """The receipt whose id starts with what the user typed, if there is one."""
    if not prefix.isascii() or not prefix.isalnum():
        return None
    found = _select(repo, "id GLOB ?", f"{prefix.lower()}*", limit=2)
    if len(found) > 1:
        raise UsageError(f"Several receipts have an id that starts {prefix}.", "Type more of it.")
    return found[0] if found else None


def attach(repo: Repo, commit: str, record: Record) -> None:
    """Note that a commit holds a receipt's change."""
    with open_ledger(repo) as ledger:
        ledger.execute("INSERT OR IGNORE INTO receipt_commits VALUES (?, ?)", (commit, record.id))


def commits_of(repo: Repo, record: Record) -> list[str]:
    """The commits to which a receipt is attached."""
    return _column(repo, "SELECT commit_id FROM receipt_commits WHERE receipt_id = ?", record.id)


def attached_commits(repo: Repo) -> set[str]:
    """Every commit that has a receipt attached."""
    # A pull can bring a link before its receipt.
    query = "SELECT commit_id FROM receipt_commits JOIN receipts ON id = receipt_id"
    return set(_column(repo, query))


def patch_hashes(repo: Repo) -> set[str]:
    """Every patch that has a receipt."""
    return set(_column(repo, "SELECT patch_hash FROM receipts"))


def _select(repo: Repo, condition: str, *values: object, limit: int = -1) -> list[Record]:
    query = f"SELECT envelope FROM receipts WHERE {condition} ORDER BY created_at DESC LIMIT ?"
    return [Record(Envelope.from_bytes(each)) for each in _column(repo, query, *values, limit)]


def _column(repo: Repo, query: str, *values: object) -> list[Any]:
    return [value for (value,) in ledger_rows(repo, query, values)]
