"""Walking a worktree's edges backwards, one symbol at a time."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

from atlas_miners.index import Index
from atlas_miners.index.files import File
from atlas_miners.standing import family_of
from atlas_miners.syntax.facts import PLACE_BITS, Kind, Link, Symbol, checksum

_PLACE_MASK = (1 << PLACE_BITS) - 1
_CALLABLE = (Kind.FUNCTION, Kind.METHOD)
# Elsewhere, definitions that share a name are one function: its signatures, or its accessors.
_OVERLOADING = ("java", "ruby", "rust")


class Definition(NamedTuple):
    """A symbol of a file."""

    file: File
    place: int
    name: str
    qualified: str
    kind: str
    first_line: int
    start_line: int
    end_line: int
    parent: int | None
    binding: int
    arity: int | None


class Origin(NamedTuple):
    """What is asked about: a symbol, or with None the top level of a file."""

    file: File
    symbol: Definition | None


class Site(NamedTuple):
    """A line that refers to a symbol."""

    file: File
    source: Definition | None
    """None at the top level of the file."""
    line: int
    link: int
    exact: bool


class Graph:
    """One state of the index. It keeps the symbols of each file that it meets."""

    def __init__(self, index: Index) -> None:
        self._db = index.db
        self._worktree = index.worktree
        self._symbols: dict[int, list[Definition]] = {}
        self._preambles: dict[int, dict[int, Definition]] = {}

    @cached_property
    def files(self) -> dict[int, File]:
        """Every indexed file, by id."""
        listed = "SELECT id, path, blob_id FROM files WHERE worktree_id = ? AND blob_id"
        return {row[0]: File(*row) for row in self._db.rows(listed, (self._worktree,))}

    def symbols(self, file: File) -> list[Definition]:
        """A file's symbols, by place."""
        if file.id not in self._symbols:
            rows = self._db.rows(
                "SELECT id & ?2, name, qualified, kind, first_line, start_line, end_line,"
                " parent_id & ?2, binding, arity FROM symbols WHERE blob_id = ?1 ORDER BY id",
                (file.blob, _PLACE_MASK),
            )
            self._symbols[file.id] = [Definition(file, *row) for row in rows]
        return self._symbols[file.id]

    def add_former(self, path: str, symbols: Iterable[Symbol]) -> File:
        """Take in a file as it once was. No edge leads to it, but its names may still be called."""
        file = File(-1 - len(self._symbols), path, 0)
        self._symbols[file.id] = [
            Definition(file, place, *(getattr(each, field) for field in Definition._fields[2:]))
            for place, each in enumerate(symbols)
        ]
        return file

    def parent(self, symbol: Definition) -> Definition | None:
        """The symbol that encloses another."""
        return None if symbol.parent is None else self.symbols(symbol.file)[symbol.parent]

    def owners(self, file: File, lines: Collection[int]) -> list[Definition | None]:
        """The innermost symbol at each line, once. None stands for the top level."""
        owner: dict[int, Definition] = {}
        for symbol in self.symbols(file):
            for line in range(symbol.first_line, symbol.end_line + 1):
                # Of those that begin on one line, the first is the one that a reader means.
                if line not in owner or owner[line].start_line != symbol.start_line:
                    owner[line] = symbol
        return list(dict.fromkeys(owner.get(line) for line in sorted(lines)))

    def resolved(self, symbol: Definition) -> Iterator[Site]:
        """The references that were resolved to a symbol."""
        is_unrivalled = cache(partial(self.is_unrivalled, symbol))
        for number, link, arity, sites in self._edges(symbol.file.id, symbol.binding):
            if self._fits(symbol, link, arity):
                exact = is_unrivalled(arity)
                yield from self.sites(self.files[number], sites, link, exact=exact)

    def is_unrivalled(self, symbol: Definition, arity: int | None = None) -> bool:
        """Whether a reference to its binding can mean no other method, such as an overload."""
        if symbol.kind not in _CALLABLE or family_of(symbol.file.path) not in _OVERLOADING:
            return True
        rivals = self._siblings(symbol)
        if symbol.arity is not None:
            rivals += self.overridden(symbol)
        fitting = Counter(
            (each.file, each.binding)
            for each in rivals
            if each.kind == symbol.kind and self._fits(each, Link.CALLS, arity)
        )
        return max(fitting.values(), default=1) == 1

    def by_name(self, symbol: Definition) -> Iterator[Site]:
        """The calls that were not resolved, and that have a symbol's name and language."""
        family = family_of(symbol.file.path)
        for number, link, arity, sites in self._edges(None, checksum(symbol.name)):
            file = self.files.get(number)
            if file and family_of(file.path) == family and self._fits(symbol, link, arity):
                yield from self.sites(file, sites, link, exact=False)

    def sites(self, file: File, packed: str, link: int, *, exact: bool) -> Iterator[Site]:
        """Unpack the column `edges.sites`."""
        for site in map(int, packed.split(",")):
            place, line = site & _PLACE_MASK, site >> PLACE_BITS
            source = self.symbols(file)[place - 1] if place else None
            yield Site(file, self._decorated(file).get(line, source), line, link, exact)

    def namesakes(self, symbol: Definition) -> int:
        """In how many ways a symbol's name is defined outside the tests."""
        count = self._db.value(
            "SELECT count(*) FROM (SELECT DISTINCT files.id, binding FROM symbols"
            " CROSS JOIN files USING (blob_id) WHERE name = ?1 COLLATE NOCASE AND name = ?1"
            " AND worktree_id = ?2 AND NOT is_test LIMIT 100)",
            (symbol.name, self._worktree),
        )
        return int(count)

    def overridden(self, method: Definition) -> Iterator[Definition]:
        """The methods of the same name in the ancestors of a method's class."""
        owner = self.parent(method)
        if method.kind != Kind.METHOD or owner is None:
            return
        seen, pending = {owner}, [owner]
        while pending:
            for base in set(self._bases(pending.pop())) - seen:
                seen.add(base)
                pending.append(base)
                for each in self.symbols(base.file):
                    if each.parent == base.place and each.name == method.name:
                        yield each

    def importers(self, file: File) -> list[File]:
        """The files that import a file."""
        rows = self._db.rows("SELECT file_id FROM imports WHERE target_id = ?", (file.id,))
        return [self.files[number] for (number,) in rows]

    def _decorated(self, file: File) -> dict[int, Definition]:
        """The symbol below each decorator's line: it depends on that, though outside its scope."""
        if file.id not in self._preambles:
            self._preambles[file.id] = {
                line: symbol
                for symbol in self.symbols(file)
                for line in range(symbol.first_line, symbol.start_line)
            }
        return self._preambles[file.id]

    def _edges(self, target: int | None, binding: int) -> list[tuple[int, int, int | None, str]]:
        return self._db.rows(
            "SELECT id >> ?, kind, arity, sites FROM edges WHERE target_id IS ? AND binding = ?",
            (PLACE_BITS, target, binding),
        )

    def _bases(self, owner: Definition) -> Iterator[Definition]:
        first = owner.file.id << PLACE_BITS
        for target, binding, sites in self._db.rows(
            "SELECT target_id, binding, sites FROM edges WHERE id BETWEEN ? AND ? AND kind = ?",
            (first, first | _PLACE_MASK, Link.EXTENDS.value),
        ):
            if any(int(site) & _PLACE_MASK == owner.place + 1 for site in sites.split(",")):
                yield from (
                    each for each in self.symbols(self.files[target]) if each.binding == binding
                )

    def _fits(self, symbol: Definition, link: int, arity: int | None) -> bool:
        """Whether a reference can mean this one of the symbols that share a binding."""
        if symbol.kind == Kind.FIELD and link == Link.CALLS:
            return not any(each.kind == Kind.METHOD for each in self._siblings(symbol))
        return arity is None or symbol.arity in (None, arity)

    def _siblings(self, symbol: Definition) -> list[Definition]:
        return [each for each in self.symbols(symbol.file) if each.binding == symbol.binding]
