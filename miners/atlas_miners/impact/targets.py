"""Reading what the user asks about: `PATH:LINE`, `PATH:FIRST-LAST`, `PATH` or a symbol."""

import os
import re
from collections.abc import Iterable, Iterator

from atlas_miners.index import Index
from atlas_miners.index.files import indexed_file
from atlas_store.errors import UsageError

# A column may follow the line, as compilers and editors print it.
_LINES = re.compile(r"(.+?):(\d{1,9})(?:-(\d{1,9})|:\d*:?)?", re.DOTALL)
_NAMED = 5


def lines_of(index: Index, targets: Iterable[str]) -> dict[str, set[int]]:
    """The lines that the targets name, by path."""
    lines: dict[str, set[int]] = {}
    for target in targets:
        for path, first, last in _ranges(index, target):
            lines.setdefault(path, set()).update(range(first, last + 1))
    return lines


def _ranges(index: Index, target: str) -> Iterator[tuple[str, int, int]]:
    exists = os.path.lexists(target) or os.path.lexists(index.repo.root / target)
    given = None if exists else _LINES.fullmatch(target)
    if not exists and not given and "/" not in target:
        yield from _definitions(index, target)
        return
    file = indexed_file(index, index.repo.relative(given[1] if given else target))
    asked = "SELECT language, lines FROM blobs WHERE id = ?"
    [(language, count)] = index.db.rows(asked, (file.blob,))
    if language is None:
        raise UsageError(
            f"{file.path} is in no language that Atlas parses, so its callers are unknown.",
            "`atlas related` shows the files that tend to change with it.",
        )
    first, last = (int(given[2]), int(given[3] or given[2])) if given else (1, count)
    if given and not 1 <= first <= min(last, count):
        raise UsageError(
            f"{target} names no line of {file.path}, which has {count:,}.",
            "Give PATH:LINE or PATH:FIRST-LAST. Lines count from 1.",
        )
    yield file.path, first, min(last, count)


def _definitions(index: Index, target: str) -> Iterator[tuple[str, int, int]]:
    dotted = re.sub("::|#(?<!^#)(?<!\\.#)", ".", target.encode(errors="replace").decode())
    rows = index.db.rows(
        "SELECT path, start_line, qualified FROM symbols CROSS JOIN files USING (blob_id)"
        " WHERE name = ? COLLATE NOCASE AND worktree_id = ? ORDER BY is_test, path, start_line",
        (dotted.rpartition(".")[2], index.worktree),
    )
    rows = [row for row in rows if row[2] == dotted] or [
        row for row in rows if row[2].endswith(f".{dotted}")
    ]
    if not rows:
        raise UsageError(
            f"There is no file or symbol called {target!r}.", "Find it with `atlas search`."
        )
    if len({(path, qualified) for path, _, qualified in rows}) > 1:
        places = ", ".join(f"{path}:{line}" for path, line, _ in rows[:_NAMED])
        raise UsageError(
            f"{target} is defined in {len(rows):,} places.",
            f"Name one by its line, such as {places}.",
        )
    yield from ((path, line, line) for path, line, _ in rows)
