"""The tasks and the past results, as the ledger keeps them."""

import json
from dataclasses import asdict, astuple, dataclass, replace
from enum import StrEnum

from atlas_store.formats import refuse_newer
from atlas_store.ledger import ledger_rows, open_ledger
from atlas_store.repo import Repo

FORMAT = 1
ENOUGH_TASKS = 30
"""With fewer, a difference between two models is mostly noise."""


@dataclass(frozen=True)
class Task:
    """A change from history, to be made again from its statement."""

    id: str
    commit: str
    base: str
    written_at: int
    """When its first commit was made, in seconds since the epoch."""
    statement: str
    source: str
    """Where the statement is from: `issue`, `pull request` or `commit`."""
    area: str
    kind: str
    lines: int
    """How many lines of source the real change added and removed."""
    project: str
    language: str
    python: str | None = None
    """The interpreter that it was mined with, from the root unless it is absolute."""
    setup: str = ""
    """Empty if its tests run with what the user's worktree has installed."""
    test_command: str = ""
    test_files: tuple[str, ...] = ()
    """Those that the command is narrowed to."""
    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] = ()
    seconds: float = 0.0
    """How long one run of its tests took."""

    @property
    def cluster(self) -> str:
        return f"{self.area} {self.kind}"


class Verdict(StrEnum):
    """What became of an attempt."""

    RESOLVED = "resolved"
    UNRESOLVED = "unresolved"
    UNJUDGED = "unjudged"
    """An outage, an interrupt or a broken environment, which says nothing about the entrant."""


@dataclass(frozen=True)
class Result:
    """A row of `bench_attempts`."""

    id: str
    run: str
    task: str
    entrant: str
    started_at: float
    verdict: Verdict
    reason: str
    fingerprint: str | None
    charged: float
    usd: float | None = None
    tokens: int = 0
    seconds: float = 0.0


def stored_tasks(repo: Repo) -> list[Task]:
    """Every task, newest first."""
    rows = ledger_rows(repo, "SELECT format, document FROM bench_tasks")
    refuse_newer("A task of the benchmark", max((row[0] for row in rows), default=0), FORMAT)
    tasks = (json.loads(document, object_hook=_task) for _, document in rows)
    return sorted(tasks, key=lambda task: (-task.written_at, task.id))


def store_task(repo: Repo, task: Task) -> None:
    """Keep a task, in place of any with its id."""
    row = (task.id, FORMAT, json.dumps(asdict(task)))
    with open_ledger(repo) as ledger, ledger.transaction():
        ledger.execute("INSERT OR REPLACE INTO bench_tasks VALUES (?, ?, ?)", row)


def drop_task(repo: Repo, task: Task) -> None:
    """Take a task out of the benchmark. Its results stay, and no longer count."""
    with open_ledger(repo) as ledger, ledger.transaction():
        ledger.execute("DELETE FROM bench_tasks WHERE id = ?", (task.id,))


def past_results(repo: Repo) -> list[Result]:
    """Every attempt of `atlas bench run`, oldest first."""
    rows = ledger_rows(repo, "SELECT * FROM bench_attempts ORDER BY started_at, id")
    return [replace(Result(*row), verdict=Verdict(row[5])) for row in rows]


def store_result(repo: Repo, result: Result) -> None:
    """Keep a result, in place of what was noted when its attempt began."""
    row = astuple(result)
    with open_ledger(repo) as ledger, ledger.transaction():
        marks = ", ".join("?" * len(row))
        ledger.execute(f"INSERT OR REPLACE INTO bench_attempts VALUES ({marks})", row)


def _task(fields: dict[str, object]) -> Task:
    frozen = {name: tuple(each) for name, each in fields.items() if isinstance(each, list)}
    return Task(**{**fields, **frozen})  # type: ignore[arg-type]
