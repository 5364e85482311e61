"""Spreading outwards from changed lines to their callers, and on to the tests."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from atlas_miners.impact.findings import Caller, Impact, Subject
from atlas_miners.impact.graph import Definition, Graph, Origin, Site
from atlas_miners.impact.mentions import mentions
from atlas_miners.index import Index
from atlas_miners.index.files import File, find_file
from atlas_miners.links.workspace import folder_of
from atlas_miners.roles import is_runnable_test
from atlas_miners.standing import family_of
from atlas_miners.syntax.facts import TYPES, Kind, Link

DEFAULT_DEPTH = 3
MAX_NAMESAKES = 3
"""A name that is defined more often says little, so its guesses must come from near by."""
MAX_MENTIONED = 50
"""Of more symbols than this, only what a sync records is followed."""

_CONSTRUCTORS = {"__init__", "constructor", "initialize"}


class _Step(NamedTuple):
    file: File
    symbol: Definition | None
    exact: bool
    listed: bool
    """Whether only references led here. Looser ties serve to find tests, and are no callers."""


def impact(
    index: Index, lines: Mapping[str, Collection[int]], depth: int = DEFAULT_DEPTH
) -> Impact:
    """The callers of some lines up to `depth`, and their tests. Unindexed paths are passed over."""
    graph = Graph(index)
    origins = [
        Origin(file, symbol)
        for path, numbers in sorted(lines.items())
        if family_of(path) and (file := find_file(index, path))
        for symbol in graph.owners(file, numbers)
    ]
    return spread_from(index, graph, origins, depth)


def spread_from(index: Index, graph: Graph, origins: Iterable[Origin], depth: int) -> Impact:
    """The callers of some symbols up to `depth`, and their tests."""
    starts = [_Step(*each, exact=True, listed=True) for each in dict.fromkeys(origins)]
    subjects = tuple(
        Subject(file.path, symbol.start_line, symbol.qualified, file.id not in graph.files)
        if symbol
        else Subject(file.path, 1, None, file.id not in graph.files)
        for file, symbol, *_ in starts
    )
    symbols = [step.symbol for step in starts if step.symbol]
    mentioned, complete = (
        mentions(index, graph, symbols) if 0 < len(symbols) <= MAX_MENTIONED else ({}, not symbols)
    )
    spread = _Spread(graph, mentioned, depth)
    spread.run(starts)
    callers = sorted(spread.callers.values(), key=lambda c: (c.depth, not c.exact, c.path, c.line))
    tests = sorted(spread.tests, key=lambda path: (spread.tests[path], path))
    guessed = tuple(path for path in tests if spread.tests[path][0])
    return Impact(subjects, tuple(callers), tuple(tests), guessed, spread.omitted, complete)


class _Spread:
    """A breadth-first search. A symbol is visited again only if it is reached in a better way."""

    def __init__(
        self, graph: Graph, mentioned: Mapping[Definition, list[Site]], depth: int
    ) -> None:
        self.callers: dict[tuple[File, Definition | None], Caller] = {}
        self.tests: dict[str, tuple[bool, int]] = {}
        """Whether each is a guess, and its distance."""
        self.omitted = 0
        self._graph = graph
        self._mentioned = mentioned
        self._max_depth = depth
        self._depth = 0
        self._fixtures: set[File] = set()

    def run(self, starts: list[_Step]) -> None:
        best: dict[tuple[File, Definition | None], tuple[bool, bool]] = {}
        level = starts
        while level:
            following: list[_Step] = []
            for step in sorted(level, key=lambda each: each[2:], reverse=True):
                if best.get(step[:2], ()) < step[2:]:
                    best[step[:2]] = step[2:]
                    if step.file.id in self._graph.files:
                        self._note_tests(step)
                    following += self._next(step)
            level = following
            self._depth += 1
        for start in starts:
            if start.symbol:
                self.callers.pop(start[:2], None)

    def _next(self, step: _Step) -> Iterator[_Step]:
        if step.symbol is None:
            # A change to the top level of a module runs in whatever imports it, however far away.
            for importer in self._graph.importers(step.file):
                if not step.listed or not self._depth or is_runnable_test(importer.path):
                    yield _Step(importer, None, exact=False, listed=False)
            return
        listed = step.listed and self._depth < self._max_depth
        for site in self._sites(step.symbol, step):
            exact = step.exact and site.exact
            if listed:
                self._note_caller(site, step.symbol, exact=exact)
            yield _Step(site.file, site.source, exact, listed or site.source is None)
        if holder := self._holder(step.symbol):
            yield _Step(step.file, holder, exact=False, listed=False)

    def _sites(self, symbol: Definition, step: _Step) -> Iterator[Site]:
        graph = self._graph
        recorded = list(graph.resolved(symbol))
        yield from recorded
        mentioned = self._mentioned.get(symbol, ())
        yield from (site for site in mentioned if site.exact)
        # Guesses are made from what is certain only, or they would soon cover everything.
        if not step.exact or symbol.name in _CONSTRUCTORS:
            return
        for base in graph.overridden(symbol):
            yield from (site._replace(exact=False) for site in graph.resolved(base))
        parent = graph.parent(symbol)
        if parent is None or parent.kind not in (Kind.FUNCTION, Kind.METHOD):
            unsure = [site for site in mentioned if not site.exact and symbol.arity is None]
            yield from self._plausible(symbol, [*graph.by_name(symbol), *unsure])

    def _plausible(self, symbol: Definition, guesses: list[Site]) -> Iterable[Site]:
        if not guesses or self._graph.namesakes(symbol) <= MAX_NAMESAKES:
            return guesses
        near = {symbol.file, *self._graph.importers(symbol.file)}
        if family_of(symbol.file.path) in ("go", "java"):
            folder = folder_of(symbol.file.path)
            near.update(site.file for site in guesses if folder_of(site.file.path) == folder)
        if not self._depth:
            self.omitted += len({site[:3] for site in guesses if site.file not in near})
        return [site for site in guesses if site.file in near]

    def _holder(self, symbol: Definition) -> Definition | None:
        """The symbol whose users run this one without naming it."""
        parent = self._graph.parent(symbol)
        if parent is None or parent.kind == Kind.MODULE:
            return None
        is_special = symbol.name.startswith("__") and symbol.name not in _CONSTRUCTORS
        return (
            parent if parent.kind not in TYPES or symbol.kind == Kind.FIELD or is_special else None
        )

    def _note_caller(self, site: Site, target: Definition, *, exact: bool) -> None:
        name = site.source.qualified if site.source else None
        link = Link(site.link).name.lower()
        new = Caller(
            site.file.path, site.line, name, self._depth + 1, exact, link, target.qualified
        )
        known = self.callers.setdefault(site[:2], new)
        self.callers[site[:2]] = min(known, new, key=_weakness)

    def _note_tests(self, step: _Step) -> None:
        path, symbol = step.file.path, step.symbol
        # Rust keeps unit tests in a module of the file that they test.
        inline = (
            path.endswith(".rs")
            and symbol
            and {"tests", "test"} & {*symbol.qualified.split(".")[:-1]}
        )
        if inline or is_runnable_test(path):
            self._note_test(path, exact=step.exact)
        elif path.rpartition("/")[2] == "conftest.py" and step.file not in self._fixtures:
            # pytest hands fixtures to the tests below without any import.
            self._fixtures.add(step.file)
            folder = folder_of(path)
            for _, other, _ in self._graph.files.values():
                if other.startswith(folder) and other.endswith(".py") and is_runnable_test(other):
                    self._note_test(other, exact=False)

    def _note_test(self, path: str, *, exact: bool) -> None:
        distance = (not exact, self._depth)
        self.tests[path] = min(distance, self.tests.get(path, distance))


def _weakness(caller: Caller) -> tuple[bool, int, bool, int, str]:
    return not caller.exact, caller.depth, caller.link == "uses", caller.line, caller.target
