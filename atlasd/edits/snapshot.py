"""Finding what a command changed, by comparing the worktree before and after it.

Git holds the bytes of the files that match its index, so only the others are read beforehand.
Submodules are not watched, nor are ignored files, but for those that a test run would pick up.
"""

import io
import os
import stat
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from atlas_store import git
from atlas_store.config.schema import DOCUMENTS
from atlas_store.errors import AtlasError
from atlas_store.repo import PROJECT_FOLDER, Repo
from atlasd.edits.disk import MAX_FILE_BYTES, Swap, Version, version_at

MAX_FILES = 5000
MAX_BYTES = 200_000_000
"""Of the uncommitted files that are held, and again of what one command changed."""
_COARSEST_CLOCK_NANOSECONDS = 2_000_000_000
"""A file that is written twice within one tick of its disk's clock can keep its stamp."""
_SUBMODULE = "160000"
_STEERING = (".py", ".pth", ".ini", ".cfg", ".toml")
_ENTRANCES = ("__init__.py", "__main__.py", "conftest.py")


class Stamp(NamedTuple):
    """What changes whenever a file does."""

    changed_at: int
    size: int
    inode: int
    mode: int


class Changes(NamedTuple):
    """What differs since a snapshot."""

    swaps: list[Swap]
    lost: list[str]
    """Paths that changed too, and whose bytes are past the limits."""


@dataclass(frozen=True)
class Listing:
    """The paths of a worktree, as git sees them."""

    files: frozenset[str]
    blobs: Mapping[str, str]
    """The ids of those that match the index."""
    ignored: frozenset[str]
    """The name of a folder ends in `/`, and what is in it is not listed."""
    repositories: frozenset[str]

    @classmethod
    def of(cls, repo: Repo, is_wanted: Callable[[str], bool]) -> "Listing":
        """`is_wanted` picks ignored files that count as any other."""

        def listed(*options: str) -> list[str]:
            return git.fields(repo.git("ls-files", "-z", "--exclude-standard", *options))

        rows = (entry.split("\t", 1) for entry in listed("-v", "--stage"))
        tracked = {path: about.split() for about, path in rows}
        dirty = set(listed("--modified", "--others"))
        ignored = frozenset(listed("--others", "--ignored", "--directory"))
        nested = {path for path, about in tracked.items() if about[1] == _SUBMODULE}
        nested |= {path for path in dirty if path.endswith("/")}
        policies = (f"{PROJECT_FOLDER}/{document}.yaml" for document in DOCUMENTS)
        wanted = [path for path in ignored if path.endswith(_STEERING) or is_wanted(path)]
        wanted += [path + name for path in ignored if path.endswith("/") for name in _ENTRANCES]
        files = {*tracked, *dirty, *policies, *wanted} - nested
        # Under any other tag, git has been told not to look at the file.
        blobs = {p: about[2] for p, about in tracked.items() if about[0] == "H" and p not in dirty}
        return cls(
            frozenset(p for p in files if not p.endswith("/")), blobs, ignored, frozenset(nested)
        )

    def hides(self, path: str) -> bool:
        """Whether a file at this path could have been there unlisted."""
        folders = [path[: at + 1] for at, letter in enumerate(path) if letter == "/"]
        names = [path, *folders, *(folder[:-1] for folder in folders)]
        return path not in self.files and not (
            self.ignored.isdisjoint([path, *folders]) and self.repositories.isdisjoint(names)
        )


@dataclass(frozen=True)
class Snapshot:
    """A worktree at one moment."""

    repo: Repo
    listing: Listing
    taken_at: int
    stamps: Mapping[str, Stamp]
    held: Mapping[str, Version]

    @classmethod
    def take(cls, repo: Repo, listing: Listing, earlier: "Snapshot | None" = None) -> "Snapshot":
        """What an `earlier` one holds is not read again."""
        now, stamps = time.time_ns(), _stamps(repo, listing.files)
        held, room = {}, MAX_BYTES
        for path in sorted(stamps.keys() - listing.blobs.keys(), key=lambda p: stamps[p].size):
            if (room := room - stamps[path].size) < 0:
                break
            is_known = earlier and path in earlier.held and earlier._still_has(path, stamps[path])
            with suppress(AtlasError, OSError):
                found = earlier.held[path] if earlier and is_known else version_at(repo.root, path)
                if found:
                    held[path] = found
        return cls(repo, listing, now, stamps, held)

    def changes(self, listing: Listing, is_urgent: Callable[[str], bool]) -> Changes:
        """What differs now. Within the limits, urgent paths come first, then uncommitted ones."""
        paths = {
            path for path in listing.files if not self.listing.hides(path)
        } | self.stamps.keys()
        now = _stamps(self.repo, paths)
        touched = [path for path in paths if not self._still_has(path, now.get(path))]
        touched.sort(key=lambda path: (not is_urgent(path), path not in self.held, path))
        fitting = list(self._fitting(touched, now))
        known = {**self.held, **self._from_git([p for p in fitting if p in self.listing.blobs])}
        swaps = []
        for path in fitting:
            with suppress(AtlasError, OSError):
                after = version_at(self.repo.root, path) if path in now else None
                if path in known or path not in self.stamps:
                    swaps.append(Swap(path, known.get(path), after))
        lost = set(touched) - {swap.path for swap in swaps}
        return Changes(
            [swap for swap in swaps if swap.before != swap.after],
            sorted(path for path in lost if now.get(path) != self.stamps.get(path)),
        )

    def differs_at(self, path: str) -> bool:
        """Whether a file has been written, made or removed since."""
        return _stamps(self.repo, {path}).get(path) != self.stamps.get(path)

    def _still_has(self, path: str, stamp: Stamp | None) -> bool:
        is_settled = not stamp or stamp.changed_at < self.taken_at - _COARSEST_CLOCK_NANOSECONDS
        return is_settled and stamp == self.stamps.get(path)

    def _fitting(self, paths: list[str], now: Mapping[str, Stamp]) -> Iterator[str]:
        room = MAX_BYTES
        # Those that only might have changed must not take the place of those that did.
        for path in sorted(paths, key=lambda p: now.get(p) == self.stamps.get(p))[:MAX_FILES]:
            size = max((each[path].size for each in (self.stamps, now) if path in each), default=0)
            if size <= min(room, MAX_FILE_BYTES):
                room -= size
                yield path

    def _from_git(self, paths: list[str]) -> dict[str, Version]:
        """The files as they were. A size tells whether git stores other bytes than the disk had."""
        if not (paths := [path for path in paths if path in self.stamps]):
            return {}
        asked = "".join(f"{self.listing.blobs[path]}\n" for path in paths).encode()
        output = io.BytesIO(self.repo.git("cat-file", "--batch", stdin=asked, env=git.OFFLINE))
        found = {}
        for path in paths:
            if (header := output.readline().split())[1] != b"blob":
                continue
            stamp, stored = self.stamps[path], output.read(int(header[2]) + 1)[:-1]
            for content in self._checkouts(path, stored):
                if len(content) == stamp.size:
                    found[path] = Version(content, stamp.mode)
                    break
        return found

    def _checkouts(self, path: str, stored: bytes) -> Iterator[bytes]:
        yield stored
        yield stored.replace(b"\n", b"\r\n")
        with suppress(AtlasError):
            filtered = ("--filters", f"--path={path}", self.listing.blobs[path])
            yield self.repo.git("cat-file", *filtered, env=git.OFFLINE)


def _stamps(repo: Repo, paths: Collection[str]) -> dict[str, Stamp]:
    """Of the paths at which there is a file or a link."""
    stamps, root = {}, f"{repo.root}/"
    for path in paths:
        try:
            status = os.lstat(root + path)
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            mode = stat.S_IFLNK if stat.S_ISLNK(status.st_mode) else status.st_mode
            stamps[path] = Stamp(status.st_ctime_ns, status.st_size, status.st_ino, mode)
    return stamps
