"""Removing what was said in a session from every file that Atlas keeps. Attribution stays."""

import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from atlas_miners.provenance.exemplars import texts_kind
from atlas_miners.provenance.sessions import proposals_kind, session_folder
from atlas_store import objects
from atlas_store.database import Database
from atlas_store.errors import AtlasError, UsageError
from atlas_store.ledger import backups_folder, ledger_rows, open_ledger
from atlas_store.repo import Repo

_SHORTEST_PREFIX = 4
_NAMED = 5
_RAN_THE_SESSION = "instr(name || ' ', 'run --resume ' || ? || ' ')"
"""A run in the background prints what the agent said, and its last line is the job's `detail`."""
_SESSIONS = """
SELECT agent, session, max(at) FROM (
    SELECT agent, session, recorded_at AS at FROM edits WHERE signer = ''
    UNION ALL SELECT agent, session, started_at FROM turns
    UNION ALL SELECT agent, session, said_at FROM excerpts
) GROUP BY agent, session ORDER BY 3
"""


class Session(NamedTuple):
    """A session that the ledger knows, and when it was last at work."""

    agent: str
    id: str
    last_at: float


@dataclass(frozen=True)
class Forgotten:
    """What was removed. `files` are transcripts, proposed patches and the texts of exemplars."""

    excerpts: int
    files: int
    backups: int
    """How many copies of the ledger were rewritten."""


def sessions_in(repo: Repo) -> list[Session]:
    """Every session, oldest first."""
    return [Session(*row) for row in ledger_rows(repo, _SESSIONS)]


def named(sessions: Sequence[Session], typed: str) -> list[Session]:
    """The session whose id is, or starts with, what the user typed."""
    found = [each for each in sessions if each.id == typed]
    if not found and len(typed) >= _SHORTEST_PREFIX:
        found = [each for each in sessions if each.id.startswith(typed)]
    if not found:
        raise UsageError(f"There is no session {typed!r}.", "`atlas why PATH` shows sessions' ids.")
    if len(ids := sorted({each.id for each in found})) > 1:
        raise UsageError(
            f"{len(ids):,} sessions have an id that starts {typed!r}.",
            f"Type more of it, as in {', '.join(ids[:_NAMED])}.",
        )
    return found


def forget(repo: Repo, sessions: Sequence[Session]) -> Forgotten:
    """Each step can be done again, so a run that was cut short is mended by the next."""
    rows = [(each.agent, each.id, max(time.time(), each.last_at)) for each in sessions]
    files = sum(_remove_files(repo, each) for each in sessions)
    with open_ledger(repo) as ledger:
        excerpts = _strike(ledger, rows)
        failures = _scrub(ledger)
    copies = sorted(backups_folder(repo).glob("*.db"))
    for draft in backups_folder(repo).glob(".*.tmp"):
        draft.unlink(missing_ok=True)
    for copy in copies:
        try:
            with Database(copy, if_damaged="Delete it.") as backup:
                _strike(backup, rows)
                failures += _scrub(backup)
        except AtlasError as error:
            failures.append(f"{error.cause} {error.fix}")
    if failures:
        raise AtlasError(
            f"Some of the text may still be on disk. {' '.join(failures)}",
            "Then run the same `atlas forget` again.",
        )
    return Forgotten(excerpts, files, len(copies))


def _remove_files(repo: Repo, session: Session) -> int:
    count = objects.discard(repo, texts_kind(session.agent, session.id))
    count += objects.discard(repo, proposals_kind(session.agent, session.id))
    if (folder := session_folder(repo, session.agent, session.id)).exists():
        count += sum(path.is_file() for path in folder.rglob("*"))
        shutil.rmtree(folder)
    return count


def _strike(ledger: Database, rows: list[tuple[str, str, float]]) -> int:
    """Triggers on `forgotten` do the deleting. A copy older than that table holds no text."""
    if not ledger.value("SELECT 1 FROM sqlite_schema WHERE name = 'forgotten'"):
        return 0
    with ledger.transaction():
        before: int = ledger.value("SELECT count(*) FROM excerpts")
        ledger.execute_many("INSERT OR IGNORE INTO forgotten VALUES (?, ?, ?)", rows)
        ledger.execute_many(
            f"UPDATE job_runs SET detail = '' WHERE {_RAN_THE_SESSION}", [row[1:2] for row in rows]
        )
        after: int = ledger.value("SELECT count(*) FROM excerpts")
    return before - after


def _scrub(ledger: Database) -> list[str]:
    """A deleted row lingers in free pages until a vacuum, and in the log until that is cut."""
    ledger.execute("VACUUM")
    if ledger.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        return [f"Another process is reading {ledger.path}. Let it finish."]
    return []
