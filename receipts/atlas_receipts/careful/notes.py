"""The ledger's notes on commits that went past careful mode unproved."""

import json
import time

from atlas_receipts import records
from atlas_receipts.careful.caution import Caution
from atlas_receipts.careful.proof import proof_by
from atlas_receipts.claim import Status
from atlas_store.change import commit_change
from atlas_store.ledger import ledger_rows, open_ledger
from atlas_store.repo import Repo

RECENT_DAYS = 14
"""For how long an unproved commit asks for attention."""


def leave_note(repo: Repo, commit: str, caution: Caution) -> None:
    """Record that a commit was made although careful mode was not satisfied."""
    landmines = [
        {"path": each.path, "symbol": each.symbol, "level": each.level}
        for each in caution.landmines
    ]
    row = (commit, Status.ORACLE_WEAK.value, time.time(), commit_change(repo, commit).patch_hash)
    with open_ledger(repo) as ledger:
        ledger.execute(
            "INSERT OR IGNORE INTO careful_notes VALUES (?, ?, ?, ?, ?, ?)",
            (*row, caution.proof.state.value, json.dumps(landmines)),
        )


def carry_note(repo: Repo, amended: str, commit: str) -> None:
    """Give a commit the note of the one that it amends, whose unproved lines it holds."""
    if amended in noted_commits(repo):
        patch_hash = commit_change(repo, commit).patch_hash
        with open_ledger(repo) as ledger:
            ledger.execute(
                "INSERT OR IGNORE INTO careful_notes SELECT ?, kind, created_at, ?, proof, "
                "landmines FROM careful_notes WHERE commit_id = ?",
                (commit, patch_hash, amended),
            )


def noted_commits(repo: Repo, since: float = 0) -> list[str]:
    """The commits that have a note, newest first."""
    query = "SELECT commit_id FROM careful_notes WHERE created_at >= ? ORDER BY created_at DESC"
    return [commit for (commit,) in ledger_rows(repo, query, (since,))]


def still_unproved(repo: Repo) -> list[str]:
    """The recently noted commits in HEAD's history that no receipt has proved since."""
    head = repo.head()
    return [
        commit
        for commit in noted_commits(repo, since=time.time() - RECENT_DAYS * 86400)
        if head and repo.find_commit(commit) and repo.is_ancestor(commit, head)
        if not any(proof_by(repo, each).holds for each in records.attached_to(repo, commit)[:1])
    ]
