"""Starting a tree of processes, reading a bounded amount of its output, and ending all of it."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Self

KEPT_BYTES = 100_000
"""Of each end of a program's output."""

_CHUNK_BYTES = 1 << 16
_POLL_SECONDS = 0.05
_DRAIN_SECONDS = 1
# `read` returns when Atlas closes the pipe or dies, even by `kill -9`.
_END_GROUP = 'read _; kill -s KILL -- "-$1"'
_END_SESSION = f'{_END_GROUP}; pkill -KILL -s "$1"'


@dataclass(frozen=True)
class Finished:
    """How a program ended."""

    code: int
    """The exit code. For a signal it is 128 plus the signal's number, as in a shell."""
    output: str
    """Standard output and error together. The middle of a long one is left out."""
    timed_out: bool
    seconds: float


class Worker:
    """A process that leads a session of its own. Nothing that it starts outlives Atlas."""

    def __init__(self, process: subprocess.Popen[bytes], *, has_namespace: bool) -> None:
        self.process = process
        self._stopping = threading.Lock()
        self._cleanups = ExitStack()
        # A namespace ends with its first process. Without one, children may be in other groups.
        script = _END_GROUP if has_namespace else _END_SESSION
        watcher = subprocess.Popen(
            ["/bin/sh", "-c", script, "atlas-watcher", str(process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )
        self._cleanups.callback(process.wait)
        self._cleanups.enter_context(watcher)
        self._cleanups.callback(self._kill_group)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        for pipe in (self.process.stdin, self.process.stdout, self.process.stderr):
            if pipe:
                with suppress(BrokenPipeError):
                    pipe.close()

    def on_stop(self, cleanup: Callable[[], object]) -> None:
        """Have something else end with the worker."""
        self._cleanups.callback(cleanup)

    def stop(self) -> None:
        """End the process and all that it started. Any thread may call this, more than once."""
        with self._stopping:
            self._cleanups.close()

    def finish(self, seconds: float, cancelled: threading.Event | None = None) -> Finished:
        """Read the output until the process ends, times out or is cancelled; then stop it."""
        assert self.process.stdout is not None
        started, output = time.monotonic(), _Output(self.process.stdout.fileno())
        deadline = started + seconds
        # The end of the output is no sign: a child in the background can hold the pipe for ever.
        while self.process.poll() is None and time.monotonic() < deadline:
            if cancelled and cancelled.is_set():
                break
            if not output.read(_POLL_SECONDS):
                with suppress(subprocess.TimeoutExpired):
                    self.process.wait(_POLL_SECONDS)
        timed_out, elapsed = self.process.poll() is None, time.monotonic() - started
        self.stop()
        deadline = time.monotonic() + _DRAIN_SECONDS
        while output.read(_POLL_SECONDS) and time.monotonic() < deadline:
            pass
        code = self.process.returncode
        return Finished(code if code >= 0 else 128 - code, output.text(), timed_out, elapsed)

    def _kill_group(self) -> None:
        # macOS answers with EPERM when only zombies are left.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)


class _Output:
    """The head and the tail of what comes through a pipe."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._selector = selectors.PollSelector()
        self._selector.register(descriptor, selectors.EVENT_READ)
        self._kept = bytearray()
        self._dropped = 0

    def read(self, seconds: float) -> bool:
        """Take what arrives within that time. False once the pipe is closed."""
        if not self._selector.select(seconds):
            return True
        chunk = os.read(self._descriptor, _CHUNK_BYTES)
        self._kept += chunk
        excess = max(len(self._kept) - 2 * KEPT_BYTES, 0)
        del self._kept[KEPT_BYTES : KEPT_BYTES + excess]
        self._dropped += excess
        return bool(chunk)

    def text(self) -> str:
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode() if self._dropped else b""
        return (self._kept[:KEPT_BYTES] + gap + self._kept[KEPT_BYTES:]).decode(errors="replace")
