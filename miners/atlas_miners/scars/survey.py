"""The map of a repository's landmines, brought up to date."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from atlas_miners.coupling.formatting import ignored_revisions
from atlas_miners.history import History, query_history
from atlas_miners.index import Index, query
from atlas_miners.scars import dismissals, known
from atlas_miners.scars.current import basis_of
from atlas_miners.scars.edits import edits_of
from atlas_miners.scars.features import YEAR
from atlas_miners.scars.incidents import read_incidents, with_rejections
from atlas_miners.scars.landmine import ALARMING, Landmine
from atlas_miners.scars.mining import Step, mine, reached_from
from atlas_miners.scars.past import Chronicle, pasts
from atlas_miners.scars.ranking import levels_at, rank
from atlas_miners.scars.sources import Source, Sources, patch_of
from atlas_miners.scars.story import Storyteller
from atlas_store.change import Change, working_change
from atlas_store.config import Config
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo

T = TypeVar("T")

HORIZON = 8 * YEAR
"""How far before the last commit the history is read."""
LITTLE_HISTORY = 50
_COMMITS_FOR_ALARM = 10
_LAST_DATE = "SELECT committed_at FROM commits WHERE hash = ?"


@dataclass(frozen=True)
class Survey:
    """Functions, riskiest first, and what that rests on."""

    landmines: Sequence[Landmine] = ()
    commits: int = 0
    caveats: tuple[str, ...] = ()
    blobs: dict[str, str] = field(default_factory=dict)
    """For each source file, the content whose lines the landmines name."""
    earlier: Sequence[Counter[int]] = ()
    """For each moment that was asked about, how many of these functions were at each level."""


@dataclass(frozen=True)
class Ground:
    """One state of the index, the history and the working tree."""

    history: History
    sources: Sources
    pending: Change
    """From HEAD to the working tree."""
    progress: Progress

    def steps(self, until: float) -> list[Step]:
        """The commits from `HORIZON` before a moment, or before HEAD if that is older."""
        if not self.history.view.has_contents:
            return []
        return mine(self.history, min(until, self.head_time) - HORIZON, self.progress)

    @property
    def head_time(self) -> int:
        """When HEAD was committed."""
        return int(self.history.db.value(_LAST_DATE, (self.history.view.head,)) or 0)

    def chronicle(self, steps: Sequence[Step]) -> Chronicle:
        """What can be told of these commits."""
        return Chronicle(steps, ignored_revisions(self.history.repo))

    @property
    def caveats(self) -> tuple[str, ...]:
        """Why there may be more landmines than are known."""
        view = self.history.view
        if not view.has_contents:
            return ("This partial clone lacks old contents: finding scars takes a full clone.",)
        if view.caveats or self.history.length >= LITTLE_HISTORY:
            return view.caveats
        return (f"There are fewer than {LITTLE_HISTORY} commits, too few to call any code safe.",)


def on_ground(repo: Repo, config: Config, ask: Callable[[Ground], T], progress: Progress) -> T:
    """Bring the index and the history up to date, and let `ask` read them."""

    def with_index(index: Index) -> T:
        def with_history(history: History) -> T:
            pending = working_change(repo, history.view.head)
            return ask(Ground(history, Sources(index, pending), pending, progress))

        return query_history(repo, with_history, progress)

    return query(repo, config, with_index, progress)


def survey(
    repo: Repo,
    config: Config,
    as_of: float | None = None,
    progress: Progress = silent,
    moments: Sequence[float] = (),
) -> Survey:
    """Every function of the working tree. Commits after `as_of` leave no scar."""
    now = time.time() if as_of is None else as_of

    def ask(ground: Ground) -> Survey:
        steps = ground.steps(now)
        edits = edits_of(patch_of(repo, ground.pending)) if steps else []
        is_dirty = bool(edits) or any(f.old_path != f.path for f in ground.pending.files)
        uncommitted = Step("", (), ("", ""), 0, "", edits)
        found = _survey(ground, ground.sources.working(), steps, as_of, uncommitted, moments)
        if as_of is None and steps:
            committed = _at(ground, steps, steps[0].commit) if is_dirty else found
            basis = basis_of(repo, config, steps[0].commit)
            known.remember(repo, committed.landmines, committed.blobs, basis)
        ranked = {(each.path, each.symbol, each.start_line) for each in found.landmines}
        rest = [each for each in ground.sources.every_function() if each[:3] not in ranked]
        every = [*found.landmines, *(Landmine(*each, 0, 0, (), ()) for each in rest)]
        return replace(found, landmines=every)

    return on_ground(repo, config, ask, progress)


def survey_at(repo: Repo, config: Config, commit: str | None, progress: Progress) -> Survey:
    """The source functions of a commit. HEAD stands in for one that is not in its history."""

    def ask(ground: Ground) -> Survey:
        steps = ground.steps(time.time())
        if not commit or not steps:
            return Survey(caveats=ground.caveats)
        is_known = any(step.commit == commit for step in steps)
        found = _at(ground, steps, commit if is_known else steps[0].commit)
        if commit == steps[0].commit:
            known.remember(repo, found.landmines, found.blobs, basis_of(repo, config, commit))
        return found

    return on_ground(repo, config, ask, progress)


def _at(ground: Ground, steps: Sequence[Step], commit: str) -> Survey:
    return _survey(ground, ground.sources.at(commit), reached_from(steps, commit))


def _survey(
    ground: Ground,
    sources: Sequence[Source],
    steps: Sequence[Step],
    as_of: float | None = None,
    uncommitted: Step | None = None,
    moments: Sequence[float] = (),
) -> Survey:
    repo, chronicle = ground.history.repo, ground.chronicle(steps)
    now, until = (time.time(), math.inf) if as_of is None else (as_of, as_of)
    found = pasts(sources, chronicle, read_incidents(repo, chronicle), uncommitted, until)
    found = with_rejections(repo, found, until)
    commits = sum(step.time <= until for step in steps)
    dismissed = dismissals.reasons(repo, found)
    is_young = ground.history.length < _COMMITS_FOR_ALARM
    caps = dict.fromkeys(found if is_young else (), ALARMING - 1) | dict.fromkeys(dismissed, 0)
    teller = Storyteller(ground.history, chronicle)
    landmines = [
        Landmine(
            *function,
            score,
            level,
            teller.evidence(found[function]),
            teller.experts(found[function], now),
            dismissed.get(function),
        )
        for function, level, score in rank(sources, found, now, caps)
    ]
    caveats = ground.caveats
    if not caveats and as_of is not None and commits < LITTLE_HISTORY:
        caveats = (f"Fewer than {LITTLE_HISTORY} commits count by then, too few to tell much.",)
    scarred = {function: past for function, past in found.items() if any(e.kind for e in past)}
    earlier = []
    for moment in moments:
        then = {each: [e for e in past if e.step.time <= moment] for each, past in scarred.items()}
        earlier.append(Counter(levels_at(sources, then, moment, caps).values()))
    return Survey(landmines, commits, caveats, {s.path: s.blob for s in sources}, earlier)
