"""Exclusive `flock` locks. The kernel frees one when its holder dies, so none goes stale."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from atlas_store.errors import AtlasError
from atlas_store.progress import Progress, silent

_RETRY_SECONDS = 0.01
_open_locks: set["Lock"] = set()


class Lock:
    """A lock on a file, which is created if need be and never removed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._descriptor: int | None = None

    def acquire(self, seconds: float = 0) -> bool:
        """Take the lock, waiting `seconds` at most."""
        deadline = time.monotonic() + seconds
        self.path.parent.mkdir(exist_ok=True)
        while not self._try():
            if time.monotonic() >= deadline:
                return False
            time.sleep(_RETRY_SECONDS)
        return True

    def release(self) -> None:
        """Let go of the lock, if it is held."""
        if self._descriptor is not None:
            _open_locks.discard(self)
            os.close(self._descriptor)
            self._descriptor = None

    @property
    def held(self) -> bool:
        """Whether the lock still excludes others. It does not once its file has been deleted."""
        if self._descriptor is None:
            return False
        try:
            return os.path.samestat(os.fstat(self._descriptor), os.stat(self.path))
        except (FileNotFoundError, NotADirectoryError):
            return False

    def _try(self) -> bool:
        self._descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o666)
        _open_locks.add(self)
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            taken = False
        else:
            taken = self.held
        if not taken:
            self.release()
        return taken


def is_locked(path: Path) -> bool:
    """Whether some process holds the lock. Asking creates nothing."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


@contextmanager
def holding(path: Path, what: str, seconds: int, progress: Progress = silent) -> Iterator[Lock]:
    """Hold a lock for a block. `what` names the thing that it guards, for the user."""
    lock = Lock(path)
    for _ in range(seconds):
        if lock.acquire(1):
            break
        progress(f"Waiting for another Atlas process to finish with {what}", 0, 0)
    else:
        raise AtlasError(
            f"Another Atlas process has held {what} for {seconds} seconds.",
            "Let it finish, or end it: `atlas jobs list` shows what is running.",
        )
    try:
        yield lock
    finally:
        lock.release()


def _release_in_child() -> None:
    """A forked worker shares its parent's locks, and would keep them after the parent's death."""
    for lock in list(_open_locks):
        lock.release()


os.register_at_fork(after_in_child=_release_in_child)
