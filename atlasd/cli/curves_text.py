"""The weekly figures of `atlas stats`."""

from atlas_store.words import counted
from atlasd.cli.output import Styled, say, table
from atlasd.codemods.curves import Curves, Tally
from atlasd.models.usage import dollars

_WEEKS_SHOWN = 12


def show_curves(curves: Curves) -> None:
    """The latest weeks and the total, if any edit was recorded."""
    if not (total := curves.total).edits:
        return
    headline = Styled(f"{total.codemod_share:.0%}", "strong")
    say("\n", headline, f" of {counted(total.edits, 'recorded edit')} by codemods")
    weeks = [_row(str(day), each) for day, each in curves.weeks.items()][-_WEEKS_SHOWN:]
    heading = ("week of", "edits", "by codemods", "merged", "cost per merged change (estimate)")
    table([heading, *weeks, *([_row("all", total)] if len(weeks) > 1 else [])])
    say(Styled("Costs come from list prices, and include work that was never merged.", "faint"))


def _row(label: str, tally: Tally) -> tuple[str, ...]:
    share = f"{tally.codemod_edits:,} ({tally.codemod_share:.0%})" if tally.edits else "-"
    if tally.usd_per_change is None:
        cost = "unknown" if tally.merged_changes else "-"
    else:
        cost = "at least " * bool(tally.unpriced) + dollars(tally.usd_per_change)
    return label, f"{tally.edits:,}", share, f"{tally.merged_changes:,}", cost
