"""Finding what differs between a worktree and its rows, without writing anything.

The truth is what git lists, checked by `stat` and, where that has changed, by content.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from atlas_miners.index.version import extractor_version
from atlas_store import git
from atlas_store.config import Config
from atlas_store.repo import Repo

EXCLUDED = 0
"""The stamp of a file that the config leaves out, whatever it holds."""
NOT_UTF8 = "its name is not UTF-8"

_SECOND = 1_000_000_000
_FINE_TICK = _SECOND // 20
_COARSE_TICK = 2 * _SECOND


@dataclass(frozen=True)
class Settings:
    """The section `index` of the config."""

    exclude: tuple[str, ...]
    max_file_bytes: int
    parse_seconds: float

    @classmethod
    def of(cls, config: Config) -> "Settings":
        section = config["index"]
        limits = int(section["max_file_bytes"]), section["parse_seconds"]
        return cls(tuple(section["exclude"]), *limits)


@dataclass(frozen=True)
class Skipped:
    """A file that is left out of the index."""

    path: str
    reason: str


@dataclass(frozen=True)
class Survey:
    """The files of a worktree, as of one moment."""

    stamps: dict[str, int | None]
    """None where a file changed so lately that another change could leave `stat` the same."""
    unnamable: tuple[str, ...]
    """Paths that are not UTF-8, which SQLite cannot hold as text."""


def survey(
    repo: Repo,
    settings: Settings,
    expected: Mapping[str, int | None],
    meanwhile: Callable[[], None] | None = None,
) -> Survey:
    """List and stamp every file.

    The `expected` ones are stamped while git is still listing. If they are as expected, the rest of
    that time goes to `meanwhile`.
    """
    listing = _Listing(repo, settings.exclude)
    listing.start()
    early = _stamps(repo, settings, expected)
    if meanwhile and early == expected:
        meanwhile()
    listed, excluded = listing.result()
    unnamable = [path for path in listed if not path.isascii() and not _is_utf8(path)]
    listed.difference_update(unnamable)
    stamps = early | _stamps(repo, settings, listed - early.keys())
    for path in stamps.keys() - listed:
        del stamps[path]
    stamps.update(dict.fromkeys(excluded & stamps.keys(), EXCLUDED))
    return Survey(stamps, tuple(sorted(unnamable)))


class _Listing(threading.Thread):
    def __init__(self, repo: Repo, exclude: tuple[str, ...]) -> None:
        super().__init__(daemon=True)
        self._repo = repo
        self._patterns = [f"--exclude={pattern}" for pattern in exclude]
        self._outputs = [b"", b""]
        self._error: Exception | None = None

    def run(self) -> None:
        tracked = ("ls-files", "-z", "--cached", *self._patterns)
        try:
            self._outputs[0] = self._repo.git(*tracked, "--others", "--exclude-standard")
            if self._patterns:
                self._outputs[1] = self._repo.git(*tracked, "--ignored")
        except Exception as error:
            self._error = error

    def result(self) -> tuple[set[str], set[str]]:
        """Every path, and the tracked ones that the config excludes."""
        self.join()
        if self._error:
            raise self._error
        listed, excluded = self._outputs
        # Git ends the name of a nested repository with a slash.
        return set(git.fields(listed.replace(b"/\0", b"\0"))), set(git.fields(excluded))


def _stamps(repo: Repo, settings: Settings, paths: Iterable[str]) -> dict[str, int | None]:
    """A hash of each file's `stat` and of all else that decides its rows. Absent ones have none."""
    salt = hash((extractor_version(), settings.max_file_bytes, settings.parse_seconds))
    now = time.time_ns()
    stamps: dict[str, int | None] = {}
    root = os.open(repo.root, os.O_RDONLY)
    try:
        for path in paths:
            try:
                status = os.lstat(path, dir_fd=root)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                stamps[path] = error.errno
                continue
            # No program can set ctime, so an edit that restores size and mtime still shows.
            changed = status.st_ctime_ns
            if abs(now - changed) < (_FINE_TICK if changed % _SECOND else _COARSE_TICK):
                stamps[path] = None
            else:
                seen = (salt, changed, status.st_mtime_ns, status.st_size, status.st_ino)
                stamps[path] = hash(seen)
    finally:
        os.close(root)
    return stamps


def _is_utf8(path: str) -> bool:
    return path.encode(errors="replace").decode() == path
