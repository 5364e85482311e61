"""`atlas trust` for a person: a row for each scope, and a cell for each week."""

from collections import defaultdict
from collections.abc import Sequence

from atlas_receipts.trust.evidence import AgentChange, Outcome
from atlas_receipts.trust.judging import Scope
from atlas_receipts.trust.ladder import Ladder
from atlas_receipts.trust.rules import DAY, Tier
from atlas_store.words import a_few, counted
from atlasd.cli.output import Styled, Text, say, table
from atlasd.cli.tier_text import tier_cell

_WEEKS = 12
_SCOPES_SHOWN = 20
_SHADES = "▂▄▆█"
_SIGNS = {Outcome.REVERTED: "R", Outcome.EDITED: "e"}
_HEADING = (
    "scope",
    "tier",
    f"{_WEEKS} weeks",
    "changes",
    "proven",
    "clean",
    "reverts",
    "open case",
)


def show_heatmap(ladder: Ladder, *, everything: bool) -> None:
    """The verdict, the scopes that matter most, their caps, and the next step."""
    where = f"{ladder.branch or 'a branch'} as of {ladder.as_of:%Y-%m-%d}"
    if not ladder.scopes:
        say(Styled("NOTHING EARNED", "strong"), f"  no agent's change has reached {where}")
        _show_caps(ladder, ())
        say(
            "\nRun `atlas connect claude-code` (or codex, cursor, gemini), and merge with receipts."
        )
        return
    trusted = sum(scope.tier >= Tier.T2 for scope in ladder.scopes)
    verdict = f"{trusted} of {counted(len(ladder.scopes), 'scope')} at T2 or above"
    say(Styled(verdict, "strong"), f"  on {where}\n")
    ranked = sorted(ladder.scopes, key=_weight, reverse=True)
    shown = ranked if everything else ranked[:_SCOPES_SHOWN]
    table([[Styled(word, "faint") for word in _HEADING], *(_row(ladder, each) for each in shown)])
    if more := len(ranked) - len(shown):
        say(f"  and {more:,} more, which --all draws")
    legend = f"{_SHADES} clean changes   ░ changes that earn nothing   e edited   R reverted"
    say(Styled(f"\n  {legend}", "faint"))
    _show_caps(ladder, shown)
    say()
    _show_next_step(ladder.scopes, shown[0])


def _weight(scope: Scope) -> tuple[bool, Tier, int, int]:
    return bool(scope.careful_until), scope.earned, scope.proven, scope.changes


def _row(ladder: Ladder, scope: Scope) -> list[Text]:
    strip = _strip(ladder.changes[scope.path], ladder.as_of.timestamp())
    style = "bad" if "R" in strip else "added" if scope.clean else "faint"
    counts = (f"{each:,}" for each in (scope.changes, scope.proven, scope.clean, scope.reverts))
    case = scope.next.removeprefix(f"{scope.path} ").removeprefix("is ")
    return [scope.path, tier_cell(scope.tier), Styled(strip, style), *counts, case]


def _strip(changes: Sequence[AgentChange], now: float) -> str:
    """A week shows the worst that became of the changes merged in it."""
    weeks: dict[int, list[Outcome]] = defaultdict(list)
    for change in changes:
        weeks[int((now - change.merged_at) // (7 * DAY))].append(change.outcome(now))
    return "".join(_cell(weeks[ago]) for ago in reversed(range(_WEEKS)))


def _cell(outcomes: Sequence[Outcome]) -> str:
    for outcome, sign in _SIGNS.items():
        if outcome in outcomes:
            return sign
    if clean := outcomes.count(Outcome.CLEAN):
        return _SHADES[min(clean, len(_SHADES)) - 1]
    return "░" if outcomes else "·"


def _show_caps(ladder: Ladder, scopes: Sequence[Scope]) -> None:
    rows: list[list[Text]] = [
        [Styled("careful", "warn"), f"{each.path} needs receipts until {each.careful_until[:10]}"]
        for each in scopes
        if each.careful_until
    ]
    caps = (cap for each in scopes for cap in each.caps if cap.kind != "policy")
    rows += [[f"cap {cap.tier}", cap.reason] for cap in caps]
    patterns: dict[str, list[str]] = defaultdict(list)
    for pattern, tier in ladder.tiers.policy.caps.items():
        patterns[tier].append(pattern)
    rows += [[f"cap {t}", f"policy holds {a_few(patterns[t], 6)}"] for t in sorted(patterns)]
    say()
    table(rows)


def _show_next_step(scopes: Sequence[Scope], first: Scope) -> None:
    if all(scope.declared == scope.changes for scope in scopes):
        say("Only the commits' own words name these agents, and that earns nothing.")
        say("Run `atlas connect claude-code` (or codex, cursor, gemini) to record their work.")
    elif any(scope.proven + scope.declared < scope.changes for scope in scopes):
        say("Only a passing receipt proves a change. Run `atlas receipts` before you commit.")
    say(f"`atlas trust explain {first.path}` tells why.")
