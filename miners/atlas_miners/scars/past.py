"""The past of each function: the commits that changed it, and which of them are scars."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from atlas_miners.scars.landmine import Kind
from atlas_miners.scars.messages import is_chore, is_urgent, kind_of
from atlas_miners.scars.mining import Step
from atlas_miners.scars.sources import Function, Source
from atlas_miners.scars.tracing import Touch, Tracer

DAY = 86_400
QUICK_DAYS = 7
INVERSE_DAYS = 90
"""Later on, taking a change out without a word of reverting is ordinary upkeep."""
MAX_FUNCTIONS = 10
"""A commit that changes more is a sweep, and which of them was at fault is unknown."""


class Incident(NamedTuple):
    """What the ledger holds against a commit. It scars the functions that the commit changed."""

    kind: Kind
    summary: str = ""


@dataclass(frozen=True)
class Event:
    """A commit that changed a function's code."""

    step: Step
    kind: Kind | None
    lines: int
    breadth: int
    """How many functions the commit changed."""
    is_birth: bool
    summary: str = ""

    @property
    def is_scar(self) -> bool:
        """Whether something went wrong here. A blamed commit is a part of another's story."""
        return self.kind not in (None, Kind.BLAMED)


class Chronicle:
    """What can be told of commits without looking at functions."""

    def __init__(self, steps: Sequence[Step], ignored: Collection[str] = ()) -> None:
        """`steps` are latest first, and all reached from the first. `ignored` ones only tidied."""
        self.steps = steps
        self.merged_by = _merges(steps)
        """For a commit of a side branch, the merge that first took it in."""
        own = [s for s in steps if s.edits and not s.is_merge and s.commit not in ignored]
        self.kinds = {step: self._kind(step) for step in own}
        self.kinds |= dict.fromkeys(self._inverses(), Kind.REVERT)

    def _kind(self, step: Step) -> Kind | None:
        kind, merge = kind_of(step.message), self.merged_by.get(step.commit)
        is_hotfix = merge and is_urgent(merge.message) and not is_chore(step.message)
        return Kind.HOTFIX if is_hotfix and kind is not Kind.REVERT else kind

    def _inverses(self) -> Iterable[Step]:
        """The commits that take out just what a recent one put in, unless that was a revert."""
        latest: dict[tuple[int, int], Step] = {}
        for step in reversed(self.kinds):
            removed = sum(edit.removed_sum for edit in step.edits)
            added = sum(edit.added_sum for edit in step.edits)
            undone = latest.get((added, removed)) if removed != added else None
            is_recent = undone and step.time - undone.time <= INVERSE_DAYS * DAY
            if undone and is_recent and not (is_chore(step.message) or is_chore(undone.message)):
                yield step
            elif self.kinds[step] is not Kind.REVERT:
                latest[removed, added] = step

    def is_draft(self, earlier: Step, later: Step) -> bool:
        """Whether an author mended a commit before its branch was merged, so it never shipped."""
        merge = self.merged_by.get(earlier.commit)
        is_same_branch = merge is not None and merge is self.merged_by.get(later.commit)
        return is_same_branch and earlier.author == later.author


def pasts(
    sources: Sequence[Source],
    chronicle: Chronicle,
    incidents: Mapping[str, Incident],
    uncommitted: Step | None = None,
    until: float = math.inf,
) -> dict[Function, list[Event]]:
    """Each function's events, latest first. `uncommitted` leads from HEAD to `sources`."""
    tracer = Tracer(sources)
    if uncommitted:
        tracer.back(uncommitted)
    touches: dict[Function, list[Touch]] = defaultdict(list)
    breadths = {}
    for step in chronicle.steps:
        if step.edits:
            found = tracer.back(step)
            breadths[step] = len(found)
            for function, touch in found.items() if step.time <= until else ():
                touches[function].append(touch)
    # Copies of a file share their lines, and so their past.
    firsts = {source.blob: source for source in reversed(sources)}
    return {
        function: _events(touches[function._replace(path=first)], chronicle, breadths, incidents)
        for source in sources
        for first in [firsts[source.blob].path]
        for function in source.functions
    }


def _events(
    touches: Sequence[Touch],
    chronicle: Chronicle,
    breadths: Mapping[Step, int],
    incidents: Mapping[str, Incident],
) -> list[Event]:
    events, scars, seen = [], set(), set()
    for touch in touches:
        step = touch.step
        # A commit that was picked onto a second branch is still one change.
        if (same := (step.author, step.message, step.edits[0].added_sum)) in seen:
            continue
        seen.add(same)
        is_focused = breadths[step] <= MAX_FUNCTIONS
        kind, summary = _scar(touch, touches, chronicle) if is_focused else None, ""
        if kind:
            scars.add(step)
        incident = incidents.get(step.commit) if is_focused else None
        if incident and (incident.kind is Kind.AGENT_REVERT) == bool(kind):
            kind, summary = incident
        if not kind and touch.undone_by & scars and not is_chore(step.message):
            kind = Kind.BLAMED
        events.append(Event(step, kind, touch.lines, breadths[step], touch.is_birth, summary))
    return events


def _scar(touch: Touch, touches: Sequence[Touch], chronicle: Chronicle) -> Kind | None:
    step = touch.step
    if touch.is_birth or not (kind := chronicle.kinds.get(step)):
        return None
    blamed = [each.step for each in touches if step in each.undone_by]
    shipped = [each for each in blamed if not chronicle.is_draft(each, step)]
    if blamed and not shipped:
        return None
    is_quick = any(step.time - each.time <= QUICK_DAYS * DAY for each in shipped)
    return Kind.QUICK_FIX if kind is Kind.FIX and is_quick else kind


def _merges(steps: Sequence[Step]) -> dict[str, Step]:
    """Walks the main line, then each branch that it merged, oldest first, and so on inward."""
    unseen = {step.commit: step for step in steps}
    merged_by = {}
    branches: list[tuple[str, Step | None]] = [(step.commit, None) for step in steps[:1]]
    while branches:
        commit, merge = branches.pop()
        while step := unseen.pop(commit, None):
            if merge:
                merged_by[commit] = merge
            branches += [(parent, step) for parent in step.parents[1:]]
            commit = step.parents[0] if step.parents else ""
    return merged_by
