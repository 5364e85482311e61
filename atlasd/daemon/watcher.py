"""Hints that a worktree has changed. A sync finds out what is true."""

import os
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from atlas_store import git

MAX_WATCHES = 48
"""For one worktree. watchdog spends a thread on each."""

_WRITES: list[type[events.FileSystemEvent]] = [
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
]


class TooManyWatchesError(OSError):
    """The worktree cannot be watched without its ignored folders."""


class Watcher(events.FileSystemEventHandler):
    """Calls back when a file of a worktree that git does not ignore may have changed."""

    def __init__(self, root: Path, changed: Callable[[], None]) -> None:
        self._root = root
        self._changed = changed
        self._ignored: frozenset[str] = frozenset()
        self._watches: dict[tuple[str, bool], ObservedWatch] = {}
        self._observer = Observer()
        self._observer.start()

    def refresh(self) -> None:
        """Follow the folders as they are now. Raises `OSError` if watches have run out."""
        ignored = ("--others", "--ignored", "--exclude-standard", "--directory")
        listed = git.fields(git.run(self._root, "ls-files", "-z", *ignored))
        self._ignored = frozenset({".git", *(path.rstrip("/") for path in listed)})
        wanted = plan_watches(self._root, self._ignored)
        if len(wanted) > MAX_WATCHES:
            raise TooManyWatchesError(f"it needs {len(wanted)} watches to avoid ignored folders")
        # The watch of a folder ends with it, even if one of the same name is made at once.
        alive = {emitter.watch for emitter in self._observer.emitters if emitter.is_alive()}
        for key, watch in list(self._watches.items()):
            if key not in wanted or watch not in alive:
                self._observer.unschedule(self._watches.pop(key))
        for folder, recursive in wanted - self._watches.keys():
            try:
                self._watches[folder, recursive] = self._observer.schedule(
                    self, str(self._root / folder), recursive=recursive, event_filter=_WRITES
                )
            except (FileNotFoundError, NotADirectoryError):
                self._changed()

    def close(self) -> None:
        """Stop watching."""
        self._observer.stop()
        self._observer.join()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if any(path and self._matters(path) for path in (event.src_path, event.dest_path)):
            self._changed()

    def _matters(self, path: str | bytes) -> bool:
        relative = PurePosixPath(os.path.relpath(os.fsdecode(path), self._root))
        return self._ignored.isdisjoint(map(str, (relative, *relative.parents)))


def plan_watches(root: Path, ignored: Collection[str]) -> set[tuple[str, bool]]:
    """The folders to watch, and whether recursively, so that no ignored tree is entered.

    watchdog cannot exclude a folder, and `node_modules` alone can use up the system's watches. An
    ignored folder with none below it, such as `__pycache__`, costs too little to go around.
    """
    avoided = {path for path in ignored if _subfolders(root / path)}
    split = {".", *(str(above) for path in avoided for above in PurePosixPath(path).parents)}
    below = {str(PurePosixPath(f, name)) for f in split for name in _subfolders(root / f)}
    whole = below - split - set(ignored)
    return {(folder, False) for folder in split} | {(folder, True) for folder in whole}


def _subfolders(folder: Path) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
