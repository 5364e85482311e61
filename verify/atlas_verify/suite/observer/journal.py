"""What one process has seen of the tests, as lines of JSON in a file of its own."""

from __future__ import annotations

import atexit
import builtins
import os
import sys
from _thread import get_ident
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from json import dumps, load
from os import close, getpid, write  # Bound now, because tests patch `os`.
from os import open as open_file
from typing import Any

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
WHOLE_SUITE = "the test suite"
_TURN = "ATLAS_OBSERVED_TURN"
_APPENDING = os.O_WRONLY | os.O_APPEND | os.O_CREAT
_MESSAGE_CHARACTERS = 1500

with open(os.path.join(FOLDER, "plan.json"), encoding="utf-8") as file:
    plan: dict[str, Any] = load(file)
_ONLY = None if plan["only"] is None else frozenset(plan["only"])
_GROUPS = tuple(name + mark for name in plan["groups"] for mark in ("::", "/", "."))


def is_chosen(test: str) -> bool:
    """Whether this run is to include a test."""
    return _ONLY is None or test in _ONLY or test.startswith(_GROUPS)


class Journal:
    """A process runs tests, or is the child of a test and only adds to what that one reached."""

    def __init__(self) -> None:
        self.test: str | None = None
        self._turn = os.environ.get(_TURN)
        self.is_child = self._turn is not None
        self._turns = 0
        self._reached: set[tuple[str, int]] = set()
        self._recorder: dict[str, Any] = {}
        self._recording: set[int] = set()

    def open(self) -> None:
        """Give the probes something to call."""
        # A child may be killed at any moment. The runner can afford the faster way.
        vars(builtins)["__atlas_reach__"] = self.reach_now if self.is_child else self._reached.add
        os.register_at_fork(after_in_child=self._forked)
        if self.is_child:
            return
        atexit.register(self._flush)
        if plan["recorder"]:
            with suppress(Exception):
                self._start_recorder()

    def write(self, **entry: object) -> None:
        """The file is not kept open, as tests close descriptors and count them."""
        with suppress(OSError):
            descriptor = open_file(f"{FOLDER}/journals/{getpid()}", _APPENDING, 0o600)
            write(descriptor, f"{dumps(entry)}\n".encode())
            close(descriptor)

    def begin(self, test: str, filename: str | None, line: int | None) -> None:
        """A test starts. If it never ends, it hung or took its process down."""
        self._flush()
        self._turns += 1
        self.test = test
        self._turn = os.environ[_TURN] = f"{getpid()}.{self._turns}"
        self.write(test=test, turn=self._turn, file=filename, line=line)

    def end(self, outcome: str, message: str = "") -> None:
        """The test that began last is over."""
        self._flush(outcome=outcome, message=message[-_MESSAGE_CHARACTERS:])
        self.test = self._turn = None
        os.environ.pop(_TURN, None)

    def tell(self, name: str, outcome: str, message: str = "") -> None:
        """The result of a test, or of a group of them, that never began."""
        self.begin(name, None, None)
        self.end(outcome, message)

    def reach_now(self, place: tuple[str, int]) -> None:
        if place not in self._reached:
            self._reached.add(place)
            self.write(turn=self._turn, reached=[place])

    def enter(self, path: str, line: int) -> None:
        """Show the recorder a call of the function that is defined at this line."""
        if not self._recorder or (thread := get_ident()) in self._recording:
            return
        self._recording.add(thread)
        try:
            with suppress(Exception):
                self._recorder["called"](path, line, sys._getframe(1), self.test)
        finally:
            self._recording.discard(thread)

    def _flush(self, **entry: object) -> None:
        reached = list(self._reached)
        self._reached.clear()
        if reached or entry:
            self.write(turn=self._turn, reached=reached, **entry)

    def _forked(self) -> None:
        if self.test is not None:
            self._recorder = {}
            vars(builtins)["__atlas_reach__"] = self.reach_now

    def _start_recorder(self) -> None:
        module = sys.modules["atlas_recorder"] = type(sys)("atlas_recorder")
        module.__file__, recorder = plan["recorder"], vars(module)
        SourceFileLoader(module.__name__, plan["recorder"]).exec_module(module)
        recorder["start"](plan["settings"], os.path.join(FOLDER, "recorded"))
        self._recorder = recorder
        atexit.register(lambda: self._recorder and recorder["finish"]())


journal = Journal()
