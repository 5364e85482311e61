"""Finding code: exact names first, then words and structure, with vectors as one more voice."""

from dataclasses import dataclass
from functools import cache

from atlas_miners.index import Index
from atlas_miners.search.candidates import Candidate, Ranker
from atlas_miners.search.corpus import corpus_of
from atlas_miners.search.exact import named
from atlas_miners.search.matching import Matches, is_much_used, match
from atlas_miners.search.query import Query
from atlas_miners.search.similarity import Similar, similar_to
from atlas_miners.search.snippets import Line, snippet, stems_in
from atlas_miners.sources import source_of
from atlas_miners.vectors.embedder import Embedder

_NO_WORDS = "Only letters and digits are indexed. `git grep -F` finds punctuation."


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
    exact, stems = named(index.db, corpus, query.text), query.terms
    if exact and is_much_used(index.db, corpus, query):
        query = query.as_a_whole()
    found = match(index.db, corpus, query)
    similar = Similar({}, [])
    if embedder:
        doubt = 0 if exact else _unknown_share(query, found)
        similar = similar_to(index, embedder, query.text, doubt)
    likeness = "similar meaning" if embedder and embedder.knows_meaning else "similar spelling"
    weights = {stem: found.terms[stem].weight if stem in found.terms else 1 for stem in stems}

    @cache
    def lines_of(path: str) -> list[str]:
        return source_of(index, path).decode(errors="replace").split("\n")

    def hit(candidate: Candidate) -> Hit:
        file, at = candidate.file, candidate.passage
        shown = snippet(lines_of(file.path), at, weights)
        why = _why(candidate, query, found) + [likeness] * (at.id in similar.passages)
        return Hit(file.path, at.start_line, at.end_line, at.symbol, at.kind, why, shown)

    best = Ranker(index.db, corpus, query, found, similar.passages).best(exact, limit)
    notes = similar.notes if best or query.words else [_NO_WORDS]
    return Found([hit(each) for each in best], notes)


def _unknown_share(query: Query, found: Matches) -> float:
    known = sum(bool(term.anywhere.by_blob) for term in found.terms.values())
    return 1 - known / len(query.terms) if query.terms else 0


def _why(candidate: Candidate, query: Query, found: Matches) -> list[str]:
    if candidate.is_exact:
        return ["exact name" if candidate.passage.symbol else "exact path"]
    held = {each.term.stem for each in candidate.held}
    in_name = {each.term.stem for each in candidate.held if each.in_name}
    in_name.update(stems_in(candidate.passage.symbol or "", held))
    places = {
        "name": in_name,
        "path": {each.stem for each in found.in_path.get(candidate.file.id, ())},
        "text": held - in_name,
    }
    return ["whole phrase"] * (candidate.passage.id in found.quotes) + [
        f"{place}: {' '.join(word for stem, word in query.terms.items() if stem in stems)}"
        for place, stems in places.items()
        if stems
    ]
