"""The verdicts on past changes: ratings, undos and the benchmark's results."""

import hashlib
import json
import os
import time
from dataclasses import asdict, dataclass
from enum import StrEnum

from atlas_store.database import Database
from atlas_store.ledger import has_ledger, open_ledger
from atlas_store.repo import Repo
from atlasd.agent.sessions.store import find_session, latest_session
from atlasd.edits.checkpoints import LostError, Stored
from atlasd.edits.disk import Swap
from atlasd.edits.lines import patch_of
from atlasd.orchestrate.lens.shape import FORMAT, Shape

_FAMILY = """
WITH RECURSIVE family(id) AS (
    SELECT ?1 UNION SELECT session FROM agent_runs, family WHERE parent = id
)
"""
_WRITTEN = f"""{_FAMILY}
SELECT path, before_hash, before_mode, after_hash, after_mode, undone_by IS NOT NULL AND NOT is_kept
FROM checkpoints WHERE session IN family AND worktree = ?2 ORDER BY number
"""
_UNDONE = """
SELECT session, worktree, max(created_at) FROM checkpoints
WHERE session IN (SELECT session FROM agent_runs WHERE parent IS NULL)
  AND session NOT IN (SELECT id FROM verdicts WHERE source = 'rating')
GROUP BY session, worktree HAVING min(undone_by IS NOT NULL AND NOT is_kept)
"""
_KEPT = """
SELECT source, task, given_at, is_good, digest, shape FROM verdicts
WHERE format = ? AND shape IS NOT NULL
"""


class Source(StrEnum):
    """Where a verdict is from."""

    RATING = "rating"
    UNDO = "undo"
    BENCH = "bench"


@dataclass(frozen=True)
class Judged:
    """A change, and whether it was good."""

    source: Source
    task: str
    """Changes for one task are alike, so they are never split between learning and trial."""
    at: float
    is_good: bool
    digest: str
    shape: Shape


@dataclass(frozen=True)
class Rating:
    """What the user made of a session."""

    session: str
    is_good: bool
    teaches: bool
    """False if the session changed nothing but tests, or its checkpoints have been pruned."""


def rate(repo: Repo, session: str | None, *, is_good: bool) -> Rating:
    """Keep the user's verdict on a session, by default the latest, in place of an earlier one."""
    found = latest_session(repo) if session is None else find_session(repo, session)
    task = found.parent or found.id
    with open_ledger(repo) as ledger:
        patch, _ = _change_of(repo, ledger, found.id, found.records[0]["worktree"])
        teaches = _keep(ledger, Source.RATING, found.id, task, patch, is_good)
    return Rating(found.id, is_good, teaches)


def note_attempt(repo: Repo, attempt: str, task: str, patch: bytes, *, is_good: bool) -> None:
    """Keep what the benchmark's tests made of a patch."""
    with open_ledger(repo) as ledger:
        _keep(ledger, Source.BENCH, attempt, task, patch, is_good)


def verdicts(repo: Repo) -> list[Judged]:
    """Oldest first. A change that was judged twice counts once, by its last verdict."""
    if not has_ledger(repo):
        return []
    with open_ledger(repo) as ledger:
        found = [
            Judged(Source(source), task, at, bool(is_good), digest, Shape(**json.loads(shape)))
            for source, task, at, is_good, digest, shape in ledger.rows(_KEPT, (FORMAT,))
        ]
        # They are not stored, so that a redo takes the verdict back.
        for session, worktree, at in ledger.rows(_UNDONE):
            patch, is_undone = _change_of(repo, ledger, session, worktree)
            if is_undone and (shape := Shape.of(patch)).files:
                found.append(Judged(Source.UNDO, session, at, False, _digest(patch), shape))
    latest = {each.digest: each for each in sorted(found, key=lambda each: each.at)}
    return sorted(latest.values(), key=lambda each: each.at)


def _keep(ledger: Database, source: Source, key: str, task: str, patch: bytes, good: bool) -> bool:
    shape = Shape.of(patch)
    counts = json.dumps(asdict(shape)) if shape.files else None
    row = (source.value, key, task, time.time(), good, _digest(patch), FORMAT, counts)
    ledger.execute("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
    return counts is not None


def _digest(patch: bytes) -> str:
    return hashlib.sha256(patch).hexdigest()[:16]


def _change_of(repo: Repo, ledger: Database, session: str, worktree: str) -> tuple[bytes, bool]:
    """The patch of a session and its children, and whether all of it has been undone."""
    rows = ledger.rows(_WRITTEN, (session, worktree))
    before = {row[0]: Stored(*row[1:3]) for row in reversed(rows)}
    after = {row[0]: Stored(*row[3:5]) for row in rows}
    try:
        swaps = [Swap(os.fsdecode(p), before[p].load(repo), after[p].load(repo)) for p in after]
    except LostError:
        swaps = []
    return patch_of(s for s in swaps if s.before != s.after), all(row[5] for row in rows)
