"""Reading what the user asks about: `PATH:LINE`, `PATH:FIRST-LAST`, `PATH` or a symbol."""

import os
import re
from collections.abc import Iterable

from atlas_miners.impact.findings import Impact
from atlas_miners.impact.graph import Graph, Origin
from atlas_miners.impact.reach import spread_from
from atlas_miners.index import Index
from atlas_miners.index.files import indexed_file
from atlas_miners.names import TypedName
from atlas_store.errors import UsageError

# A column may follow the line, as compilers and editors print it.
_LINES = re.compile(r"(.+?):(\d{1,9})(?:-(\d{1,9})|:\d*:?)?", re.DOTALL)
_NAMED = 5
_DEFINERS = """
SELECT DISTINCT files.id FROM symbols CROSS JOIN files USING (blob_id)
WHERE name = ? COLLATE NOCASE AND worktree_id = ? ORDER BY is_test, path
"""


def impact_of_targets(index: Index, targets: Iterable[str], depth: int) -> Impact:
    """The callers of what the targets name, up to `depth`, and their tests."""
    graph = Graph(index)
    origins = [origin for target in targets for origin in _origins(index, graph, target)]
    return spread_from(index, graph, origins, depth)


def _origins(index: Index, graph: Graph, target: str) -> list[Origin]:
    exists = os.path.lexists(target) or os.path.lexists(index.repo.root / target)
    given = None if exists else _LINES.fullmatch(target)
    if not exists and not given and "/" not in target:
        return definitions(index, graph, target)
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
    return [Origin(file, each) for each in graph.owners(file, range(first, min(last, count) + 1))]


def definitions(index: Index, graph: Graph, target: str, path: str | None = None) -> list[Origin]:
    """The one symbol of this name, in the file at `path` if given. Overloads make several."""
    typed = TypedName.parse(target.encode(errors="replace").decode())
    dotted = ".".join([*typed.scopes, typed.name])
    namesakes = [
        each
        for (file,) in index.db.rows(_DEFINERS, (typed.name, index.worktree))
        for each in graph.symbols(graph.files[file])
        if each.name == typed.name and path in (None, each.file.path)
    ]
    found = (
        [each for each in namesakes if each.qualified == dotted]
        or [each for each in namesakes if each.qualified.endswith(f".{dotted}")]
        or [each for each in namesakes if typed.may_lie_in(each.file.path, each.qualified)]
    )
    if not found:
        lacks = f"{path} has no symbol" if path else "There is no file or symbol"
        raise UsageError(f"{lacks} called {target!r}.", "Find it with `atlas search`.")
    if len({(each.file, each.qualified) for each in found}) > 1:
        places = ", ".join(f"{each.file.path}:{each.start_line}" for each in found[:_NAMED])
        raise UsageError(
            f"{target} is defined in {len(found):,} places.",
            f"Name one by its line, such as {places}.",
        )
    return [Origin(each.file, each) for each in found]
