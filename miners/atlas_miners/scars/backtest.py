"""How well the map would have predicted a repository's own fixes, beside simpler orders."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, quantiles

from atlas_miners.scars.ranking import rank
from atlas_miners.scars.replay import Cut, cuts
from atlas_miners.scars.sources import Function
from atlas_miners.scars.survey import Ground, on_ground
from atlas_store.config import Config
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo
from atlas_store.words import utc_day

BUDGET = 0.2
"""The share of the source lines that may be watched."""
FEWEST_FIXES = 20

_SHUFFLES = 40
_RESAMPLES = 1000


@dataclass(frozen=True)
class Share:
    """A share of the fixes, with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Baseline:
    """A simpler order, and how the map fares against it on the same fixes."""

    name: str
    caught: Share
    lead: Share
    verdict: str
    """`beaten`, `not_beaten`, or `unclear` if the map leads by no more than chance could."""


@dataclass(frozen=True)
class Backtest:
    """With too few fixes to tell, there is no result."""

    cuts: tuple[str, ...]
    fixes: int
    budget: float
    caught: Share | None
    baselines: tuple[Baseline, ...]
    caveats: tuple[str, ...]


def backtest(repo: Repo, config: Config, years: int, progress: Progress = silent) -> Backtest:
    """Rank the functions as of each of the last years, and count the next year's fixes caught."""

    def ask(ground: Ground) -> Backtest:
        return judge(list(cuts(ground, years)), ground.caveats)

    return on_ground(repo, config, ask, progress)


def judge(replayed: Sequence[Cut], caveats: tuple[str, ...] = ()) -> Backtest:
    """The result over all the fixes of some cuts."""
    days = tuple(utc_day(cut.time) for cut in reversed(replayed))
    ours = [hit for cut in replayed for hit in caught(cut, _by_map(cut))]
    if len(ours) < FEWEST_FIXES:
        return Backtest(days, len(ours), BUDGET, None, (), caveats)
    baselines = []
    for name, hits in _BASELINES.items():
        theirs = [hit for cut in replayed for hit in hits(cut)]
        lead = _share([a - b for a, b in zip(ours, theirs, strict=True)])
        verdict = "beaten" if lead.low > 0 else "unclear" if lead.value > 0 else "not_beaten"
        baselines.append(Baseline(name, _share(theirs), lead, verdict))
    return Backtest(days, len(ours), BUDGET, _share(ours), tuple(baselines), caveats)


def caught(cut: Cut, order: Iterable[Function]) -> list[float]:
    """For each fix, whether it changed one of the first functions that fit into the budget."""
    room = BUDGET * sum(len(source.lines) for source in cut.sources)
    watched = set()
    for function in order:
        if len(function.lines) <= room:
            room -= len(function.lines)
            watched.add(function)
    return [float(not watched.isdisjoint(fix)) for fix in cut.fixes]


def _by_map(cut: Cut) -> list[Function]:
    return [each.function for each in rank(cut.sources, cut.pasts, cut.time, {})]


def _at_random(cut: Cut) -> list[float]:
    shuffler, functions = random.Random(0), list(cut.pasts)
    rounds = [caught(cut, shuffler.sample(functions, len(functions))) for _ in range(_SHUFFLES)]
    return [fmean(hits) for hits in zip(*rounds, strict=True)]


def _share(hits: Sequence[float]) -> Share:
    """The mean, with a bootstrap's interval."""
    sampler = random.Random(0)
    means = [fmean(sampler.choices(hits, k=len(hits))) for _ in range(_RESAMPLES)]
    low, *_, high = quantiles(means, n=40)
    return Share(round(fmean(hits), 4), round(low, 4), round(high, 4))


_BASELINES: dict[str, Callable[[Cut], list[float]]] = {
    "random": _at_random,
    "longest_first": lambda cut: caught(cut, sorted(cut.pasts, key=lambda f: -len(f.lines))),
    "file_churn": lambda cut: caught(cut, sorted(cut.pasts, key=lambda f: -cut.churn[f.path])),
}
