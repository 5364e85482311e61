"""Import cycles. Deferred imports make none, as deferring is how a cycle is broken."""

import posixpath
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from atlas_miners.graph.modules import Edge, EdgeKind, ModuleGraph

_STARTS_TRIED = 50
"""Looking for a short loop from each of a great tangle's modules would take quadratic time."""


@dataclass(frozen=True)
class Cycle:
    """Modules of which each leads to every other by imports."""

    modules: tuple[str, ...]
    loop: tuple[Edge, ...]
    """One short way round among them."""


def find_cycles(graph: ModuleGraph) -> list[Cycle]:
    """The strongly connected groups of the graph, the largest first."""
    leaving: dict[str, list[Edge]] = defaultdict(list)
    for edge in graph.edges:
        if edge.kind == EdgeKind.IMPORT and not _is_rust_submodule(edge):
            leaving[edge.source].append(edge)
    cycles = []
    for group in _strong_groups(graph.modules, leaving):
        if len(group) > 1:
            modules = tuple(sorted(group))
            loops = (_shortest_loop(start, group, leaving) for start in modules[:_STARTS_TRIED])
            cycles.append(Cycle(modules, min(loops, key=len)))
    return sorted(cycles, key=lambda cycle: (-len(cycle.modules), cycle.modules))


def _is_rust_submodule(edge: Edge) -> bool:
    """Whether the target is a part of the source. A Rust module must name its own parts."""
    if not edge.source.endswith(".rs"):
        return False
    folder, name = posixpath.split(edge.source)
    if name not in ("mod.rs", "lib.rs", "main.rs"):
        folder = edge.source.removesuffix(".rs")
    return edge.target.startswith(posixpath.join(folder, ""))


def _strong_groups(
    modules: tuple[str, ...], leaving: Mapping[str, list[Edge]]
) -> Iterator[set[str]]:
    """Kosaraju's algorithm."""
    forwards = {module: [edge.target for edge in leaving.get(module, ())] for module in modules}
    backwards: dict[str, list[str]] = {module: [] for module in modules}
    for module, targets in forwards.items():
        for target in targets:
            backwards[target].append(module)
    seen: set[str] = set()
    finished = [each for module in modules for each in _postorder(module, forwards, seen)]
    grouped: set[str] = set()
    for module in reversed(finished):
        yield set(_postorder(module, backwards, grouped))


def _postorder(start: str, following: Mapping[str, list[str]], seen: set[str]) -> Iterator[str]:
    """A depth-first walk with its own stack, as a chain of imports can be of any length."""
    if start in seen:
        return
    seen.add(start)
    stack = [(start, iter(following[start]))]
    while stack:
        module, rest = stack[-1]
        if (unseen := next((each for each in rest if each not in seen), None)) is None:
            stack.pop()
            yield module
        else:
            seen.add(unseen)
            stack.append((unseen, iter(following[unseen])))


def _shortest_loop(
    start: str, group: set[str], leaving: Mapping[str, list[Edge]]
) -> tuple[Edge, ...]:
    reached_by: dict[str, Edge] = {}
    waiting = deque([start])
    while start not in reached_by:
        for edge in leaving[waiting.popleft()]:
            if edge.target in group and edge.target not in reached_by:
                reached_by[edge.target] = edge
                waiting.append(edge.target)
    loop = [reached_by[start]]
    while loop[-1].source != start:
        loop.append(reached_by[loop[-1].source])
    return tuple(reversed(loop))
