"""The edges and imports of a file."""

from collections.abc import Iterator
from dataclasses import dataclass

from atlas_miners.links.family import Family, Nowhere, Place, Value
from atlas_miners.links.python import Python
from atlas_miners.links.resolver import Resolver
from atlas_miners.links.workspace import Workspace, folder_of
from atlas_miners.syntax.facts import (
    CALL,
    INHERITED,
    TYPES,
    VALUES,
    Expression,
    Facts,
    Kind,
    Link,
)

_FAMILIES: dict[str, type[Family]] = {"python": Python}

Target = tuple[str, str | None, str | None]
"""A name, with the path and key of its definition if it was resolved."""


@dataclass(frozen=True)
class Links:
    """What one file refers to."""

    edges: dict[tuple[Target, int, int | None], dict[int | None, int]]
    """By target, `Link` and number of arguments: the first line in each symbol."""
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
        resolver = self._resolvers.get(family) or self._resolvers["python"]
        self._files.asked = set()
        edges: dict[tuple[Target, int, int | None], dict[int | None, int]] = {}
        for (expression, link, arity), sites in facts.references.items():
            for target in _targets(resolver, path, expression, link):
                known = edges.get((target, link, arity))
                edges[target, link, arity] = _earliest(known, sites) if known else sites
        reached = {target[1] for target, _, _ in edges if target[1]}
        imports: dict[str, tuple[int, bool]] = {}
        for expression, line, deferred in facts.imports:
            for loaded in _loaded(resolver.trail(path, expression), reached):
                if loaded != path and (loaded not in imports or imports[loaded][1] > deferred):
                    imports[loaded] = (line, deferred)
        return Links(edges, imports, self._files.asked)


def _targets(resolver: Resolver, path: str, expression: Expression, link: int) -> Iterator[Target]:
    trail = resolver.trail(path, expression)
    value = trail[-1]
    if isinstance(value, Place):
        for place in _meant(resolver, value, called=link == Link.CALLS):
            yield place.key.rpartition(".")[2], place.path, place.key
    if link == Link.CALLS and len(expression) > 2 and _is_open(resolver, trail):
        name = expression[-1]
        if name not in (CALL, INHERITED):
            yield name, None, None


def _is_open(resolver: Resolver, trail: list[Value]) -> bool:
    """Whether a call may reach something that has its name, and that was not found."""
    if not isinstance(trail[-1], Place):
        return trail[-1] is not Nowhere.OUTSIDE
    return resolver.family.implicit_interfaces and any(
        isinstance(owner, Place) and owner.kind == Kind.INTERFACE for owner in trail[-2:-1]
    )


def _meant(resolver: Resolver, place: Place, *, called: bool) -> Iterator[Place]:
    """A definition, what it is an alias of, and the constructor that a call of it runs."""
    seen = set()
    while place not in seen and not place.instance:
        seen.add(place)
        if place.kind and place.kind != INHERITED:
            yield place
        if called and (place.kind in TYPES or place.kind == INHERITED):
            made = resolver.member(place, resolver.family.constructor)
            if isinstance(made, Place) and made.kind:
                yield made
        if not place.key or not (place.kind is None or place.kind in VALUES):
            return
        if isinstance(held := resolver.behind(place), Place):
            place = held


def _loaded(trail: list[Value], reached: set[str]) -> list[str]:
    """The file that an import names. For a folder, those of its files that are used."""
    places = [value for value in trail if isinstance(value, Place)]
    modules = places[:1] + [place for place in places if not place.key]
    if not modules:
        return []
    path = modules[-1].path
    if path.endswith("/"):
        return [each for each in reached if (folder_of(each) or "/") == path]
    return [path]


def _earliest(one: dict[int | None, int], other: dict[int | None, int]) -> dict[int | None, int]:
    return one | {symbol: min(line, one.get(symbol, line)) for symbol, line in other.items()}
