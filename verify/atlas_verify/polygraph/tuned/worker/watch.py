"""What tests do besides passing: the probes they hit, and the files and processes they use."""

from __future__ import annotations

import builtins
import mmap
import os
import resource
import sys
from collections.abc import Callable
from os import fsdecode, stat, utime  # Bound now, because tests patch `os`.
from os.path import abspath
from typing import Any

from .imports import Loader
from .source import HITS

_SPAWNS = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork"}
_ALTERS = {"os.remove", "os.mkdir", "os.rmdir", "os.truncate", "os.chmod", "os.symlink", "os.link"}
_WATCHED = frozenset({"open", "exec", "os.rename", "sqlite3.connect", *_SPAWNS, *_ALTERS})
_WRITING = os.O_WRONLY | os.O_RDWR
_NOT_FILES = ("/dev/", "/proc/", "/sys/")
_LONG_AGO = 1


class Watch:
    """Each `take_` method reports on the time since it was last called."""

    def __init__(self, root: str, loader: Loader, probes: int) -> None:
        self.dirty = False
        """Whether the copy may have been written to."""
        self.opened: set[str] = set()
        self._root = root + os.sep
        self._loader = loader
        self._clean = bytes(probes + 1)
        self._hits = mmap.mmap(-1, probes + 1)
        self._read: set[str] = set()
        self._written: set[str] = set()
        self._foreign: set[str] = set()
        self._lingering: set[str] = set()
        self._spawned = self._spawned_before_fork = False
        self._children_seconds = 0.0
        self._has_atime = False

    def install(self) -> None:
        """Start watching, for the life of this process and its forks."""
        setattr(builtins, HITS, self._hits)
        hear = self._hear

        def audit(event: str, args: tuple[Any, ...]) -> None:
            if event in _WATCHED:
                hear(event, args)

        self._has_atime = all(map(_notices_reading, self._loader.path_of))
        sys.addaudithook(audit)

    def forked(self) -> None:
        """Forget the worker's own fork."""
        self._spawned, self.dirty = self._spawned_before_fork, False
        self._children_seconds = 0.0

    def forking(self) -> None:
        """Note what was so before the worker's own fork."""
        self._spawned_before_fork = self._started_a_process()

    def rearm(self) -> None:
        """Forget what earlier trials did to the memory and the files that all share."""
        self.take_hits()
        for filename in self._loader.path_of:
            _arm(filename)

    def mark(self) -> Callable[[], bool]:
        """A function that tells whether a mutated file has been run or read since now."""
        earlier = self.take_hits()

        def reached() -> bool:
            hit = self._hits.find(b"\1", 0) >= 0
            for probe in earlier:
                self._hits[probe] = 1
            return hit or any(map(_was_read, self._loader.path_of))

        return reached

    def was_hit(self, probe: int) -> bool:
        return bool(self._hits[probe])

    def take_hits(self) -> list[int]:
        hits, at = [], self._hits.find(b"\1", 0)
        while at >= 0:
            hits.append(at)
            at = self._hits.find(b"\1", at + 1)
        self._hits[:] = self._clean
        return hits

    def take_files(self) -> tuple[set[str], set[str]]:
        """The files that were written, and those that were read."""
        taken = self._written, self._read
        self.opened |= self._read
        self._written, self._read = set(), set()
        return taken

    def take_readers(self) -> tuple[set[str], set[str]]:
        """The mutated files that were read from the disk, and those of them that may have run.

        A file's access time tells of a reader in any process, whatever its flags and environment.
        """
        spawned, read = self._started_a_process(), set(self._foreign)
        for filename, path in self._loader.path_of.items():
            if self._has_atime and _was_read(filename):
                _arm(filename)
                read.add(path)
            elif not self._has_atime and (spawned or filename in self._read):
                read.add(path)
        ran = read if spawned else self._foreign | (read - self._loader.loaded)
        # A process that outlives its test, such as a server, serves the later ones too.
        held = self._lingering
        self._lingering = (held | ran) if (held or spawned) and _has_children() else set()
        self._foreign, self._spawned = set(), False
        return read | held, ran | held

    def _started_a_process(self) -> bool:
        # `multiprocessing` starts interpreters without an audit event.
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        before, self._children_seconds = self._children_seconds, usage.ru_utime + usage.ru_stime
        return self._spawned or before != self._children_seconds or _has_children()

    def _hear(self, event: str, args: tuple[Any, ...]) -> None:
        if event in _SPAWNS:
            self._spawned = self.dirty = True
        elif event == "exec":
            path = self._loader.target(getattr(args[0], "co_filename", None))
            if path and id(args[0]) not in self._loader.served:
                self._foreign.add(path)
        elif self._loader.saving:
            return
        elif event in _ALTERS:
            self.dirty = True
        else:
            writes = event != "open" or bool(args[2] & _WRITING)
            for name in args[: 2 if event == "os.rename" else 1]:
                self._note_file(name, writes=writes)

    def _note_file(self, name: Any, *, writes: bool) -> None:
        try:
            filename = abspath(fsdecode(name))
        except (TypeError, OSError):  # A descriptor, or a folder that is gone.
            return
        if filename.startswith(_NOT_FILES) or filename.endswith(":memory:"):
            return
        self._read.add(filename)
        if writes:
            self._written.add(filename)
            self.dirty = self.dirty or filename.startswith(self._root)


def _arm(filename: str) -> None:
    """Make the next reader show. The new time of change voids any bytecode it might use instead."""
    try:
        utime(filename, (_LONG_AGO, stat(filename).st_mtime + 1))
    except OSError:
        return


def _was_read(filename: str) -> bool:
    try:
        return stat(filename).st_atime != _LONG_AGO
    except OSError:
        return True


def _notices_reading(filename: str) -> bool:
    """Whether the file system keeps access times. It leaves the file armed."""
    _arm(filename)
    quiet = not _was_read(filename)
    with open(filename, "rb") as file:
        file.read()
    noticed = _was_read(filename)
    _arm(filename)
    return quiet and noticed


def _has_children() -> bool:
    if not hasattr(os, "waitid"):
        return "multiprocessing" in sys.modules
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True
