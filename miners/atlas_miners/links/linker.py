"""The edges and imports of a file."""

from dataclasses import dataclass

from atlas_miners.links.family import Family, Nowhere, Place, Value
from atlas_miners.links.go import Go
from atlas_miners.links.java import Java
from atlas_miners.links.javascript import JavaScript
from atlas_miners.links.python import Python
from atlas_miners.links.resolver import Resolver
from atlas_miners.links.ruby import Ruby
from atlas_miners.links.rust import Rust
from atlas_miners.links.workspace import Workspace
from atlas_miners.syntax.facts import OPAQUE, Expression, Facts, Kind, Link, checksum

_FAMILIES: dict[str, type[Family]] = {
    "python": Python,
    "javascript": JavaScript,
    "go": Go,
    "rust": Rust,
    "java": Java,
    "ruby": Ruby,
}
_CALLS = Link.CALLS.value

Edge = tuple[str | None, int, int, int | None]
"""The target's path if it was resolved, its binding, the `Link`, and the number of arguments."""


@dataclass(frozen=True)
class Links:
    """What one file refers to."""

    edges: dict[Edge, str]
    """Each with its sites."""
    imports: dict[str, tuple[int, bool]]
    """By path: the line, and whether the import is deferred."""
    questions: set[int]


class Linker:
    """Resolves the files of one state of a worktree."""

    def __init__(self, files: Workspace) -> None:
        self._files = files
        self._resolvers = {name: Resolver(files, family) for name, family in _FAMILIES.items()}

    def link(self, path: str, family: str, facts: Facts) -> Links:
        """Resolve every reference of a file."""
        resolver = self._resolvers[family]
        self._files.asked = set()
        edges: dict[Edge, str] = {}
        for (expression, link, arity), sites in facts.references.items():
            for target, binding in _targets(resolver, path, expression, link == _CALLS):
                edge = (target, binding, link, arity)
                edges[edge] = f"{edges[edge]},{sites}" if edge in edges else sites
        reached = {edge[0] for edge in edges if edge[0]}
        imports: dict[str, tuple[int, bool]] = {}
        for expression, line, deferred in facts.imports:
            for loaded in _loaded(resolver.family, resolver.trail(path, expression), reached):
                if loaded != path and (loaded not in imports or imports[loaded][1] > deferred):
                    imports[loaded] = (line, deferred)
        return Links(edges, imports, self._files.asked)


def _targets(
    resolver: Resolver, path: str, expression: Expression, called: bool
) -> tuple[tuple[str | None, int], ...]:
    if expression[0] == OPAQUE[0]:
        return ((None, checksum(expression[-1])),)
    trail = resolver.trail(path, expression)
    value = trail[-1]
    if isinstance(value, Place):
        found = resolver.targets(value, called)
        owner = trail[-2] if resolver.family.implicit_interfaces and len(trail) > 1 else None
        if not (isinstance(owner, Place) and owner.kind == Kind.INTERFACE):
            return found
    elif value is Nowhere.OUTSIDE:
        return ()
    else:
        found = ()
    # The call may reach anything that has its name.
    return (*found, (None, checksum(expression[-1]))) if called else found


def _loaded(family: Family, trail: list[Value], reached: set[str]) -> list[str]:
    """The file that an import names. For a package, those of its files that are used."""
    found = None
    for value in trail:
        if isinstance(value, Place) and (found is None or not value.key):
            found = value.path
    if found and found.endswith("/"):
        return sorted(each for each in reached if family.holds(found, each))
    return [found] if found else []
