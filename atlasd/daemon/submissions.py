"""Work that commands hand to the daemon. It runs one piece at a time, in the order given.

The workers of tasks start at once, beside that queue: they have a limit and an order of their own.
"""

import logging
import shlex
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlasd.daemon.runs import OwnedRun

log = logging.getLogger(__name__)

MAX_WAITING = 100
TASK_WORKER = ["task", "perform"]


class Submissions:
    """The queue. When it closes, what is left in it is recorded as interrupted."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._stopping = threading.Event()
        self._room = threading.Semaphore(MAX_WAITING)
        self._worker = ThreadPoolExecutor(1, "submissions")
        self._tasks = ThreadPoolExecutor(MAX_WAITING, "tasks")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._worker.shutdown()
        self._tasks.shutdown()

    def add(self, args: list[str], cwd: str, env: dict[str, str]) -> str:
        """Queue `atlas ARGS` and return the run's id. The environment is never stored."""
        if not self._room.acquire(blocking=False):
            raise AtlasError(
                f"{MAX_WAITING} runs are waiting in the daemon already, which is the limit.",
                "Wait for them, or end some with `atlas jobs cancel`.",
            )
        try:
            run = OwnedRun(self._repo, shlex.join(["atlas", *args]))
        except BaseException:
            self._room.release()
            raise
        executor = self._tasks if args[: len(TASK_WORKER)] == TASK_WORKER else self._worker
        executor.submit(self._perform, run, args, Path(cwd), env)
        return run.id

    def _perform(self, run: OwnedRun, args: list[str], cwd: Path, env: dict[str, str]) -> None:
        try:
            ended = run.perform(args, cwd, self._stopping.is_set, env)
            log.info("%s (%s): %s %s", ended.name, ended.id, ended.state, ended.detail)
        except AtlasError as error:
            log.warning("could not record run %s: %s", run.id, error)
        finally:
            self._room.release()
