"""Where a query's words occur, in text and in paths, and how rare each of them is.

A common word occurs tens of thousands of times, so occurrences are fetched as one JSON array and
counted by `Counter`, with no Python run for each.
"""

import json
import math
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from atlas_miners.search.corpus import NO_BLOB, Corpus, File
from atlas_miners.search.query import Query
from atlas_store.database import Database

_COMMON = 2000
"""A word in more passages than this weighs so little that its repeats in one are not counted."""
_PAIR_DAMPING = 3
"""Keeps one common pair of words from counting as much as a rare one."""
_QUOTE_WORDS = 3
_ENOUGH_USES = 10
_PREFIX_LETTERS = 4
_PREFIX_STRENGTH = 0.7

_HOLDERS = "SELECT json_group_array(rowid) FROM passage_words (?)"
_OCCURRENCES = "SELECT json_group_array(doc) FROM passage_terms WHERE term = ?"
_PATHS = "SELECT term, doc, col, offset FROM path_terms WHERE term >= ? AND term <= ?"
_LAST_CHARACTER = chr(0x10FFFF)


class Postings(NamedTuple):
    """The ids of some passages in order, once for each occurrence, and their count by blob."""

    passages: list[int]
    by_blob: Counter[int]

    def within(self, file: File) -> list[int]:
        """Those of one file."""
        start = bisect_left(self.passages, file.first_passage)
        return self.passages[start : start + self.by_blob.get(file.blob, 0)]


class Term(NamedTuple):
    """A word of the query that occurs in the worktree."""

    stem: str
    weight: float
    """Its rarity. Those of a query sum to one."""
    anywhere: Postings
    in_name: Postings
    """In the name of a passage's symbol."""
    path_rarity: float
    """From 1 if it is in no path of code, down to nearly 0 if it is in every one."""


class PathWord(NamedTuple):
    """A term found in a path."""

    stem: str
    place: int | None
    """Which word of the file's name it is, or None in the folder."""
    strength: float


@dataclass(frozen=True)
class Matches:
    """All that the index says about a query's words. Passages, blobs and files go by their ids."""

    terms: dict[str, Term]
    in_path: dict[int, list[PathWord]]
    word_order: dict[int, float]
    """How much of the query's word order each blob repeats, from 0 to 1."""
    quotes: frozenset[int]
    """The passages that hold the whole query, word for word."""


def match(db: Database, corpus: Corpus, query: Query) -> Matches:
    """Look every term and every pair of words up."""
    in_path: dict[int, list[PathWord]] = defaultdict(list)
    terms = []
    for stem, word in query.terms.items():
        in_files = _in_paths(db, corpus, stem)
        for file, found in in_files:
            in_path[file].append(found)
        term = _term(db, corpus, stem, word, {file for file, _ in in_files})
        if in_files or term.anywhere.by_blob:
            terms.append(term)
    total = sum(term.weight for term in terms)
    is_quote = len(query.words) >= _QUOTE_WORDS
    return Matches(
        {term.stem: term._replace(weight=term.weight / total) for term in terms},
        dict(in_path),
        _word_order(db, corpus, query),
        frozenset(_phrase(db, corpus, *query.words).passages if is_quote else ()),
    )


def is_much_used(db: Database, corpus: Corpus, query: Query) -> bool:
    """Whether the query is one identifier of several words, with enough uses to fill a list."""
    if len(query.words) < 2 or not query.text.isidentifier():
        return False
    return _phrase(db, corpus, *query.words).by_blob.total() >= _ENOUGH_USES


def _term(db: Database, corpus: Corpus, stem: str, word: str, files: set[int]) -> Term:
    anywhere = _phrase(db, corpus, word)
    holders = anywhere.by_blob.total()
    if holders <= _COMMON and " " not in word:
        anywhere = _postings(corpus, db.value(_OCCURRENCES, (stem,)))
    in_name = _postings(corpus, db.value(_HOLDERS, (f'name: "{word}"',)))
    in_code, of_code = sum(corpus.files[file].is_code for file in files), corpus.code_files + 1
    path_rarity = math.log1p(of_code / (in_code + 1)) / math.log1p(of_code)
    return Term(stem, _rarity(holders, corpus.passages), anywhere, in_name, path_rarity)


def _word_order(db: Database, corpus: Corpus, query: Query) -> dict[int, float]:
    pairs = [counts for pair in query.pairs if (counts := _phrase(db, corpus, *pair).by_blob)]
    rarities = [_rarity(len(counts), len(corpus.by_blob)) for counts in pairs]
    shares: dict[int, float] = defaultdict(float)
    for counts, rarity in zip(pairs, rarities, strict=True):
        weight = rarity / (sum(rarities) + _PAIR_DAMPING)
        for blob, count in counts.items():
            shares[blob] += weight * count / (count + 1)
    return shares


def _phrase(db: Database, corpus: Corpus, *words: str) -> Postings:
    return _postings(corpus, db.value(_HOLDERS, (f'"{" ".join(words)}"',)))


def _postings(corpus: Corpus, ids: str) -> Postings:
    passages = sorted(json.loads(ids))
    del passages[bisect_left(passages, len(corpus.blob_of)) :]
    by_blob = Counter(map(corpus.blob_of.__getitem__, passages))
    del by_blob[NO_BLOB]
    return Postings(passages, by_blob)


def _in_paths(db: Database, corpus: Corpus, stem: str) -> list[tuple[int, PathWord]]:
    """Paths abbreviate and run words together, so `config` and `configuration` match there."""
    longest = stem + _LAST_CHARACTER if len(stem) >= _PREFIX_LETTERS else stem
    found = []
    for word, file, column, place in db.rows(_PATHS, (stem[:_PREFIX_LETTERS], longest)):
        if file in corpus.files and (word.startswith(stem) or stem.startswith(word)):
            strength = 1 if word == stem else _PREFIX_STRENGTH
            found.append((file, PathWord(stem, place if column == "name" else None, strength)))
    return found


def _rarity(holders: int, total: int) -> float:
    return math.log1p((total - holders + 0.5) / (holders + 0.5))
