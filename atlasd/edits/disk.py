"""Reading and replacing files of the worktree, all or none.

No link is followed here. A path is walked folder by folder from the root, so a link that appears
after the path was checked cannot lead anywhere.
"""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from atlas_store.errors import UsageError
from atlas_store.locks import Lock, holding
from atlas_store.repo import Repo

MAX_FILE_BYTES = 20_000_000
_WAIT_SECONDS = 300
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


@dataclass(frozen=True)
class Version:
    """A file's bytes, or a link's target."""

    content: bytes
    mode: int | None = None
    """As `st_mode`. None is a new file's, which the umask decides."""

    @property
    def is_link(self) -> bool:
        """Whether it is a symbolic link."""
        return stat.S_ISLNK(self.mode or 0)

    @property
    def is_text(self) -> bool:
        """Whether it has lines."""
        return not self.is_link and b"\0" not in self.content


@dataclass(frozen=True)
class Swap:
    """One real path going from one version to another. None is no file."""

    path: str
    before: Version | None
    after: Version | None

    @property
    def contents(self) -> tuple[bytes, bytes]:
        """The bytes before and after, empty where there is no file."""
        return (
            self.before.content if self.before else b"",
            self.after.content if self.after else b"",
        )


def exclusively(repo: Repo) -> AbstractContextManager[Lock]:
    """Keep other threads and processes from changing files through Atlas."""
    return holding(repo.state_dir / "edits.lock", "the workspace", _WAIT_SECONDS)


def version_at(root: Path, path: str) -> Version | None:
    """What is at a path. A folder, a device or a huge file raises `UsageError`."""
    try:
        with _parent(root, path) as (folder, name):
            status = os.lstat(name, dir_fd=folder)
            if stat.S_ISLNK(status.st_mode):
                return Version(os.fsencode(os.readlink(name, dir_fd=folder)), stat.S_IFLNK)
            _check_is_plain(path, status)
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with open(os.open(name, flags, dir_fd=folder), "rb") as file:
                return Version(file.read(), status.st_mode)
    except OSError as error:
        if error.errno in _ABSENT:
            return None
        raise OSError(error.errno, error.strerror, path) from error


def is_folder(root: Path, path: str) -> bool:
    """Whether a real folder is at a path."""
    return (root / path).is_dir() and not (root / path).is_symlink()


def swap_all(root: Path, swaps: Sequence[Swap]) -> None:
    """Make every swap, each in one step. If one fails or is interrupted, take the others back."""
    begun: list[Swap] = []
    try:
        # What goes, goes first: a file may give way to a folder of its name.
        for swap in sorted(swaps, key=lambda each: each.after is not None):
            begun.append(swap)
            _put(root, swap.path, swap.after)
    except BaseException:
        for swap in reversed(begun):
            with suppress(OSError, UsageError):
                if swap.before is None or version_at(root, swap.path) != swap.before:
                    _put(root, swap.path, swap.before)
        raise


def _check_is_plain(path: str, status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        what = "a folder" if stat.S_ISDIR(status.st_mode) else "no regular file"
        raise UsageError(f"{path} is {what}.", "Name a file.")
    if status.st_size > MAX_FILE_BYTES:
        raise UsageError(
            f"{path} is larger than {MAX_FILE_BYTES:,} bytes, the limit for a file.",
            "Use a shell command for it.",
        )


def _put(root: Path, path: str, version: Version | None) -> None:
    try:
        if version is None:
            _remove(root, path)
        else:
            with _parent(root, path, create=True) as (folder, name):
                _replace(folder, name, version)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from error


def _remove(root: Path, path: str) -> None:
    """As in git, a folder goes with its last file, unless it is the current one."""
    with suppress(FileNotFoundError), _parent(root, path) as (folder, name):
        os.unlink(name, dir_fd=folder)
    with suppress(OSError):
        for above in PurePosixPath(path).parents[:-1]:
            if root / above == Path.cwd():
                return
            with _parent(root, str(above)) as (folder, name):
                os.rmdir(name, dir_fd=folder)


def _replace(folder: int, name: str, version: Version) -> None:
    draft = f".atlas-{os.urandom(6).hex()}.tmp"
    try:
        if version.is_link:
            os.symlink(version.content, draft, dir_fd=folder)
        else:
            _write_draft(folder, draft, name, version)
        os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=folder)


def _write_draft(folder: int, draft: str, name: str, version: Version) -> None:
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    descriptor = os.open(draft, flags, 0o666 if version.mode is None else 0o600, dir_fd=folder)
    with open(descriptor, "wb") as file:
        file.write(version.content)
        file.flush()
        # Root in a container must not take over the files of a mounted checkout.
        with suppress(OSError):
            owner = os.lstat(name, dir_fd=folder)
            os.fchown(descriptor, owner.st_uid, owner.st_gid)
        if version.mode is not None:
            os.fchmod(descriptor, stat.S_IMODE(version.mode))
        os.fsync(descriptor)


@contextmanager
def _parent(root: Path, path: str, *, create: bool = False) -> Iterator[tuple[int, str]]:
    """The open folder that holds a path, and the path's last name."""
    *above, last = path.split("/")
    folder = os.open(root, _FOLDER)
    try:
        for name in above:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
            folder, outer = os.open(name, _FOLDER, dir_fd=folder), folder
            os.close(outer)
        yield folder, last
    finally:
        os.close(folder)
