"""What counts for a result, and by how much. There is no I/O here.

A result's score is that of its file plus that of its passage. `python -m evals.search_quality`
shows what a change to a weight does.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from atlas_miners.index.passages import split_path
from atlas_miners.search.corpus import Corpus, File
from atlas_miners.search.matching import Matches, PathWord, Term
from atlas_miners.search.query import Query, meaningful, words_of
from atlas_miners.standing import is_aside
from atlas_miners.syntax.facts import VALUES, Kind

# What a file or a passage gains if the whole query is there.
_FILE_WORDS = 3
_WORD_ORDER = 3
_DEFINED_NAMES = 1.5
_FILE_NAME = 3.5
_FOLDER = 6
PASSAGE_WORDS = 6
_WHOLE_NAME = 2
QUOTED = 3
SIMILAR = 1
# What a file gains or loses whatever the query. The first two are for a logarithm.
_IMPORTERS = 0.45
_SIZE = 0.15
_BESIDE_THE_PRODUCT = -2
REPEAT_PENALTY = 1
"""For each better result from the same file, so that one file does not fill the list."""

_FILE_SATURATION = 4
_PASSAGE_SATURATION = 1.2
_LENGTH_DISCOUNT = 0.75
_SMALLEST_FILE = 200
_USUAL_PASSAGE = 600
_OUTSIDE_A_SYMBOL = 0.8
"""Such passages are mostly imports: uses, not definitions."""


class Passage(NamedTuple):
    """A run of lines, and the definition that it belongs to."""

    id: int
    blob: int
    size: int
    first_line: int
    last_line: int
    symbol: str | None
    kind: str | None
    start_line: int
    end_line: int

    @property
    def is_inline_test(self) -> bool:
        """Rust keeps tests in a module of the file that they test."""
        return (self.symbol or "").startswith("tests.")


class Held(NamedTuple):
    """How a passage holds a term."""

    term: Term
    times: int
    in_name: bool


def is_beside_the_product(file: File) -> bool:
    """Whether a file is a test, an example, vendored, generated or no code at all."""
    return file.is_test or file.is_generated or not file.is_code or is_aside(file.path)


def file_scores(corpus: Corpus, query: Query, found: Matches) -> dict[int, float]:
    """By id, the score of every file. Those that the query does not touch have their standing."""
    scores = _standings(corpus, query.is_about_tests).copy()
    for blob, score in _text_scores(corpus, found).items():
        for file in corpus.by_blob[blob]:
            scores[file.id] += score
    for file_id, words in found.in_path.items():
        scores[file_id] += _path_score(corpus.files[file_id].path, words, found.terms)
    return scores


def passage_score(passage: Passage, held: Sequence[Held], query: Query) -> float:
    """BM25, and more if the query spells out the definition's whole name."""
    damping = _PASSAGE_SATURATION * (1 + passage.size / _USUAL_PASSAGE) / 2
    words = sum(each.term.weight * share(each.times + each.in_name, damping) for each in held)
    score = PASSAGE_WORDS * words * (1 if passage.symbol else _OUTSIDE_A_SYMBOL)
    named = [each.term.weight for each in held if each.in_name]
    if named and passage.kind not in (*VALUES, Kind.MODULE):
        name = (passage.symbol or "").rpartition(".")[2]
        score += _WHOLE_NAME * sum(named) * (len(named) >= len(set(meaningful(words_of(name)))))
    return score + _BESIDE_THE_PRODUCT * (passage.is_inline_test and not query.is_about_tests)


def share(times: int, damping: float = _PASSAGE_SATURATION) -> float:
    """From 0 to 1: each further occurrence of a word says less."""
    return times / (times + damping)


@lru_cache(2)
def _standings(corpus: Corpus, tests_are_wanted: bool) -> dict[int, float]:
    def standing(file: File) -> float:
        size = math.log((file.size + _SMALLEST_FILE) / (corpus.mean_size + _SMALLEST_FILE))
        is_wanted = tests_are_wanted and file.is_test and file.is_code
        return (
            _IMPORTERS * math.log1p(file.importers)
            + _SIZE * (size if file.is_code else min(size, 0))
            + _BESIDE_THE_PRODUCT * (not is_wanted and is_beside_the_product(file))
        )

    return {file.id: standing(file) for file in corpus.files.values()}


@lru_cache(1)
def _dampings(corpus: Corpus) -> dict[int, float]:
    return {
        file.blob: _FILE_SATURATION * (1 + _LENGTH_DISCOUNT * (file.size / corpus.mean_size - 1))
        for file in corpus.files.values()
    }


def _text_scores(corpus: Corpus, found: Matches) -> dict[int, float]:
    """By blob: BM25 over the whole text and over the names that it defines, and word order."""
    dampings = _dampings(corpus)
    scores = defaultdict(float, {b: _WORD_ORDER * each for b, each in found.word_order.items()})
    for term in found.terms.values():
        words, names = _FILE_WORDS * term.weight, _DEFINED_NAMES * term.weight
        for blob, count in term.anywhere.by_blob.items():
            scores[blob] += words * count / (count + dampings[blob])
        for blob, count in term.in_name.by_blob.items():
            scores[blob] += names * count / (count + 1)
    return scores


def _path_score(path: str, words: Sequence[PathWord], terms: Mapping[str, Term]) -> float:
    """A file's name counts by how much of it the query accounts for, and with how rare words."""
    places: dict[int, float] = {}
    in_name: dict[str, float] = {}
    in_folder: dict[str, float] = {}
    for stem, place, strength in words:
        stems = in_folder if place is None else in_name
        stems[stem] = max(stems.get(stem, 0), strength)
        if place is not None:
            places[place] = max(places.get(place, 0), strength)
    folder = sum(terms[s].path_rarity * each for s, each in in_folder.items() if s not in in_name)
    score = _FOLDER * folder / math.sqrt(len(terms))
    if places:
        covered = sum(places.values()) / max(len(words_of(split_path(path)[1])), 1)
        weight = sum(terms[stem].weight * strength for stem, strength in in_name.items())
        score += covered * (1 + _FILE_NAME * math.sqrt(weight))
    return score
