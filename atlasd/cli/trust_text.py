"""`atlas trust explain` and `atlas trust log` for a person."""

from collections.abc import Sequence

from atlas_receipts.trust.evidence import Outcome
from atlas_receipts.trust.explanation import Explanation, ShownChange
from atlas_receipts.trust.judging import Scope
from atlas_receipts.trust.replay import Event, Kind
from atlas_receipts.trust.rules import Policy, Tier
from atlas_store.words import a_few, counted, utc_day
from atlasd.cli.output import Styled, Text, say, table
from atlasd.cli.tier_text import tier_cell

_SHOWN = 8
_TITLE_WIDTH = 50
_STYLES = {Kind.PROMOTED: "good", Kind.UNCAPPED: "good", Kind.DEMOTED: "bad"}
_WORDS = {
    Outcome.CLEAN: Styled("clean", "good"),
    Outcome.UNPROVEN: Styled("not proven", "faint"),
    Outcome.DECLARED: Styled("earns nothing", "faint"),
}


def show_explanation(found: Explanation, policy: Policy) -> None:
    """The tier, then the record, the caps, and the latest changes and events."""
    scope = found.scope
    name = found.path if found.exists else f"{found.path} (not in the working tree)"
    say(Styled(found.tier, "strong"), f"  in {name} an agent may {found.tier.allows}\n")
    rows: list[list[Text]] = [["record", _record(scope)], ["open case", scope.next]]
    for tier in (Tier.T2, Tier.T3):
        if scope.earned <= tier <= policy.top_of(scope.path):
            count, share, days = policy.bar(tier)
            takes = f"{counted(count, 'proven change')}, {share}% clean"
            rows.append([f"{tier} takes", f"{takes}, no revert in {counted(days, 'day')}"])
    rows += [[f"cap {cap.tier}", cap.reason] for cap in found.caps]
    if scope.careful_until:
        rows.append(
            ["careful", f"after a revert, changes need receipts until {scope.careful_until[:10]}"]
        )
    if found.scopes_below:
        rows.append(["judged apart", a_few(found.scopes_below, _SHOWN)])
    table(rows)
    if found.changes:
        say(Styled(f"\nLatest changes in {scope.path}", "strong"))
        table([*map(_change_row, found.changes[:_SHOWN])])
        if more := found.changes[_SHOWN:]:
            say(f"  and {len(more):,} more, which --json lists")
    if found.events:
        say(Styled("\nLatest events", "strong"))
        show_log(found.events[:_SHOWN], "  ")


def show_log(events: Sequence[Event], indent: str = "") -> None:
    """A line each."""
    if not events:
        say("No tier has changed yet. `atlas trust` shows what the first promotion takes.")
    table([*map(_event_row, events)], indent)


def _record(scope: Scope) -> str:
    if not scope.changes:
        return f"no agent's change has been merged in {scope.path}"
    counts = {"only declared": scope.declared, "edited": scope.edited, "reverted": scope.reverts}
    rest = "".join(f", {count:,} {word}" for word, count in counts.items() if count)
    proven = f"{scope.proven:,} proven ({scope.clean:,} clean)"
    return f"{counted(scope.changes, 'agent change')} in {scope.path}: {proven}{rest}"


def _change_row(change: ShownChange) -> list[Text]:
    when = "before the merge" if change.by == change.commit else f"by {(change.by or '')[:10]}"
    style = "bad" if change.outcome is Outcome.REVERTED else "warn"
    fate = _WORDS.get(change.outcome) or Styled(f"{change.outcome} {when}", style)
    title = change.title[: _TITLE_WIDTH - 1] + "…" if change.title[_TITLE_WIDTH:] else change.title
    who = f"{', '.join(change.agents)} ({change.evidence})"
    return [change.merged_at[:10], change.commit[:10], who, fate, title]


def _event_row(event: Event) -> list[Text]:
    held = f"; {event.earned} is earned" if event.tier < event.earned else ""
    cause = f" ({event.commit[:10]})" if event.commit else ""
    kind = Styled(event.kind, _STYLES.get(event.kind, "warn"))
    return [
        utc_day(event.at),
        event.scope,
        kind,
        tier_cell(event.tier),
        event.reason + cause + held,
    ]
