"""Which source files depend on which."""

from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum

from atlas_miners.graph.scope import Scope
from atlas_miners.index import Index
from atlas_miners.standing import family_of

_IMPORTS = """
SELECT file_id, target_id, line, deferred FROM files JOIN imports ON file_id = id
WHERE worktree_id = ?
"""
_REFERENCES = """
SELECT file_id, target_file_id, min(line),
    min(symbols.kind IN ('interface', 'type') AND NOT instr(signature, 'enum '))
FROM symbol_edges CROSS JOIN symbols ON symbols.id = target_symbol_id
WHERE worktree_id = ? AND file_id != target_file_id GROUP BY file_id, target_file_id
"""


class EdgeKind(StrEnum):
    """How one module depends on another, the strongest way first."""

    IMPORT = "import"
    DEFERRED = "deferred"
    """An import inside a function, or only for types or for comments."""
    REFERENCE = "reference"
    """A use with no import of that file: in the same package, or through a re-export."""


@dataclass(frozen=True)
class Edge:
    """`source` depends on `target`."""

    source: str
    target: str
    kind: EdgeKind
    line: int | None
    """Where in `source`, unless that is a folder."""
    count: int = 1
    """How many pairs of files it stands for."""


@dataclass(frozen=True)
class ModuleGraph:
    """Modules, which are files or else folders ending in `/`, and the edges among them."""

    modules: tuple[str, ...]
    edges: tuple[Edge, ...]


def module_graph(index: Index, scope: Scope) -> ModuleGraph:
    """The source files in scope. Only resolved dependencies are edges: a guess is none."""
    paths, here = scope.sources(index), (index.worktree,)
    found, types_only = {}, {}
    for source, target, line, only_types in index.db.each(_REFERENCES, here):
        found[source, target] = (EdgeKind.REFERENCE, line)
        types_only[source, target] = bool(only_types)
    for source, target, line, deferred in index.db.each(_IMPORTS, here):
        idle = deferred or _is_erased(paths.get(source, ""), types_only.get((source, target)))
        found[source, target] = (EdgeKind.DEFERRED if idle else EdgeKind.IMPORT, line)
    edges = (
        Edge(paths[source], paths[target], *how)
        for (source, target), how in found.items()
        if source != target and source in paths and target in paths
    )
    return ModuleGraph(
        tuple(paths.values()), tuple(sorted(edges, key=lambda edge: (edge.source, edge.target)))
    )


def _is_erased(importer: str, types_only: bool | None) -> bool:
    """Whether the compiler drops an import. `types_only` is None if nothing of it is used."""
    family = family_of(importer)
    return types_only is None if family == "java" else family == "javascript" and bool(types_only)


def fold(graph: ModuleGraph, depth: int) -> ModuleGraph:
    """The graph in which each folder `depth` levels below the root is one module."""

    def folded(path: str) -> str:
        parts = path.split("/")
        return path if len(parts) <= depth else "/".join([*parts[:depth], ""])

    merged: dict[tuple[str, str], list[Edge]] = defaultdict(list)
    for edge in graph.edges:
        merged[folded(edge.source), folded(edge.target)].append(edge)
    edges = []
    for (source, target), parts in sorted(merged.items()):
        if source != target:
            strongest = min(parts, key=lambda edge: list(EdgeKind).index(edge.kind))
            line = strongest.line if strongest.source == source else None
            edges.append(Edge(source, target, strongest.kind, line, len(parts)))
    return ModuleGraph(tuple(sorted(set(map(folded, graph.modules)))), tuple(edges))
