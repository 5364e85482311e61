"""Keeping a worktree's edges equal to what resolving every file afresh would give."""

from array import array
from collections.abc import Mapping
from functools import cache

from atlas_miners.index.blobs import load_names, load_references
from atlas_miners.links.linker import Linker, Links
from atlas_miners.links.workspace import Workspace, changed_by_edit, changed_by_paths
from atlas_miners.syntax.facts import PLACE_BITS, Names, checksum
from atlas_miners.syntax.languages import language_of
from atlas_store.database import Database
from atlas_store.progress import Progress

FileRow = tuple[int, int | None]
"""A file's id, and its blob's unless it is left out."""
Files = Mapping[str, FileRow]

_ABSENT = (0, None)


def relink(db: Database, worktree: int, before: Files, after: Files, progress: Progress) -> None:
    """Resolve the files that changed, and those that asked something whose answer did."""
    stale = {path for path, _ in before.items() ^ after.items()}
    if before:
        changed = set(changed_by_paths(before, after))
        for path in stale:
            old, new = (load_names(db, files.get(path, _ABSENT)[1]) for files in (before, after))
            changed.update(changed_by_edit(path, old, new))
        stale |= _askers(db, worktree, changed)
    linker = linker_of(db, worktree, after)
    todo = sorted((after[path], path) for path in stale if path in after)
    db.execute_many("DELETE FROM lookups WHERE file_id = ?", [row[:1] for row, _ in todo])
    for done, ((file_id, blob_id), path) in enumerate(todo):
        if blob_id and (language := language_of(path)):
            progress("Resolving references", done, len(todo))
            links = linker.link(path, language.family, load_references(db, blob_id))
            _store(db, file_id, links, after)


def linker_of(db: Database, worktree: int, files: Files) -> Linker:
    """A linker that loads what it needs of a worktree from the index."""

    @cache
    def names(path: str) -> Names:
        return load_names(db, files.get(path, _ABSENT)[1])

    @cache
    def definers(key: str) -> list[str]:
        rows = db.rows(
            "SELECT DISTINCT path FROM symbols CROSS JOIN files USING (blob_id)"
            " WHERE name = ? COLLATE NOCASE AND binding = ? AND worktree_id = ? ORDER BY path",
            (key.rpartition(".")[2], checksum(key), worktree),
        )
        return [path for (path,) in rows]

    return Linker(Workspace(files, names, definers))


def _askers(db: Database, worktree: int, changed: set[int]) -> set[str]:
    if not changed:
        return set()
    rows = db.each(
        "SELECT path, questions FROM lookups CROSS JOIN files ON files.id = file_id"
        " WHERE worktree_id = ?",
        (worktree,),
    )
    return {path for path, questions in rows if not changed.isdisjoint(array("I", questions))}


def _store(db: Database, file_id: int, links: Links, files: Files) -> None:
    edges = [
        (number, files[path][0] if path else None, binding, link, arity, sites)
        for number, ((path, binding, link, arity), sites) in enumerate(
            links.edges.items(), file_id << PLACE_BITS
        )
    ]
    resolved = len(links.imports) + sum(edge[-1].count(",") + 1 for edge in edges if edge[1])
    db.execute_many("INSERT INTO edges VALUES (?, ?, ?, ?, ?, ?)", edges)
    db.execute_many(
        "INSERT INTO imports VALUES (?, ?, ?, ?)",
        [(file_id, files[path][0], *where) for path, where in links.imports.items()],
    )
    questions = array("I", links.questions).tobytes()
    db.execute("INSERT INTO lookups VALUES (?, ?, ?)", (file_id, resolved, questions))
