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
from atlas_miners.syntax.facts import FREE, OPAQUE, Expression, Facts, Kind, Link, checksum

_FAMILIES: dict[str, type[Family]] = {
    "python": Python,
    "javascript": JavaScript,
    "go": Go,
    "rust": Rust,
    "java": Java,
    "ruby": Ruby,
}
_CALLS = Link.CALLS.value
_OUTSIDE, _UNKNOWN = Nowhere.OUTSIDE, Nowhere.UNKNOWN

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
        self._files.asked = []
        values = _Values(resolver, path)
        edges: dict[Edge, str] = {}
        for (expression, link, arity), sites in facts.references.items():
            for target, binding in _targets(resolver, values, expression, link == _CALLS, arity):
                edge = (target, binding, link, arity)
                edges[edge] = f"{edges[edge]},{sites}" if edge in edges else sites
        reached = {edge[0] for edge in edges if edge[0]}
        imports: dict[str, tuple[int, bool]] = {}
        for expression, line, deferred in facts.imports:
            for loaded in _loaded(resolver.family, values, expression, reached):
                if loaded != path and (loaded not in imports or imports[loaded][1] > deferred):
                    imports[loaded] = (line, deferred)
        return Links(edges, imports, set(self._files.asked))


class _Values(dict[Expression, Value]):
    """What the expressions of one file stand for. Those that begin alike share the work."""

    def __init__(self, resolver: Resolver, path: str) -> None:
        self._resolver = resolver
        self._path = path

    def __missing__(self, expression: Expression) -> Value:
        if len(expression) > _head_length(expression):
            value = self._resolver.step(self[expression[:-1]], expression[-1])
        else:
            value = self._resolver.evaluate(self._path, expression)
        self[expression] = value
        return value


def _head_length(expression: Expression) -> int:
    return 3 if expression[0] == FREE else 2


def _targets(
    resolver: Resolver, values: _Values, expression: Expression, called: bool, arity: int | None
) -> tuple[tuple[str | None, int], ...]:
    value = _UNKNOWN if expression[0] == OPAQUE[0] else values[expression]
    if arity is not None:
        value = resolver.taking(arity, value)
    found: tuple[tuple[str | None, int], ...] = ()
    if isinstance(value, Place):
        found = resolver.targets(value, called)
        if not resolver.family.implicit_interfaces or len(expression) == _head_length(expression):
            return found
        owner = values[expression[:-1]]
        if not (isinstance(owner, Place) and owner.kind == Kind.INTERFACE):
            return found
    # The call may reach anything that has its name.
    return (*found, (None, checksum(expression[-1]))) if called and value is not _OUTSIDE else found


def _loaded(
    family: Family, values: _Values, expression: Expression, reached: set[str]
) -> list[str]:
    """The file that an import names. For a package, those of its files that are used."""
    found = None
    for length in range(_head_length(expression), len(expression) + 1):
        value = values[expression[:length]]
        if isinstance(value, Place) and (found is None or not value.key):
            found = value.path
    if found and found.endswith("/"):
        return sorted(each for each in reached if family.holds(found, each))
    return [found] if found else []
