"""What each file whose stamp has changed holds now."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from atlas_miners.index.content import LeftOutError, digest_of, read_source, reader_of
from atlas_miners.index.survey import EXCLUDED, Settings, Survey, survey
from atlas_miners.index.version import extractor_version
from atlas_store.database import Database
from atlas_store.repo import Repo


class Reading(NamedTuple):
    """A file as it is now: it has a digest and content, or a reason to be left out, or is gone."""

    path: str
    stamp: int | None = None
    digest: bytes | None = None
    skipped: str | None = None
    content: bytes = b""

    @property
    def gone(self) -> bool:
        return self.digest is None and self.skipped is None


@dataclass(frozen=True)
class Comparison:
    """A worktree beside its rows."""

    worktree: int | None
    """None if it has no rows that today's extractor wrote."""
    generation: str | None
    found: Survey
    suspects: list[str]
    """The paths that may differ from their rows, new and deleted ones included."""


def compare(
    repo: Repo,
    settings: Settings,
    db: Database,
    earlier: Comparison | None = None,
    meanwhile: Callable[[int], None] | None = None,
) -> Comparison:
    """Find the files whose stamps do not vouch for their rows.

    An `earlier` comparison of the same call still holds if no other process has written since.
    `meanwhile` is given the worktree's id once only a new file could still differ.
    """
    worktree, generation = db.row(
        "SELECT id, generation FROM worktrees WHERE name = ? AND extractor = ?",
        (worktree_name(repo), extractor_version()),
    ) or (None, None)
    if earlier and earlier.generation == generation:
        return earlier
    rows = db.rows("SELECT path, stamp FROM files WHERE worktree_id = ?", (worktree,))
    known: dict[str, int | None] = dict(rows)
    early = partial(meanwhile, worktree) if meanwhile and worktree else None
    found = survey(repo, settings, known, early)
    stamps = found.stamps
    suspects = [path for path, stamp in stamps.items() if stamp is None or known.get(path) != stamp]
    deleted = known.keys() - stamps.keys()
    return Comparison(worktree, generation, found, sorted([*suspects, *deleted]))


def read_suspects(repo: Repo, settings: Settings, compared: Comparison) -> Iterator[Reading]:
    """Read each suspect. It was stamped first, so an edit made meanwhile is seen next time."""
    root, stamps = str(repo.root), compared.found.stamps

    @cache
    def is_linked(folder: str) -> bool:
        return bool(folder) and (
            os.path.islink(f"{root}/{folder}") or is_linked(os.path.dirname(folder))
        )

    for path in compared.suspects:
        if path not in stamps:
            yield Reading(path)
        elif stamps[path] == EXCLUDED:
            yield Reading(path, EXCLUDED, skipped="excluded (index.exclude)")
        elif is_linked(os.path.dirname(path)):
            yield Reading(path, skipped="behind a symbolic link")
        else:
            yield _read(root, path, stamps[path], settings)


def matches_row(db: Database, worktree: int, reading: Reading) -> bool:
    """Whether nothing but a file's stamp has changed."""
    row = db.row(
        "SELECT digest, skipped FROM files LEFT JOIN blobs ON blobs.id = blob_id"
        " WHERE worktree_id = ? AND path = ?",
        (worktree, reading.path),
    )
    return (row or (None, None)) == (reading.digest, reading.skipped)


def worktree_name(repo: Repo) -> str:
    """The worktree's name as text that SQLite can hold."""
    return os.fsencode(repo.worktree_name).decode(errors="backslashreplace")


def _read(root: str, path: str, stamp: int | None, settings: Settings) -> Reading:
    try:
        content = read_source(root, path, settings.max_file_bytes)
    except LeftOutError as reason:
        return Reading(path, stamp, skipped=str(reason))
    except (FileNotFoundError, NotADirectoryError):
        return Reading(path)
    except OSError as error:
        # With no stamp it is tried again each time: the cause need not lie in the file.
        return Reading(path, skipped=f"unreadable: {error.strerror}")
    return Reading(path, stamp, digest_of(reader_of(path), content), content=content)
