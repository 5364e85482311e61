"""Keeping the index of every worktree fresh: hints are debounced, and a child does the sync."""

import logging
import os
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlasd.children import run_child
from atlasd.daemon.settings import DaemonSettings
from atlasd.daemon.watcher import Watcher

log = logging.getLogger(__name__)

_PATIENCE = 10
"""Under edits that never pause, a sync waits this many debounce intervals at most."""
_LONGEST_NAP_SECONDS = 1.0


@dataclass
class _Worktree:
    root: Path
    watcher: Watcher | None = None
    first_hint: float | None = 0.0
    """When it was first known to need a sync. At the start, it has always needed one."""
    last_hint: float = 0.0
    synced: float = field(default_factory=time.monotonic)

    def hint(self) -> None:
        self.last_hint = time.monotonic()
        if self.first_hint is None:
            self.first_hint = self.last_hint

    def is_due(self, settings: DaemonSettings) -> bool:
        now = time.monotonic()
        if (first_hint := self.first_hint) is None:
            return self.watcher is None and now - self.synced >= settings.poll_seconds
        wait = settings.debounce_seconds
        return now - self.last_hint >= wait or now - first_hint >= wait * _PATIENCE

    def stop_watching(self) -> None:
        if self.watcher:
            self.watcher.close()
            self.watcher = None


class Syncer:
    """A thread that syncs each worktree once its files have been still for a moment."""

    def __init__(self, repo: Repo, settings: DaemonSettings) -> None:
        self._repo = repo
        self._settings = settings
        self._worktrees: dict[Path, _Worktree] = {}
        self._linked: list[str] | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="sync")

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        for worktree in self._worktrees.values():
            worktree.stop_watching()

    def modes(self) -> dict[str, str]:
        """How each worktree is watched."""
        worktrees = list(self._worktrees.values())
        return {str(each.root): "events" if each.watcher else "poll" for each in worktrees}

    def hint(self, root: str) -> bool:
        """Have a worktree synced soon. Returns whether it is one that is looked after."""
        if worktree := self._worktrees.get(Path(root)):
            worktree.hint()
        return worktree is not None

    def _run(self) -> None:
        nap = min(self._settings.debounce_seconds / 2, _LONGEST_NAP_SECONDS)
        while not self._stopping.is_set():
            try:
                self._find_worktrees()
                for worktree in self._worktrees.values():
                    if worktree.is_due(self._settings):
                        self._sync(worktree)
            except (AtlasError, OSError) as error:
                log.warning("could not sync: %s", error)
            except Exception:
                log.exception("could not sync")
            self._stopping.wait(nap)

    def _find_worktrees(self) -> None:
        folder = self._repo.common_dir / "worktrees"
        # Git writes `index` once a new worktree is checked out, and `gitdir` says where it is.
        linked = [(path.parent / "gitdir").read_text() for path in sorted(folder.glob("*/index"))]
        if linked == self._linked and all(map(os.path.isdir, self._worktrees)):
            return
        self._linked = linked
        roots = set(filter(os.path.isdir, self._repo.worktrees()))
        for gone in self._worktrees.keys() - roots:
            self._worktrees.pop(gone).stop_watching()
        for root in sorted(roots - self._worktrees.keys()):
            worktree = _Worktree(root)
            if self._settings.watch == "events":
                worktree.watcher = Watcher(root, worktree.hint)
            self._worktrees[root] = worktree

    def _sync(self, worktree: _Worktree) -> None:
        # Both come before the sync, so that an edit made during it leaves a new hint.
        worktree.first_hint, worktree.synced = None, time.monotonic()
        if worktree.watcher:
            try:
                worktree.watcher.refresh()
            except OSError as error:
                log.warning("polling %s, which cannot be watched: %s", worktree.root, error)
                worktree.stop_watching()
        with tempfile.TemporaryFile() as output:
            code = run_child(
                ["sync", "--vectors"],
                worktree.root,
                stdout=output,
                stderr=output,
                should_stop=self._stopping.is_set,
            )
            if code:
                output.seek(0)
                said = output.read().decode(errors="replace").strip()
                log.warning("the sync of %s failed: %s", worktree.root, said)
