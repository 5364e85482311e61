"""Tasks as a terminal shows them."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from atlas_receipts.trust.rules import Tier
from atlas_store.words import counted
from atlasd.cli.agent_text import show_diff
from atlasd.cli.output import Styled, Text, say, table
from atlasd.cli.receipt_text import show_receipt
from atlasd.models.budget import Caps
from atlasd.models.usage import Usage, dollars
from atlasd.orchestrate.tasks import Merge, Pending, State, TaskInfo
from atlasd.orchestrate.tasks.mailbox import QUESTION
from atlasd.text import duration, shortened

_TITLE_CHARACTERS = 60
_STYLES = {
    State.DONE: "good",
    State.FAILED: "bad",
    **dict.fromkeys((State.QUEUED, State.RUNNING, State.PAUSED, State.IN_USE), "strong"),
}


def caps_text(caps: Caps) -> str:
    """Where a run stops, as nobody watches it spend."""
    minutes = f"{(caps.seconds or 0) / 60:g} min"
    limits = f"{counted(caps.steps or 0, 'step')}, {minutes} or {dollars(caps.usd or 0)}"
    unpriced = f"{caps.unpriced_tokens:,} tokens{'' if caps.tokens else ' of unknown price'}"
    return f"It stops at {limits}, or at {unpriced}."


def show_tasks(tasks: Sequence[TaskInfo], spent: Mapping[str, Usage | None]) -> None:
    """One row each, and then what those that wait are asking."""
    if not tasks:
        say('No task is open. Start one with `atlas task start "PROMPT"`.')
        return
    head = [Styled(name, "faint") for name in ("ID", "STATE", "AGE", "STEPS", "SPENT", "TASK")]
    rows: list[list[Text]] = [
        [
            task.id,
            Styled(task.state, _STYLES.get(task.state, "warn")),
            duration(time.time() - task.created_at),
            str(task.steps) if task.session else "",
            used.cost_text if (used := spent[task.id]) else "",
            shortened(task.title, _TITLE_CHARACTERS),
        ]
        for task in tasks
    ]
    table([head, *rows], indent="")
    say()
    for task in tasks:
        if request := task.request:
            command = f": {request.detail}" if request.kind in ("command", "fetch") else ""
            asked = shortened(f"{request.title}{command}", 2 * _TITLE_CHARACTERS)
            say(Styled(f"{task.id} waits for you. ", "warn"), asked)
    if left := [task.id for task in tasks if task.state is State.LEFTOVER]:
        say(f"Remove the leftovers with `atlas task discard {' '.join(left)}`.")
    say("`atlas task show ID` gives a task's diff, its receipt and the next step.")


def show_headline(task: TaskInfo, used: Usage | None) -> None:
    """The state, the request that began it, and where its files and its session are."""
    say(Styled(task.state.upper(), _STYLES.get(task.state, "warn")), f"  task {task.id}")
    rows = [["asked" if task.session else "made for", shortened(task.title, 200)]]
    rows += [["copy", str(task.path)]]
    if used:
        rows += [["session", f"{task.session}, {counted(task.steps, 'step')}, {used.cost_text}"]]
    table(rows)
    if task.reason:
        say(f"\n{task.reason}")
    if task.answer:
        say(Styled("\nThe model says:", "faint"), f"\n{task.answer}")


def show_request(request: Pending) -> None:
    """All of what is asked."""
    say(Styled(f"? {request.title}", "warn"))
    if request.kind == "edit":
        show_diff(request.detail.removesuffix("\n").split("\n"))
    elif request.detail:
        for line in request.detail.split("\n"):
            say("  ", line)
    for number, option in enumerate(request.options, 1):
        say(f"  {number}. {option}")
    for note in request.notes:
        say(Styled(note, "warn"))


def show_merge(merge: Merge) -> None:
    """The diff, the receipt if its hash matches, and what else to weigh."""
    if merge.landing.diff:
        show_diff(merge.landing.diff.removesuffix("\n").split("\n"))
        say()
    elif merge.landing.work.paths:
        say("Your worktree already has all that the task changed.")
    else:
        say("It has changed no file.")
    if merge.record:
        say(Styled(f"Receipt {merge.record.short_id}: ", "faint"), ends_line=False)
        show_receipt(merge.record.receipt)
    for note in merge.notes:
        say(Styled(note, "warn"))


def merge_json(merge: Merge | None) -> dict[str, Any]:
    """The fields that `show` and `merge` add to a task's. They are empty if its copy is gone."""
    record = merge.record if merge else None
    return {
        "changed": merge.landing.work.paths if merge else [],
        "diff": merge.landing.diff if merge else "",
        "conflicts": merge.landing.conflicts if merge else [],
        "tier": str(merge.tier) if merge and merge.tier is not None else None,
        "receipt": record and {"id": record.id, "verdict": record.receipt.verdict},
        "receipt_covers_result": bool(merge and merge.is_covered),
        "notes": merge.notes if merge else [],
    }


def next_step(task: TaskInfo, merge: Merge | None = None) -> str:
    """What the user can do about a task now."""
    name, request = task.id, task.request
    if request and request.kind == QUESTION:
        return f"Reply with `atlas task answer {name} TEXT`."
    if request:
        always = f" (--for-task also covers {request.scope})" if request.scope else ""
        return f"Run `atlas task approve {name}`{always}, or `atlas task deny {name} [REASON]`."
    if task.state.is_active:
        return f"`atlas task wait {name}` returns when it ends or needs you."
    if task.state is State.IN_USE:
        return "The command that made this copy is still at work."
    if task.state in (State.PAUSED, State.INTERRUPTED, State.BLOCKED):
        return f"Go on with `atlas task resume {name}`."
    if merge and merge.landing.conflicts:
        return merge.landing.way_out
    drop = f"drop it with `atlas task discard {name}`"
    if task.state is State.FAILED:
        return (
            f"Go on with `atlas task resume {name}` or `atlas task steer {name} TEXT`, or {drop}."
        )
    if merge and not merge.landing.work.paths:
        return f"There is nothing to merge: {drop}."
    does = "Save it as a patch" if merge and merge.tier is Tier.T0 else "Take it"
    return f"{does} with `atlas task merge {name}`, or {drop}."
