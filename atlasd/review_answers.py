"""The ledger's record of how the user answered review comments, which the logbook reads too."""

from dataclasses import astuple, dataclass

from atlas_store.ledger import ledger_rows, open_ledger
from atlas_store.repo import Repo


@dataclass(frozen=True)
class Answer:
    """What was decided about the comment at `url`. It may not be posted yet."""

    url: str
    thread: str
    pull_request: int
    path: str
    commit: str | None
    """The fix. None for a thread that was skipped with a reply."""
    words: str
    at: float
    is_resolved: bool = False


@dataclass(frozen=True)
class Addressed:
    """A thread that the user fixed with a commit."""

    thread: str
    pull_request: int
    url: str
    path: str
    commit: str
    at: float


def keep_answer(repo: Repo, answer: Answer) -> None:
    """Record an answer, in place of any earlier one to its comment."""
    with open_ledger(repo) as ledger, ledger.transaction():
        insert = "INSERT OR REPLACE INTO review_answers VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        ledger.execute(insert, astuple(answer))


def drop_answer(repo: Repo, url: str) -> None:
    """Forget the answer to a comment."""
    with open_ledger(repo) as ledger, ledger.transaction():
        ledger.execute("DELETE FROM review_answers WHERE url = ?", (url,))


def answers(repo: Repo) -> dict[str, Answer]:
    """Every answer by its comment's address, oldest first."""
    rows = ledger_rows(repo, "SELECT * FROM review_answers ORDER BY decided_at")
    return {row[0]: Answer(*row) for row in rows}


def addressed_threads(repo: Repo, since: float = 0) -> list[Addressed]:
    """One for each thread, with its latest fix."""
    latest = {
        each.thread: Addressed(each.thread, each.pull_request, url, each.path, each.commit, each.at)
        for url, each in answers(repo).items()
        if each.commit and each.at >= since
    }
    return list(latest.values())
