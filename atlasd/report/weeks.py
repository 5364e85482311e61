"""The three curves, week by week: cheaper, warier and trusted."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from atlas_receipts.receipt import Receipt
from atlas_receipts.trust.ladder import Ladder
from atlas_receipts.trust.rules import Tier
from atlas_store.ledger import open_ledger
from atlas_store.progress import Progress
from atlas_store.repo import Repo
from atlasd.codemods.curves import Tally, curves

_WEEKS = 104
_DENIALS = "SELECT min(rejected_at) FROM rejections GROUP BY id"


@dataclass(frozen=True)
class Week:
    """What happened from a Monday in UTC on, and how things stood at the week's end."""

    week: str
    work: Mapping[str, float | None]
    """As in `atlas stats`."""
    landmines: Mapping[str, int]
    """Today's functions, by the level that their scars until then gave them."""
    caught: Mapping[str, int]
    """Changes that `failed` a receipt, and agents' diffs that a person `denied`."""
    tiers: Mapping[str, int]
    """The scopes that had an agent's change by then."""
    receipts: Mapping[str, int]
    """By verdict."""


def week_ends(now: datetime) -> dict[date, float]:
    """The Monday and the last moment of each week of the curves, oldest first."""
    mondays = (_monday(now) - timedelta(weeks=ago) for ago in reversed(range(_WEEKS)))
    ends = {day: datetime.combine(day + timedelta(6), time.max, UTC) for day in mondays}
    return {day: min(end, now).timestamp() for day, end in ends.items()}


def weeks_of(
    repo: Repo,
    ends: Mapping[date, float],
    levels: Sequence[Counter[int]],
    ladder: Ladder,
    receipts: Sequence[Receipt],
    progress: Progress,
) -> list[Week]:
    """`levels` has the landmines for each of the `ends`. The newest of the `receipts` is first."""
    work = curves(repo, 0, progress).weeks
    with open_ledger(repo) as ledger:
        denied = [datetime.fromtimestamp(at, UTC) for (at,) in ledger.each(_DENIALS)]
    # A change that was checked twice was caught once, the first time.
    failed = {each.patch_hash: each.created_at for each in receipts if each.failed_claims}
    caught = _by_week(
        [*(("failed", at) for at in failed.values()), *(("denied", t) for t in denied)]
    )
    verdicts = _by_week((each.verdict, each.created_at) for each in receipts)
    return [
        Week(
            day.isoformat(),
            work.get(day, Tally()).to_json(),
            {str(level): count for level, count in sorted(counts.items()) if level},
            caught.get(day, {}),
            _tiers_at(ladder, end),
            verdicts.get(day, {}),
        )
        for (day, end), counts in zip(ends.items(), levels, strict=True)
    ]


def _tiers_at(ladder: Ladder, moment: float) -> Counter[str]:
    last = {event.scope: event.tier for event in ladder.events if event.at <= moment}
    return Counter(
        min(last.get(scope.path, Tier.T1), scope.tier if scope.tier is Tier.T0 else Tier.T3)
        for scope in ladder.scopes
        if any(change.merged_at <= moment for change in ladder.changes[scope.path])
    )


def _by_week(events: Iterable[tuple[str, datetime]]) -> dict[date, Counter[str]]:
    weeks: dict[date, Counter[str]] = {}
    for name, moment in events:
        weeks.setdefault(_monday(moment), Counter())[name] += 1
    return weeks


def _monday(moment: datetime) -> date:
    day = moment.astimezone(UTC).date()
    return day - timedelta(day.weekday())
