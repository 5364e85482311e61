"""Which of a repository's own settings the user has approved.

An approval is an empty file in `$ATLAS_HOME/approvals/v1/<repository>/`, named by the hash of one
key and its value. So it covers that value in that clone alone, and two processes never collide.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from atlas_store.config.keys import Key
from atlas_store.files import atlas_home, home_folder, write_atomically
from atlas_store.repo import Repo


def fingerprint(key: Key, value: Any) -> str:
    """The name under which a setting is approved."""
    return hashlib.sha256(json.dumps([key, value], sort_keys=True).encode()).hexdigest()


def approvals_of(repo: Repo) -> set[str]:
    """The fingerprints of the settings approved for a repository."""
    try:
        return set(os.listdir(atlas_home() / _folder(repo)))
    except FileNotFoundError:
        return set()


def approve(repo: Repo, settings: Iterable[tuple[Key, Any]]) -> None:
    """Let these settings take effect when the repository's config holds them."""
    if not _mark_path(repo).exists():
        write_atomically(_mark_path(repo), os.urandom(16).hex().encode())
    folder = home_folder(_folder(repo))
    for key, value in settings:
        Path(folder, fingerprint(key, value)).touch()


def revoke_approvals(repo: Repo) -> None:
    """Withdraw every approval for a repository."""
    if (folder := atlas_home() / _folder(repo)).exists():
        import shutil  # It loads three compressors, for which a hook has no time.

        shutil.rmtree(folder)


def _folder(repo: Repo) -> str:
    """By path and by the clone's own mark, so that a new clone in the same place inherits none."""
    mark = _mark_path(repo).read_bytes() if _mark_path(repo).exists() else b""
    return f"approvals/v1/{hashlib.sha256(mark + os.fsencode(repo.common_dir)).hexdigest()[:32]}"


def _mark_path(repo: Repo) -> Path:
    return repo.state_dir / "clone-id"
