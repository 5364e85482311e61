"""Whether each codemod may run. Its file may come from anyone; the ledger's word is local."""

import secrets
import time
from dataclasses import dataclass
from enum import StrEnum

from atlas_miners.codemods.rule_file import MAX_FILE_BYTES, digest_of, names_in, path_of
from atlas_store.ledger import ledger_rows, open_ledger
from atlas_store.repo import Repo

NO_FILE = ""
"""In place of a digest, for edits that were rejected before there was a rule."""


class Status(StrEnum):
    """Only an active codemod runs."""

    ACTIVE = "active"
    WAITING = "waiting"
    REJECTED = "rejected"
    SUSPENDED = "suspended"


@dataclass(frozen=True)
class State:
    """A codemod's status, and why."""

    name: str
    status: Status
    reason: str
    decided_at: float | None = None


def record_state(repo: Repo, name: str, digest: str, status: Status, reason: str) -> State:
    """Keep a decision about one version of a codemod. A suspension covers every version."""
    with open_ledger(repo) as ledger, ledger.transaction():
        # A clock that was set back must not put this decision before an earlier one.
        latest = ledger.value("SELECT max(decided_at) FROM codemod_states WHERE name = ?", [name])
        now = max(time.time(), (latest or 0) + 0.001)
        row = (secrets.token_hex(8), now, name, digest, status.value, reason)
        ledger.execute("INSERT INTO codemod_states VALUES (?, ?, ?, ?, ?, ?)", row)
    return State(name, status, reason, now)


def state_of(repo: Repo, name: str, digest: str) -> State:
    """The state of one version of a codemod. One that the gate has not seen is waiting."""
    history = _history(repo, name)
    for _, state in history:
        if state.status is Status.SUSPENDED:
            return state
        if state.status is Status.ACTIVE:
            break
    if found := next((state for seen, state in history if seen == digest), None):
        return found
    is_known = any(seen != NO_FILE for seen, _ in history)
    reason = "its file has changed" if is_known else "it has not passed the gate in this clone"
    return State(name, Status.WAITING, reason)


def states(repo: Repo) -> list[State]:
    """Every codemod of this worktree, and every attempt that left no file."""
    found = {
        name: state_of(repo, name, digest_of(content_of(repo, name))) for name in names_in(repo)
    }
    latest = {state.name: (digest, state) for digest, state in reversed(_history(repo, None))}
    failed = {name: state for name, (digest, state) in latest.items() if digest == NO_FILE}
    return sorted((failed | found).values(), key=lambda state: state.name)


def content_of(repo: Repo, name: str) -> bytes:
    """A codemod's file, or enough of it to tell that it is too large."""
    with path_of(repo, name).open("rb") as file:
        return file.read(MAX_FILE_BYTES + 1)


def _history(repo: Repo, name: str | None) -> list[tuple[str, State]]:
    """Digests and decisions, the latest first."""
    rows = ledger_rows(
        repo,
        "SELECT digest, name, status, reason, decided_at FROM codemod_states "
        "WHERE name = coalesce(?, name) ORDER BY decided_at DESC",
        [name],
    )
    return [(row[0], State(row[1], Status(row[2]), row[3], row[4])) for row in rows]
