"""What git can show of the history in this clone, without fetching anything."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from atlas_store.repo import Repo

_READER_VERSION = 1
"""Raised when the same commit would be stored differently."""
_PARTIAL_KEYS = r"^(remote\..*\.(promisor|partialclonefilter)|extensions\.partialclone)$"
_RENAME_LIMIT = 1000


@dataclass(frozen=True)
class View:
    """The tip of a worktree's history, and all that decides how its commits look."""

    head: str | None
    cut: frozenset[str]
    """The commits whose parents a shallow clone lacks."""
    has_contents: bool
    has_trees: bool
    fingerprint: str
    """Commits that were stored under another fingerprint must be read again."""

    @classmethod
    def of(cls, repo: Repo) -> "View":
        """The view at this moment."""
        shallow = sorted(_read(repo.common_dir / "shallow").split())
        partial = repo.git("config", "--get-regexp", _PARTIAL_KEYS, ok=(0, 1))
        has_contents, has_trees = not partial, b"tree:" not in partial
        shaping = (
            _READER_VERSION,
            shallow,
            has_contents,
            has_trees,
            _read(repo.common_dir / "info/grafts"),
            repo.git("for-each-ref", "refs/replace"),
        )
        fingerprint = hashlib.blake2b(repr(shaping).encode(), digest_size=16).hexdigest()
        return cls(repo.head(), frozenset(shallow), has_contents, has_trees, fingerprint)

    @property
    def rename_options(self) -> tuple[str, ...]:
        """How a diff finds renames. Only those that keep the content show without reading it."""
        return ("-M" if self.has_contents else "-M100%", f"-l{_RENAME_LIMIT}")

    @property
    def caveats(self) -> tuple[str, ...]:
        """What a user should know about any answer that rests on this history."""
        found = []
        if self.head is None:
            found.append("There is no commit yet.")
        if self.cut:
            found.append("This clone is shallow. `git fetch --unshallow` brings the older commits.")
        if not self.has_trees:
            found.append("This partial clone lacks old trees, so what commits changed is unknown.")
        elif not self.has_contents:
            found.append("In a partial clone, only renames that keep the content are followed.")
        return tuple(found)


def _read(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""
