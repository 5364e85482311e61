"""The part of a worktree that a question is about."""

from dataclasses import dataclass

from atlas_miners.index import Index
from atlas_store.errors import UsageError

_SOURCES = """
SELECT files.id, path, is_test FROM files JOIN blobs ON blobs.id = blob_id
WHERE worktree_id = ? AND language IS NOT NULL ORDER BY path
"""


@dataclass(frozen=True)
class Scope:
    """Some files and folders, relative to the root. None at all means the whole worktree."""

    paths: tuple[str, ...] = ()
    tests: bool = True

    def sources(self, index: Index) -> dict[int, str]:
        """The paths of the source files in it, by id."""
        rows = index.db.rows(_SOURCES, (index.worktree,))
        for part in self.paths:
            if part != "." and not any(_holds(part, path) for _, path, _ in rows):
                raise UsageError(
                    f"There is no indexed source file at {part}.",
                    "Name a folder or a file with code in a language that Atlas parses.",
                )
        return {
            file_id: path
            for file_id, path, is_test in rows
            if (self.tests or not is_test) and any(_holds(p, path) for p in self.paths or ["."])
        }


def _holds(part: str, path: str) -> bool:
    return part in (".", path) or path.startswith(f"{part}/")
