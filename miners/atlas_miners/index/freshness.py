"""Bringing the index up to date, and reading it once it is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from atlas_miners.index.changes import (
    Comparison,
    compare,
    matches_row,
    read_suspects,
    worktree_name,
)
from atlas_miners.index.survey import NOT_UTF8, Settings, Skipped
from atlas_store.config import Config
from atlas_store.database import Database
from atlas_store.errors import AtlasError, DamagedError
from atlas_store.index import read_index, rebuilding_if_damaged, write_index
from atlas_store.locks import is_locked
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo

T = TypeVar("T")

_GENERATION = "SELECT generation FROM worktrees WHERE id = ?"
_RESTAMP = "UPDATE files SET stamp = ? WHERE worktree_id = ? AND path = ?"


@dataclass(frozen=True)
class Index:
    """One state of the index, in which this worktree's rows match its files."""

    repo: Repo
    db: Database
    worktree: int
    """The `worktree_id` of its rows in `files`."""
    parsed: int
    """How many files had to be parsed to reach this state."""
    unnamable: tuple[str, ...]

    @property
    def generation(self) -> str:
        """A token that changes with the worktree's files, by which to key what is derived."""
        return str(self.db.value(_GENERATION, (self.worktree,)))


@dataclass(frozen=True)
class SyncReport:
    """The present worktree in figures."""

    files: int
    symbols: int
    edges: int
    """Resolved imports and references. Guesses are not counted."""
    parsed: int
    skipped: tuple[Skipped, ...]


def sync(repo: Repo, config: Config, progress: Progress = silent) -> SyncReport:
    """Bring the index up to date. With nothing to do, this waits for no other process."""
    return query(repo, config, _report, progress)


def query(
    repo: Repo,
    config: Config,
    ask: Callable[[Index], T],
    progress: Progress = silent,
    *,
    eager: bool = False,
) -> T:
    """Bring the index up to date and let `ask` read it, in one snapshot.

    If the index proves damaged it is rebuilt, and `ask` is called again. An `eager` one, which must
    be quick and only read, is called while git looks for new files, and again if there are any.
    """

    def attempt() -> T:
        early: list[tuple[Database, T]] = []

        def ask_early(db: Database, worktree: int) -> None:
            early.append((db, ask(Index(repo, db, worktree, 0, ()))))

        with _fresh(repo, Settings.of(config), progress, ask_early if eager else None) as index:
            return early[0][1] if early and early[0][0] is index.db else ask(index)

    return rebuilding_if_damaged(repo, attempt)


def last_synced(repo: Repo) -> float | None:
    """When this worktree's index was last brought up to date or found so. It creates nothing."""
    with suppress(DamagedError, FileNotFoundError):
        if db := read_index(repo):
            with db:
                if db.row("SELECT 1 FROM worktrees WHERE name = ?", (worktree_name(repo),)):
                    return _marker(repo).stat().st_mtime
    return None


def prune(repo: Repo) -> int:
    """Forget removed worktrees and the contents that none uses. Returns how many contents."""
    from atlas_miners.index.pruning import prune_index

    return rebuilding_if_damaged(repo, lambda: prune_index(repo))


@contextmanager
def _fresh(
    repo: Repo,
    settings: Settings,
    progress: Progress,
    meanwhile: Callable[[Database, int], None] | None,
) -> Iterator[Index]:
    earlier = None
    if db := read_index(repo):
        with db, db.snapshot():
            compared = compare(repo, settings, db, None, meanwhile and partial(meanwhile, db))
            if compared.worktree and _only_restamped(repo, settings, db, compared):
                _mark(repo)
                yield Index(repo, db, compared.worktree, 0, compared.found.unnamable)
                return
            earlier = compared

    from atlas_miners.index.update import update

    with write_index(repo, progress) as written:
        compared = compare(repo, settings, written, earlier)
        worktree, parsed = update(repo, settings, written, compared, progress)
        _mark(repo)
        # Opened under the lease, so that it is the file that was just written.
        db = read_index(repo)
    assert db is not None
    with db, db.snapshot():
        yield Index(repo, db, worktree, parsed, compared.found.unnamable)


def _only_restamped(repo: Repo, settings: Settings, db: Database, compared: Comparison) -> bool:
    """Whether the rows are right as they are. If so, new stamps are saved where that is free."""
    assert compared.worktree is not None
    stamps = []
    for reading in read_suspects(repo, settings, compared):
        if not matches_row(db, compared.worktree, reading):
            return False
        if reading.stamp is not None:
            stamps.append((reading.stamp, compared.worktree, reading.path))
    if stamps and not is_locked(repo.state_dir / "index.lease"):
        generation = db.row(_GENERATION, (compared.worktree,))
        with suppress(AtlasError, OSError), write_index(repo) as written, written.transaction():
            if written.row(_GENERATION, (compared.worktree,)) == generation:
                written.execute_many(_RESTAMP, stamps)
    return True


def _report(index: Index) -> SyncReport:
    db, here = index.db, (index.worktree,)
    listed = db.value("SELECT count(*) FROM files WHERE worktree_id = ?", here)
    left_out = db.rows(
        "SELECT path, skipped FROM files WHERE worktree_id = ? AND blob_id IS NULL", here
    )
    [(symbols, edges)] = db.rows("SELECT symbols, edges FROM worktrees WHERE id = ?", here)
    unnamable = [(path, NOT_UTF8) for path in index.unnamable]
    skipped = tuple(Skipped(*each) for each in sorted(left_out + unnamable))
    return SyncReport(listed - len(left_out), symbols, edges, index.parsed, skipped)


def _marker(repo: Repo) -> Path:
    """A file whose mtime is the time of the last sync. Touching it needs no lease."""
    return repo.state_dir / f"synced.{repo.worktree_name}".rstrip(".")


def _mark(repo: Repo) -> None:
    with suppress(OSError):
        _marker(repo).touch()
