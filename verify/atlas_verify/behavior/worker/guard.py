"""Stopping a call before it has an effect, and noticing what else its result may depend on."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from types import FrameType
from typing import Any

from .terms import is_project_file

_EFFECTS = {
    "it starts a process": "subprocess os.system os.exec os.fork os.forkpty os.posix_spawn "
    "os.spawn pty webbrowser",
    "it uses the network": "socket",
    "it changes files": "shutil tempfile os.remove os.rename os.mkdir os.rmdir os.chmod os.chown "
    "os.link os.symlink os.truncate os.utime os.setxattr os.removexattr sqlite3.connect",
    "it changes its process": "os.chdir os.putenv os.unsetenv os.kill os.killpg resource signal "
    "fcntl.ioctl ctypes syslog",
    "it starts a thread": "_thread",
    "it waits for input": "builtins.input builtins.breakpoint",
}
_EVENTS = {event: effect for effect, events in _EFFECTS.items() for event in events.split()}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_CLOCKS = [f"{n}{unit}" for n in ("time", "monotonic", "perf_counter") for unit in ("", "_ns")]
_CHANCES = {
    **dict.fromkeys((*_CLOCKS, "process_time", "localtime", "gmtime", "strftime"), "the time"),
    **dict.fromkeys(
        ("datetime.now", "datetime.utcnow", "datetime.today", "date.today"), "the time"
    ),
    **dict.fromkeys(("urandom", "Random.random", "Random.getrandbits"), "randomness"),
    **dict.fromkeys(("SystemRandom.random", "SystemRandom.getrandbits"), "randomness"),
    **dict.fromkeys(("getpid", "id"), "the process that runs it"),
    **dict.fromkeys(("stat", "lstat", "listdir", "scandir"), "files"),
}
_BOOKKEEPERS = (
    "logging",
    "gettext",
    "asyncio",
    "linecache",
    "warnings",
    "tokenize",
    "copy",
    "threading",
)
"""They read clocks, files and ids for themselves, in a way that makes no result vary."""


class EffectError(BaseException):
    """It is no `Exception`, so that the project's handlers let it through."""


class Guard:
    """There is one in a process, as an audit hook cannot be removed."""

    def __init__(self, root: str) -> None:
        self.effect: str | None = None
        self.chance: str | None = None
        self.lines: set[tuple[str, int]] = set()
        self._root = root
        self._is_on = False
        self._watched: Mapping[str, str] = {}
        sys.addaudithook(self._hear)
        time.sleep = lambda seconds: None

    @contextmanager
    def stopping_effects(self, is_on: bool = True) -> Iterator[None]:
        """Raise `EffectError` in place of an effect."""
        before, self._is_on = self._is_on, is_on
        try:
            yield
        finally:
            self._is_on = before

    @contextmanager
    def watching(self, files: Mapping[str, str]) -> Iterator[None]:
        """Also note chance, and the lines that run in `files`, which gives each file's path."""
        self.effect, self.chance, self.lines, self._watched = None, None, set(), files
        with self.stopping_effects(), _traced(self._entered, self._profile):
            yield

    def looking_away(self) -> AbstractContextManager[None]:
        """Spare Atlas's own work the cost of being watched."""
        return _traced(None, None)

    def _entered(self, frame: FrameType, event: str, arg: object) -> Any:
        return self._ran if frame.f_code.co_filename in self._watched else None

    def _ran(self, frame: FrameType, event: str, arg: object) -> Any:
        self.lines.add((self._watched[frame.f_code.co_filename], frame.f_lineno))
        return self._ran

    def _profile(self, frame: FrameType, event: str, arg: Any) -> None:
        if event == "c_call" and (chance := _CHANCES.get(getattr(arg, "__qualname__", ""))):
            is_ours = is_project_file(frame.f_code.co_filename, self._root)
            if is_ours or arg is not id:
                self._note_chance(chance, frame)

    def _note_chance(self, chance: str, frame: FrameType) -> None:
        for each in _outwards(frame):
            if is_project_file(each.f_code.co_filename, self._root):
                break
            if str(each.f_globals.get("__name__")).partition(".")[0] in _BOOKKEEPERS:
                return
        if not any(_is_import(each) for each in _outwards(frame)):
            self.chance = chance

    def _hear(self, event: str, args: tuple[Any, ...]) -> None:
        if not self._is_on:
            return
        effect = _EVENTS.get(event) or _EVENTS.get(event.partition(".")[0])
        if event == "open" and (args[2] & _WRITING or isinstance(args[0], int)):
            effect = "it changes files"
        elif event == "open":
            self._note_chance("files", sys._getframe(1))
        if effect and not self._is_library_import(sys._getframe(1)):
            self.effect = effect
            raise EffectError(effect)

    def _is_library_import(self, frame: FrameType) -> bool:
        for each in _outwards(frame):
            if each.f_code.co_name == "<module>" or _is_import(each):
                ours = is_project_file(each.f_code.co_filename, self._root)
                return not ours and each.f_globals.get("__name__") != "__main__"
        return False


@contextmanager
def _traced(trace: Any, profile: Any) -> Iterator[None]:
    before = sys.gettrace(), sys.getprofile()
    sys.settrace(trace)
    sys.setprofile(profile)
    try:
        yield
    finally:
        sys.setprofile(before[1])
        sys.settrace(before[0])


def _is_import(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith("<frozen importlib")


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back
