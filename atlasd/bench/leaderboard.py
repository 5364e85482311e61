"""What the results show of each entrant. There is no I/O here."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

from atlas_store.words import utc_day
from atlasd.bench.tasks import Result, Task, Verdict

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Mark:
    """An entrant on one task, averaged over its tries."""

    solved: float
    usd: float | None


Marks = Mapping[str, Mark]
"""By task."""


@dataclass(frozen=True)
class Score:
    """An entrant on some tasks."""

    tasks: int
    resolved: float
    rate: float
    interval: tuple[float, float]
    """Wilson's, at 95%. More tries of a task do not narrow it: only more tasks do."""
    cost_per_solve: float | None
    """With the cost of the failures. None if a price is unknown, or nothing was solved."""

    @classmethod
    def of(cls, marks: Sequence[Mark]) -> "Score":
        count, solved = len(marks), sum(mark.solved for mark in marks)
        costs = [mark.usd for mark in marks if mark.usd is not None]
        cost = sum(costs) / solved if solved and len(costs) == count else None
        return cls(count, solved, solved / count, wilson(solved, count), cost)


@dataclass(frozen=True)
class Standing:
    """A row of the leaderboard."""

    entrant: str
    cutoff: str | None
    possibly_contaminated: bool
    """Whether it may have been trained on some of the tasks in `all`."""
    all: Score
    after_cutoff: Score | None
    clusters: dict[str, Score]
    clusters_after_cutoff: dict[str, Score]


def wilson(solved: float, count: int) -> tuple[float, float]:
    """The 95% score interval of a proportion."""
    middle = solved + _Z**2 / 2
    reach = _Z * math.sqrt(solved * (count - solved) / count + _Z**2 / 4)
    return max((middle - reach) / (count + _Z**2), 0), min((middle + reach) / (count + _Z**2), 1)


def marks_of(tasks: Sequence[Task], results: Sequence[Result]) -> dict[str, Marks]:
    """By entrant. Attempts that were not judged do not count."""
    known = {task.id for task in tasks}
    tries: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        if result.task in known and result.verdict is not Verdict.UNJUDGED:
            tries[result.entrant][result.task].append(result)
    return {name: {task: _mark(own[task]) for task in own} for name, own in tries.items()}


def cutoff_of(entrant: str, cutoffs: Mapping[str, str]) -> str | None:
    """The cutoff under its name, or under its model's alone."""
    model = entrant.partition(" (")[0]
    names = (entrant, model, model.partition("/")[2], model.rpartition("/")[2])
    return next((cutoffs[name] for name in names if name in cutoffs), None)


def is_after(task: Task, cutoff: str | None) -> bool:
    """Whether a task was written after the whole of a month or day. Unknown is not after."""
    written = utc_day(task.written_at)
    return cutoff is not None and written[: len(cutoff)] > cutoff


def standings(
    tasks: Sequence[Task], results: Sequence[Result], cutoffs: Mapping[str, str]
) -> list[Standing]:
    """The best rate first, then the cheapest."""
    rows = []
    for entrant, marks in marks_of(tasks, results).items():
        cutoff = cutoff_of(entrant, cutoffs)
        tried = [task for task in tasks if task.id in marks]
        fresh = [task for task in tried if is_after(task, cutoff)]
        rows.append(
            Standing(
                entrant,
                cutoff,
                len(fresh) < len(tried),
                Score.of(list(marks.values())),
                Score.of([marks[task.id] for task in fresh]) if fresh else None,
                _by_cluster(tried, marks),
                _by_cluster(fresh, marks),
            )
        )
    return sorted(rows, key=lambda row: (-row.all.rate, cost_of(row.all), row.entrant))


def cost_of(score: Score) -> float:
    """For sorting: an unknown cost is never taken for a low one."""
    return math.inf if score.cost_per_solve is None else score.cost_per_solve


def _mark(tries: Sequence[Result]) -> Mark:
    costs = [each.usd for each in tries if each.usd is not None]
    solved = fmean(each.verdict is Verdict.RESOLVED for each in tries)
    return Mark(solved, fmean(costs) if len(costs) == len(tries) else None)


def _by_cluster(tasks: Sequence[Task], marks: Marks) -> dict[str, Score]:
    clusters = defaultdict(list)
    for task in tasks:
        clusters[task.cluster].append(marks[task.id])
    return {name: Score.of(clusters[name]) for name in sorted(clusters)}
