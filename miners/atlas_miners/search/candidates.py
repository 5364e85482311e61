"""From matches to scored passages. Every matching file is scored roughly, the best ones in full."""

import heapq
import json
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from atlas_miners.search.corpus import Corpus, File
from atlas_miners.search.exact import Named, file_head
from atlas_miners.search.matching import Matches
from atlas_miners.search.query import Query
from atlas_miners.search.ranking import (
    FILE_WEIGHTS,
    PASSAGE_WEIGHTS,
    REPEAT_PENALTY,
    Passage,
    file_evidence,
    passage_evidence,
    weigh,
)
from atlas_store.database import Database

_LINES_WEIGHT = 0.3
_FILES_IN_FULL = 40
_PASSAGES_OF_A_FILE = 8
_PASSAGES = """
SELECT passages.id, passages.blob_id, passages.start_line, passages.end_line, qualified, kind,
    coalesce(symbols.start_line, passages.start_line), coalesce(symbols.end_line, passages.end_line)
FROM json_each(?) CROSS JOIN passages ON passages.id = value
LEFT JOIN symbols ON symbols.id = symbol_id
"""


class Candidate(NamedTuple):
    """A passage of a file, with its score."""

    score: float
    file: File
    passage: Passage
    is_exact: bool = False

    @property
    def place(self) -> tuple[str, int, str]:
        """What tells results apart. The passages of one definition are one result."""
        return self.file.path, self.passage.start_line, self.passage.symbol or ""


class Ranker(NamedTuple):
    """All that is known about one query."""

    db: Database
    corpus: Corpus
    query: Query
    found: Matches
    similar: dict[int, float]
    """From 0 to 1, for the passages that the vectors bring."""

    def best(self, named: list[Named], limit: int) -> list[Candidate]:
        """What the query names, and only then the rest by score."""
        exact = sorted(
            ((each.tier, self._exact(each)) for each in named),
            key=lambda pair: (pair[0], -pair[1].score, pair[1].place),
        )
        chosen = {candidate.place: candidate for _, candidate in exact}
        shown: dict[int, int] = defaultdict(int)
        for candidate in chosen.values():
            shown[candidate.file.id] += 1
        rest = []
        for candidate in _by_score(self.candidates(max(limit, _FILES_IN_FULL))):
            if chosen.setdefault(candidate.place, candidate) is candidate:
                penalty = REPEAT_PENALTY * shown[candidate.file.id]
                rest.append(candidate._replace(score=candidate.score - penalty))
                shown[candidate.file.id] += 1
        return [*(each for each in chosen.values() if each.is_exact), *_by_score(rest)][:limit]

    def candidates(self, files: int) -> list[Candidate]:
        """The best few passages of each of the most promising files."""
        rough = self._rough_scores()
        matching = {file for blob in rough for file in self.corpus.by_blob.get(blob, ())}
        matching.update(self.corpus.files[file] for file in self.found.in_path)
        scores = {file: self._file_score(file) for file in matching}
        tops = {blob: max(each.values()) for blob, each in rough.items()}
        shortlist = heapq.nsmallest(
            files, scores, key=lambda file: (-scores[file] - tops.get(file.blob, 0), file.path)
        )
        passages: dict[int, list[Passage]] = defaultdict(list)
        wanted = (_leading(rough.get(blob, {})) for blob in {file.blob for file in shortlist})
        for passage in self._passages(each for some in wanted for each in some):
            passages[passage.blob].append(passage)
        return [
            Candidate(scores[file] + self._passage_score(passage), file, passage)
            for file in shortlist
            for passage in passages.get(file.blob) or [file_head(file)]
        ]

    def _rough_scores(self) -> dict[int, dict[int, float]]:
        """By blob and passage, the part of the score that needs no look-up."""
        rough = {
            blob: {
                passage: PASSAGE_WEIGHTS.words * score
                + PASSAGE_WEIGHTS.quoted * (passage in self.found.quotes)
                for passage, score in scores.items()
            }
            for blob, scores in self.found.scores.items()
        }
        for passage in self._passages(self.similar):
            scores = rough.setdefault(passage.blob, {})
            gain = PASSAGE_WEIGHTS.similarity * self.similar[passage.id]
            scores[passage.id] = scores.get(passage.id, 0) + gain
        return rough

    def _exact(self, named: Named) -> Candidate:
        """Of two definitions of one name, that which says more comes first."""
        lines = named.passage.end_line - named.passage.start_line + 1
        score = self._file_score(named.file) + _LINES_WEIGHT * math.log(lines)
        return Candidate(score, named.file, named.passage, is_exact=True)

    def _file_score(self, file: File) -> float:
        return weigh(file_evidence(file, self.corpus, self.query, self.found), FILE_WEIGHTS)

    def _passage_score(self, passage: Passage) -> float:
        evidence = passage_evidence(passage, self.found, self.similar.get(passage.id, 0))
        return weigh(evidence, PASSAGE_WEIGHTS)

    def _passages(self, ids: Iterable[int]) -> list[Passage]:
        return list(map(Passage._make, self.db.rows(_PASSAGES, (json.dumps(list(ids)),))))


def _leading(scores: dict[int, float]) -> list[int]:
    return heapq.nsmallest(_PASSAGES_OF_A_FILE, scores, key=lambda each: (-scores[each], each))


def _by_score(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda each: (-each.score, each.place))
