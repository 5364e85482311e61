"""Whatever may be slow runs in a thread, and whatever fails there becomes a message."""

import os
import re
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from rich.text import Text

from atlas_store.errors import AtlasError, from_os_error
from atlas_store.repo import Repo
from atlasd.crashes import as_bug
from atlasd.models.asking import CancelledError
from atlasd.queries.command import run_command
from atlasd.queries.query import Asking
from atlasd.text import COLOUR_VARIABLE
from atlasd.tui import look

T = TypeVar("T")

_ERROR = re.compile(r"^Error: (.*)\n?", re.MULTILINE)


class Job:
    """What a piece of work knows of itself, in its thread."""

    def __init__(self, repo: Repo, cancel: threading.Event) -> None:
        self.repo, self.cancel = repo, cancel
        self.doing = ""
        """Its latest progress, in words."""

    def progress(self, label: str, done: int, total: int) -> None:
        """A `Progress`, through which work that looks at nothing else is cancelled."""
        if self.cancel.is_set():
            raise KeyboardInterrupt
        self.note(label, done, total)

    def note(self, label: str, done: int, total: int) -> None:
        """A `Progress` for work that watches `cancel` itself."""
        self.doing = f"{label}: {done:,} of {total:,}" if total else label

    def atlas(self, *args: str) -> list[Text]:
        """What an `atlas` command prints. As a child it neither slows the keys nor outlives us.

        A verdict is an answer, whatever its exit code. An error is raised.
        """
        asking = Asking(self.repo, self.note, self.cancel.is_set)
        answer = run_command(asking, args, {**os.environ, COLOUR_VARIABLE: "1"})
        rows = look.command_lines(answer.text)
        if not answer.is_error:
            return rows
        if self.cancel.is_set():
            raise CancelledError
        printed = "\n".join(row.plain for row in rows)
        cause = found[1] if (found := _ERROR.search(printed)) else f"`atlas {args[0]}` failed."
        raise AtlasError(cause, _ERROR.sub("", printed, count=1).strip())


class Work:
    """The app's threads."""

    def __init__(self, repo: Repo, post: Callable[..., None]) -> None:
        """`post` has a function called soon in the app's own thread, and does not wait for it."""
        self.repo, self.post = repo, post
        self._running: dict[Job, threading.Thread] = {}

    def start(
        self,
        do: Callable[[Job], T],
        done: Callable[[T], Any],
        failed: Callable[[AtlasError], Any],
        cancel: threading.Event | None = None,
    ) -> Job:
        """Call `do` in a thread, then either `done` or `failed` in the app's."""
        job = Job(self.repo, cancel or threading.Event())

        def run() -> None:
            try:
                self.post(done, do(job))
            except BaseException as error:
                self.post(failed, as_message(error))
            finally:
                del self._running[job]

        self._running[job] = thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return job

    def cancel(self) -> None:
        """Ask all work to stop."""
        for job in self._running.copy():
            job.cancel.set()

    def wait(self, seconds: float | None = None) -> bool:
        """Wait for each thread for so long, and say whether all have ended."""
        for thread in self._running.copy().values():
            thread.join(seconds)
        return not self._running


def as_message(error: BaseException) -> AtlasError:
    """Any exception as a cause and a fix."""
    if isinstance(error, AtlasError):
        return error
    if isinstance(error, OSError):
        return from_os_error(error)
    return as_bug(error) if isinstance(error, Exception) else CancelledError()
