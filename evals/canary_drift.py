"""Simulate the canary: false alerts in a year, and the nights until a fall is seen.

    python -m evals.canary_drift [--years N] [--trials N]

The models are made up. Each task has its own chance of passing and its own habits, a third of the
slice is replaced every 30 nights, and the behaviours of one attempt are correlated.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from statistics import quantiles

import numpy as np
from numpy.typing import NDArray

from atlasd.canary import drift
from atlasd.canary.drift import Nights
from atlasd.canary.measures import BASELINE_NIGHTS, HELD_NIGHTS, MEASURES

_MONTH = 30
_SEEN = BASELINE_NIGHTS + drift.LONGEST_SPAN
_PATIENCE = 60
Rule = Callable[[Nights], object]


@dataclass(frozen=True)
class World:
    """A model that does not change, and the tasks that it is given."""

    name: str
    tasks: int = 6
    chances: tuple[float, float] = (0.55, 0.95)
    """Each task's chance of passing is drawn from this range."""
    rough_nights: float = 0.0
    """The share of nights on which every chance is halved and every habit is off."""
    outages: float = 0.0
    """The share of attempts that could not be judged."""


USUAL = World("six tasks, 75% pass")
WORLDS = (
    USUAL,
    World("five tasks, 50% pass", 5, (0.35, 0.65)),
    World("seven tasks, 90% pass", 7, (0.8, 1.0)),
    World("tasks from 5% to 100%", 6, (0.05, 1.0)),
    World("a rough night in 20, a tenth of attempts lost", rough_nights=0.05, outages=0.1),
)


def simulate(world: World, falls: Nights, rng: np.random.Generator) -> Nights:
    """A night for each of `falls`, by which every chance is then lower. Habits never change."""
    count, step = len(falls), world.tasks // 3
    first = (np.arange(count) + rng.integers(_MONTH)) // _MONTH * step
    return _attempts(world, first[:, None] + np.arange(world.tasks), falls, rng)


def _every_task(world: World, falls: Nights, rng: np.random.Generator) -> Nights:
    """As if each task that the slice may come to hold were tried on each night."""
    pool = np.arange(world.tasks + world.tasks // 3 * (len(falls) // _MONTH + 1))
    return _attempts(world, np.tile(pool, (len(falls), 1)), falls, rng)


def _attempts(
    world: World, tasks: NDArray[np.int64], falls: Nights, rng: np.random.Generator
) -> Nights:
    count, shape, pool = len(falls), tasks.shape, tasks.max() + 1
    rough = rng.random((count, 1)) < world.rough_nights
    chance = rng.uniform(*world.chances, pool)[tasks] * np.where(rough, 0.5, 1) - falls[:, None]
    passed = rng.random(shape) < chance
    effort = np.exp(rng.normal(0, 0.5, pool)[tasks] + rng.normal(0, 0.35, shape) + 0.5 * rough)
    reads, edits, shell = rng.poisson(3 * effort), 1 + rng.poisson(effort), rng.poisson(2 * effort)
    calls = reads + edits + shell
    values = [
        passed,
        rng.binomial(edits, 0.15) / edits,
        reads,
        *(each / calls for each in (reads, edits, shell)),
        np.where(passed, 3000 * calls * rng.lognormal(0, 0.2, shape), np.nan),
        rng.random(shape) < np.where(passed, 0.05, 0.4),
        rng.random(shape) < 0.05 * ~passed,
        rng.random(shape) < 0.05 * effort,
    ]
    measured = np.stack(values, axis=-1)
    measured[rng.random(shape) < world.outages] = np.nan
    nights = np.full((count, pool, len(MEASURES)), np.nan)
    nights[np.arange(count)[:, None], tasks] = measured
    return nights


class Canary:
    """Atlas from night to night: an open alert holds the slice, and a past one is no baseline."""

    def __init__(self, world: World, day_of_month: int) -> None:
        self._size, self._day, self._month, self._first = world.tasks, day_of_month, 0, 0
        self._nights: list[Nights] = []
        self._alert: drift.Drift | None = None

    def is_alert_open_after(self, every_task: Nights) -> bool:
        """Take the slice's part of one more night."""
        self._day += 1
        if not self._alert:
            self._nights = self._nights[-2 * _SEEN :]
            self._first += self._size // 3 * (self._day // _MONTH != self._month)
            self._month = self._day // _MONTH
        night, chosen = (
            np.full_like(every_task, np.nan),
            slice(self._first, self._first + self._size),
        )
        night[chosen] = every_task[chosen]
        self._nights.append(night)
        seen = _tried(np.array(self._nights))
        if not self._alert:
            self._alert = drift.find_drift(seen)
        elif (since := drift.find_recovery(seen, self._alert)) is not None:
            del self._nights[self._alert.onset : since]
            self._alert = None
        return bool(self._alert)


def _tried(nights: Nights) -> Nights:
    return nights[:, ~np.isnan(nights[:, :, 0]).all(axis=0)]


def fixed_thresholds(nights: Nights, fall: float = 0.15) -> bool:
    """The plain rule: a fall under the last 30 nights, or two behaviours beyond 2 sigma."""
    means = np.nanmean(nights[-BASELINE_NIGHTS - HELD_NIGHTS :], axis=1)
    baseline, last = means[:-HELD_NIGHTS], means[-HELD_NIGHTS:]
    off = last - np.nanmean(baseline, axis=0)
    moved = (abs(off) > 2 * np.nanstd(baseline, axis=0)).all(axis=0)
    return bool((off[:, 0] <= -fall).all() or moved[1:].sum() >= 2)


def alerts(rule: Rule, nights: Nights, start: int) -> Callable[[int], bool]:
    """Whether the rule alerts on the night that is so many after `start`."""
    return lambda night: bool(rule(_tried(nights[max(start + night - _SEEN, 0) : start + night])))


def alerts_raised(world: World, years: int) -> float:
    """By Atlas, in a binding's first year. The thresholds were not chosen on this seed."""
    rng, count = np.random.default_rng(4), 0
    for _ in range(years):
        canary = Canary(world, int(rng.integers(_MONTH)))
        nights = _every_task(world, np.zeros(365), rng)
        is_open = [False, *map(canary.is_alert_open_after, nights)]
        count += sum(now > before for before, now in pairwise(is_open))
    return count / years


def false_alerts(rule: Rule, world: World, years: int) -> float:
    """By a rule that knows no recovery, in a year. Alerts on nights under a week apart are one."""
    rng, count = np.random.default_rng(1), 0
    for _ in range(years):
        on = alerts(rule, simulate(world, np.zeros(BASELINE_NIGHTS + 365), rng), BASELINE_NIGHTS)
        fired = [night for night in range(1, 366) if on(night)]
        count += int(np.sum(np.diff([-7, *fired]) >= 7))
    return count / years


def nights_until_seen(rule: Rule, fall: float, trials: int) -> list[int]:
    """For each trial; one more than `_PATIENCE` if it was not seen by then."""
    rng, falls = np.random.default_rng(2), np.repeat([0, fall], [_SEEN, _PATIENCE])
    watched = (alerts(rule, simulate(USUAL, falls, rng), _SEEN) for _ in range(trials))
    return [next(filter(on, range(1, _PATIENCE + 1)), _PATIENCE + 1) for on in watched]


def nights_until_recovered(fall: float, trials: int, *, mended: bool) -> list[int]:
    """From an alert, after which the model is mended or stays as it is."""
    rng = np.random.default_rng(3)
    taken: list[int] = []
    while len(taken) < trials:
        seed, falls = rng.integers(2**32), np.repeat([0, fall], [_SEEN, 2 * _PATIENCE])
        fallen, sound = (
            _every_task(USUAL, f, np.random.default_rng(seed)) for f in (falls, 0 * falls)
        )
        is_open = Canary(USUAL, int(rng.integers(_MONTH))).is_alert_open_after
        end = next((at + 1 for at in range(_SEEN + _PATIENCE) if is_open(fallen[at])), 0)
        if end > _SEEN:
            later = enumerate((sound if mended else fallen)[end : end + _PATIENCE], 1)
            taken.append(next((n for n, night in later if not is_open(night)), _PATIENCE + 1))
    return taken


def _spread(nights: list[int]) -> str:
    deciles = quantiles(nights, n=10, method="inclusive")
    median, most = (f"{n:.0f}" if n <= _PATIENCE else "later" for n in (deciles[4], deciles[8]))
    within = (f"{np.mean(np.array(nights) <= days):.0%} in {days}" for days in (30, _PATIENCE))
    return f"median {median}, nine in ten by {most}, {', '.join(within)}"


def main() -> None:
    """Print the figures of docs/canary.md."""
    warnings.filterwarnings("ignore", "Mean of empty slice")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=30)
    parser.add_argument("--trials", type=int, default=100)
    options = parser.parse_args()
    rules: dict[str, Rule] = {
        "paired": drift.find_drift,
        "fixed at 15": fixed_thresholds,
        "fixed at 25": partial(fixed_thresholds, fall=0.25),
    }
    for name, rule in rules.items():
        count = alerts_raised if rule is drift.find_drift else partial(false_alerts, rule)
        for world in WORLDS:
            rate = count(world, options.years)
            print(f"{name}: {rate:.2f} false alerts a year: {world.name}", flush=True)
        for fall in (0.15, 0.3, 0.5):
            seen = _spread(nights_until_seen(rule, fall, options.trials))
            print(f"{name}: nights until a fall of {fall:.0%} is seen: {seen}", flush=True)
    for fall in (0.15, 0.3, 0.5):
        for mended, what in ((True, "a mended"), (False, "a lasting")):
            ended = _spread(nights_until_recovered(fall, options.trials // 2, mended=mended))
            print(f"paired: nights until {what} fall of {fall:.0%} counts as over: {ended}")


if __name__ == "__main__":
    main()
