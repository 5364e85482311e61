"""From matches to scored passages. Every matching file is scored roughly, the best ones in full."""

import heapq
import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from atlas_miners.search.corpus import Corpus, File
from atlas_miners.search.exact import Named, file_head
from atlas_miners.search.matching import Matches
from atlas_miners.search.query import Query
from atlas_miners.search.ranking import (
    PASSAGE_WORDS,
    QUOTED,
    REPEAT_PENALTY,
    SIMILAR,
    Held,
    Passage,
    file_scores,
    passage_score,
    share,
)
from atlas_store.database import Database

_LINES_WEIGHT = 0.3
_FILES_IN_FULL = 30
_PASSAGES_OF_A_FILE = 6
_PASSAGES = """
SELECT passages.id, passages.blob_id, size, passages.start_line, passages.end_line, qualified, kind,
    coalesce(symbols.start_line, passages.start_line), coalesce(symbols.end_line, passages.end_line)
FROM json_each(?) CROSS JOIN passages ON passages.id = value
LEFT JOIN symbols ON symbols.id = symbol_id
"""


class Candidate(NamedTuple):
    """A passage of a file, with its score."""

    score: float
    file: File
    passage: Passage
    held: tuple[Held, ...] = ()
    is_exact: bool = False

    @property
    def place(self) -> tuple[str, int, str]:
        """What tells results apart. The passages of one definition are one result."""
        return self.file.path, self.passage.start_line, self.passage.symbol or ""


class Ranker:
    """All that is known about one query."""

    def __init__(
        self,
        db: Database,
        corpus: Corpus,
        query: Query,
        found: Matches,
        similar: Mapping[int, float],
    ) -> None:
        """`similar` holds the passages that the vectors bring, each with its strength."""
        self._db, self._corpus, self._query, self._found = db, corpus, query, found
        self._file_scores = file_scores(corpus, query, found)
        self._bonuses: dict[int, dict[int, float]] = defaultdict(dict)
        """By blob and passage, what counts besides single words."""
        for passage in found.quotes | similar.keys():
            bonus = QUOTED * (passage in found.quotes) + SIMILAR * similar.get(passage, 0)
            if blob := corpus.blob_of[passage]:
                self._bonuses[blob][passage] = bonus

    def best(self, named: list[Named], limit: int) -> list[Candidate]:
        """What the query names, and only then the rest by score."""
        exact = sorted(
            ((each.tier, self._exact(each)) for each in named),
            key=lambda pair: (pair[0], -pair[1].score, pair[1].place),
        )
        chosen = {candidate.place: candidate for _, candidate in exact}
        shown = Counter(candidate.file.id for candidate in chosen.values())
        rest = []
        for candidate in _by_score(self._candidates(max(limit, _FILES_IN_FULL))):
            if chosen.setdefault(candidate.place, candidate) is candidate:
                penalty = REPEAT_PENALTY * shown[candidate.file.id]
                rest.append(candidate._replace(score=candidate.score - penalty))
                shown[candidate.file.id] += 1
        return [*(each for each in chosen.values() if each.is_exact), *_by_score(rest)][:limit]

    def _exact(self, named: Named) -> Candidate:
        """Of two definitions of one name, that which says more comes first."""
        lines = named.passage.end_line - named.passage.start_line + 1
        score = self._file_scores[named.file.id] + _LINES_WEIGHT * math.log(lines)
        return Candidate(score, named.file, named.passage, is_exact=True)

    def _candidates(self, count: int) -> list[Candidate]:
        """The best few passages of each of the most promising files."""
        leading = {file: self._leading(file) for file in self._shortlist(count)}
        passages = self._passages(each for some in leading.values() for each in some)
        found = []
        for file, some in leading.items():
            base, bonuses = self._file_scores[file.id], self._bonuses[file.blob]
            for each, held in some.items():
                score = passage_score(passages[each], held, self._query) + bonuses.get(each, 0)
                found.append(Candidate(base + score, file, passages[each], held))
            if not some:
                found.append(Candidate(base, file, file_head(file)))
        return found

    def _shortlist(self, count: int) -> list[File]:
        """A file is hoped to have all the words that it holds in one passage."""
        hopes = defaultdict(float, {b: max(each.values()) for b, each in self._bonuses.items()})
        for term in self._found.terms.values():
            hope = PASSAGE_WORDS * term.weight * share(1)
            for blob in term.anywhere.by_blob:
                hopes[blob] += hope
        files, scores = self._corpus.files, self._file_scores
        rough = {file: (-scores[file], files[file].path) for file in self._found.in_path}
        for blob, hope in hopes.items():
            for file in self._corpus.by_blob[blob]:
                rough[file.id] = (-scores[file.id] - hope, file.path)
        return [files[file] for file in heapq.nsmallest(count, rough, key=rough.__getitem__)]

    def _leading(self, file: File) -> dict[int, tuple[Held, ...]]:
        """The passages of a file that lead before their sizes and names are looked up."""
        counted = [
            (term, Counter(term.anywhere.within(file)), set(term.in_name.within(file)))
            for term in self._found.terms.values()
            if file.blob in term.anywhere.by_blob
        ]
        rough = defaultdict(float, self._bonuses[file.blob])
        for term, counts, named in counted:
            for each, times in counts.items():
                rough[each] += PASSAGE_WORDS * term.weight * (1 if each in named else share(times))
        best = sorted(sorted(rough), key=rough.__getitem__, reverse=True)[:_PASSAGES_OF_A_FILE]
        return {
            each: tuple(Held(t, c[each], each in named) for t, c, named in counted if each in c)
            for each in best
        }

    def _passages(self, ids: Iterable[int]) -> dict[int, Passage]:
        rows = self._db.rows(_PASSAGES, (json.dumps(list(ids)),))
        return {row[0]: Passage._make(row) for row in rows}


def _by_score(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda each: (-each.score, each.place))
