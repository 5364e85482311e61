"""Forking a trial for each order, and watching it until it ends or must be ended."""

from __future__ import annotations

import contextlib
import mmap
import os
import select
import signal
import socket
from collections.abc import Callable
from os import write  # Bound now, because tests patch `os`.
from typing import Any, NoReturn

from .clock import Stopwatch
from .protocol import COLLECTION, Channel, Ended, Order, decode, encode

_POLL_SECONDS = 0.05
_MAX_ID_BYTES = 1 << 16
_LAST_LINE = encode(Ended(""))[:8]

Prepare = Callable[[Order], "Ended | None"]
"""Makes ready what a trial needs, or says why there will be none."""


class Trial:
    """A fork's order, and its line back to the server."""

    def __init__(self, order: Order, line: Channel, slate: mmap.mmap, prepare: Prepare) -> None:
        self.order = order
        self.test = COLLECTION
        self._line = line
        self._slate = slate
        self._prepare = prepare
        self._pid = os.getpid()

    def begin(self, test: str) -> None:
        """Leave word of the running test, in case it never ends."""
        self.test = test
        word = test.encode(errors="surrogatepass")[: _MAX_ID_BYTES - 1] + b"\0"
        self._slate[: len(word)] = word

    def send(self, message: tuple[Any, ...]) -> None:
        if os.getpid() != self._pid:  # A test's own fork, which should never have come back here.
            os._exit(0)
        line = encode(message)
        while line:
            line = line[write(self._line.socket.fileno(), line) :]

    def end(self, ended: Ended) -> None:
        """Report, and exit unless this is a scout that stays for the next order."""
        while ended.stays:
            self.send(ended)
            self.order = self._line.receive()
            if (refusal := self._prepare(self.order)) is None:
                return
            ended = refusal._replace(stays=True)
        self.exit(ended)

    def exit(self, ended: Ended) -> NoReturn:
        self.send(ended)
        os._exit(0)


class _Fork:
    """A trial, as its server sees it."""

    def __init__(self, pid: int, line: socket.socket, slate: mmap.mmap) -> None:
        self.line = line
        self._pid = pid
        self._slate = slate

    def see_out(self, channel: Channel, seconds: float) -> Ended:
        """Pass the trial's messages on, and return its last one, or what to say in its place."""
        stopwatch, pending = Stopwatch(self._pid), b""
        try:
            while stopwatch.read() < seconds:
                ready = select.select([self.line, channel.socket], [], [], _POLL_SECONDS)[0]
                if channel.socket in ready:
                    raise EOFError
                if ready and not (chunk := self.line.recv(1 << 16)):
                    return Ended("failed", self._test(), "The test process died.", repeatable=False)
                *lines, pending = (pending + (chunk if ready else b"")).split(b"\n")
                last = lines.pop() if lines and lines[-1].startswith(_LAST_LINE) else None
                if lines:
                    channel.socket.sendall(b"\n".join(lines) + b"\n")
                if last:
                    ended: Ended = decode(last)
                    return ended
            return Ended("timeout", self._test(), "It did not end in time.")
        finally:
            stopwatch.stop()

    def end(self) -> None:
        for kill in (os.killpg, os.kill):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                kill(self._pid, signal.SIGKILL)
        self.line.close()
        os.waitpid(self._pid, 0)

    def _test(self) -> str:
        return self._slate[: self._slate.find(b"\0", 0)].decode(errors="surrogatepass")


def serve(channel: Channel, prepare: Prepare) -> Trial:
    """Answer orders until Atlas hangs up, then exit. This returns only in a forked trial."""
    slate = mmap.mmap(-1, _MAX_ID_BYTES)
    forks: dict[bool, _Fork] = {}  # By whether it is a scout, which may stay between orders.
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            order = channel.receive()
            if order.scout in forks:
                forks[order.scout].line.sendall(encode(order))
            elif refusal := prepare(order):
                channel.send(refusal)
                continue
            else:
                ours, theirs = socket.socketpair()
                slate[: len(COLLECTION) + 1] = COLLECTION.encode() + b"\0"
                if (pid := os.fork()) == 0:
                    os.setpgid(0, 0)
                    for end in (ours, channel.socket, *(fork.line for fork in forks.values())):
                        end.close()
                    return Trial(order, Channel(theirs), slate, prepare)
                theirs.close()
                forks[order.scout] = _Fork(pid, ours, slate)
            ended = forks[order.scout].see_out(channel, order.seconds)
            if not ended.stays:
                forks.pop(order.scout).end()
            channel.send(ended)
    for fork in forks.values():
        fork.end()
    with contextlib.suppress(ChildProcessError):
        os.wait()  # The next point's server, so that its time is counted.
    os._exit(0)
