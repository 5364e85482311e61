"""A running command, whose output is read as it comes so that it never blocks."""

import os
import selectors
import threading
import time

from atlas_verify.sandbox import Worker

KEPT_BYTES = 1_000_000
"""Of each end of the output that nobody has taken yet."""

_CHUNK_BYTES = 1 << 16
_POLL_SECONDS = 0.02
_DRAIN_SECONDS = 1


class Process:
    """When its first process ends, so does all that it started."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._output = bytearray()
        self._dropped = 0
        self._taking = threading.Lock()
        self._ended = threading.Event()
        threading.Thread(target=self._read_to_the_end, daemon=True).start()

    @property
    def code(self) -> int | None:
        """The exit code as a shell gives it, or None while it runs."""
        if not self._ended.is_set():
            return None
        code = self._worker.process.returncode
        return code if code >= 0 else 128 - code

    def wait(self, seconds: float, cancel: threading.Event) -> bool:
        """Whether it ended within that time, and before `cancel` was set."""
        deadline = time.monotonic() + seconds
        while not self._ended.wait(_POLL_SECONDS):
            if cancel.is_set() or time.monotonic() >= deadline:
                return False
        return True

    def stop(self) -> None:
        """End it, if it still runs, and wait for the last of its output."""
        self._worker.stop()
        self._ended.wait()

    def take_output(self) -> str:
        """What it has printed since the last call."""
        with self._taking:
            kept, dropped = self._output, self._dropped
            self._output, self._dropped = bytearray(), 0
        gap = f"\n[{dropped:,} bytes were not kept]\n".encode() if dropped else b""
        return (kept[:KEPT_BYTES] + gap + kept[KEPT_BYTES:]).decode(errors="replace")

    def _read_to_the_end(self) -> None:
        process = self._worker.process
        assert process.stdout is not None
        try:
            with self._worker, selectors.PollSelector() as selector:
                selector.register(process.stdout, selectors.EVENT_READ)
                # The end of the output is no sign: a child can hold the pipe for ever.
                while process.poll() is None:
                    if not self._read(selector):
                        process.wait()
                self._worker.stop()
                deadline = time.monotonic() + _DRAIN_SECONDS
                while self._read(selector) and time.monotonic() < deadline:
                    pass
        finally:
            self._ended.set()

    def _read(self, selector: selectors.BaseSelector) -> bool:
        """Take what arrives soon. False once the pipe is closed."""
        for key, _ in selector.select(_POLL_SECONDS):
            if not (chunk := os.read(key.fd, _CHUNK_BYTES)):
                return False
            with self._taking:
                self._output += chunk
                excess = max(len(self._output) - 2 * KEPT_BYTES, 0)
                del self._output[KEPT_BYTES : KEPT_BYTES + excess]
                self._dropped += excess
        return True
