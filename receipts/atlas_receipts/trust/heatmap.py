"""The heatmap of trust: for each scope, a cell for each stretch of time."""

from collections import defaultdict
from collections.abc import Sequence

from atlas_receipts.trust.evidence import AgentChange, Outcome
from atlas_receipts.trust.judging import Scope
from atlas_receipts.trust.ladder import Ladder
from atlas_receipts.trust.rules import DAY, Tier

CELLS = 12
SHADES = "▂▄▆█"
_SIGNS = {Outcome.REVERTED: "R", Outcome.EDITED: "e"}


def ranked(ladder: Ladder) -> list[Scope]:
    """The scopes, those that matter most first."""
    return sorted(ladder.scopes, key=_weight, reverse=True)


def days_in_a_cell(ladder: Ladder) -> int:
    """Whole weeks, enough to show the record from its start, and no more than counts."""
    merges = (change.merged_at for own in ladder.changes.values() for change in own)
    first = min(merges, default=ladder.tiers.now)
    days = min((ladder.tiers.now - first) / DAY, ladder.tiers.policy.record_days)
    return 7 * (int(days / 7 / CELLS) + 1)


def strip(changes: Sequence[AgentChange], now: float, days: int) -> str:
    """A cell shows the worst that became of the changes merged in its time."""
    cells: dict[int, list[Outcome]] = defaultdict(list)
    for change in changes:
        cells[int((now - change.merged_at) // (days * DAY))].append(change.outcome(now))
    return "".join(_cell(cells[ago]) for ago in reversed(range(CELLS)))


def _weight(scope: Scope) -> tuple[bool, Tier, int, int]:
    return bool(scope.careful_until), scope.earned, scope.proven, scope.changes


def _cell(outcomes: Sequence[Outcome]) -> str:
    for outcome, sign in _SIGNS.items():
        if outcome in outcomes:
            return sign
    if clean := outcomes.count(Outcome.CLEAN):
        return SHADES[min(clean, len(SHADES)) - 1]
    return "░" if outcomes else "·"
