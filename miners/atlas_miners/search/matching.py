"""Where a query's words occur, in text and in paths, and how much each occurrence is worth."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from atlas_miners.search.corpus import Corpus
from atlas_miners.search.query import Query
from atlas_store.database import Database

_SATURATION = 1.2
_NAME_WEIGHT = 2
_USUAL_PASSAGE = 600
_PAIR_DAMPING = 3
"""Keeps one common pair of words from counting as much as a rare one."""
_QUOTE_WORDS = 3
_PREFIX_LETTERS = 4
_PREFIX_STRENGTH = 0.7
_OUTSIDE_A_SYMBOL = 0.8
"""Such passages are mostly imports: uses, not definitions."""

_POSTINGS = """
SELECT doc, blob_id, size, symbol_id IS NULL, in_name, in_body, in_all - in_body FROM (
    SELECT doc, sum(col = 'name') AS in_name, sum(col = 'body') AS in_body, count(*) AS in_all
    FROM passage_terms WHERE term = ? GROUP BY doc
) CROSS JOIN passages ON id = doc
"""
_PHRASE = """
SELECT id, blob_id FROM passage_words (?) CROSS JOIN passages ON id = passage_words.rowid
"""
_PATHS = "SELECT term, doc, col, offset FROM path_terms WHERE term >= ? AND term <= ?"
_LAST_CHARACTER = chr(0x10FFFF)


class PathWord(NamedTuple):
    """A term found in a path."""

    term: str
    place: int | None
    """Which word of the file's name it is, or None in the folder."""
    strength: float


@dataclass
class Matches:
    """All that the index says about a query's words. Passages, blobs and files go by their ids."""

    weights: dict[str, float] = field(default_factory=dict)
    """The rarity of each term that occurs. They sum to one."""
    scores: dict[int, dict[int, float]] = field(default_factory=lambda: defaultdict(dict))
    """The BM25 of each passage, from 0 to 1, by blob."""
    counts: dict[int, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))
    """How often each term occurs, by blob."""
    in_text: dict[str, set[int]] = field(default_factory=dict)
    """The passages that hold each term."""
    in_name: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The terms in the name of each passage's symbol."""
    pairs: dict[int, float] = field(default_factory=lambda: defaultdict(float))
    """How much of the query's word order each blob repeats, from 0 to 1."""
    pairs_in_passage: dict[int, float] = field(default_factory=lambda: defaultdict(float))
    quotes: set[int] = field(default_factory=set)
    """The passages that hold the whole query, word for word."""
    in_path: dict[int, list[PathWord]] = field(default_factory=lambda: defaultdict(list))
    path_rarity: dict[str, float] = field(default_factory=dict)
    """From 1 for a term in no path of code, down to nearly 0 for one in every path."""


def match(db: Database, corpus: Corpus, query: Query) -> Matches:
    """Look every term and every pair of words up."""
    found = Matches()
    postings = {}
    for term in query.terms:
        rows = [row for row in db.rows(_POSTINGS, (term,)) if row[1] in corpus.by_blob]
        if _match_paths(db, corpus, term, found) or rows:
            postings[term] = rows
    rarity = {term: _rarity(len(rows), corpus.passages) for term, rows in postings.items()}
    for term, rows in postings.items():
        found.weights[term] = rarity[term] / sum(rarity.values())
        _score_passages(term, rows, found)
    _match_pairs(db, corpus, query, found)
    if len(query.words) >= _QUOTE_WORDS:
        found.quotes = {passage for passage, _ in _phrase(db, corpus, query.words)}
    return found


def _score_passages(term: str, rows: list[tuple[int, ...]], found: Matches) -> None:
    weight = found.weights[term]
    found.in_text[term] = {row[0] for row in rows}
    for passage, blob, size, is_outside, in_name, in_body, in_qualified in rows:
        count = 2 * (in_body + _NAME_WEIGHT * in_qualified) / (1 + size / _USUAL_PASSAGE)
        gain = weight * count / (count + _SATURATION) * (_OUTSIDE_A_SYMBOL if is_outside else 1)
        scores, counts = found.scores[blob], found.counts[blob]
        scores[passage] = scores.get(passage, 0) + gain
        counts[term] = counts.get(term, 0) + in_body
        if in_name:
            found.in_name[passage].append(term)


def _match_pairs(db: Database, corpus: Corpus, query: Query, found: Matches) -> None:
    occurring = [rows for pair in query.pairs if (rows := _phrase(db, corpus, pair))]
    by_blob = [Counter(blob for _, blob in rows) for rows in occurring]
    rarities = [_rarity(len(counts), len(corpus.by_blob)) for counts in by_blob]
    for rows, counts, rarity in zip(occurring, by_blob, rarities, strict=True):
        weight = rarity / (sum(rarities) + _PAIR_DAMPING)
        for blob, count in counts.items():
            found.pairs[blob] += weight * count / (count + 1)
        for passage, _ in rows:
            found.pairs_in_passage[passage] += weight


def _phrase(db: Database, corpus: Corpus, words: tuple[str, ...]) -> list[tuple[int, ...]]:
    rows = db.rows(_PHRASE, (f'"{" ".join(words)}"',))
    return [row for row in rows if row[1] in corpus.by_blob]


def _match_paths(db: Database, corpus: Corpus, term: str, found: Matches) -> bool:
    """Paths abbreviate and run words together, so `config` and `configuration` match there."""
    longest = term + _LAST_CHARACTER if len(term) >= _PREFIX_LETTERS else term
    holders = set()
    for word, file, column, place in db.rows(_PATHS, (term[:_PREFIX_LETTERS], longest)):
        if file in corpus.files and (word.startswith(term) or term.startswith(word)):
            strength = 1 if word == term else _PREFIX_STRENGTH
            found.in_path[file].append(
                PathWord(term, place if column == "name" else None, strength)
            )
            holders.add(file)
    in_code = sum(corpus.files[file].is_code for file in holders)
    files = corpus.code_files + 1
    found.path_rarity[term] = math.log1p(files / (in_code + 1)) / math.log1p(files)
    return bool(holders)


def _rarity(holders: int, total: int) -> float:
    return math.log1p((total - holders + 0.5) / (holders + 0.5))
