"""A recall in words: the sentences that the terminal shares with the notice, and the notice."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from atlas_receipts.markdown import as_text, fenced
from atlas_store.files import write_atomically
from atlas_store.repo import Repo
from atlas_store.words import counted, utc_day
from atlasd.models.usage import Usage, dollars
from atlasd.recall import records
from atlasd.recall.campaign import Campaign, Recalled, Standing

FOR_A_PERSON = (Standing.FAILED, Standing.ORACLE_WEAK, Standing.UNCHECKED)
_PLACES_IN_A_FILE = 12
_MEANINGS = {
    Standing.FAILED: "A test that runs it fails, or a lint, type or build command rejects it.",
    Standing.ORACLE_WEAK: "The tests pass, but would not notice a bug in it. This is not a pass.",
    Standing.UNCHECKED: "It could not be checked. This is not a pass.",
    Standing.PENDING: "The recall stopped before it was judged.",
    Standing.REPAIRED: "It failed, and passes on a branch. Your code changes when that is merged.",
    Standing.EMPTY: "No check fails in it, and it has nothing to mutate, as with a comment.",
    Standing.NOT_APPLICABLE: "Prose, or tests that do not fail. Only reading shows if it is good.",
    Standing.PASSED: "No check fails in it, and Polygraph trusts its tests.",
}


def extent(campaign: Campaign) -> str:
    """`3 hunks (40 lines) in 2 files of 1 module`."""
    hunks = campaign.hunks
    lines = counted(sum(len(hunk.lines) for hunk in hunks), "line")
    files = counted(len({hunk.path for hunk in hunks}), "file")
    modules = counted(len(campaign.modules), "module")
    return f"{counted(len(hunks), 'hunk')} ({lines}) in {files} of {modules}"


def tally(campaign: Campaign) -> str:
    """`1 failed, 2 passed`."""
    return ", ".join(f"{count:,} {status}" for status, count in campaign.counts.items() if count)


def boundary(campaign: Campaign) -> str:
    """What the recall cannot see."""
    seen = campaign.boundary
    text = (
        "Code with no provenance is invisible to a recall: "
        f"{seen.no_provenance:,} of {counted(seen.lines, 'line')} here."
    )
    if seen.unidentified:
        lines = counted(seen.unidentified, "line")
        text += f" Also left out: {lines} of agents whose record does not say if they match."
    if seen.untrusted:
        text += f" Also left out: {counted(seen.untrusted, 'line')} shared under unknown keys."
    return text


def spending_of(campaign: Campaign, spent: Usage) -> str:
    """What was spent, against the cap."""
    cap = dollars(campaign.max_cost or 0)
    return f"{spent.cost_text} and {counted(spent.tokens, 'token')}, under a cap of {cap}"


def caveat(campaign: Campaign) -> str | None:
    """What to know before merging, if the working tree was not clean."""
    if campaign.snapshot == campaign.head or not any(each.branch for each in campaign.repairs):
        return None
    return (
        "Beneath its repair, each branch has a commit of the work that was uncommitted, untracked "
        "files too. Cherry-pick the repair, and do not push the branch."
    )


def notice_path(repo: Repo, recall: str) -> Path:
    """It exists once the recall has run."""
    return records.folder_of(repo, recall) / "NOTICE.md"


def write_notice(repo: Repo, campaign: Campaign) -> None:
    """Replace a recall's notice."""
    write_atomically(
        notice_path(repo, campaign.id), notice(repo, campaign).encode(errors="replace")
    )


def notice(repo: Repo, campaign: Campaign) -> str:
    """The whole recall in Markdown."""
    code = f"commit `{(campaign.head or '')[:10]}`"
    facts = {
        "Recalled": as_text(str(campaign.selection)),
        "Why": as_text(campaign.reason),
        "State": as_text(f"{campaign.state}. {campaign.note}"),
        "Date": utc_day(campaign.created_at),
        "Code": code + ("" if campaign.snapshot == campaign.head else " with uncommitted work"),
        "Found": extent(campaign),
        "Result": tally(campaign),
        "Spent": as_text(spending_of(campaign, records.spent(repo, campaign))),
        "Boundary": boundary(campaign),
    }
    lines = [f"# Recall notice {campaign.id}", ""]
    lines += [f"- **{name}:** {text}" for name, text in facts.items() if text]
    return "\n".join([*lines, *_repairs(campaign), *_hunks(campaign), ""])


def _repairs(campaign: Campaign) -> Iterator[str]:
    if not campaign.repairs:
        return
    yield from ("", "## Repairs", "", "| Module | Staged as | Tier | Receipt | By | Outcome |")
    yield "|---|---|---|---|---|---|"
    for each in campaign.repairs:
        staged = each.branch or ", ".join(Path(patch).name for patch in each.patches)
        by = f"{each.model}, session {each.session}"
        cells = (each.module, staged, each.tier or "", (each.receipt or "")[:12], by, each.outcome)
        yield f"| {' | '.join(map(as_text, cells))} |"
    if warning := caveat(campaign):
        yield from ("", warning)


def _hunks(campaign: Campaign) -> Iterator[str]:
    for status in (status for status, count in campaign.counts.items() if count):
        who = "Needs a person: " if status in FOR_A_PERSON else ""
        yield from ("", f"## {who}{status}", "", _MEANINGS[status], "")
        for reason, hunks in by_reason(campaign, status):
            yield f"- {as_text(', '.join(places(hunks)))}" + (
                f": {as_text(reason)}" if reason else ""
            )
            if detail := hunks[0].detail:
                yield from (f"  {row}" for row in fenced(detail).splitlines())


def places(hunks: Iterable[Recalled]) -> list[str]:
    """Each hunk, or its file where that has many, as a changelog does."""
    found = []
    for path, group in groupby(hunks, lambda hunk: hunk.path):
        own = [hunk.place for hunk in group]
        found += [f"{path} ({len(own):,} hunks)"] if own[_PLACES_IN_A_FILE:] else own
    return found


def by_reason(campaign: Campaign, status: Standing) -> list[tuple[str, list[Recalled]]]:
    """The hunks that stand so, the most lines first. Those with one cause are told together."""
    groups = defaultdict(list)
    for hunk in (hunk for hunk in campaign.hunks if hunk.status is status):
        reason = hunk.reason + (f" (on {hunk.branch})" if hunk.branch else "")
        groups[reason, hunk.detail].append(hunk)
    listed = ((reason, hunks) for (reason, _), hunks in groups.items())
    return sorted(listed, key=lambda group: -sum(len(hunk.lines) for hunk in group[1]))
