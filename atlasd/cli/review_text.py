"""The threads of a pull request, and what became of them, for a person and as JSON."""

from collections import Counter

from atlas_store.words import counted
from atlasd.cli.agent_text import show_diff
from atlasd.cli.output import Styled, say, table
from atlasd.models.usage import Usage
from atlasd.review.patch import Patch
from atlasd.review.publishing import Plan
from atlasd.review.sitting import Item, Sitting, Status

_STYLES = {Status.FIXED: "good", Status.SKIPPED: "strong", Status.LEFT: "warn"}


def show_opening(sitting: Sitting) -> None:
    """The pull request, and how much there is to do."""
    earlier = len(sitting.items) - len(sitting.undecided)
    count = counted(len(sitting.items), "unresolved thread")
    say(Styled(sitting.pull.url, "strong"), f"  {count}", f", {earlier} decided" * bool(earlier))


def show_thread(sitting: Sitting, item: Item) -> None:
    """Its comments, with a bar before each line, so that none can pass for Atlas's own words."""
    thread = item.thread
    heading = f"[{sitting.items.index(item) + 1}/{len(sitting.items)}] {thread.place}"
    say("\n", Styled(heading, "strong"), "  (outdated)" * thread.is_outdated)
    for comment in thread.shown:
        say(f"  {comment.author}", "" if comment.is_from_insider else " (not a collaborator)", ":")
        show_quoted(comment.body)


def show_quoted(text: str) -> None:
    """Words that are not Atlas's."""
    for line in text.strip().splitlines():
        say(Styled("  | ", "faint"), line)


def show_patch(patch: Patch) -> None:
    """All of it, under a line that says where it comes from."""
    source = {"suggestion": "The reviewer's suggestion", "editor": "Your patch"}
    say("\n  ", source.get(patch.cause.tool, f"Proposed by {patch.cause.model}"), ":")
    rows = patch.diff.decode(errors="replace").removesuffix("\n").split("\n")
    show_diff([row.removesuffix("\r") for row in rows if not row.startswith("diff --git ")])


def show_decision(item: Item) -> None:
    """What autonomous mode did with a thread."""
    if item.patch:
        show_patch(item.patch)
    said = _one_line(item.reason) or "The tests pass, and Polygraph has no objection."
    say("  ", Styled(item.status.upper(), _STYLES[item.status]), f"  {said}")


def show_plan(sitting: Sitting, plan: Plan) -> None:
    """All that would be sent."""
    say()
    if plan.commits:
        where = f"{plan.remote}, branch {sitting.pull.branch}"
        hooks = "" if sitting.checkout.runs_hooks else ", without git's hooks"
        say(Styled("PUSH", "strong"), f"  {counted(len(plan.commits), 'commit')} to {where}{hooks}")
        for commit in plan.commits:
            say(f"  {commit}")
    for item in plan.replies:
        say(Styled("REPLY", "strong"), f"  {item.thread.place}")
        show_quoted(item.reply or "")
    if plan.resolutions:
        say(Styled("RESOLVE", "strong"), "  ", ", ".join(i.thread.place for i in plan.resolutions))


def show_outcome(sitting: Sitting) -> None:
    """A row for each thread, and the next step."""
    if not sitting.items:
        return
    counts = Counter(item.status for item in sitting.items)
    tally = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    used = sum((item.used for item in sitting.items), Usage())
    verdict = Styled("DRY RUN" if sitting.is_dry else "REVIEW", "strong")
    say("\n", verdict, f"  {tally}", f" ({used.cost_text})" if used.tokens else "", "\n")
    table(
        [
            [Styled(item.status, _STYLES[item.status]), item.thread.place, _state(sitting, item)]
            for item in sitting.items
        ]
    )
    if sitting.is_dry:
        say("\nNothing was committed, pushed or posted.")
    elif sitting.undecided:
        say(f"\n`atlas review {sitting.pull.number}` steps through what is left.")


def sitting_json(sitting: Sitting) -> dict[str, object]:
    """The document of `atlas review PR --json`."""
    threads = [
        {
            "id": item.thread.id,
            "url": item.thread.request.url,
            "path": item.thread.path,
            "line": item.thread.lines and item.thread.lines[1],
            "outdated": item.thread.is_outdated,
            "status": item.status,
            "reason": item.reason or None,
            "patch": item.patch and item.patch.diff.decode(errors="replace"),
            "commit": item.answer and item.answer.commit,
            "reply": item.reply,
            "replied": item.is_replied,
            "resolved": item.is_resolved,
            "usd": item.used.usd,
        }
        for item in sitting.items
    ]
    pull = {"pull_request": sitting.pull.number, "url": sitting.pull.url}
    return {**pull, "dry_run": sitting.is_dry, "pushed": sitting.is_pushed, "threads": threads}


def _state(sitting: Sitting, item: Item) -> str:
    if item.reason or not item.answer or sitting.is_dry:
        return _one_line(item.reason)
    steps = ["replied" if item.is_replied else "no reply posted"]
    if item.answer.commit:
        steps = [item.answer.commit[:10], *steps, "resolved" if item.is_resolved else "open"]
        if not item.thread.can_resolve:
            steps.append("your token may not resolve it")
    return ", ".join(steps)


def _one_line(text: str) -> str:
    return " ".join(text.split())
