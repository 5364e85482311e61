"""Bringing together what several machines saw of the same tests."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from atlas_verify.polygraph.outcomes import Baseline, Outcome, Status
from atlas_verify.polygraph.report import Result

_Decided = TypeVar("_Decided", Outcome, Result)


def reconcile(baselines: Iterable[Baseline]) -> tuple[Baseline, ...]:
    """One for each project and runner. What went wrong on any machine counts."""
    groups: dict[tuple[str, str], list[Baseline]] = {}
    for baseline in baselines:
        groups.setdefault((baseline.project, baseline.runner), []).append(baseline)
    return tuple(map(_worst, groups.values()))


def without_doubtful_kills(
    decided: Iterable[_Decided], baselines: Sequence[Baseline]
) -> tuple[_Decided, ...]:
    """Take back the kills of a test that failed, on some machine, with no mutant in place."""
    red = {test.id for baseline in baselines for test in baseline.red}
    reason = "Its killer, {}, failed with no mutant on another machine."
    return tuple(
        replace(each, status=Status.NOT_RUN, killed_by=None, reason=reason.format(each.killed_by))
        if each.killed_by in red
        else each
        for each in decided
    )


def _worst(alike: Sequence[Baseline]) -> Baseline:
    red = sorted(
        (test for baseline in alike for test in baseline.red),
        key=lambda test: (test.reaches_change and not test.flaky, test.reaches_change),
    )
    return replace(
        min(alike, key=lambda baseline: (baseline.usable, not baseline.red)),
        red=tuple({test.id: test for test in red}.values()),
        notes=tuple(dict.fromkeys(note for baseline in alike for note in baseline.notes)),
    )
