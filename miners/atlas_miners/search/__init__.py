"""Finding code: exact names first, then words and structure, with vectors as one more voice."""

from dataclasses import dataclass
from functools import cache

from atlas_miners.index import Index
from atlas_miners.index.content import LeftOutError, read_source
from atlas_miners.search.candidates import Candidate, Ranker
from atlas_miners.search.corpus import corpus_of
from atlas_miners.search.exact import named
from atlas_miners.search.matching import match
from atlas_miners.search.query import Query
from atlas_miners.search.similarity import Similar, similar_to
from atlas_miners.search.snippets import Line, snippet
from atlas_miners.vectors.embedder import Embedder
from atlas_miners.vectors.filling import MAX_SOURCE_BYTES


@dataclass(frozen=True)
class Hit:
    """A definition, or else a run of lines, that matches a query."""

    path: str
    start_line: int
    end_line: int
    symbol: str | None
    kind: str | None
    why: list[str]
    snippet: list[Line]


@dataclass(frozen=True)
class Found:
    """The answer to a query."""

    results: list[Hit]
    """Best first."""
    notes: list[str]
    """What made the answer less than it could be."""


def search(index: Index, text: str, limit: int, embedder: Embedder | None = None) -> Found:
    """The best `limit` places for a name or for some words."""
    query, corpus = Query.parse(text), corpus_of(index)
    exact, found = named(index.db, corpus, query.text), match(index.db, corpus, query)
    unknown = [word for term, word in query.terms.items() if not found.in_text.get(term)]
    similar = Similar({}, [])
    if embedder and (embedder.knows_meaning or (unknown and not exact)):
        similar = similar_to(index, embedder, query.text)
    ranker = Ranker(index.db, corpus, query, found, similar.passages)
    likeness = "similar meaning" if embedder and embedder.knows_meaning else "similar spelling"

    @cache
    def lines_of(path: str) -> list[str]:
        try:
            content = read_source(str(index.repo.root), path, MAX_SOURCE_BYTES)
        except (LeftOutError, OSError):
            return []
        return content.decode(errors="replace").split("\n")

    def hit(candidate: Candidate) -> Hit:
        file, at = candidate.file, candidate.passage
        shown = snippet(lines_of(file.path), at, found.weights)
        why = _why(candidate, ranker) + [likeness] * (at.id in similar.passages)
        return Hit(file.path, at.start_line, at.end_line, at.symbol, at.kind, why, shown)

    return Found([hit(each) for each in ranker.best(exact, limit)], similar.notes)


def _why(candidate: Candidate, ranker: Ranker) -> list[str]:
    found, passage = ranker.found, candidate.passage.id
    if candidate.is_exact:
        return ["exact name" if candidate.passage.symbol else "exact path"]
    in_name = set(found.in_name.get(passage, ()))
    places = {
        "name": in_name,
        "path": {each.term for each in found.in_path.get(candidate.file.id, ())},
        "text": {term for term, holders in found.in_text.items() if passage in holders} - in_name,
    }
    return ["whole phrase"] * (passage in found.quotes) + [
        f"{place}: {' '.join(word for term, word in ranker.query.terms.items() if term in terms)}"
        for place, terms in places.items()
        if terms
    ]
