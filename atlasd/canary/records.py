"""The canary's tables in the ledger. A night is a local date, such as 2026-03-31."""

import hashlib
import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from atlas_store.database import Values
from atlas_store.ledger import ledger_rows, open_ledger
from atlas_store.repo import Repo
from atlasd.models.spend import spending


@dataclass(frozen=True)
class Attempt:
    """One model's attempt at one task."""

    binding: str
    night: str
    task: str
    fingerprint: str | None
    setup: str
    """A hash of all on Atlas's side that shapes a run."""
    usd: float
    measures: Mapping[str, float]
    """Empty if it could not be judged."""
    problem: str = ""


@dataclass(frozen=True)
class Slice:
    """The tasks that are run from one night on."""

    night: str
    tasks: tuple[str, ...]
    """Their hashes, the longest serving first."""

    @property
    def id(self) -> str:
        return digest(sorted(self.tasks))


class Kind(StrEnum):
    """What happened to an alert."""

    ALERT = "alert"
    REROUTE = "reroute"
    RESTORE = "restore"
    RECALL = "recall"
    RECOVERY = "recovery"
    OVERRIDE = "override"
    UNDO = "undo"


@dataclass(frozen=True)
class Event:
    """A row of `canary_events`."""

    alert: str
    kind: Kind
    at: float
    binding: str
    detail: Mapping[str, Any]


def digest(value: object) -> str:
    """A short name for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def attempts(repo: Repo, binding: str | None = None) -> list[Attempt]:
    """Those of one binding or of all, oldest first."""
    sql = "SELECT * FROM canary_attempts WHERE binding = coalesce(?, binding) ORDER BY night, task"
    return [
        Attempt(of, night, task, fingerprint, setup, usd, json.loads(measures), problem)
        for of, night, task, fingerprint, setup, usd, measures, problem in ledger_rows(
            repo, sql, [binding]
        )
    ]


def record_attempts(repo: Repo, made: Sequence[Attempt]) -> None:
    """Each takes the place of an earlier one at the same task on the same night."""
    rows = [{**vars(each), "measures": json.dumps(each.measures)}.values() for each in made]
    with open_ledger(repo) as ledger, ledger.transaction():
        sql = "INSERT OR REPLACE INTO canary_attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        ledger.execute_many(sql, map(tuple, rows))


def last_slice(repo: Repo) -> Slice | None:
    """The slice that was chosen last."""
    rows = ledger_rows(
        repo, "SELECT night, tasks FROM canary_slices ORDER BY chosen_at DESC LIMIT 1"
    )
    return next((Slice(night, tuple(json.loads(tasks))) for night, tasks in rows), None)


def record_slice(repo: Repo, chosen: Slice) -> None:
    """Put a slice in force."""
    row = (time.time(), chosen.night, json.dumps(chosen.tasks))
    _write(repo, "INSERT INTO canary_slices VALUES (?, ?, ?)", row)


def session_of(night: str) -> str:
    """The session under which a night's calls stand in the `spend` table."""
    return f"canary-{night}"


def spent_on(repo: Repo, night: str) -> float:
    """In US dollars. A call that a kill cut short counts as the most that it could have cost."""
    return sum((each.usage.priced_usd for each in spending(repo, session=session_of(night))), 0.0)


def events(repo: Repo) -> list[Event]:
    """Oldest first."""
    return [
        Event(alert, Kind(kind), at, binding, json.loads(detail))
        for alert, kind, at, binding, detail in ledger_rows(
            repo, "SELECT * FROM canary_events ORDER BY at"
        )
    ]


def record_event(repo: Repo, alert: str, kind: Kind, binding: str, **detail: object) -> None:
    """It comes after every other event, even if the clock was set back."""
    at = "max(?, (SELECT coalesce(max(at), 0) + 0.001 FROM canary_events))"
    row = (alert, kind.value, time.time(), binding, json.dumps(detail))
    _write(repo, f"INSERT INTO canary_events VALUES (?, ?, {at}, ?, ?)", row)


def _write(repo: Repo, sql: str, values: Values) -> None:
    with open_ledger(repo) as ledger, ledger.transaction():
        ledger.execute(sql, values)
