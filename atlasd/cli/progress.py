"""Showing the progress of long work on stderr."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from atlas_store.progress import Progress
from atlasd.text import duration, printable

_TERMINAL_SECONDS = 0.25
_LOG_SECONDS = 5.0
_SECONDS_BEFORE_ESTIMATE = 2.0
_ERASE_LINE = "\r\x1b[K"


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """Progress as one line that is redrawn in a terminal, and as a line now and then in a log.

    Quick work leaves nothing behind.
    """
    meter = _Meter(redraws=sys.stderr.isatty() and os.environ.get("TERM") != "dumb")
    try:
        yield meter.show
    finally:
        meter.clear()


class _Meter:
    def __init__(self, *, redraws: bool) -> None:
        self._redraws = redraws
        self._drawn = False
        self._label = ""
        self._began = self._label_began = self._last_shown = time.monotonic()
        self._done_at_start = 0

    def show(self, label: str, done: int, total: int) -> None:
        now = time.monotonic()
        is_new = label != self._label
        if is_new:
            self._label, self._label_began, self._done_at_start = label, now, done
        if is_new and not (done or total):
            # Such a step, a run of the tests say, may take minutes and never report again.
            is_due = self._redraws or now - self._began >= _LOG_SECONDS
        else:
            pause = _TERMINAL_SECONDS if self._redraws else _LOG_SECONDS
            is_due = now - self._last_shown >= pause
        if not is_due:
            return
        self._last_shown = now
        line = printable(label) + self._count(done, total, now - self._label_began)
        if self._redraws:
            columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            self._write(_ERASE_LINE + line[: columns - 1])
            self._drawn = True
        else:
            self._write(line + "\n")

    def clear(self) -> None:
        if self._drawn:
            self._write(_ERASE_LINE)

    def _count(self, done: int, total: int, elapsed: float) -> str:
        if not total:
            return f": {done:,}" if done else " ..."
        counted = f": {done:,} of {total:,}"
        gained = done - self._done_at_start
        if gained <= 0 or elapsed < _SECONDS_BEFORE_ESTIMATE:
            return counted
        left = elapsed / gained * (total - done)
        return f"{counted}, about {duration(left)} left" if left >= 1 else counted

    @staticmethod
    def _write(text: str) -> None:
        sys.stderr.write(text)
        sys.stderr.flush()
