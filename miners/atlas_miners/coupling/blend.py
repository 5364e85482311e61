"""Turning evidence into a score, by a logistic model whose weights were fitted on histories."""

import math
import posixpath
from collections.abc import Sized
from heapq import nlargest
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from atlas_miners.coupling.cochange import Company
from atlas_miners.coupling.evidence import Evidence, Surroundings

SIMILAR = 0.05
"""The least similarity that is a reason by itself."""

_SIMILAR_CANDIDATES = 100


class Signals(NamedTuple):
    """What the model sees of a pair of files. Each is about 0 when it has nothing to say."""

    bias: float
    recent_co_change: float
    lasting_co_change: float
    share_of_own_changes: float
    share_of_its_changes: float
    own_changes: float
    recent_activity: float
    lasting_activity: float
    imported: float
    importing: float
    used: float
    using: float
    paired: float
    similarity: float
    relative_similarity: float
    same_folder: float
    folder_distance: float
    same_suffix: float
    both_tests: float
    lines: float


WEIGHTS = Signals(
    bias=-4.67,
    recent_co_change=-0.14,
    lasting_co_change=0.15,
    share_of_own_changes=4.03,
    share_of_its_changes=1.66,
    own_changes=-0.44,
    recent_activity=0.59,
    lasting_activity=-0.02,
    imported=0.44,
    importing=0.15,
    used=0.11,
    using=0.09,
    paired=0.81,
    similarity=2.25,
    relative_similarity=0.79,
    same_folder=-0.28,
    folder_distance=-0.30,
    same_suffix=-0.25,
    both_tests=-0.60,
    lines=0.12,
)
"""As `python -m evals.coupling_fit` prints them."""


def ranking(around: Surroundings, evidence: Evidence) -> list[tuple[str, float]]:
    """The candidates with their scores, best first."""
    paths = candidates(around, evidence)
    scores = map(_score, signals(around, evidence, paths))
    return sorted(zip(paths, scores, strict=True), key=lambda each: -each[1])


def candidates(around: Surroundings, evidence: Evidence) -> list[str]:
    """The files for which there is a reason. Being busy or large is none."""
    alike = evidence.similarity
    found = {
        *(path for path, company in evidence.co_change.company.items() if company.commits),
        *evidence.imported,
        *evidence.importing,
        *evidence.used,
        *evidence.using,
        *evidence.partners,
        *(
            p
            for p in nlargest(_SIMILAR_CANDIDATES, alike, alike.__getitem__)
            if alike[p] >= SIMILAR
        ),
    }
    return sorted(found & around.files.keys() - {evidence.file.path})


def signals(around: Surroundings, evidence: Evidence, paths: list[str]) -> list[Signals]:
    """The signals of each of these files."""
    own, history = evidence.file, evidence.co_change
    most_similar = max([SIMILAR, *evidence.similarity.values()])
    found = []
    for path in paths:
        other, company = around.files[path], history.company.get(path, Company())
        lasting_activity = around.lasting_activity.get(path, 0)
        distance = _folder_distance(own.path, path)
        found.append(
            Signals(
                bias=1,
                recent_co_change=math.log1p(10 * company.recent),
                lasting_co_change=math.log1p(10 * company.lasting),
                share_of_own_changes=math.sqrt(company.lasting / (history.lasting + 1)),
                share_of_its_changes=math.sqrt(min(company.lasting / (lasting_activity + 1), 1)),
                own_changes=math.log1p(history.lasting),
                recent_activity=math.log1p(3 * around.recent_activity.get(path, 0)),
                lasting_activity=math.log1p(lasting_activity),
                imported=_among(path, evidence.imported),
                importing=_among(path, evidence.importing),
                used=math.log1p(evidence.used.get(path, 0)) / _crowd(evidence.used),
                using=math.log1p(evidence.using.get(path, 0)) / _crowd(evidence.using),
                paired=path in evidence.partners,
                similarity=math.sqrt(evidence.similarity[path]),
                relative_similarity=evidence.similarity[path] / most_similar,
                same_folder=distance == 0,
                folder_distance=math.log1p(distance),
                same_suffix=posixpath.splitext(path)[1] == posixpath.splitext(own.path)[1],
                both_tests=own.is_test and other.is_test,
                lines=math.log1p(other.lines / 100),
            )
        )
    return found


def _score(seen: Signals) -> float:
    """From 0 to 1: roughly how often the other file is in a commit of this one."""
    odds = math.exp(sum(weight * signal for weight, signal in zip(WEIGHTS, seen, strict=True)))
    return odds / (1 + odds)


def _among(path: str, linked: frozenset[str]) -> float:
    return (path in linked) / _crowd(linked)


def _crowd(linked: Sized) -> float:
    """One link among hundreds says less than one among three."""
    return math.log2(2 + len(linked))


def _folder_distance(one: str, other: str) -> int:
    """The steps up and down that lead from one file's folder to the other's."""
    ours, theirs = one.split("/")[:-1], other.split("/")[:-1]
    shared = sum(1 for _ in takewhile(bool, map(eq, ours, theirs)))
    return len(ours) + len(theirs) - 2 * shared
