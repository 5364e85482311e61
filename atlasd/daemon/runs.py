"""Runs of jobs: their rows in the ledger, their output, and whether their owner still lives.

The process that queues a run holds the run's lock until it has recorded the end. So a run that
looks unfinished while its lock is free was interrupted.
"""

import os
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from atlas_store.database import Database
from atlas_store.errors import UsageError
from atlas_store.ledger import has_ledger, open_ledger
from atlas_store.locks import Lock, is_locked
from atlas_store.repo import Repo
from atlasd.children import run_child

OUTPUT_KEPT_DAYS = 30
_DETAIL_CHARACTERS = 200
_COLUMNS = "id, name, state, queued_at, started_at, finished_at, exit_code, detail"


class State(StrEnum):
    """How far a run has come."""

    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Run:
    """One row of `job_runs`."""

    id: str
    name: str
    state: State
    queued_at: float
    started_at: float | None
    finished_at: float | None
    exit_code: int | None
    detail: str

    @property
    def is_over(self) -> bool:
        """Whether nothing more will happen to it."""
        return self.state not in (State.QUEUED, State.RUNNING)


class OwnedRun:
    """A run that this process has queued, and must see to its end."""

    def __init__(self, repo: Repo, name: str) -> None:
        self.id = os.urandom(4).hex()
        self._repo = repo
        self._folder = run_folder(repo, self.id)
        self._folder.mkdir(parents=True)
        self._lock = Lock(self._folder / "lock")
        self._lock.acquire()
        try:
            with open_ledger(repo) as ledger:
                ledger.execute(
                    "INSERT INTO job_runs (id, name, state, queued_at) VALUES (?, ?, ?, ?)",
                    (
                        self.id,
                        os.fsencode(name).decode(errors="replace"),
                        State.QUEUED,
                        time.time(),
                    ),
                )
        except BaseException:
            self._lock.release()
            shutil.rmtree(self._folder)
            raise

    def perform(
        self,
        args: Sequence[str],
        cwd: Path,
        should_stop: Callable[[], bool],
        env: Mapping[str, str] | None = None,
    ) -> Run:
        """Run `atlas ARGS` in a child, unless the run is cancelled first, and record the end."""
        cancelled = (self._folder / "cancel").exists
        try:
            code = None
            if not cancelled() and not should_stop():
                code = self._run(args, cwd, lambda: cancelled() or should_stop(), env)
            if code is None:
                self._finish(State.CANCELLED if cancelled() else State.INTERRUPTED, None, "")
            else:
                self._finish(State.FAILED if code else State.DONE, code, self._detail(code))
        except OSError as error:
            self._finish(State.FAILED, None, str(error))
        finally:
            self._lock.release()
        return find_run(self._repo, self.id)

    def _run(
        self,
        args: Sequence[str],
        cwd: Path,
        should_stop: Callable[[], bool],
        env: Mapping[str, str] | None,
    ) -> int | None:
        with open_ledger(self._repo) as ledger:
            ledger.execute(
                "UPDATE job_runs SET state = ?, started_at = ? WHERE id = ? AND state = ?",
                (State.RUNNING, time.time(), self.id, State.QUEUED),
            )
        with (
            (self._folder / "stdout").open("wb") as out,
            (self._folder / "stderr").open("wb") as err,
        ):
            return run_child(args, cwd, stdout=out, stderr=err, should_stop=should_stop, env=env)

    def _detail(self, code: int) -> str:
        """The error, else the verdict that leads a command's output."""
        out, err = (
            (self._folder / name).read_text(errors="replace").splitlines()
            for name in ("stdout", "stderr")
        )
        lines = [line.removeprefix("Error: ") for line in err if line.startswith("Error: ")]
        lines += [line for line in out[:1] if not line.startswith("{")]
        lines.append(f"ended by signal {-code}" if code < 0 else "")
        return lines[0][:_DETAIL_CHARACTERS]

    def _finish(self, state: State, code: int | None, detail: str) -> None:
        if (
            self._lock.held
        ):  # Otherwise the repository is gone, and nothing may be made in its place.
            with open_ledger(self._repo) as ledger:
                _record_end(ledger, self.id, state, code, detail)


def run_folder(repo: Repo, run_id: str) -> Path:
    """Holds a run's `stdout` and `stderr`."""
    return repo.state_dir / "jobs" / run_id


def recent_runs(repo: Repo, limit: int) -> list[Run]:
    """The latest runs, newest first."""
    return _select(repo, "ORDER BY queued_at DESC LIMIT ?", limit)


def latest_run(repo: Repo, name: str, state: State | None = None) -> Run | None:
    """The latest run whose name fits a glob, or the latest such that is in `state`."""
    condition = "WHERE name GLOB ? AND state = coalesce(?, state) ORDER BY queued_at DESC LIMIT 1"
    return next(iter(_select(repo, condition, name, state)), None)


def is_busy(repo: Repo) -> bool:
    """Whether any run is queued or under way."""
    return bool(_select(repo, "WHERE finished_at IS NULL LIMIT 1"))


def find_run(repo: Repo, run_id: str) -> Run:
    """The run that the user named."""
    if run_id.isascii() and (found := _select(repo, "WHERE id = ?", run_id.lower())):
        return found[0]
    raise UsageError(f"There is no job run {run_id!r}.", "`atlas jobs list` shows their ids.")


def cancel_run(repo: Repo, run: Run) -> None:
    """Have a run's owner end it. One that has not started is over at once."""
    (run_folder(repo, run.id) / "cancel").touch()
    if run.state is State.QUEUED:
        with open_ledger(repo) as ledger:
            _record_end(ledger, run.id, State.CANCELLED, None, "")


def prune_output(repo: Repo) -> int:
    """Remove the output of old runs, whose rows stay. Returns how many."""
    cutoff = time.time() - OUTPUT_KEPT_DAYS * 86400
    old = [path for path in (repo.state_dir / "jobs").glob("*") if path.stat().st_mtime < cutoff]
    for path in old:
        shutil.rmtree(path)
    return len(old)


def discard_session_output(repo: Repo, session: str) -> None:
    """Remove what the background runs of an agent's session printed, which repeats its text."""
    start = f"atlas run --resume {session} "
    for run in _select(repo, "WHERE instr(name || ' ', ?) = 1", start):
        for name in ("stdout", "stderr"):
            with suppress(FileNotFoundError):
                os.truncate(run_folder(repo, run.id) / name, 0)


def _select(repo: Repo, condition: str, *values: object) -> list[Run]:
    if not has_ledger(repo):
        return []
    with open_ledger(repo) as ledger:
        for (run_id,) in ledger.rows("SELECT id FROM job_runs WHERE finished_at IS NULL"):
            if not is_locked(run_folder(repo, run_id) / "lock"):
                _record_end(ledger, run_id, State.INTERRUPTED, None, "")
        rows = ledger.rows(f"SELECT {_COLUMNS} FROM job_runs {condition}", values)
    return [Run(run_id, name, State(state), *rest) for run_id, name, state, *rest in rows]


def _record_end(ledger: Database, run_id: str, state: State, code: int | None, detail: str) -> None:
    """The first end that is recorded stands."""
    ledger.execute(
        "UPDATE job_runs SET state = ?, finished_at = ?, exit_code = ?, detail = ? "
        "WHERE id = ? AND finished_at IS NULL",
        (state, time.time(), code, detail, run_id),
    )
