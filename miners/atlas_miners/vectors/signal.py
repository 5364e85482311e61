"""Whether vectors carry signal: two logistic probes and a collapse monitor."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from atlas_miners.vectors.reading import Matrix, unit

MIN_EXAMPLES = 30
MAX_TOP_SHARE = 0.9
MIN_RANK_SHARE = 0.1
"""Of the rank that so many vectors of that length could have."""

_FOLDS = 5
_MODULES = 20
_PARTNERS = 3
_STANDARD_ERRORS = 2


@dataclass(frozen=True)
class Spread:
    """How many directions some vectors use."""

    effective_rank: float
    """The exponential of the entropy of their singular values."""
    full_rank: int
    top_share: float
    """Of their squared length, what lies along the first component."""

    @property
    def is_collapsed(self) -> bool:
        too_flat = self.effective_rank < MIN_RANK_SHARE * self.full_rank
        return too_flat or self.top_share > MAX_TOP_SHARE


@dataclass(frozen=True)
class Probe:
    """How well a linear model reads something from the vectors, on examples that it never saw."""

    accuracy: float
    baseline: float
    """The accuracy of always naming the commonest label."""
    examples: int

    @property
    def finds_signal(self) -> bool:
        error = math.sqrt(self.baseline * (1 - self.baseline) / self.examples)
        return self.accuracy > self.baseline + _STANDARD_ERRORS * error


def spread(vectors: Matrix) -> Spread | None:
    """None if there are too few to tell.

    They are not centred: that would make one vector with some noise on it look healthy.
    """
    if len(vectors) < MIN_EXAMPLES:
        return None
    values = np.linalg.svd(vectors, compute_uv=False)
    if not (values := values[values > 0]).size:
        return Spread(0, min(vectors.shape), 1)
    shares = values / values.sum()
    rank = math.exp(-np.sum(shares * np.log(shares)))
    return Spread(rank, min(vectors.shape), float(values[0] ** 2 / np.sum(values**2)))


def module_probe(passages: Mapping[str, Matrix]) -> Probe | None:
    """Tell from a passage's vector which of the largest source files holds it."""
    largest = sorted(passages, key=lambda path: (-len(passages[path]), path))[:_MODULES]
    modules = [path for path in largest if len(passages[path]) >= _FOLDS]
    rows = [row for path in modules for row in passages[path]]
    return _probe(np.array(rows), [path for path in modules for _ in passages[path]])


def co_change_probe(
    passages: Mapping[str, Matrix], commits: Iterable[Collection[str]]
) -> Probe | None:
    """Tell from the likeness of two files whether they change together.

    The model sees only their cosine. Given the vectors, it would learn which files are busy, and
    that works with random ones too.
    """
    pairs = _pairs([sorted(passages.keys() & set(commit)) for commit in commits])
    if not pairs:
        return None
    files = unit(np.array([each.mean(axis=0) for each in passages.values()]))
    centred = dict(zip(passages, unit(files - files.mean(axis=0)), strict=True))
    cosines = [[centred[first] @ centred[second]] for first, second in pairs]
    return _probe(np.array(cosines), list(pairs.values()))


def _pairs(commits: Sequence[Sequence[str]]) -> dict[tuple[str, str], bool]:
    """Each file with its closest partners, and with as many files that it never changed with."""
    changes = Counter(path for commit in commits for path in commit)
    company: dict[str, Counter[str]] = defaultdict(Counter)
    for commit in commits:
        for path, other in permutations(commit, 2):
            company[path][other] += 1
    chance, paths = random.Random(0), sorted(company)
    pairs = {}
    for path in paths:
        shared = company[path]
        closeness = {each: count**2 / changes[each] for each, count in shared.items() if count > 1}
        partners = sorted(closeness, key=closeness.__getitem__, reverse=True)[:_PARTNERS]
        strangers = [each for each in paths if each != path and each not in shared]
        strangers = chance.sample(strangers, min(len(partners), len(strangers)))
        for partner, stranger in zip(partners, strangers, strict=False):
            pairs[min(path, partner), max(path, partner)] = True
            pairs[min(path, stranger), max(path, stranger)] = False
    return pairs


def _probe(features: Matrix, labels: Sequence[object]) -> Probe | None:
    counts = Counter(labels).values()
    if len(labels) < MIN_EXAMPLES or len(counts) < 2 or min(counts) < _FOLDS:
        return None
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    folds = StratifiedKFold(_FOLDS, shuffle=True, random_state=0)
    accuracy = cross_val_score(model, features, labels, cv=folds).mean()
    return Probe(float(accuracy), max(counts) / len(labels), len(labels))
