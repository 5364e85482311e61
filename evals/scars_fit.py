"""Fit the weights that rank functions, and try scikit-learn's rankers against them.

Every ranker learns from the years of the --train repositories that ended before the first year
tested, and is tested on the last five years of the others.

    python -m evals.scars_fit --train REPO... --test REPO... [--leave-out FOLDER...]
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from scipy import optimize, sparse, special
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import PoissonRegressor

from atlas_miners.scars.backtest import BUDGET, caught
from atlas_miners.scars.features import YEAR, Features, features_of
from atlas_miners.scars.ranking import WEIGHTS
from atlas_miners.scars.replay import Cut, cuts
from atlas_miners.scars.sources import Function
from atlas_miners.scars.survey import on_ground
from atlas_store.config import load_config
from atlas_store.progress import silent
from atlas_store.repo import Repo
from evals.measure import scratch, timed

Array = Any
Ranker = Callable[[Array], Array]

TRAINING_YEARS = 15
TEST_YEARS = 5
SHRINKAGE = 0.005
OTHER_CHANGE = 0.15
"""What a commit that is no fix counts for. Fixes alone are too few to learn from."""


@dataclass(frozen=True)
class Year:
    """A cut as arrays. `touches` has a row for each commit and a column for each function."""

    cut: Cut
    functions: list[Function]
    features: Array
    sizes: Array
    touches: Array
    stakes: Array

    @classmethod
    def of(cls, cut: Cut, left_out: tuple[str, ...]) -> "Year":
        cut = replace(cut, sources=[s for s in cut.sources if not s.path.startswith(left_out)])
        found = dict(f for source in cut.sources for f in features_of(source, cut.pasts, cut.time))
        commits = [*cut.fixes, *cut.other_changes]
        touches = sparse.csr_matrix([[float(each in own) for each in found] for own in commits])
        stakes = np.array([1] * len(cut.fixes) + [OTHER_CHANGE] * len(cut.other_changes))
        sizes = np.array([len(each.lines) for each in found])
        return cls(cut, list(found), np.array(list(found.values())), sizes, touches, stakes)


def replay(source: Path, folder: Path, years: int, left_out: tuple[str, ...] = ()) -> list[Year]:
    """The years of a repository that had a fix in a function."""
    clone = folder / str(len(list(folder.iterdir())))
    timed("git", "clone", "-q", "--shared", source.resolve(), clone, cwd=folder)
    repo = Repo.discover(clone)
    found = on_ground(repo, load_config(repo), lambda ground: list(cuts(ground, years)), silent)
    return [Year.of(cut, left_out) for cut in found if any(cut.fixes)]


def missed(weights: Array, year: Year) -> tuple[float, Array]:
    """The fixes missed if functions are watched by a soft threshold, and the slope of that."""
    worth, sizes = year.features @ weights, year.sizes
    room = min(BUDGET * sum(len(source.lines) for source in year.cut.sources), sizes.sum() / 2)
    threshold = optimize.brentq(lambda at: special.expit(worth - at) @ sizes - room, -999, 999)
    watched = np.clip(special.expit(worth - threshold), 1e-9, 1 - 1e-9)
    misses = year.stakes * np.exp(year.touches @ np.log1p(-watched))
    gain, cost = (year.touches.T @ misses) * watched, sizes * watched * (1 - watched)
    # Whatever one function gains, the threshold takes from the others.
    return misses.sum(), -year.features.T @ (gain - cost * gain.sum() / cost.sum())


def fit_to_budget(repositories: Sequence[Sequence[Year]]) -> Array:
    """The linear weights that miss the fewest fixes. A large repository counts only a bit more."""
    counts = [sum(len(year.cut.fixes) for year in own) for own in repositories]
    total = sum(count**0.3 for count in counts)

    def loss(weights: Array) -> tuple[float, Array]:
        value, slope = SHRINKAGE * weights @ weights, 2 * SHRINKAGE * weights
        for own, count in zip(repositories, counts, strict=True):
            for more, steeper in (missed(weights, year) for year in own):
                value += more / count**0.7 / total
                slope += steeper / count**0.7 / total
        return value, slope

    return optimize.minimize(loss, np.zeros(len(Features._fields)), jac=True, method="L-BFGS-B").x


def fit_to_rate(model: Any, years: Sequence[Year]) -> Ranker:
    """A regressor of fixes per line, in which a fix is shared among its functions."""
    rates, weights = [], []
    for year in years:
        fixes = year.touches.T @ (year.stakes / np.maximum(year.touches.sum(axis=1).A1, 1))
        share = year.sizes / year.sizes.sum()
        rates.append(fixes / fixes.sum() / share)
        weights.append(share * fixes.sum() ** 0.6)
    features = np.vstack([year.features for year in years])
    model.fit(features, np.hstack(rates), sample_weight=np.hstack(weights))
    predict: Ranker = model.predict
    return predict


def share_caught(ranker: Ranker, years: Sequence[Year]) -> float:
    """Of one repository's fixes."""
    return fmean(
        hit
        for year in years
        for hit in caught(year.cut, [year.functions[i] for i in np.argsort(-ranker(year.features))])
    )


def main() -> None:
    """Replay the repositories, and compare the rankers."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--train", type=Path, nargs="+", required=True)
    parser.add_argument("--test", type=Path, nargs="+", required=True)
    parser.add_argument("--leave-out", nargs="+", default=[], help="copied code, not to learn from")
    arguments = parser.parse_args()
    left_out = tuple(arguments.leave_out)
    with scratch() as folder:
        tested = [replay(each, folder, TEST_YEARS) for each in arguments.test]
        learned = [replay(each, folder, TRAINING_YEARS, left_out) for each in arguments.train]
    compare(learned, tested)


def compare(learned: Sequence[Sequence[Year]], tested: Sequence[Sequence[Year]]) -> None:
    """Print the fitted weights, and what each ranker catches."""
    first = min(year.cut.time for own in tested for year in own)
    learned = [[year for year in own if year.cut.time + YEAR <= first] for own in learned]
    pooled = [year for own in learned for year in own]
    weights = fit_to_budget([own for own in learned if own])
    print(f"{sum(len(year.cut.fixes) for year in pooled)} fixes to learn from")
    print(Features(*weights.round(2).tolist()))
    trees = HistGradientBoostingRegressor(loss="poisson", max_depth=3, learning_rate=0.05)
    rankers: dict[str, Ranker] = {
        "shipped weights": lambda features: features @ np.array(WEIGHTS),
        "fitted weights": lambda features: features @ weights,
        "PoissonRegressor": fit_to_rate(PoissonRegressor(alpha=0.003, max_iter=500), pooled),
        "HistGradientBoostingRegressor": fit_to_rate(trees.set_params(random_state=0), pooled),
    }
    for name, ranker in rankers.items():
        shares = [share_caught(ranker, own) for own in tested]
        print(f"{name}: {fmean(shares):.1%} ({', '.join(f'{each:.0%}' for each in shares)})")


if __name__ == "__main__":
    main()
