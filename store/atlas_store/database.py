"""A SQLite connection whose faults are `AtlasError`s. No other floor imports apsw."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import apsw

from atlas_store.errors import FREE_SPACE, MAKE_WRITABLE, AtlasError, DamagedError

Row = tuple[Any, ...]
Values = Sequence[Any] | dict[str, Any]

SQLITE_VERSION = apsw.sqlite_lib_version()
_BUSY_SECONDS = 30


class Database:
    """One connection, closed at the end of a `with` block. Use it from one thread at a time."""

    def __init__(self, path: Path, *, if_damaged: str, read_only: bool = False) -> None:
        """Open `path`. `if_damaged` is the fix to offer should it prove unreadable."""
        self.path = path
        self.before_commit: Callable[[], None] | None = None
        """A last check, which can still stop a transaction by raising."""
        self._if_damaged = if_damaged
        flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE
        with self._translating():
            self._connection = apsw.Connection(
                str(path), flags=apsw.SQLITE_OPEN_READONLY if read_only else flags
            )
            self._connection.set_busy_timeout(_BUSY_SECONDS * 1000)
            self._connection.config(apsw.SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection. What was not committed is rolled back."""
        self._connection.close(True)

    def rows(self, sql: str, values: Values = ()) -> list[Row]:
        """Every row of a query."""
        with self._translating():
            return self._connection.execute(sql, values).fetchall()

    def each(self, sql: str, values: Values = ()) -> Iterator[Row]:
        """The rows of a query one by one, for a result too large to hold."""
        with self._translating():
            yield from self._connection.execute(sql, values)

    def row(self, sql: str, values: Values = ()) -> Row | None:
        """The first row of a query, if it has one."""
        return next(iter(self.rows(sql, values)), None)

    def value(self, sql: str, values: Values = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.row(sql, values)
        return row[0] if row else None

    def execute(self, sql: str, values: Values = ()) -> int:
        """Run one statement or a script, and return how many rows the last write changed."""
        self.rows(sql, values)
        return self._connection.changes()

    def execute_many(self, sql: str, rows: Iterable[Values]) -> None:
        """Run a statement once for each set of values."""
        with self._translating():
            self._connection.executemany(sql, rows).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Write all or nothing. Inside another transaction, it is a part of that one.

        It begins IMMEDIATE: a deferred transaction that reads and then writes fails as busy at
        once, without waiting, whenever another writer got in between.
        """
        with self._within("BEGIN IMMEDIATE"):
            yield
            if self.before_commit:
                self.before_commit()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read one state of the database, whatever is written meanwhile."""
        with self._within("BEGIN"):
            yield

    def check(self) -> None:
        """Read every page, and raise `DamagedError` if one is unsound."""
        if (finding := self.value("PRAGMA quick_check(1)")) != "ok":
            raise self.damaged(" ".join(finding.split()))

    def copy_to(self, target: Path) -> None:
        """Write a consistent copy as one file, which replaces `target` only once it is whole."""
        draft = target.with_name(f".{target.name}.tmp")
        draft.write_bytes(b"")
        try:
            self.execute("VACUUM INTO ?", (str(draft),))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def damaged(self, detail: str) -> DamagedError:
        """The error that reports this database as unreadable."""
        return DamagedError(f"{self.path} is damaged: {detail}.", self._if_damaged, str(self.path))

    @contextmanager
    def _within(self, begin: str) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        self.execute(begin)
        try:
            yield
            self.execute("COMMIT")
        finally:
            # After a full disk or an I/O error, SQLite may have rolled back by itself.
            if self._connection.in_transaction:
                self.execute("ROLLBACK")

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except (apsw.CorruptError, apsw.NotADBError) as error:
            raise self.damaged(str(error)) from error
        except apsw.FullError as error:
            raise AtlasError(f"The disk that holds {self.path} is full.", FREE_SPACE) from error
        except apsw.IOError as error:
            raise AtlasError(
                f"{self.path} could not be read or written: {error}.",
                "Check that its disk has free space and is healthy, then try again.",
            ) from error
        except (apsw.ReadOnlyError, apsw.CantOpenError, apsw.PermissionsError) as error:
            raise AtlasError(f"{self.path} is not writable: {error}.", MAKE_WRITABLE) from error
        except apsw.BusyError as error:
            raise AtlasError(
                f"Another process has kept {self.path} locked for {_BUSY_SECONDS} seconds.",
                "Let it finish, or end it, then try again.",
            ) from error
