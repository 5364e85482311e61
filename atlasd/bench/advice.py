"""Which models to bind, by the tasks that they all attempted, and putting that in force."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from atlas_store.config import Config, Layer
from atlas_store.config.editing import draft_settings
from atlas_store.files import write_atomically
from atlas_store.repo import Repo
from atlasd.bench.entrants import settings_of
from atlasd.bench.leaderboard import Marks, Score, cost_of, cutoff_of, is_after, marks_of
from atlasd.bench.tasks import ENOUGH_TASKS, Result, Task
from atlasd.models.roles import EDITOR, Roles

_LADDER = (EDITOR, "rung-2", "rung-3")
_TOLERATED_POINTS = 10
"""How far behind the best a cheaper editor may be. The ladder makes up for it."""
_WORTH_A_RUNG = 2
"""Tasks gained. One may be luck."""


@dataclass(frozen=True)
class Advice:
    """A recommendation."""

    bindings: dict[str, str]
    """The entrant for each role."""
    ladder: tuple[str, ...]
    """The entrants in the order of escalation, from the editor up."""
    tasks: int
    ladder_rate: float
    """The share of those tasks that some rung resolved."""
    possibly_contaminated: bool


def advise(config: Config, tasks: Sequence[Task], results: Sequence[Result]) -> Advice | None:
    """None until a model that can be bound has resolved any of enough tasks."""
    roles, cutoffs = Roles.of(config), config["bench"]["cutoffs"]
    marks, shared = {}, list(tasks)
    for name, own in sorted(marks_of(tasks, results).items(), key=lambda e: (-len(e[1]), e[0])):
        common = [task for task in shared if task.id in own]
        if len(common) >= ENOUGH_TASKS and settings_of(roles, name):
            marks[name], shared = own, common
    fresh = [t for t in shared if all(is_after(t, cutoff_of(name, cutoffs)) for name in marks)]
    is_clean = len(fresh) >= ENOUGH_TASKS
    ids = [task.id for task in (fresh if is_clean else shared)]
    scores = {name: Score.of([own[task] for task in ids]) for name, own in marks.items()}
    if not (scores := {name: score for name, score in scores.items() if score.resolved}):
        return None
    best = min(scores, key=lambda name: (-scores[name].rate, cost_of(scores[name])))
    least = scores[best].resolved - len(ids) * _TOLERATED_POINTS / 100
    close = (name for name in scores if scores[name].resolved >= least)
    editor = min(close, key=lambda name: (cost_of(scores[name]), -scores[name].rate))
    ladder = _ladder(editor, sorted(scores, key=lambda name: cost_of(scores[name])), marks, ids)
    bindings = {**dict(zip(_LADDER, ladder, strict=False)), "planner": best}
    rate = _solved_by_any(ladder, marks, ids) / len(ids)
    return Advice(bindings, ladder, len(ids), rate, not is_clean)


def _ladder(
    editor: str, cheapest_first: list[str], marks: Mapping[str, Marks], ids: list[str]
) -> tuple[str, ...]:
    """Each rung is the model that resolved the most of what those below it missed."""
    ladder: tuple[str, ...] = (editor,)
    while len(ladder) < len(_LADDER):
        longer = max(
            ((*ladder, name) for name in cheapest_first),
            key=lambda names: _solved_by_any(names, marks, ids),
        )
        if _solved_by_any(longer, marks, ids) < _solved_by_any(ladder, marks, ids) + _WORTH_A_RUNG:
            break
        ladder = longer
    return ladder


def _solved_by_any(names: Sequence[str], marks: Mapping[str, Marks], ids: list[str]) -> float:
    return sum(max(marks[name][task].solved for name in names) for task in ids)


def role_settings(config: Config, advice: Advice) -> dict[str, dict[str, Any]]:
    """The roles as they would stand in models.yaml. Each keeps the fallbacks that it has."""
    roles, rungs = Roles.of(config), _LADDER[: len(advice.ladder)]
    above = dict(zip_longest(rungs, rungs[1:]))
    settings = {}
    for role, name in advice.bindings.items():
        fallbacks = roles.settings.get(role, {}).get("fallbacks")
        links = {"fallbacks": fallbacks, "escalate_to": above.get(role)}
        settings[role] = (settings_of(roles, name) or {}) | {k: v for k, v in links.items() if v}
    return settings


def put_in_force(repo: Repo, settings: Mapping[str, Mapping[str, Any]]) -> None:
    """Write roles into this clone's own models.yaml, which wins over the others."""
    changes = [(("roles", role), given) for role, given in settings.items()]
    for path, content in draft_settings(repo, Layer.LOCAL, changes).items():
        write_atomically(path, content)
