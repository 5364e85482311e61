"""A search as the user has configured it. The command and the daemon both call this."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from atlas_miners.index import query
from atlas_miners.search import Found, search
from atlas_miners.search.query import checked
from atlas_store.config import Config
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlasd.models.embedding import bind_embedder


@dataclass(frozen=True)
class CommitHit:
    """A commit whose message matches a query."""

    commit: str
    date: str
    author: str
    subject: str
    paths: list[str]


@dataclass(frozen=True)
class FoundCommits:
    """The answer to a query of the history, best first."""

    results: list[CommitHit]
    notes: list[str]


def find(repo: Repo, config: Config, text: str, limit: int, progress: Progress = silent) -> Found:
    """Bring the index up to date, and search it."""
    text, embedder = checked(text), bind_embedder(config, patient=False)
    ask = partial(search, text=text, limit=limit, embedder=embedder)
    return query(repo, config, ask, progress, eager=not embedder.knows_meaning)


def find_commits(repo: Repo, text: str, limit: int, progress: Progress = silent) -> FoundCommits:
    """Read the new commits, and search the messages of those that HEAD reaches."""
    from atlas_miners.history import History, query_history, search_commits

    def ask(history: History) -> FoundCommits:
        hits = [
            CommitHit(
                commit.hash,
                datetime.fromtimestamp(commit.authored_at, UTC).isoformat(),
                commit.author_name,
                commit.subject,
                [change.path for change in commit.changes],
            )
            for commit in search_commits(history, text, limit)
        ]
        return FoundCommits(hits, list(history.view.caveats))

    text = checked(text)
    return query_history(repo, ask, progress)
