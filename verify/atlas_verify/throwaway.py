"""Throw-away folders, which not even a killed run leaves for long."""

import glob
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from atlas_store.locks import Lock, is_locked

_PREFIX = "atlas-scratch-"


@contextmanager
def throwaway_folder() -> Iterator[Path]:
    """An empty folder that only the user can enter. Those of runs that died are removed first."""
    _sweep()
    holder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    lock = Lock(holder / "lock")
    try:
        lock.acquire()
        # A sweep goes by this folder, so it cannot take one whose lock is about to be held.
        (holder / "files").mkdir()
        yield holder / "files"
    finally:
        remove(holder)
        lock.release()


def _sweep() -> None:
    for name in glob.glob(f"{glob.escape(tempfile.gettempdir())}/{_PREFIX}*/files"):
        holder = Path(name).parent
        lock = holder / "lock"
        with suppress(OSError):
            # With no lock in sight, this Atlas runs in the sandbox of the one that holds it.
            if holder.lstat().st_uid == os.getuid() and lock.exists() and not is_locked(lock):
                remove(holder)


def remove(path: Path) -> None:
    """Remove a file or a tree, also one in which a test or an overlay left folders locked."""
    if os.path.islink(path) or not os.path.isdir(path):
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        return
    shutil.rmtree(path, ignore_errors=True)
    if os.path.exists(path):
        with suppress(OSError):
            path.chmod(0o700)
            for above, folders, _ in os.walk(path):
                for inner in (Path(above, name) for name in folders):
                    if not inner.is_symlink():
                        inner.chmod(0o700)
        shutil.rmtree(path, ignore_errors=True)
