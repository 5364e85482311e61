"""What counts for a result, and by how much. There is no I/O here."""

import math
from operator import mul
from typing import NamedTuple

from atlas_miners.index.passages import split_path
from atlas_miners.search.corpus import Corpus, File
from atlas_miners.search.matching import Matches
from atlas_miners.search.query import Query, meaningful, words_of
from atlas_miners.syntax.facts import VALUES, Kind

_FILE_SATURATION = 4
_LENGTH_DISCOUNT = 0.75
_SMALLEST_SIZE = 200


class Passage(NamedTuple):
    """A run of lines, and the definition that it belongs to."""

    id: int
    blob: int
    first_line: int
    last_line: int
    symbol: str | None
    kind: str | None
    start_line: int
    end_line: int


class FileEvidence(NamedTuple):
    """What speaks for a file. The first five are shares of the query, from 0 to 1."""

    words: float
    word_order: float
    name_covered: float
    """How much of the file's name the query accounts for."""
    name_weight: float
    """The same, counted more where those are the query's rare words."""
    folder: float
    importers: float
    size: float
    unasked_test: float
    asked_test: float
    not_code: float
    generated: float


class PassageEvidence(NamedTuple):
    """What speaks for a passage, each from 0 to 1."""

    words: float
    word_order: float
    whole_name: float
    """The share of the query that spells out the definition's whole name."""
    quoted: float
    similarity: float


FILE_WEIGHTS = FileEvidence(
    words=2,
    word_order=3,
    name_covered=1.2,
    name_weight=3.4,
    folder=6.5,
    importers=0.45,
    size=0.3,
    unasked_test=-1.5,
    asked_test=1.5,
    not_code=-1.5,
    generated=-2,
)
PASSAGE_WEIGHTS = PassageEvidence(words=7, word_order=1, whole_name=1.5, quoted=3, similarity=2)
REPEAT_PENALTY = 1.0
"""For each better result from the same file, so that one file does not fill the list."""


def weigh(evidence: tuple[float, ...], weights: tuple[float, ...]) -> float:
    """The score of some evidence."""
    return float(sum(map(mul, evidence, weights)))


def file_evidence(file: File, corpus: Corpus, query: Query, found: Matches) -> FileEvidence:
    """What the query's words and the file's place in the project say."""
    damping = _FILE_SATURATION * (1 + _LENGTH_DISCOUNT * (file.size / corpus.mean_size - 1))
    counts = found.counts.get(file.blob, {})
    size = math.log((file.size + _SMALLEST_SIZE) / (corpus.mean_size + _SMALLEST_SIZE))
    return FileEvidence(
        sum(found.weights[term] * count / (count + damping) for term, count in counts.items()),
        found.pairs.get(file.blob, 0),
        *_path_evidence(file, found),
        math.log1p(file.importers),
        size if file.is_code else min(size, 0),
        file.is_test and not query.is_about_tests,
        file.is_test and query.is_about_tests,
        not file.is_code,
        file.is_generated,
    )


def passage_evidence(passage: Passage, found: Matches, similarity: float) -> PassageEvidence:
    """What the query's words and its vector say."""
    named = found.in_name.get(passage.id, [])
    is_whole = (
        named
        and passage.kind not in (*VALUES, Kind.MODULE)
        and len(named) >= len(set(meaningful(words_of((passage.symbol or "").rpartition(".")[2]))))
    )
    return PassageEvidence(
        found.scores.get(passage.blob, {}).get(passage.id, 0),
        found.pairs_in_passage.get(passage.id, 0),
        sum(found.weights[term] for term in named) if is_whole else 0,
        passage.id in found.quotes,
        similarity,
    )


def _path_evidence(file: File, found: Matches) -> tuple[float, float, float]:
    if file.id not in found.in_path:
        return 0, 0, 0
    places: dict[int, float] = {}
    in_name: dict[str, float] = {}
    in_folder: dict[str, float] = {}
    for term, place, strength in found.in_path[file.id]:
        terms = in_folder if place is None else in_name
        terms[term] = max(terms.get(term, 0), strength)
        if place is not None:
            places[place] = max(places.get(place, 0), strength)
    covered = places and sum(places.values()) / max(len(words_of(split_path(file.path)[1])), 1)
    weight = sum(found.weights[term] * strength for term, strength in in_name.items())
    folder = sum(found.path_rarity[t] * each for t, each in in_folder.items() if t not in in_name)
    return covered or 0, (covered or 0) * math.sqrt(weight), folder / math.sqrt(len(found.weights))
