"""Writing the index, under the lease.

Contents are parsed and committed as they come, so an interrupted sync loses little. The worktree's
own rows then change in one transaction, so a reader sees them all or none.
"""

import gc
import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from atlas_miners.index import passages
from atlas_miners.index.blobs import store_blob
from atlas_miners.index.changes import Comparison, Reading, read_suspects, worktree_name
from atlas_miners.index.content import reader_of
from atlas_miners.index.edges import FileRow, relink
from atlas_miners.index.pruning import forget_worktree, prune_if_bloated
from atlas_miners.index.survey import Settings
from atlas_miners.index.version import extractor_version
from atlas_miners.index.workers import Job, Outcome, parse_all
from atlas_miners.roles import is_test
from atlas_store.database import Database
from atlas_store.progress import Progress
from atlas_store.repo import Repo

_COMMIT_SECONDS = 3.0
_CACHE_KILOBYTES = 32_000
_BLOB_ID = "SELECT id FROM blobs WHERE digest = ?"


def update(
    repo: Repo, settings: Settings, db: Database, compared: Comparison, progress: Progress
) -> tuple[int, int]:
    """Make a worktree's rows match its files. Returns its id, and how many files were parsed."""
    if compared.worktree and not compared.suspects:
        return compared.worktree, 0
    db.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
    with _without_collection():
        readings, parsed = _store_contents(repo, settings, db, compared, progress)
        with db.transaction():
            worktree = compared.worktree or _start_worktree(db, worktree_name(repo))
            before = _files(db, worktree)
            after = _store_files(db, worktree, before, readings)
            if before != after:
                relink(db, worktree, before, after, progress)
            _recount(db, worktree)
    prune_if_bloated(db)
    return worktree, parsed


def _store_contents(
    repo: Repo, settings: Settings, db: Database, compared: Comparison, progress: Progress
) -> tuple[list[Reading], int]:
    """Read the suspects and parse the contents that are new."""
    readings: list[Reading] = []
    new: set[bytes] = set()
    failed: dict[bytes | None, str] = {}

    def jobs() -> Iterator[Job]:
        for reading in read_suspects(repo, settings, compared):
            progress("Parsing files", len(readings), len(compared.suspects))
            readings.append(reading._replace(content=b""))
            digest = reading.digest
            if digest and digest not in new and not db.row(_BLOB_ID, (digest,)):
                new.add(digest)
                yield Job(digest, reader_of(reading.path), reading.content)

    with closing(parse_all(jobs(), settings.parse_seconds)) as batches:
        while _store_some(db, batches, failed):
            pass
    readings = [
        Reading(each.path, each.stamp, None, failed[each.digest]) if each.digest in failed else each
        for each in readings
    ]
    return readings, sum(each.digest in new for each in readings)


def _store_some(
    db: Database, batches: Iterator[list[Outcome]], failed: dict[bytes | None, str]
) -> bool:
    """Store what is parsed within one transaction's time, and say whether more may come."""
    due = time.monotonic() + _COMMIT_SECONDS
    with db.transaction():
        for outcomes in batches:
            for digest, outcome in outcomes:
                if isinstance(outcome, str):
                    failed[digest] = outcome
                else:
                    store_blob(db, digest, outcome)
            if time.monotonic() > due:
                return True
    return False


def _start_worktree(db: Database, name: str) -> int:
    forget_worktree(db, name)
    start = "INSERT INTO worktrees (name, extractor, generation) VALUES (?, ?, '') RETURNING id"
    return int(db.value(start, (name, extractor_version())))


def _files(db: Database, worktree: int) -> dict[str, FileRow]:
    rows = db.rows("SELECT path, id, blob_id FROM files WHERE worktree_id = ?", (worktree,))
    return {row[0]: row[1:] for row in rows}


def _store_files(
    db: Database, worktree: int, before: dict[str, FileRow], readings: list[Reading]
) -> dict[str, FileRow]:
    db.execute_many(
        "DELETE FROM files WHERE worktree_id = ? AND path = ?",
        [(worktree, each.path) for each in readings if each.gone],
    )
    db.execute_many(
        "INSERT INTO files (worktree_id, path, stamp, blob_id, skipped, is_test)"
        f" VALUES (?, ?, ?, ({_BLOB_ID}), ?, ?) ON CONFLICT DO UPDATE"
        " SET stamp = excluded.stamp, blob_id = excluded.blob_id, skipped = excluded.skipped",
        [(worktree, *each[:4], is_test(each.path)) for each in readings if not each.gone],
    )
    after = _files(db, worktree)
    passages.store_paths(db, sorted((after[path][0], path) for path in after.keys() - before))
    return after


def _recount(db: Database, worktree: int) -> None:
    db.execute(
        """UPDATE worktrees SET generation = ?2,
            symbols = (SELECT coalesce(sum(blobs.symbols), 0) FROM files
                JOIN blobs ON blobs.id = blob_id WHERE worktree_id = ?1),
            edges = (SELECT coalesce(sum(lookups.edges), 0) FROM lookups
                CROSS JOIN files ON files.id = file_id WHERE worktree_id = ?1)
        WHERE id = ?1""",
        (worktree, os.urandom(8).hex()),
    )


@contextmanager
def _without_collection() -> Iterator[None]:
    """The many tuples of a sync hold no cycles, and scanning them again and again is costly."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
