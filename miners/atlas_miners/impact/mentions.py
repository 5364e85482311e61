"""Every other mention of the symbols that were asked about.

A sync records calls, bases and the commonest uses. To record each read of a constant, a field or a
property would double its cost, so the files that hold such a name are read again when it is asked
about.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from atlas_miners.impact.graph import Definition, Graph, Site
from atlas_miners.index import Index
from atlas_miners.index.content import digest_of, reader_of
from atlas_miners.index.edges import linker_of
from atlas_miners.index.files import File
from atlas_miners.sources import source_of
from atlas_miners.standing import family_of
from atlas_miners.syntax.extraction import extract
from atlas_miners.syntax.facts import Link, checksum
from atlas_miners.syntax.languages import language_of

MAX_BYTES = 2_000_000
"""How much source is parsed again for one question."""


def mentions(
    index: Index, graph: Graph, symbols: Collection[Definition]
) -> tuple[dict[Definition, list[Site]], bool]:
    """Where each symbol is named, and whether every file that may name one was read."""
    found: dict[Definition, list[Site]] = defaultdict(list)
    names = {symbol.name for symbol in symbols}
    linker = linker_of(
        index.db, index.worktree, {f.path: (f.id, f.blob) for f in graph.files.values()}
    )
    budget = MAX_BYTES
    for file, content in _holders(index, graph, symbols):
        budget -= len(content)
        if budget < 0:
            return found, False
        language = language_of(file.path)
        assert language is not None
        links = linker.link(file.path, language.family, extract(content, language, names))
        for (path, binding, link, _), sites in links.edges.items():
            for symbol in symbols:
                exact = (path, binding) == (symbol.file.path, symbol.binding)
                if link == Link.CALLS and (
                    exact or (path, binding) == (None, checksum(symbol.name))
                ):
                    # A mention has no arguments by which to tell overloads apart.
                    sure = exact and graph.is_unrivalled(symbol)
                    found[symbol] += graph.sites(file, sites, Link.USES.value, exact=sure)
    return found, True


def _holders(
    index: Index, graph: Graph, symbols: Collection[Definition]
) -> Iterator[tuple[File, bytes]]:
    """The files that hold one of the names other than in a call, the nearest first."""
    own = {symbol.file for symbol in symbols}
    near = {importer for file in own for importer in graph.importers(file)}
    families = {family_of(file.path) for file in own}
    names = sorted({re.escape(symbol.name.encode()) for symbol in symbols})
    named = re.compile(rb"(?:%s)(?![\w(])" % b"|".join(names))
    for file in sorted(graph.files.values(), key=lambda f: (f not in own, f not in near, f.path)):
        if family_of(file.path) in families:
            content = source_of(index, file.path)
            if named.search(content) and _is_as_indexed(index, file, content):
                yield file, content


def _is_as_indexed(index: Index, file: File, content: bytes) -> bool:
    digest = digest_of(reader_of(file.path), content)
    return bool(index.db.value("SELECT digest = ? FROM blobs WHERE id = ?", (digest, file.blob)))
