"""Where a repository's daemon is found. Its lock says whether it lives, never a pid."""

import json
import os
from pathlib import Path
from typing import NamedTuple

import atlasd
from atlas_store.locks import is_locked
from atlas_store.repo import Repo


class Address(NamedTuple):
    """What a daemon writes down once it listens."""

    pid: int
    socket: str
    version: str
    code: tuple[str, int]
    """A file of its installation with that file's mtime, which any upgrade alters."""
    repository: str
    """The common directory. A copied repository brings the original's address along."""


def lock_path(repo: Repo) -> Path:
    """The file that the daemon locks for as long as it lives."""
    return repo.state_dir / "daemon.lock"


def log_path(repo: Repo) -> Path:
    """The daemon's log."""
    return repo.state_dir / "daemon.log"


def address_path(repo: Repo) -> Path:
    """The file that holds the `Address`."""
    return repo.state_dir / "daemon.json"


def is_running(repo: Repo) -> bool:
    """Whether a daemon lives. It may not be listening yet."""
    return is_locked(lock_path(repo))


def read_address(repo: Repo) -> Address | None:
    """The address of the latest daemon, which may be dead."""
    try:
        address = Address(**json.loads(address_path(repo).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    return address if address.repository == str(repo.common_dir) else None


def own_address(repo: Repo, socket: Path) -> Address:
    """The address of this process."""
    code = (atlasd.__file__, os.stat(atlasd.__file__).st_mtime_ns)
    return Address(os.getpid(), str(socket), atlasd.__version__, code, str(repo.common_dir))


def is_outdated(address: Address) -> bool:
    """Whether a daemon is of another version, or was upgraded or uninstalled while it ran."""
    file, mtime = address.code
    replaced = not os.path.exists(file) or os.stat(file).st_mtime_ns != mtime
    return replaced or address.version != atlasd.__version__
