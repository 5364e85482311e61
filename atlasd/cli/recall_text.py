"""A recall in the terminal, and as JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from difflib import get_close_matches
from typing import Any

from atlas_store.errors import Exit
from atlas_store.repo import Repo
from atlas_store.words import a_few, counted, iso
from atlasd.cli.output import Styled, dated, print_json, say, table
from atlasd.recall import notice, records
from atlasd.recall.campaign import NOTHING_TO_MUTATE, Campaign, Standing, State

_HUNKS_SHOWN = 20
_CAUSES_SHOWN = 5
_DETAIL_LINES = 4
_WRITERS_SHOWN = 8


def headline_json(campaign: Campaign) -> dict[str, Any]:
    """What `--json` says of a recall in a list."""
    fields = ("id", "created_at", "state", "origin", "reason", "counts")
    since = campaign.selection.since
    selection = {**asdict(campaign.selection), "since": since and iso(since)}
    return {**dated({name: getattr(campaign, name) for name in fields}), "selection": selection}


def campaign_json(repo: Repo, campaign: Campaign) -> dict[str, Any]:
    """The document of `--json`."""
    path = notice.notice_path(repo, campaign.id)
    document = {**asdict(campaign), **headline_json(campaign)}
    for repair in document["repairs"]:
        del repair["is_settled"]
    spent = records.spent(repo, campaign).to_json()
    return {**document, "spent": spent, "notice": path if path.exists() else None}


def exit_code(campaign: Campaign) -> Exit:
    """What could not be checked is never a pass."""
    counts = campaign.counts
    if counts[Standing.FAILED] or counts[Standing.ORACLE_WEAK]:
        return Exit.FAILED
    is_whole = campaign.state is State.DONE and not counts[Standing.UNCHECKED]
    return Exit.OK if is_whole else Exit.UNCHECKED


def show_preview(campaign: Campaign, budget: str, *, in_full: bool, err: bool = False) -> None:
    """What a recall covers, may use and cannot see. With `err`, it lists no hunks."""
    found = f"  {campaign.selection}: {notice.extent(campaign)}"
    say(Styled("RECALL", "strong"), found, err=err)
    if campaign.reason:
        say(campaign.reason, err=err)
    if not err:
        say()
        if in_full or len(campaign.hunks) <= _HUNKS_SHOWN:
            table([[h.place, h.evidence, h.agent, (h.session or "")[:12]] for h in campaign.hunks])
        else:
            _show_modules(campaign)
        say()
    say(Styled("Budget    ", "faint"), budget, err=err)
    say(Styled("Boundary  ", "faint"), notice.boundary(campaign), err=err)


def _show_modules(campaign: Campaign) -> None:
    hunks = Counter(hunk.module for hunk in campaign.hunks)
    lines = Counter(hunk.module for hunk in campaign.hunks for _ in hunk.lines)
    largest = lines.most_common(_HUNKS_SHOWN)
    table([[name, counted(hunks[name], "hunk"), counted(n, "line")] for name, n in largest])
    rest = (
        f"and {len(lines) - len(largest):,} more modules: " if lines.keys() - dict(largest) else ""
    )
    say(f"  {rest}`--all` lists every hunk")


def show_nothing(campaign: Campaign, writers: Sequence[str]) -> None:
    """A mistyped name must not read as good news."""
    say(Styled("NOTHING", "strong"), f"  no surviving line is known to be by {campaign.selection}")
    say(notice.boundary(campaign))
    near = get_close_matches(campaign.selection.model, writers)
    if named := list(dict.fromkeys([*near, *writers])):
        say(f"These have lines here: {a_few(named, _WRITERS_SHOWN)}.")
    else:
        say("No line here names its model. `atlas connect` records what agents write.")


def show(repo: Repo, campaign: Campaign, *, as_json: bool, in_full: bool = False) -> None:
    """A recall as it stands, in either form."""
    if as_json:
        print_json(campaign_json(repo, campaign))
    else:
        _show_campaign(repo, campaign, in_full=in_full)


def _show_campaign(repo: Repo, campaign: Campaign, *, in_full: bool) -> None:
    """The verdict, what needs a person, the repairs, and the next step."""
    name = f"  {campaign.id}  {campaign.selection}"
    if not campaign.snapshot:
        say(Styled(campaign.state.upper(), "warn"), name)
        say(" ".join(filter(None, (campaign.reason, campaign.note))))
        if campaign.state is State.PROPOSED:
            say(f"Nothing has run. `atlas recall resume {campaign.id}` previews it, and asks.")
        return
    say(_verdict(campaign), f"{name}: {notice.tally(campaign)}")
    for status in (*notice.FOR_A_PERSON, Standing.REPAIRED, Standing.NOT_APPLICABLE):
        _show_hunks(campaign, status, None if in_full else _CAUSES_SHOWN)
    for each in campaign.repairs:
        receipt = each.receipt and f"receipt {each.receipt[:12]}"
        facts = (each.module, each.tier, receipt, f"by {each.model} in session {each.session}")
        say(
            "\n", Styled(each.branch or "No branch", "strong"), "  ", ", ".join(filter(None, facts))
        )
        say(f"  {each.outcome}")
        for patch in each.patches:
            say(f"  {patch}")
    say()
    for line in filter(None, (campaign.note, notice.caveat(campaign), notice.boundary(campaign))):
        say(line)
    if campaign.sessions:
        say(f"Spent {notice.spending_of(campaign, records.spent(repo, campaign))}.")
    if (path := notice.notice_path(repo, campaign.id)).exists():
        say(f"Notice: {path.relative_to(repo.root) if path.is_relative_to(repo.root) else path}")
    if step := _next_step(campaign):
        say(step)


def _verdict(campaign: Campaign) -> Styled:
    if campaign.state is not State.DONE:
        return Styled(campaign.state.upper(), "warn")
    gravest = next(status for status, count in campaign.counts.items() if count)
    if gravest in NOTHING_TO_MUTATE and campaign.counts[Standing.PASSED]:
        gravest = Standing.PASSED
    styles = {Exit.OK: "good", Exit.FAILED: "bad"}
    return Styled(gravest.upper(), styles.get(exit_code(campaign), "warn"))


def _show_hunks(campaign: Campaign, status: Standing, limit: int | None) -> None:
    groups = notice.by_reason(campaign, status)
    for reason, hunks in groups[:limit]:
        places = a_few(notice.places(hunks)) if limit else ", ".join(h.place for h in hunks)
        say("\n  ", Styled(status, "strong"), f"  {places}\n    {reason}")
        for row in hunks[0].detail.splitlines()[:_DETAIL_LINES]:
            say(Styled(f"    {row}", "faint"))
    if limit and (rest := sum(len(hunks) for _, hunks in groups[limit:])):
        say(f"\n  and {rest:,} more {status}: the notice has them all")


def _next_step(campaign: Campaign) -> str | None:
    resume = f"atlas recall resume {campaign.id}"
    if campaign.state is State.STOPPED:
        return f"Go on with `{resume}`."
    if branch := next((each.branch for each in campaign.repairs if each.branch), None):
        return f"Review a repair with `git show {branch}`."
    if campaign.state is not State.DONE:
        return None
    if campaign.unrepaired:
        return f"Mend what failed, or let a model try with `{resume}`."
    if campaign.counts[Standing.FAILED]:
        return f"Mend what failed, or let another model try with `{resume} --retry --role NAME`."
    if campaign.counts[Standing.ORACLE_WEAK]:
        return "Read the oracle-weak hunks, add tests that notice those bugs, and recall again."
    if campaign.counts[Standing.UNCHECKED]:
        return f"Read the unchecked hunks, or make their tests run and use `{resume} --retry`."
    return None
