"""`objects/`: values that were costly to work out, kept by key and pruned by age and size.

Anything here may vanish at any time. What must last belongs in the ledger.
"""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from atlas_store.files import write_atomically
from atlas_store.repo import Repo

MAX_AGE_DAYS = 30
MAX_BYTES = 500_000_000


def load(repo: Repo, kind: str, key: str) -> bytes | None:
    """The value that was saved under this key, if it is still there."""
    path = _path(repo, kind, key)
    try:
        os.utime(path)  # Age counts from the last use.
        return path.read_bytes()
    except FileNotFoundError:
        return None


def save(repo: Repo, kind: str, key: str, value: bytes, *, mode: int | None = None) -> None:
    """Keep a value. `kind` names its folder, and should carry the version of its format."""
    write_atomically(_path(repo, kind, key), value, mode=mode)


def discard(repo: Repo, kind: str) -> int:
    """Remove every value of one kind, and count them."""
    paths = list((repo.state_dir / "objects" / kind).glob("*"))
    for path in paths:
        path.unlink(missing_ok=True)
    return len(paths)


def prune(repo: Repo, max_bytes: int = MAX_BYTES) -> int:
    """Remove what is too old, then what was used longest ago until the rest fits. Count them."""
    found = []
    for path in (repo.state_dir / "objects").glob("*/*"):
        with suppress(FileNotFoundError):
            status = path.stat()
            found.append((status.st_mtime, status.st_size, path))
    oldest_kept = time.time() - MAX_AGE_DAYS * 86400
    total = removed = 0
    for used, size, path in sorted(found, reverse=True):
        total += size
        if used < oldest_kept or total > max_bytes:
            path.unlink(missing_ok=True)
            removed += 1
    return removed


def _path(repo: Repo, kind: str, key: str) -> Path:
    return repo.state_dir / "objects" / kind / hashlib.sha256(os.fsencode(key)).hexdigest()
