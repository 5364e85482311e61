"""The impact of a change: of what it adds and alters, and of what it takes away."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from atlas_miners.impact.findings import Impact
from atlas_miners.impact.graph import Definition, Graph, Origin
from atlas_miners.impact.reach import spread_from
from atlas_miners.index import Index
from atlas_miners.index.files import File, find_file
from atlas_miners.sources import source_of
from atlas_miners.standing import family_of
from atlas_miners.syntax.extraction import extract
from atlas_miners.syntax.languages import language_of
from atlas_store.change import Change, ChangedFile

_MAX_FORMER_BYTES = 1_000_000
"""The earlier text of a file is parsed in this process, with no limit on the time."""


def impact_of_change(index: Index, change: Change, depth: int) -> Impact:
    """The callers of all that a change touches, up to `depth`, and their tests."""
    graph = Graph(index)
    origins: list[Origin] = []
    not_followed = []
    for changed in change.files:
        file = find_file(index, changed.path) if family_of(changed.path) else None
        found = [*_present(index, graph, changed, file)] if file else []
        if change.base and (file or changed.deleted):
            found += _former(index, graph, change.base, changed, file)
        if not (file or found):
            not_followed.append(changed.path)
        origins += found
    return replace(spread_from(index, graph, origins, depth), not_followed=tuple(not_followed))


def _present(index: Index, graph: Graph, changed: ChangedFile, file: File) -> Iterator[Origin]:
    """A file that has moved concerns all its users, some of whom may not have followed it."""
    if changed.old_path in (None, changed.path):
        touched = _touched(graph, file, source_of(index, file.path), changed.lines)
    else:
        touched = [*graph.symbols(file), None]
    return (Origin(file, symbol) for symbol in touched)


def _former(
    index: Index, graph: Graph, base: str, changed: ChangedFile, file: File | None
) -> Iterator[Origin]:
    """What held the removed lines: as it is today if it is still there, or else as it was."""
    path = changed.old_path
    if not (path and changed.old_lines and (language := language_of(path))):
        return
    content = index.repo.read_at(base, path, _MAX_FORMER_BYTES)
    former = graph.add_former(path, extract(content, language).symbols)
    today = graph.symbols(file) if file else []
    for symbol in _touched(graph, former, content, changed.old_lines):
        if symbol is None:
            yield Origin(file or former, None)
        else:
            heirs = [
                each
                for each in today
                if (each.binding, each.kind, each.arity)
                == (symbol.binding, symbol.kind, symbol.arity)
            ]
            yield from (Origin(each.file, each) for each in heirs or [symbol])


def _touched(
    graph: Graph, file: File, content: bytes, numbers: Collection[int]
) -> list[Definition | None]:
    """The symbols at some lines. The blank lines between definitions are no top-level code."""
    written = [n for n, line in enumerate(content.split(b"\n"), 1) if line.strip() and n in numbers]
    symbols: list[Definition | None] = [*filter(None, graph.owners(file, numbers))]
    return symbols + [None] * (None in graph.owners(file, written))
