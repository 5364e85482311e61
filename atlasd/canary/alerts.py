"""Alerts as their events leave them, and the nights that count around them. There is no I/O."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import groupby
from typing import Any

from atlasd.bench.tasks import ENOUGH_TASKS
from atlasd.canary.measures import Shift
from atlasd.canary.records import Attempt, Event, Kind


@dataclass(frozen=True)
class Evidence:
    """What was measured up to the night of an alert. It holds nothing of the repository's."""

    model: str
    night: str
    onset: str
    """The night on which the change most likely began."""
    last_good: str
    nights: int
    baseline_nights: int
    benchmark_tasks: int
    moved: tuple[Shift, ...]
    others: tuple[Shift, ...]
    """The measures that did not pass their thresholds."""
    fingerprints: tuple[str | None, str | None]
    """A little before the onset, and on the night of the alert."""
    probed: bool
    setup_changed: bool

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> "Evidence":
        shifts = {key: tuple(Shift(**each) for each in stored[key]) for key in ("moved", "others")}
        return cls(**{**stored, **shifts, "fingerprints": tuple(stored["fingerprints"])})

    @property
    def is_confirmed(self) -> bool:
        """Whether the benchmark was large enough for Atlas to act on it."""
        return self.benchmark_tasks >= ENOUGH_TASKS

    @property
    def summary(self) -> str:
        return f"{'; '.join(map(str, self.moved))}, since {self.onset}"


class State(StrEnum):
    """Where an alert stands."""

    OPEN = "open"
    RECOVERED = "recovered"
    OVERRIDDEN = "overridden"


@dataclass(frozen=True)
class Alert:
    """One drift of one binding."""

    id: str
    binding: str
    evidence: Evidence
    events: tuple[Event, ...]

    def last(self, *kinds: Kind) -> Event | None:
        return next((each for each in reversed(self.events) if each.kind in kinds), None)

    @property
    def state(self) -> State:
        if self.last(Kind.RECOVERY):
            return State.RECOVERED
        word = self.last(Kind.OVERRIDE, Kind.UNDO)
        return State.OVERRIDDEN if word and word.kind is Kind.OVERRIDE else State.OPEN

    @property
    def is_in_force(self) -> bool:
        """Whether the model is asked last, and its work on landmines is held at T1."""
        act = self.last(Kind.REROUTE, Kind.RESTORE)
        return act is not None and act.kind is Kind.REROUTE


def alerts_in(events: Iterable[Event]) -> list[Alert]:
    """Oldest first, as the events are."""
    found: dict[str, Alert] = {}
    for event in events:
        if event.alert not in found:
            found[event.alert] = Alert(event.alert, event.binding, Evidence.of(event.detail), ())
        found[event.alert] = replace(found[event.alert], events=(*found[event.alert].events, event))
    return list(found.values())


def open_alert(alerts: Sequence[Alert]) -> Alert | None:
    """The latest that is open."""
    return next((each for each in reversed(alerts) if each.state is State.OPEN), None)


def to_enforce(alerts: Sequence[Alert], fingerprint: str | None) -> Alert | None:
    """The alert, of one binding's, that reroutes it while it has this fingerprint."""
    overrides = (each.last(Kind.OVERRIDE) for each in alerts if each.state is State.OVERRIDDEN)
    if any(each.detail["fingerprint"] == fingerprint for each in overrides if each):
        return None
    return open_alert([each for each in alerts if each.evidence.is_confirmed])


def nights_that_count(attempts: Iterable[Attempt], alerts: Sequence[Alert]) -> list[list[Attempt]]:
    """One binding's judged attempts, night by night.

    The nights of a drift that is over are no baseline. An override accepts the model as it has
    become, so its baseline starts anew at the onset.
    """
    kept = [each for each in attempts if each.measures]
    for alert in alerts:
        onset = alert.evidence.onset
        if recovery := alert.last(Kind.RECOVERY):
            kept = [each for each in kept if not onset <= each.night < recovery.detail["since"]]
        elif alert.state is State.OVERRIDDEN:
            kept = [each for each in kept if each.night >= onset]
    return [list(night) for _, night in groupby(kept, lambda each: each.night)]


def last_fingerprint(attempts: Sequence[Attempt]) -> str | None:
    """Of the last attempt that got an answer."""
    return next((each.fingerprint for each in reversed(attempts) if each.fingerprint), None)
