"""`index.db`: what can be worked out again from the code and its history.

It is disposable: one that is damaged, or whose schema is not today's, is thrown away and rebuilt.
Any number of processes read it, and the one that holds the lease writes.
"""

import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from atlas_store.database import Database
from atlas_store.errors import AtlasError, DamagedError
from atlas_store.locks import Lock, holding
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo

T = TypeVar("T")

LEASE_WAIT_SECONDS = 600
_SCHEMA_FOLDER = Path(__file__).with_name("index_schema")
_REBUILD = "Run `atlas sync`, which rebuilds it."


def index_path(repo: Repo) -> Path:
    """Where the index is, or will be."""
    return repo.state_dir / "index.db"


def read_index(repo: Repo) -> Database | None:
    """The index, or None if there is none with today's schema. Asking creates nothing.

    Open it anew for each question: a connection that is kept goes on serving a replaced file.
    """
    if not index_path(repo).exists():
        return None
    index = Database(index_path(repo), if_damaged=_REBUILD)
    current = False
    try:
        current = index.value("PRAGMA user_version") == _schema_version()
    finally:
        if not current:
            index.close()
    return index if current else None


@contextmanager
def write_index(repo: Repo, progress: Progress = silent) -> Iterator[Database]:
    """Take the lease and open the index for writing. A new one has its tables and no rows."""
    with _lease(repo, progress) as lease, _open_or_create(repo) as index:
        index.execute("PRAGMA synchronous = NORMAL")
        index.before_commit = lambda: _check(lease)
        yield index


def rebuilding_if_damaged(repo: Repo, work: Callable[[], T]) -> T:
    """Do `work`, which brings the index up to date. If that meets damage, start it afresh."""
    try:
        return work()
    except DamagedError as error:
        if error.path != str(index_path(repo)):
            raise
    discard_index(repo)
    return work()


def discard_index(repo: Repo) -> None:
    """Throw the index away, so that the next sync builds it from nothing."""
    with _lease(repo, silent):
        _remove(repo)


@contextmanager
def _lease(repo: Repo, progress: Progress) -> Iterator[Lock]:
    with holding(repo.state_dir / "index.lease", "the index", LEASE_WAIT_SECONDS, progress) as lock:
        yield lock


def _check(lease: Lock) -> None:
    if not lease.held:
        raise AtlasError(
            f"{lease.path} was deleted while the index was being written.",
            "Run the command again.",
        )


def _open_or_create(repo: Repo) -> Database:
    with suppress(DamagedError):
        if index := read_index(repo):
            return index
    _remove(repo)
    # Built aside and moved into place, so that no reader meets it half made.
    draft = index_path(repo).with_suffix(".new")
    _remove_database(draft)
    with Database(draft, if_damaged=_REBUILD) as blank:
        blank.execute("PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL")
        with blank.transaction():
            blank.execute(_schema().decode())
            blank.execute(f"PRAGMA user_version = {_schema_version()}")
        blank.execute("PRAGMA journal_mode = WAL")
    draft.replace(index_path(repo))
    return Database(index_path(repo), if_damaged=_REBUILD)


def _remove(repo: Repo) -> None:
    _remove_database(index_path(repo))


def _remove_database(path: Path) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


@cache
def _schema() -> bytes:
    names = sorted(name for name in os.listdir(_SCHEMA_FOLDER) if name.endswith(".sql"))
    return b"\n".join((_SCHEMA_FOLDER / name).read_bytes() for name in names)


def _schema_version() -> int:
    """A checksum of the schema files, so that no edit to them can go unnoticed."""
    return zlib.crc32(_schema()) >> 1 or 1
