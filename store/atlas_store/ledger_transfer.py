"""Carrying a ledger to another clone. An export is a ledger in one SQLite file."""

import tempfile
from pathlib import Path

from atlas_store.database import Database
from atlas_store.errors import DamagedError, UsageError
from atlas_store.ledger import migrate, migrations, open_ledger, version
from atlas_store.repo import Repo

# A job's run is about one clone: its process, its log, and whether that clone's index is due.
# So is a checkpoint, whose bytes are in that clone's objects.
_LOCAL_TABLES = {"checkpoints", "job_runs"}
_NOT_AN_EXPORT = "Name a file that `atlas ledger export` wrote, or one of the ledger's backups."


def export_ledger(repo: Repo, target: Path) -> dict[str, int]:
    """Write the ledger to `target`, and return the number of records in each table."""
    if target.resolve().is_relative_to(repo.state_dir.resolve()):
        raise UsageError(f"{target} is among Atlas's own files.", "Export to another folder.")
    if not target.parent.is_dir():
        raise UsageError(f"There is no folder {target.parent}.", "Make it, or name another.")
    with open_ledger(repo) as ledger:
        ledger.check()
        ledger.copy_to(target)
    with Database(target, if_damaged="Export it again.", read_only=True) as copy:
        return {table: copy.value(f'SELECT count(*) FROM "{table}"') for table in _tables(copy)}


def import_ledger(repo: Repo, source: Path) -> dict[str, int]:
    """Add the records of an export that the ledger lacks, and return how many for each table.

    No record is altered or removed, so a second import adds nothing.
    """
    with (
        tempfile.TemporaryDirectory(prefix="atlas-import-") as folder,
        _current_copy(source, Path(folder, "ledger.db")) as incoming,
        open_ledger(repo, restoring=True) as ledger,
        ledger.transaction(),
    ):
        return {table: _merge(table, incoming, ledger, source) for table in _tables(ledger)}


def _current_copy(source: Path, path: Path) -> Database:
    """A copy of the export at today's schema. The export itself is only read."""
    try:
        with Database(source, if_damaged=_NOT_AN_EXPORT, read_only=True) as export:
            if not version(export, migrations()):
                raise export.damaged("it is empty")
            export.check()
            export.copy_to(path)
    except DamagedError as error:
        raise UsageError(f"{source} is no ledger, or is damaged.", error.fix) from error
    copy = Database(path, if_damaged=_NOT_AN_EXPORT)
    migrate(copy, migrations())
    return copy


def _tables(ledger: Database) -> list[str]:
    names = ledger.rows(
        "SELECT name FROM pragma_table_list "
        "WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name"
    )
    return [name for (name,) in names if name not in _LOCAL_TABLES]


def _merge(table: str, incoming: Database, ledger: Database, source: Path) -> int:
    described = "SELECT name FROM pragma_table_info(?)"
    columns = ledger.rows(described, (table,))
    if incoming.rows(described, (table,)) != columns:
        raise UsageError(f"{source} has no {table} table of the expected shape.", _NOT_AN_EXPORT)
    before: int = ledger.value("SELECT total_changes()")
    ledger.execute_many(
        f'INSERT OR IGNORE INTO "{table}" VALUES ({", ".join("?" * len(columns))})',
        incoming.each(f'SELECT * FROM "{table}"'),
    )
    after: int = ledger.value("SELECT total_changes()")
    return after - before
