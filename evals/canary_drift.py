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
from statistics import quantiles

import numpy as np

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
    tasks = first[:, None] + np.arange(world.tasks)
    shape, pool = tasks.shape, tasks.max() + 1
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


def fixed_thresholds(nights: Nights, fall: float = 0.15) -> bool:
    """The plain rule: a fall under the last 30 nights, or two behaviours beyond 2 sigma."""
    means = np.nanmean(nights[-BASELINE_NIGHTS - HELD_NIGHTS :], axis=1)
    baseline, last = means[:-HELD_NIGHTS], means[-HELD_NIGHTS:]
    off = last - np.nanmean(baseline, axis=0)
    moved = (abs(off) > 2 * np.nanstd(baseline, axis=0)).all(axis=0)
    return bool((off[:, 0] <= -fall).all() or moved[1:].sum() >= 2)


def alerts(rule: Rule, nights: Nights, start: int) -> Callable[[int], bool]:
    """Whether the rule alerts on the night that is so many after `start`."""

    def on(night: int) -> bool:
        seen = nights[max(start + night - _SEEN, 0) : start + night]
        return bool(rule(seen[:, ~np.isnan(seen[:, :, 0]).all(axis=0)]))

    return on


def false_alerts(rule: Rule, world: World, years: int) -> float:
    """In a year. Alerts on nights that are under a week apart are one."""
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
        nights = simulate(USUAL, falls, np.random.default_rng(seed))
        for end in range(_SEEN + 1, _SEEN + _PATIENCE):
            if found := drift.find_drift(nights[:end]):
                falls[end:] *= not mended
                nights[end:] = simulate(USUAL, falls, np.random.default_rng(seed))[end:]
                waits = range(1, _PATIENCE + 1)
                over = (n for n in waits if drift.find_recovery(nights[: end + n], found))
                taken.append(next(over, _PATIENCE + 1))
                break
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
        for world in WORLDS:
            rate = false_alerts(rule, world, options.years)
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
