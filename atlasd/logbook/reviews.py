"""The review threads that the user has addressed. `atlas review` notes them in the ledger."""

from typing import NamedTuple

from atlas_store.ledger import has_ledger, open_ledger
from atlas_store.repo import Repo


class Addressed(NamedTuple):
    """A thread that was fixed with a commit."""

    thread: str
    pull_request: int
    url: str
    path: str
    commit: str
    at: float


def note_addressed(repo: Repo, addressed: Addressed) -> None:
    """A thread that is noted again takes the new values."""
    with open_ledger(repo) as ledger:
        ledger.execute("REPLACE INTO addressed_threads VALUES (?, ?, ?, ?, ?, ?)", addressed)


def addressed_threads(repo: Repo, since: float = 0) -> list[Addressed]:
    """Oldest first."""
    if not has_ledger(repo):
        return []
    query = "SELECT * FROM addressed_threads WHERE addressed_at >= ? ORDER BY addressed_at, thread"
    with open_ledger(repo) as ledger:
        return [Addressed(*row) for row in ledger.rows(query, (since,))]
