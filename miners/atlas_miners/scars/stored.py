"""The file of the landmines that were last found. To look into it loads nothing else."""

import json
from pathlib import Path
from typing import Any

from atlas_store.repo import Repo

_FILE = "landmines-v1"


def is_mined(repo: Repo) -> bool:
    """Whether this worktree's landmines were ever found, or else the main one's."""
    return _readable(repo).exists()


def mined_at(repo: Repo) -> float | None:
    """When that was, in seconds since the epoch."""
    return _readable(repo).stat().st_mtime if is_mined(repo) else None


def last_mined(repo: Repo) -> dict[str, Any] | None:
    """What `remember` kept, if anything."""
    try:
        return dict(json.loads(_readable(repo).read_bytes()))
    except (FileNotFoundError, ValueError):
        return None


def stored_path(repo: Repo) -> Path:
    """Where this worktree's are kept."""
    return repo.state_dir / f"{_FILE}.{repo.worktree_name}".rstrip(".")


def _readable(repo: Repo) -> Path:
    """A new worktree shares git's objects, so the main one's landmines can be followed into it."""
    return own if (own := stored_path(repo)).exists() else repo.state_dir / _FILE
