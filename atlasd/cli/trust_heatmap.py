"""`atlas trust` for a person: a row for each scope, and a cell for each stretch of time."""

import shlex
from collections import defaultdict
from collections.abc import Sequence

from atlas_receipts.trust import heatmap
from atlas_receipts.trust.judging import Scope
from atlas_receipts.trust.ladder import Ladder
from atlas_receipts.trust.rules import Tier
from atlas_store.words import a_few, counted
from atlasd.cli.output import Styled, Text, say, table
from atlasd.cli.tier_text import tier_cell

_SCOPES_SHOWN = 20
_COUNTS = ("changes", "proven", "clean", "reverts")
_CONNECT = "Run `atlas connect claude-code` (or codex, cursor, gemini) to record your agent's work."


def show_heatmap(ladder: Ladder, *, everything: bool) -> None:
    """The verdict, the scopes that matter most, their caps, and the next step."""
    where = f"{ladder.branch or 'a branch'} as of {ladder.as_of:%Y-%m-%d}"
    if not ladder.scopes:
        say(Styled("NOTHING EARNED", "strong"), f"  no agent's change has reached {where}")
        _show_caps(ladder, ())
        say(f"\n{_CONNECT}")
        return
    trusted = sum(scope.tier >= Tier.T2 for scope in ladder.scopes)
    verdict = f"{trusted} of {counted(len(ladder.scopes), 'scope')} at T2 or above"
    say(Styled(verdict, "strong"), f"  on {where}\n")
    ranked = heatmap.ranked(ladder)
    shown = ranked if everything else ranked[:_SCOPES_SHOWN]
    days = heatmap.days_in_a_cell(ladder)
    heading = ("scope", "tier", f"{heatmap.CELLS * days // 7} weeks", *_COUNTS, "cap", "open case")
    table([[Styled(word, "faint") for word in heading], *(_row(ladder, s, days) for s in shown)])
    if more := len(ranked) - len(shown):
        say(f"  and {more:,} more, which --all draws")
    legend = f"{heatmap.SHADES} clean changes   ░ changes that earn nothing   e edited   R reverted"
    say(Styled(f"\n  {legend}", "faint"))
    _show_caps(ladder, shown)
    say()
    _show_next_step(ladder, shown[0])


def _row(ladder: Ladder, scope: Scope, days: int) -> list[Text]:
    strip = heatmap.strip(ladder.changes[scope.path], ladder.tiers.now, days)
    style = "bad" if "R" in strip else "added" if scope.clean else "faint"
    counts = (f"{getattr(scope, name):,}" for name in _COUNTS)
    caps = Styled(", ".join(dict.fromkeys(cap.kind for cap in scope.caps)), "warn")
    # The cap has a column of its own.
    case = scope.next.removeprefix(f"{scope.path} ").removeprefix("is ").partition(";")[0]
    return [scope.path, tier_cell(scope.tier), Styled(strip, style), *counts, caps, case]


def _show_caps(ladder: Ladder, scopes: Sequence[Scope]) -> None:
    rows: list[list[Text]] = [
        [Styled("careful", "warn"), f"{each.path} needs receipts until {each.careful_until[:10]}"]
        for each in scopes
        if each.careful_until
    ]
    caps = (cap for each in scopes for cap in each.caps if cap.kind == "landmine")
    rows += [[f"cap {cap.tier}", cap.reason] for cap in caps]
    if scopes and ladder.tiers.mines is None:
        rows.append(["cap T1", "landmines could not be checked; `atlas scars` says why"])
    patterns: dict[str, list[str]] = defaultdict(list)
    for pattern, tier in ladder.tiers.policy.caps.items():
        patterns[tier].append(pattern)
    rows += [[f"cap {t}", f"policy holds {a_few(patterns[t], 6)}"] for t in sorted(patterns)]
    say()
    table(rows)


def _show_next_step(ladder: Ladder, first: Scope) -> None:
    changes = [change for own in ladder.changes.values() for change in own]
    if all(change.evidence == "declared" for change in changes):
        say("Only the commits' own words name these agents, and that earns nothing.")
    if not any(change.evidence == "recorded" for change in changes):
        say(_CONNECT)
    if any(not change.proven and change.evidence == "imported" for change in changes):
        say(
            "Imported evidence is unsigned. To earn, it needs `trust.imported_earns` and a receipt."
        )
    if any(not change.proven and change.evidence == "recorded" for change in changes):
        say("Only a passing receipt proves a change. Run `atlas receipts` before you commit.")
    say(f"`atlas trust explain {shlex.quote(first.path)}` tells why.")
