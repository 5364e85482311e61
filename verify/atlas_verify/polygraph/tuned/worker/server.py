"""Forking a trial for each order, and watching it until it ends or must be ended."""

from __future__ import annotations

import contextlib
import mmap
import os
import select
import signal
from collections.abc import Callable
from os import write  # Bound now, because tests patch `os`.
from time import monotonic
from typing import Any, NoReturn

from .protocol import COLLECTION, Channel, Ended, Order, encode

_POLL_SECONDS = 0.05
_MAX_ID_BYTES = 1 << 16
_LAST_LINE = encode(Ended(""))[:8]


class Trial:
    """A fork's order, and its line back to the server."""

    def __init__(self, order: Order, pipe: int, slate: mmap.mmap) -> None:
        self.order = order
        self._pipe = pipe
        self._slate = slate
        self._pid = os.getpid()

    def begin(self, test: str) -> None:
        """Leave word of the running test, in case it never ends."""
        word = test.encode(errors="surrogatepass")[: _MAX_ID_BYTES - 1] + b"\0"
        self._slate[: len(word)] = word

    def send(self, message: tuple[Any, ...]) -> None:
        if os.getpid() != self._pid:  # A test's own fork, which should never have come back here.
            os._exit(0)
        line = encode(message)
        while line:
            line = line[write(self._pipe, line) :]

    def end(self, ended: Ended) -> NoReturn:
        self.send(ended)
        os._exit(0)


def serve(channel: Channel, prepare: Callable[[Order], Ended | None]) -> Trial:
    """Answer orders until Atlas hangs up, then exit. This returns only in a forked trial."""
    slate = mmap.mmap(-1, _MAX_ID_BYTES)
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            order = channel.receive()
            if refusal := prepare(order):
                channel.send(refusal)
                continue
            reading, writing = os.pipe()
            trial = Trial(order, writing, slate)
            trial.begin(COLLECTION)
            pid = os.fork()
            if pid == 0:
                os.setpgid(0, 0)
                os.close(reading)
                channel.socket.close()
                return Trial(order, writing, slate)
            os.close(writing)
            _see_out(pid, reading, channel, order.seconds, slate)
    with contextlib.suppress(ChildProcessError):
        os.wait()  # The next point's server, so that its time is counted.
    os._exit(0)


def _see_out(pid: int, pipe: int, channel: Channel, seconds: float, slate: mmap.mmap) -> None:
    try:
        try:
            last = _relay(pid, pipe, channel, seconds)
        finally:
            for kill in (os.killpg, os.kill):
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    kill(pid, signal.SIGKILL)
        if isinstance(last, Ended):
            test = slate[: slate.find(b"\0", 0)].decode(errors="surrogatepass")
            last = encode(last._replace(test=test))
        channel.socket.sendall(last)
    finally:
        os.close(pipe)
        os.waitpid(pid, 0)


def _relay(pid: int, pipe: int, channel: Channel, seconds: float) -> bytes | Ended:
    """Pass the trial's messages on, and return its last one, or what to say in its place."""
    began, pending = monotonic(), b""
    while (spent := monotonic() - began) < seconds or spent - _starved(pid) < seconds:
        ready = select.select([pipe, channel.socket.fileno()], [], [], _POLL_SECONDS)[0]
        if channel.socket.fileno() in ready:
            raise EOFError
        chunk = os.read(pipe, 1 << 16) if ready else None
        if chunk == b"":
            return Ended("failed", message="The test process died.", repeatable=False)
        *lines, pending = (pending + (chunk or b"")).split(b"\n")
        last = lines.pop() if lines and lines[-1].startswith(_LAST_LINE) else None
        if lines:
            channel.socket.sendall(b"\n".join(lines) + b"\n")
        if last:
            return last + b"\n"
    return Ended("timeout", message="It did not end in time.")


def _starved(pid: int) -> float:
    """How long a process has waited for a core, which is the machine's fault and not its own."""
    try:
        with open(f"/proc/{pid}/schedstat") as file:
            return int(file.read().split()[1]) / 1e9
    except (OSError, IndexError):
        return 0.0
