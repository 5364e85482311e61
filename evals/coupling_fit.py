"""Fit the weights of `atlas related`, and try them on later history against other blends.

Each repository gives up to four cases. The earlier ones train and the latest one tests. `unseen` is
the logistic model fitted on the other repositories alone. The weights that are printed last are
those of the column `logistic`, which Atlas ships.

Usage: python -m evals.coupling_fit REPOSITORY...
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from atlas_miners.coupling import blend
from atlas_miners.coupling.evidence import Surroundings
from atlas_miners.history import query_history
from atlas_miners.index import query
from atlas_store.config import load_config
from atlas_store.progress import silent
from evals.coupling_cases import Case, cases, decayed_co_change, hit_rate, name_of, sources
from evals.measure import scratch

CASES = 4
COLUMNS = ("co-change", "by hand", "logistic", "unseen", "boosted")
BY_HAND = {"recent_co_change": 1, "similarity": 2, "paired": 2, "imported": 1, "importing": 1}
"""A blend that learned nothing."""

Scorer = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Sample:
    """A case, as the candidates of each file that is asked about and their signals."""

    later: list[frozenset[str]]
    seen: dict[str, tuple[list[str], np.ndarray]]
    baseline: float

    def rate(self, scorer: Scorer) -> float:
        ranking = {
            path: [others[place] for place in np.argsort(-scorer(signals), kind="stable")]
            for path, (others, signals) in self.seen.items()
        }
        return hit_rate(self.later, ranking)


def sample(case: Case) -> Sample:
    """Work out the signals as `atlas related` does."""

    def gather(around: Surroundings) -> dict[str, tuple[list[str], np.ndarray]]:
        seen = {}
        for path in case.asked:
            evidence = around.evidence(path)
            if others := blend.candidates(around, evidence):
                seen[path] = others, np.array(blend.signals(around, evidence, others), float)
        return seen

    seen = query(
        case.repo,
        load_config(case.repo),
        lambda index: query_history(case.repo, lambda h: gather(Surroundings(index, h, silent))),
    )
    return Sample(case.later, seen, hit_rate(case.later, decayed_co_change(case)))


def examples(samples: Sequence[Sample]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Signals, whether the pair changed together, and weights by which every commit counts once."""
    rows, labels, weights = [], [], []
    for each in samples:
        for path, (others, signals) in each.seen.items():
            commits = [(files, 1 / len(sources(files))) for files in each.later if path in files]
            together = np.array([sum(w for files, w in commits if o in files) for o in others])
            apart = sum(weight for _, weight in commits) - together
            rows += [signals, signals]
            labels += [np.ones(len(others)), np.zeros(len(others))]
            weights += [together, apart]
    weight = np.concatenate(weights)
    kept = weight > 1e-9
    return np.concatenate(rows)[kept], np.concatenate(labels)[kept], weight[kept]


def fit(samples: Sequence[Sample]) -> np.ndarray:
    """The weights of the logistic model."""
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky")
    return model.fit(*examples(samples)).coef_[0]


def compare(samples: Mapping[str, Sequence[Sample]]) -> None:
    """Print the comparison and the weights. Each repository's samples come latest first."""

    def earlier(without: str = "") -> list[Sample]:
        return [each for name in samples if name != without for each in samples[name][1:]]

    by_hand = np.array([BY_HAND.get(name, 0) for name in blend.Signals._fields])
    learned = fit(earlier()).round(2)
    trees = HistGradientBoostingClassifier(max_depth=4, early_stopping=False, random_state=0)
    boosted = trees.fit(*examples(earlier())).decision_function
    rates = {}
    for name, (latest, *_) in samples.items():
        unseen = fit(earlier(without=name) or earlier())
        scorers = (by_hand.__rmatmul__, learned.__rmatmul__, unseen.__rmatmul__, boosted)
        rates[name] = [latest.baseline, *map(latest.rate, scorers)]
    rates["mean"] = [mean(column) for column in zip(*rates.values(), strict=True)]
    print(" " * 24, *(f"{name:>10}" for name in COLUMNS))
    for name, row in rates.items():
        print(f"{name:24}", *(f"{rate:10.1f}" for rate in row))
    for name, weight in zip(blend.Signals._fields, learned, strict=True):
        print(f"    {name}={weight:.2f},")


def main() -> None:
    """Work out the samples of the repositories that are named, and compare the blends."""
    samples = {}
    with scratch() as folder:
        for number, origin in enumerate(map(Path, sys.argv[1:])):
            if found := list(map(sample, cases(origin, folder / str(number), CASES))):
                samples[name_of(origin)] = found
    if not any(len(found) > 1 for found in samples.values()):
        sys.exit("Name a repository with some hundreds of commits that change several files.")
    compare(samples)


if __name__ == "__main__":
    main()
