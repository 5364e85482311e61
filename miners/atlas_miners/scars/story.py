"""A function's past in the terms that people know: names, dates, pull requests."""

import re
from collections import defaultdict
from collections.abc import Sequence

from atlas_miners.forge import Forge, pull_request_in
from atlas_miners.history import History
from atlas_miners.history.commits import through_mailmap
from atlas_miners.scars.features import YEAR, decay
from atlas_miners.scars.landmine import Expert, Kind, Scar
from atlas_miners.scars.messages import is_chore
from atlas_miners.scars.past import MAX_FUNCTIONS, Chronicle, Event
from atlas_store.words import utc_day

EXPERTS = 3

_BOT = re.compile(r"\[bot\]|\bbot\b", re.IGNORECASE)


class Storyteller:
    """Tells the events of one history."""

    def __init__(self, history: History, chronicle: Chronicle) -> None:
        self._people = through_mailmap(history, {step.author for step in chronicle.steps})
        self._forge = Forge.of(history.repo)
        self._merged_by = chronicle.merged_by

    def evidence(self, events: Sequence[Event]) -> tuple[Scar, ...]:
        """The scars and the commits that they blame."""
        return tuple(self._scar(event) for event in events if event.kind)

    def experts(self, events: Sequence[Event], now: float) -> tuple[Expert, ...]:
        """Those who wrote or mended it, lately above all. A sweep does not count."""
        by_name = defaultdict(list)
        for event in (each for each in events if each.kind is not Kind.REJECTED):
            name, _ = self._people[event.step.author]
            is_work = event.is_birth or event.breadth <= MAX_FUNCTIONS
            if is_work and not _BOT.search(name) and not is_chore(event.step.message):
                by_name[name].append(event)
        best = sorted(by_name.values(), key=lambda own: -sum(decay(e, now, YEAR) for e in own))
        return tuple(
            Expert(*self._people[own[0].step.author], len(own), utc_day(own[0].step.time))
            for own in best[:EXPERTS]
        )

    def _scar(self, event: Event) -> Scar:
        step = event.step
        if event.kind is Kind.REJECTED:
            about = (utc_day(step.time), step.author[0], step.message)
            return Scar(step.commit, str(event.kind), *about, link=None)
        merge = self._merged_by.get(step.commit, step)
        number = pull_request_in(step.message) or pull_request_in(merge.message)
        link = self._forge.link(step.commit, number) if self._forge else None
        subject = step.message.partition("\n")[0] + (f" ({event.summary})" if event.summary else "")
        author, _ = self._people[step.author]
        return Scar(step.commit, str(event.kind), utc_day(step.time), author, subject, link)
