"""What follows from a binding's nights: alerts, reroutes, proposed recalls, recovery, overrides.

Each step compares what is on record with what should be, so one that a kill cut off is made later.
"""

from bisect import bisect_left
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from datetime import datetime

from atlas_store.config import Config
from atlas_store.errors import UsageError
from atlas_store.locks import Lock, holding
from atlas_store.repo import Repo
from atlasd.canary import drift, records
from atlasd.canary.alerts import (
    Alert,
    Evidence,
    State,
    alerts_in,
    last_fingerprint,
    nights_that_count,
    open_alert,
    to_enforce,
)
from atlasd.canary.measures import BASELINE_NIGHTS, HELD_NIGHTS
from atlasd.canary.records import Attempt, Kind
from atlasd.models.binding import Binding
from atlasd.recall.campaign import Selection
from atlasd.recall.proposals import propose_after_drift

_LOCK_SECONDS = 60


def respond(repo: Repo, config: Config, binding: Binding, benchmark_tasks: int) -> None:
    """Judge the nights on record, and act on the verdict."""
    identity = binding.identity
    with _alone(repo):
        alerts = _alerts_of(repo, identity)
        nights = nights_that_count(records.attempts(repo, identity), alerts)
        figures = drift.as_nights([{a.task: a.measures for a in night} for night in nights])
        dates = [night[0].night for night in nights]
        if alert := open_alert(alerts):
            known = drift.Drift(bisect_left(dates, alert.evidence.onset), alert.evidence.moved)
            if (since := drift.find_recovery(figures, known)) is not None:
                records.record_event(repo, alert.id, Kind.RECOVERY, identity, since=dates[since])
        elif found := drift.find_drift(figures):
            evidence = _evidence(binding, nights, figures, found, benchmark_tasks)
            name = f"DA-{records.digest([identity, evidence.onset, evidence.night])[:6]}"
            records.record_event(repo, name, Kind.ALERT, identity, **asdict(evidence))
        if enforced := _enforce(repo, identity):
            _propose_recall(repo, config, enforced, binding.model)


def override(repo: Repo, alert: Alert, *, undo: bool = False) -> None:
    """Accept the model under its present fingerprint, or take that back."""
    if alert.state is not (State.OVERRIDDEN if undo else State.OPEN):
        cause = f"{alert.id} is {alert.state}: nothing to {'undo' if undo else 'override'}."
        raise UsageError(cause, "`atlas canary alerts` lists the alerts.")
    with _alone(repo):
        fingerprint = last_fingerprint(records.attempts(repo, alert.binding))
        kind = Kind.UNDO if undo else Kind.OVERRIDE
        records.record_event(repo, alert.id, kind, alert.binding, fingerprint=fingerprint)
        _enforce(repo, alert.binding)


def _alone(repo: Repo) -> AbstractContextManager[Lock]:
    return holding(repo.state_dir / "canary-alerts.lock", "the canary's alerts", _LOCK_SECONDS)


def _alerts_of(repo: Repo, binding: str) -> list[Alert]:
    return alerts_in(each for each in records.events(repo) if each.binding == binding)


def _enforce(repo: Repo, binding: str) -> Alert | None:
    alerts = _alerts_of(repo, binding)
    wanted = to_enforce(alerts, last_fingerprint(records.attempts(repo, binding)))
    for alert in alerts:
        if alert.is_in_force and alert is not wanted:
            records.record_event(repo, alert.id, Kind.RESTORE, binding)
    if wanted and not wanted.is_in_force:
        records.record_event(repo, wanted.id, Kind.REROUTE, binding)
    return wanted


def _propose_recall(repo: Repo, config: Config, alert: Alert, model: str) -> None:
    if alert.last(Kind.RECALL):
        return
    evidence = alert.evidence
    before, after = evidence.fingerprints
    if after and after != before:
        selection = Selection(after)
    else:
        selection = Selection(model, datetime.fromisoformat(evidence.last_good).timestamp())
    if proposal := propose_after_drift(repo, config, selection, alert.id, evidence.summary):
        records.record_event(repo, alert.id, Kind.RECALL, alert.binding, recall=proposal.id)


def _evidence(
    binding: Binding,
    nights: Sequence[Sequence[Attempt]],
    figures: drift.Nights,
    found: drift.Drift,
    benchmark_tasks: int,
) -> Evidence:
    # The onset is an estimate, and a cause may show a few nights before it.
    early, late = nights[found.onset - HELD_NIGHTS - 1], nights[-1]
    moved = {each.measure for each in found.shifts}
    return Evidence(
        model=binding.name,
        night=late[0].night,
        onset=nights[found.onset][0].night,
        last_good=nights[found.onset - 1][0].night,
        nights=len(nights) - found.onset,
        baseline_nights=min(found.onset, BASELINE_NIGHTS),
        benchmark_tasks=benchmark_tasks,
        moved=found.shifts,
        others=tuple(s for s in drift.shifts_since(figures, found.onset) if s.measure not in moved),
        fingerprints=(last_fingerprint(early), last_fingerprint(late)),
        probed=binding.probe,
        setup_changed=early[0].setup != late[0].setup,
    )
