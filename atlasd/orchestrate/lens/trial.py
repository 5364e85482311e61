"""Whether a lens beats the plain ranking on changes that it never saw. There is no I/O here."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from statistics import pvariance

from atlasd.orchestrate.lens.scorer import Lens
from atlasd.orchestrate.lens.verdicts import Judged

ENOUGH_TASKS = 10
"""A trial needs so many tasks with a good change, and as many with a bad one."""
_LATEST = 400
_STANDARD_ERRORS = 3
"""The trial is repeated with each new verdict, so luck gets many tries."""


@dataclass(frozen=True)
class Trial:
    """The lens acts only on ties, so it is tried on pairs of a good and a bad change that tie."""

    good_tasks: int = 0
    bad_tasks: int = 0
    pairs: int = 0
    lens: float | None = None
    plain: float | None = None
    """The share of the pairs in which each puts the good change first."""
    needed: float | None = None
    """The share above which the lens's lead is unlikely to be luck."""

    @property
    def has_enough(self) -> bool:
        """Whether there is enough data to tell."""
        return min(self.good_tasks, self.bad_tasks) >= ENOUGH_TASKS

    @property
    def is_won(self) -> bool:
        """Whether the lens may be used."""
        return self.has_enough and (self.lens or 0) > (self.needed or 0)


@dataclass(frozen=True)
class _Pair:
    good: str
    bad: str
    lens: float
    plain: float


def try_lens(lens: Lens, verdicts: Sequence[Judged]) -> Trial:
    """The trial on the latest verdicts whose task and change the lens did not learn from."""
    unseen = [v for v in verdicts if v.task not in lens.tasks and v.digest not in lens.digests]
    scored = [(each, lens.score(each.shape)) for each in unseen[-_LATEST:]]
    pairs = [
        _Pair(good.task, bad.task, _first(one, other), _first(bad.shape.lines, good.shape.lines))
        for (good, one), (bad, other) in product(scored, scored)
        if good.is_good and not bad.is_good and good.shape.magnitude == bad.shape.magnitude
    ]
    if not pairs:
        return Trial()
    by_lens = sum(pair.lens for pair in pairs) / len(pairs)
    plain = sum(pair.plain for pair in pairs) / len(pairs)
    # A plain ranking that does worse than a coin must not let in a lens that is no better than one.
    needed = max(
        plain + _STANDARD_ERRORS * _error(pairs, [pair.lens - pair.plain for pair in pairs]),
        0.5 + _STANDARD_ERRORS * _error(pairs, [pair.lens for pair in pairs]),
    )
    tasks = (len({pair.good for pair in pairs}), len({pair.bad for pair in pairs}))
    return Trial(*tasks, len(pairs), by_lens, plain, min(needed, 1.0))


def _first(one: float, other: float) -> float:
    return 0.5 if one == other else float(one > other)


def _error(pairs: Sequence[_Pair], values: Sequence[float]) -> float:
    """The standard error of their mean, by leaving out each task: its pairs are not independent."""
    by_task = defaultdict(list)
    for pair, value in zip(pairs, values, strict=True):
        for task in {pair.good, pair.bad}:
            by_task[task].append(value)
    if any(len(own) == len(values) for own in by_task.values()):
        return 1.0
    total = sum(values)
    means = [(total - sum(own)) / (len(values) - len(own)) for own in by_task.values()]
    return math.sqrt((len(means) - 1) * pvariance(means))
