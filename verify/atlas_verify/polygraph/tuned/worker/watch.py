"""What tests do besides passing: the probes they hit, and the files and processes they use."""

from __future__ import annotations

import builtins
import mmap
import os
import resource
import sys
from collections.abc import Callable
from os import fsdecode  # Bound now, because tests patch `os`.
from os.path import abspath
from typing import Any, NamedTuple

from .children import Tripwire
from .imports import Loader

_SPAWNS = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork"}
_ALTERS = {"os.remove", "os.mkdir", "os.rmdir", "os.truncate", "os.chmod", "os.symlink", "os.link"}
_WATCHED = frozenset({"open", "exec", "os.rename", "sqlite3.connect", *_SPAWNS, *_ALTERS})
_WRITING = os.O_WRONLY | os.O_RDWR
_NOT_FILES = ("/dev/", "/proc/", "/sys/")


class Activity(NamedTuple):
    """What happened in a stretch of time."""

    hits: list[int]
    reads: set[str]
    """The mutated files that were read from the disk."""
    runs: set[str]
    """Those of them that may have been run, unseen by probes."""
    written: set[str]
    opened: set[str]


class Watch:
    """Hears, for the life of the worker and its forks, what the project's code does."""

    def __init__(self, root: str, temp: str, loader: Loader, probes: int) -> None:
        self.dirty = False
        """Whether the copy may have been written to."""
        self._root = root + os.sep
        self._loader = loader
        memory = os.path.join(temp, "hits")
        with open(memory, "w+b", buffering=0) as file:
            file.write(bytes(probes + 1))
            self._hits = mmap.mmap(file.fileno(), 0)
        self._wires = {
            path: Tripwire(source, root, memory, probes + 1)
            for path, source in loader.sources.items()
        }
        self._opened: set[str] = set()
        self._written: set[str] = set()
        self._foreign: set[str] = set()
        self._lingering: set[str] = set()
        self._spawned = self._spawned_before_fork = False
        self._children_seconds = 0.0

    def install(self) -> None:
        """Start to listen."""
        for source in self._loader.sources.values():
            setattr(builtins, source.hits_name, self._hits)
        hear = self._hear

        def audit(event: str, args: tuple[Any, ...]) -> None:
            if event in _WATCHED:
                hear(event, args)

        sys.addaudithook(audit)

    def forking(self) -> None:
        """Note what was so before a fork of the worker's own."""
        self._spawned_before_fork = self._started_a_process()

    def forked(self) -> None:
        """Forget that fork."""
        self._spawned, self.dirty = self._spawned_before_fork, False
        self._children_seconds = 0.0

    def rearm(self, *, probed: bool) -> None:
        """Forget what earlier trials did to the files that all share."""
        for wire in self._wires.values():
            self._arm(wire, probed=probed)

    def mark(self) -> Callable[[], bool]:
        """A function that tells whether a mutated file has been run or read since now."""
        earlier = self.take_hits()

        def reached() -> bool:
            hit = self._hits.find(b"\1", 0) >= 0
            for probe in earlier:
                self._hits[probe] = 1
            return hit or any(wire.was_read() for wire in self._wires.values())

        return reached

    def was_hit(self, probe: int) -> bool:
        return bool(self._hits[probe])

    def take_hits(self) -> list[int]:
        """The probes that were hit since the last call."""
        hits, at = [], self._hits.find(b"\1", 0)
        while at >= 0:
            hits.append(at)
            self._hits[at] = 0
            at = self._hits.find(b"\1", at + 1)
        return hits

    def take(self, *, probed: bool) -> Activity:
        """What happened since the last call."""
        hits, spawned, reads = self.take_hits(), self._started_a_process(), set(self._foreign)
        for path, wire in self._wires.items():
            if not wire.works:
                reads.update([path] if spawned or self._filename(path) in self._opened else [])
            elif wire.was_read():
                self._arm(wire, probed=probed)
                reads.add(path)
        runs = reads if spawned else self._foreign | (reads - self._loader.loaded)
        # A process that outlives its test, such as a server, holds its code for the later ones.
        held, self._lingering = self._lingering, set()
        if spawned and _has_children():
            imported = {path for path, wire in self._wires.items() if wire.loaded_probe in hits}
            held = self._lingering = held | runs | imported
        activity = Activity(hits, reads | held, runs | held, self._written, self._opened)
        self._foreign, self._written, self._opened, self._spawned = set(), set(), set(), False
        return activity

    def _filename(self, path: str) -> str:
        return self._loader.sources[path].filename

    def _arm(self, wire: Tripwire, *, probed: bool) -> None:
        self._loader.saving = True
        wire.arm(probed=probed)
        self._loader.saving = False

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
        elif self._loader.saving or "__pycache__" in str(args[0]):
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
        self._opened.add(filename)
        if writes:
            self._written.add(filename)
            self.dirty = self.dirty or filename.startswith(self._root)


def _has_children() -> bool:
    if not hasattr(os, "waitid"):
        return "multiprocessing" in sys.modules
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True
