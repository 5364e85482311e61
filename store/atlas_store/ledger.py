"""`ledger.db`: what happened. It cannot be rebuilt, so it is migrated and never replaced.

Each table has a primary key that means the same in every clone, and no row refers to another by
its rowid. That makes an append idempotent, and lets an import be a plain merge.
"""

import os
import shlex
import time
from collections.abc import Sequence
from pathlib import Path

from atlas_store.database import Database, Row, Values
from atlas_store.errors import AtlasError
from atlas_store.locks import holding
from atlas_store.repo import Repo

APPLICATION_ID = int.from_bytes(b"AtlL")
"""In SQLite's header, it tells a ledger from any other database."""
BACKUPS_KEPT = 7
_MIGRATIONS = Path(__file__).with_name("ledger_migrations")
_MIGRATION_WAIT_SECONDS = 120


def ledger_path(repo: Repo) -> Path:
    """Where the ledger is, or will be."""
    return repo.state_dir / "ledger.db"


def migrations() -> list[Path]:
    """The migration scripts in order. A ledger's version is the number that it has run."""
    return [_MIGRATIONS / name for name in sorted(os.listdir(_MIGRATIONS)) if name.endswith(".sql")]


def has_ledger(repo: Repo) -> bool:
    """Whether anything was ever recorded. A reader asks first, so as not to create a ledger."""
    return ledger_path(repo).exists() or bool(backups(repo))


def ledger_rows(repo: Repo, sql: str, values: Values = ()) -> list[Row]:
    """The answer to one query. Where nothing was ever recorded it is empty, and makes no ledger."""
    if not has_ledger(repo):
        return []
    with open_ledger(repo) as ledger:
        return ledger.rows(sql, values)


def open_ledger(
    repo: Repo, scripts: Sequence[Path] | None = None, *, restoring: bool = False
) -> Database:
    """The repository's ledger, created or migrated if need be.

    Where there are backups, an empty or missing ledger was lost, and only `restoring` starts anew.
    """
    scripts = migrations() if scripts is None else scripts
    repo.state_dir.mkdir(exist_ok=True)
    ledger = Database(ledger_path(repo), if_damaged=_how_to_restore(repo))
    try:
        found = version(ledger, scripts)
        if not found and not restoring and backups(repo):
            raise ledger.damaged("it is empty or missing, and yet it has backups")
        if found < len(scripts):
            _upgrade(repo, ledger, scripts)
        ledger.execute("PRAGMA synchronous = FULL")
    except BaseException:
        ledger.close()
        raise
    return ledger


def version(ledger: Database, scripts: Sequence[Path]) -> int:
    """The schema version of a ledger. Another kind of database, or a newer ledger, is refused."""
    with ledger.snapshot():
        found: int = ledger.value("PRAGMA user_version")
        is_ledger = ledger.value("PRAGMA application_id") == APPLICATION_ID
        is_blank = not found and not ledger.value("SELECT count(*) FROM sqlite_schema")
    if not is_ledger and not is_blank:
        raise ledger.damaged("it is a database, but no Atlas ledger")
    if found > len(scripts):
        raise AtlasError(
            f"{ledger.path} was written by a newer Atlas "
            f"(its schema is version {found}; this Atlas knows up to {len(scripts)}).",
            "Upgrade Atlas. The ledger has been left as it is.",
        )
    return found


def migrate(ledger: Database, scripts: Sequence[Path]) -> None:
    """Run the scripts that the ledger has not run yet, all or none."""
    with ledger.transaction():
        for script in scripts[version(ledger, scripts) :]:
            ledger.execute(script.read_text(encoding="utf-8"))
        ledger.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        ledger.execute(f"PRAGMA user_version = {len(scripts)}")


def backups_folder(repo: Repo) -> Path:
    """Where copies of the ledger are kept."""
    return repo.state_dir / "backups"


def backups(repo: Repo) -> list[Path]:
    """The dated copies, oldest first."""
    return sorted(backups_folder(repo).glob("ledger-????-??-??.db"))


def back_up(repo: Repo) -> Path:
    """Keep a dated copy of a sound ledger, and drop the oldest past `BACKUPS_KEPT`."""
    with open_ledger(repo) as ledger:
        ledger.check()
        copy = _copy(repo, ledger, time.strftime("ledger-%Y-%m-%d.db"))
    for old in backups(repo)[:-BACKUPS_KEPT]:
        old.unlink()
    return copy


def _how_to_restore(repo: Repo) -> str:
    aside = "Atlas has left it as it is. Move it and any -wal and -shm file aside"
    if copies := backups(repo):
        return f"{aside}, then run `atlas ledger import {shlex.quote(str(copies[-1]))}`."
    return f"{aside} to start anew. There is no backup; `atlas ledger import` takes an export."


def _upgrade(repo: Repo, ledger: Database, scripts: Sequence[Path]) -> None:
    # One process at a time: SQLite does not wait its turn to change the journal mode.
    with holding(repo.state_dir / "ledger.lock", "the ledger", _MIGRATION_WAIT_SECONDS):
        found = version(ledger, scripts)
        if found == len(scripts):
            return
        if found:
            _copy(repo, ledger, f"ledger-schema-{found}.db")
        ledger.execute("PRAGMA journal_mode = WAL")
        migrate(ledger, scripts)


def _copy(repo: Repo, ledger: Database, name: str) -> Path:
    backups_folder(repo).mkdir(exist_ok=True)
    target = backups_folder(repo) / name
    ledger.copy_to(target)
    return target
