"""Checkpoints: what each changed file was and became. Rows are in the ledger, bytes in objects/."""

import hashlib
import os
import time
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

from atlas_store import objects
from atlas_store.database import Database, Row
from atlas_store.repo import Repo
from atlasd.edits.cause import Cause
from atlasd.edits.disk import Swap, Version, swap_all

_OBJECTS = "checkpoints-v1"
_PRIVATE = 0o600
_WRITERS = 8
_ENTRIES = """
SELECT number, path, created_at, turn, session, step, tool, before_hash, before_mode,
       after_hash, after_mode, is_sure, undone_by, is_kept
FROM checkpoints WHERE worktree = ? AND {} ORDER BY number DESC, path
"""


class LostError(Exception):
    """The bytes of a version were too many to keep, or have been pruned."""


class Stored(NamedTuple):
    """A version, by the hash of its bytes."""

    digest: str | None
    """None where there is no file, and empty if the bytes could not be kept."""
    mode: int | None = None

    def load(self, repo: Repo) -> Version | None:
        """The version itself. Raises `LostError`."""
        if self.digest is None:
            return None
        content = objects.load(repo, _OBJECTS, self.digest)
        if content is None or hashlib.sha256(content).hexdigest() != self.digest:
            raise LostError
        return Version(content, self.mode)


@dataclass(frozen=True)
class Entry:
    """One file of a checkpoint."""

    number: int
    path: str
    created_at: float
    turn: str
    session: str
    step: int
    tool: str
    before: Stored
    after: Stored
    is_sure: bool
    """False if a person may have saved the file while a command ran."""
    undone_by: int | None
    is_kept: bool
    """Whether an undo had to leave the file as it was."""


@dataclass(frozen=True)
class Checkpoints:
    """Those of one worktree. Whoever adds one holds `disk.exclusively`."""

    repo: Repo
    ledger: Database

    def add(
        self,
        turn: str,
        cause: Cause,
        swaps: Sequence[Swap],
        *,
        lost: Collection[str] = (),
        unsure: Collection[str] = (),
    ) -> int:
        """Record a change, and return its number. `lost` paths changed in unknown ways."""
        # Most of the time goes to waiting for the disk.
        with ThreadPoolExecutor(_WRITERS) as pool:
            befores = pool.map(self._store, [swap.before for swap in swaps])
            afters = pool.map(self._store, [swap.after for swap in swaps])
            files = {s.path: (*a, *b) for s, a, b in zip(swaps, befores, afters, strict=True)}
        files |= dict.fromkeys(lost, (*Stored(""), *Stored("")))
        about = (time.time(), self.repo.worktree_name, turn, cause.session, cause.step, cause.tool)
        with self.ledger.transaction():
            number = self.latest() + 1
            self.ledger.execute_many(
                f"INSERT INTO checkpoints VALUES ({'?, ' * 13}NULL, 0)",
                [(number, os.fsencode(p), *about, *files[p], p not in unsure) for p in files],
            )
        return number

    def apply(self, turn: str, cause: Cause, swaps: Sequence[Swap]) -> int:
        """Record a change and then make it, so that what a kill leaves half done can be undone."""
        number = self.add(turn, cause, swaps)
        try:
            swap_all(self.repo.root, swaps)
        except OSError:
            self.ledger.execute("DELETE FROM checkpoints WHERE number = ?", (number,))
            raise
        return number

    def latest(self) -> int:
        """The highest number in any worktree, or 0."""
        return int(self.ledger.value("SELECT max(number) FROM checkpoints") or 0)

    def entries(self, condition: str, *values: object) -> list[Entry]:
        """The entries that meet an SQL condition, latest first."""
        rows = self.ledger.rows(_ENTRIES.format(condition), (self.repo.worktree_name, *values))
        return [_entry(row) for row in rows]

    def _store(self, version: Version | None) -> Stored:
        if version is None:
            return Stored(None)
        digest = hashlib.sha256(version.content).hexdigest()
        if objects.load(self.repo, _OBJECTS, digest) != version.content:
            objects.save(self.repo, _OBJECTS, digest, version.content, mode=_PRIVATE)
        return Stored(digest, version.mode)


def _entry(row: Row) -> Entry:
    number, path, created_at, turn, session, step, tool, *sides, is_sure, undone_by, is_kept = row
    return Entry(
        number,
        os.fsdecode(path),
        created_at,
        turn,
        session,
        step,
        tool,
        Stored(*sides[:2]),
        Stored(*sides[2:]),
        bool(is_sure),
        undone_by,
        bool(is_kept),
    )
