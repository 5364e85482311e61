"""Past days of a repository, each with what was known then and the fixes of the year after."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from atlas_miners.scars.features import YEAR
from atlas_miners.scars.mining import Step, reached_from
from atlas_miners.scars.past import Chronicle, Event, pasts
from atlas_miners.scars.sources import Function, Source
from atlas_miners.scars.survey import HORIZON, LITTLE_HISTORY, Ground
from atlas_miners.scars.tracing import Tracer


@dataclass(frozen=True)
class Cut:
    """The repository at one moment. Only its last two fields know of anything later."""

    time: float
    sources: Sequence[Source]
    pasts: dict[Function, list[Event]]
    churn: Counter[str]
    """How many commits had changed each file."""
    fixes: list[frozenset[Function]]
    """What each changed. One that changed code outside every function has an empty set."""
    other_changes: list[frozenset[Function]]


def cuts(ground: Ground, years: int) -> Iterator[Cut]:
    """One for each of the last whole years before HEAD that had enough history, latest first."""
    end = ground.head_time
    steps = ground.steps(end - years * YEAR)
    chronicle = ground.chronicle(steps)
    main_line = [step for step in steps if step.commit not in chronicle.merged_by]
    for year in range(years):
        ground.progress("Replaying years", year, years)
        moment = end - (year + 1) * YEAR
        tip = next((step.commit for step in main_line if step.time <= moment), "")
        earlier = reached_from(steps, tip)
        if len(earlier) < LITTLE_HISTORY:
            return
        sources = ground.sources.at(tip)
        known = [step for step in earlier if step.time >= moment - HORIZON or step.commit == tip]
        churn = Counter(e.path for step in known if not step.is_merge for e in step.edits)
        seen = set(earlier)
        later = [s for s in reversed(steps) if s not in seen and s.time <= moment + YEAR]
        found = pasts(sources, ground.chronicle(known), {})
        yield Cut(moment, sources, found, churn, *_changes(sources, later, chronicle))


def _changes(
    sources: Sequence[Source], later: Sequence[Step], chronicle: Chronicle
) -> tuple[list[frozenset[Function]], list[frozenset[Function]]]:
    tracer = Tracer(sources)
    fixes: list[frozenset[Function]] = []
    others: list[frozenset[Function]] = []
    for step in later:
        changed = [e for e in step.edits if e.removed_sum != e.added_sum]
        is_traceable = any(tracer.knows(edit.old_blob) for edit in changed)
        touched = tracer.forward(step)
        if is_traceable and not step.is_merge:
            (fixes if chronicle.kinds.get(step) else others).append(frozenset(touched))
    return fixes, others
