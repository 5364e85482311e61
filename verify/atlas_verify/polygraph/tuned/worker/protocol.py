"""What Atlas and its worker say to each other: one JSON array a line, over sockets.

The worker stops at three points on its way through the test runner, and leaves a server at each.
A server answers an `Order` by forking a trial, which goes on from that point.
"""

from __future__ import annotations

import json
import socket
from collections.abc import Collection
from typing import Any, NamedTuple

BARE, ORIGIN, WARM = POINTS = range(3)
"""Before the test runner is imported; before a mutated file is; after tests are collected."""

COLLECTION = "(collection)"
"""Stands for a test where the failure came before any."""

_CHUNK_BYTES = 1 << 16


class Setup(NamedTuple):
    """The first message to a worker."""

    root: str
    """The scratch copy, as the worker sees it."""
    original: str
    """The worktree. Imports from it are led to the copy, unless the copy is mounted there."""
    runner: str
    """`pytest`, `unittest` or `django`."""
    args: list[str]
    temp: str
    spans: dict[str, list[tuple[int, int]]]
    """For each mutated file, the byte offsets of its mutants."""
    last_point: int


class Site(NamedTuple):
    """Where a mutant lies. The numbers are those of probes, which mark that a statement ran."""

    probe: int
    entry: int
    """That of the function that it is in or whose header it is in, else -1."""
    in_function: bool
    names: list[str]
    """What the statement defines, if it is in no function."""
    owners: list[str]
    """The names of the classes and functions around it."""


class Planned(NamedTuple):
    """The answer to `Setup`."""

    sites: dict[str, list[Site]]
    probes: dict[str, tuple[int, int]]
    """The range of each file's probes. The first marks an import by another process."""
    unparsed: dict[str, str]
    runner: str


class Ready(NamedTuple):
    """The first message from each later point."""

    refusal: str | None
    """Why a fork taken here cannot be trusted."""


class Order(NamedTuple):
    """One trial: a run of some tests, with a mutant or without."""

    seconds: float
    tests: list[str] | None = None
    """In this order. None is the whole suite."""
    left_out: tuple[str, ...] = ()
    until: str | None = None
    """Stop after this test."""
    files: list[str] | None = None
    """Collect only these."""
    path: str | None = None
    span: int = 0
    replacement: str = ""
    """Its bytes, as Latin-1."""
    observe: bool = False
    """Run with probes, report on each test, and go on after a failure."""
    plain: bool = False
    """With none of the test runner's steps left out."""
    digest: bool = False
    patience: list[float] | None = None
    """For each test, the CPU seconds after which the trial is given up as `stalled`."""
    scout: bool = False
    """Use the last scout's fork again. It says `failed` only of a kill that it has confirmed."""
    proven: Collection[str] = ()
    """Tests whose kills have stood. The failure of any other is repeated more often."""


class Collected(NamedTuple):
    """The first message of an observed trial."""

    tests: dict[str, str]
    """The file of each test, by id, in the suite's order."""
    broken: dict[str, str]
    """The error of each file that could not be collected."""
    hits: list[int]
    opaque: list[str]
    """The mutated files that were run in a way that probes do not see."""
    seconds: float
    """What it took to come this far, from the start of the interpreter."""


class Observed(NamedTuple):
    """One test of an observed trial."""

    test: str
    seconds: float
    failure: str | None
    skipped: bool
    hits: list[int]
    reads: list[str]
    """The mutated files that it, or a process of its, read from the disk."""
    gives: list[str]
    """What it may have changed that outlives it: wide fixtures and files."""
    takes: list[str]


class Ended(NamedTuple):
    """The last message of every trial."""

    how: str
    """`passed`, `failed`, `timeout`, `endless`, `stalled`, `unswappable`, `unviable`, or, of a
    project with too much state to compare, `unscoutable`."""
    test: str | None = None
    message: str = ""
    repeatable: bool = True
    """Whether the test that failed did so again at once."""
    first_turn: bool = False
    """Whether that test is known to have failed at its first place in the order."""
    complete: bool = True
    """Whether every ordered test was found."""
    dirty: bool = True
    """Whether it may have written to the copy."""
    digest: int | None = None
    stays: bool = False
    """Whether a scout is as it was when it was forked, and waits for another order."""
    inputs: tuple[str, ...] = ()
    elsewhere: tuple[tuple[str, str], ...] = ()
    """Mutated files that were imported from another place, each with that place."""


_KINDS = {
    kind.__name__: kind for kind in (Setup, Planned, Ready, Order, Collected, Observed, Ended)
}


def encode(message: tuple[Any, ...]) -> bytes:
    """A message as a line."""
    return _ENCODE([type(message).__name__, *message]).encode() + b"\n"


def decode(line: bytes | bytearray) -> Any:
    """The message in a line."""
    kind, *fields = _DECODE(line.decode())
    return _KINDS[kind](*fields)


# Bound now, because tests patch the `json` module.
_ENCODE = json.JSONEncoder().encode
_DECODE = json.JSONDecoder().decode


class Channel:
    """One end of a socket."""

    def __init__(self, end: socket.socket) -> None:
        self.socket = end
        self._buffer = bytearray()

    def send(self, message: tuple[Any, ...]) -> None:
        self.socket.sendall(encode(message))

    def receive(self) -> Any:
        """The next message. Raises `EOFError` once the other end has gone."""
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            chunk = self.socket.recv(_CHUNK_BYTES)
            if not chunk:
                raise EOFError
            self._buffer += chunk
        message = decode(self._buffer[:end])
        del self._buffer[: end + 1]
        return message
