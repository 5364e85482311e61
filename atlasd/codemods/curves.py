"""Whether work gets cheaper: the share of edits by codemods, and the cost per merged change."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

from atlas_miners.codemods.runs import TOOL
from atlas_miners.mainline.landings import landings
from atlas_receipts.trust.scan import scan
from atlas_store.branches import current_branch, default_branch
from atlas_store.ledger import has_ledger, open_ledger
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo

ESTIMATES = ("usd", "usd_per_change")
"""They come from tokens and list prices, not from a bill."""
_LAST_SECOND = 253_402_300_799
# Atlas's own calls are in `spend`, and its turns would count them again.
_COSTS = """
SELECT spent_at, usd FROM spend WHERE spent_at >= ?1
UNION ALL SELECT started_at, cost_usd FROM turns WHERE started_at >= ?1
    AND NOT (agent = 'atlas' AND EXISTS (SELECT 1 FROM spend WHERE spend.session = turns.session))
UNION ALL SELECT min(recorded_at), NULL FROM edits
    WHERE recorded_at >= ?1 AND signer = '' AND tool != ?2 AND NOT EXISTS (
        SELECT 1 FROM turns WHERE turns.session = edits.session AND turns.agent = edits.agent
    ) GROUP BY agent, session
"""


@dataclass(frozen=True)
class Tally:
    """The work of some stretch of time."""

    edits: int = 0
    """One for each file that a recorded call changed."""
    codemod_edits: int = 0
    merged_changes: int = 0
    """First-parent commits of the default branch that hold a recorded line."""
    usd: float = 0.0
    """All spending of known price, also on work that was never merged."""
    unpriced: int = 0
    """Calls, turns and sessions of unknown cost. With any, `usd` is a lower bound."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def codemod_share(self) -> float | None:
        return self.codemod_edits / self.edits if self.edits else None

    @property
    def usd_per_change(self) -> float | None:
        """None if nothing was merged, or if all that is known of the cost is that it is unknown."""
        is_known = self.usd or not self.unpriced
        return self.usd / self.merged_changes if self.merged_changes and is_known else None

    def to_json(self) -> dict[str, Any]:
        rates = {"codemod_share": self.codemod_share, "usd_per_change": self.usd_per_change}
        return {**vars(self), **rates}


@dataclass(frozen=True)
class Curves:
    """The weeks in which anything happened, oldest first, each by its Monday in UTC."""

    weeks: dict[date, Tally]

    @property
    def total(self) -> Tally:
        return sum(self.weeks.values(), Tally())

    def to_json(self) -> dict[str, Any]:
        weeks = [{"week": day.isoformat(), **each.to_json()} for day, each in self.weeks.items()]
        return {"weeks": weeks, "total": self.total.to_json(), "estimates": ESTIMATES}


def curves(repo: Repo, since: float = 0, progress: Progress = silent) -> Curves:
    """From the ledger and the default branch."""
    if not has_ledger(repo):
        return Curves({})
    weeks: dict[date, Counter[str]] = defaultdict(Counter)
    for at, figure, amount in _events(repo, since, progress):
        # A teammate's record, or a commit, may claim any time.
        day = datetime.fromtimestamp(min(max(at, 0), _LAST_SECOND), UTC).date()
        weeks[day - timedelta(day.weekday())][figure] += amount
    return Curves({day: Tally(**weeks[day]) for day in sorted(weeks)})


def _events(repo: Repo, since: float, progress: Progress) -> Iterator[tuple[float, str, Any]]:
    with open_ledger(repo) as ledger:
        edits = "SELECT recorded_at, tool FROM edits WHERE recorded_at >= ? AND signer = ''"
        for at, tool in ledger.each(edits, (since,)):
            yield at, "edits", 1
            yield at, "codemod_edits", int(tool == TOOL)
        for at, usd in ledger.each(_COSTS, (since, TOOL)):
            yield (at, "unpriced", 1) if usd is None else (at, "usd", usd)
    if branch := default_branch(repo) or current_branch(repo):
        row = landings(repo, branch.tip)
        facts = scan(repo, row, progress, afresh=False)
        for commit in (landing.commit for landing in row if landing.commit.at >= since):
            if any(file.added for file in facts.get(commit.id, ())):
                yield commit.at, "merged_changes", 1
