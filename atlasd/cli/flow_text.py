"""Flows as they stand, as text and as JSON."""

from collections.abc import Sequence
from typing import Any

from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlas_store.words import a_few, counted, iso
from atlasd.cli.output import Styled, Text, print_json, say, table
from atlasd.models.usage import dollars
from atlasd.orchestrate.flows.flow import Flow, Progress, State, Step
from atlasd.orchestrate.flows.texts import text_of, uncovered_lines
from atlasd.text import duration, shortened

STYLES = {"done": "good", "failed": "bad", "crashed": "bad", "pending": "faint"}
"""For the state of a flow or a step. Any other is a warning."""

_TEXT_CHARACTERS = 80
_VERDICTS = {
    "passed": ("verified", "good"),
    "doubtful": ("with doubts for you to judge", "warn"),
    "failed": ("and verification failed", "bad"),
    "unchecked": ("not proved", "warn"),
    None: ("not verified", "warn"),
}


def show_flows(flows: Sequence[Flow], *, as_json: bool) -> None:
    """Print a line for each."""
    if as_json:
        print_json({"flows": [_summary(flow) for flow in flows]})
    elif not flows:
        say('There is no flow. Start one with `atlas flow feature "TEXT"`.')
    else:
        table([_flow_row(flow) for flow in flows], indent="")
        say("\n`atlas flow status ID` shows the steps of one.")


def show_status(repo: Repo, flow: Flow, *, as_json: bool) -> None:
    """Print the verdict, the steps, what was spent and the next step."""
    from atlasd.orchestrate.flows.change import is_undone

    undone = is_undone(repo, flow)
    if as_json:
        print_json(_whole(flow) | {"undone": undone})
        return
    if undone:
        say(Styled("UNDONE", "warn"), "  its edits were taken back")
    else:
        show_headline(flow)
    say(Styled(f"{flow.kind} {flow.id}: {shortened(flow.request, _TEXT_CHARACTERS)}", "faint"))
    table([_step_row(flow, number, step) for number, step in enumerate(flow.steps, 1)])
    changed = [("changed", "faint", a_few(flow.changed, 10))] if flow.changed else []
    if undone:
        say("`atlas undo --redo` brings them back, if that was the last undo.")
    else:
        show_ending(flow, [*changed, *(("weakened", "warn", each) for each in flow.weakened)])


def show_headline(flow: Flow) -> None:
    """Print its state, how much changed, what is known of that, and why it stopped."""
    parts: list[Text] = [Styled(flow.state.upper(), STYLES.get(flow.state, "warn")), "  "]
    if flow.changed:
        parts += [
            f"{counted(len(flow.changed), 'file')} changed, ",
            Styled(*_VERDICTS[flow.verdict]),
        ]
    else:
        parts += ["no file changed"]
    if flow.uncovered:
        parts += [
            "; ",
            Styled(f"{counted(len(flow.uncovered), 'requirement')} not covered", "warn"),
        ]
    say(*parts)
    if flow.state is State.CRASHED:
        say("Its process ended without a word. The steps that had ended are kept.")
    elif flow.reason:
        say(flow.reason)


def show_ending(flow: Flow, evidence: Sequence[tuple[str, str, str]]) -> None:
    """Print rows of a label, its style and the words; then the spend and the next step."""
    rows = [*evidence, *(("not covered", "warn", line) for line in uncovered_lines(flow))]
    if flow.state in (State.WAITING, State.FAILED) and flow.ended:
        last = flow.ended[-1]
        if flow.state is State.WAITING or last.status is Progress.FAILED:
            rows.append(("read", "strong", str(last.artifact)))
    for label, style, line in rows:
        say("  ", Styled(f"{label:<12}", style), line)
    replies = "1 reply" if flow.replies == 1 else f"{flow.replies:,} replies"
    cost = "cost unknown" if flow.used.usd is None else dollars(flow.used.usd)
    spent = (replies, counted(flow.used.tokens, "token"), cost, duration(flow.seconds))
    say(Styled(f"{', '.join(spent)} in all", "faint"))
    say(_next_step(flow))


def show_artifacts(flow: Flow, wanted: str | None, *, as_json: bool) -> None:
    """Print those of every step that has ended, or of the steps with a name or number."""
    ended = list(enumerate(flow.ended, 1))
    chosen = [
        (n, step) for n, step in ended if wanted is None or wanted.lower() in (str(n), step.name)
    ]
    if wanted is not None and not chosen:
        names = ", ".join(dict.fromkeys(step.name for step in flow.ended)) or "none yet"
        raise UsageError(
            f"No step {wanted!r} of flow {flow.id} has ended.", f"These have: {names}."
        )
    if as_json:
        steps = [_step_json(number, step) | {"text": text_of(step)} for number, step in chosen]
        print_json({"id": flow.id, "steps": steps})
        return
    for number, step in chosen:
        say(Styled(f"{chr(10) * (number > chosen[0][0])}{step.artifact}", "faint"))
        say(text_of(step).rstrip() or "It is empty, or has been removed.")
    if not chosen:
        say(f"No step of flow {flow.id} has ended yet.")


def show_change(repo: Repo, flow: Flow, *, as_json: bool) -> None:
    """Print the diff of the files that it wrote."""
    from atlasd.orchestrate.flows.change import diff_of

    diff = diff_of(repo, flow)
    if as_json:
        print_json({"id": flow.id, "diff": diff, "receipt": flow.receipt})
        return
    for line in diff.split("\n")[:-1]:
        style = {"+": "added", "-": "removed"}.get(line[:1])
        say(Styled(line.rstrip("\r"), style) if style else line.rstrip("\r"))
    if not diff:
        say(f"The worktree holds no change by flow {flow.id}.")


def _next_step(flow: Flow) -> str:
    mode = flow.options["permission_mode"]
    if flow.stop == "permission" and mode in ("manual", "plan"):
        mode = "accept-edits"
    flag = f" --permission-mode {mode}" if mode in ("accept-edits", "bypass") else ""
    resume, undo = f"`atlas flow resume {flow.id}{flag}`", f"`atlas undo {flow.turn}`"
    match flow.state:
        case State.RUNNING if flow.awaits_approval:
            return "It is asking for approval where it was started. `atlas flow pause` frees it."
        case State.RUNNING:
            return 'Guide it with `atlas flow steer "TEXT"`, or stop it with `atlas flow pause`.'
        case State.DONE:
            return (
                f"Review it with `atlas flow show {flow.id} --diff`, or take it back with {undo}."
            )
        case State.WAITING:
            return f'Approve it with {resume}, or add --feedback "TEXT" to send it back.'
    back = f" {undo} takes its edits back." if flow.changed else ""
    if flow.state is State.FAILED and flow.ended and flow.ended[-1].status is Progress.FAILED:
        again = 'With --feedback "TEXT", the developer tries once more.'
        return f"Mend it yourself, then {resume} judges it again. {again}{back}"
    cap = " and a higher cap" if flow.stop == "cap" else ""
    return f"Go on with {resume}{cap}.{back}"


def _flow_row(flow: Flow) -> list[Text]:
    is_unproved = flow.state is State.DONE and flow.verdict != "passed"
    state = f"done, {flow.verdict}" if is_unproved else flow.state
    return [
        Styled(flow.id, "strong"),
        flow.kind,
        Styled(state, STYLES.get(state, "warn")),
        f"{len(flow.ended)} of {counted(len(flow.steps), 'step')}",
        flow.used.cost_text,
        shortened(flow.request, _TEXT_CHARACTERS // 2),
    ]


def _step_row(flow: Flow, number: int, step: Step) -> list[Text]:
    is_at_work = flow.state is State.RUNNING and step is flow.current and not flow.awaits_approval
    word = "running" if is_at_work else step.status
    status = Styled(word, STYLES.get(word, "warn"))
    summary = shortened(step.summary, _TEXT_CHARACTERS)
    return [f"{number:>2}", step.name, Styled(step.agent or "Atlas", "faint"), status, summary]


def _summary(flow: Flow) -> dict[str, Any]:
    names = ("id", "kind", "inferred", "request", "state", "stop", "reason", "autonomy", "verdict")
    return {
        **{name: getattr(flow, name) for name in names},
        "created_at": iso(flow.created_at),
        "step": flow.current.name if flow.current else None,
        "replies": flow.replies,
        "tokens": flow.used.tokens,
        "usd": flow.used.usd,
        "seconds": flow.seconds,
    }


def _whole(flow: Flow) -> dict[str, Any]:
    names = ["requirements", "assumptions", "features", "uncovered"]
    names += ["changed", "weakened", "receipt"]
    return {
        **_summary(flow),
        **{name: getattr(flow, name) for name in names},
        "caps": {name: cap for name, cap in flow.options.items() if name.startswith("max_")},
        "steps": [_step_json(number, step) for number, step in enumerate(flow.steps, 1)],
    }


def _step_json(number: int, step: Step) -> dict[str, Any]:
    names = ("name", "does", "agent", "status", "summary", "artifact", "sessions")
    return {"number": number, **{name: getattr(step, name) for name in names}}
