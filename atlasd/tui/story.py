"""The events of a run, or a saved session, as blocks of a log."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich.text import Text

from atlas_store.words import a_few, counted
from atlasd.agent import events
from atlasd.agent.sessions.transcript import Transcript
from atlasd.agent.tool import arguments_of
from atlasd.agent.wording import STATUS_STYLES, evidence_of, headline_of, spent_by, subject_of
from atlasd.models.messages import AssistantMessage, ToolResult, from_json
from atlasd.orchestrate.goals.pursuit import GoalResult
from atlasd.tui import look
from atlasd.tui.blocks import Block, Fold, Reply
from atlasd.tui.log import Log
from atlasd.tui.picker import CURSOR

_DIFF_PEEK, _OUTPUT_PEEK, _LIST_PEEK = 14, 3, 12


def said(text: str, sign: str = CURSOR) -> Block:
    """The user's words."""
    return Block(look.lines(text, look.STRONG), (sign, f"bold {look.ACCENT}"))


def remark(text: str) -> Block:
    """A word from Atlas."""
    return Block(look.lines(text, look.FAINT))


def warning(text: str) -> Block:
    """A word from Atlas that needs attention."""
    return Block(look.lines(text, "yellow"), ("!", look.WARN))


class Story:
    """Tells one event after another. Subagents are set in, under their names, and do not stream."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self.last_reply = ""
        self._streaming: Reply | None = None
        self._calls: dict[tuple[str, str], Fold] = {}
        self._children: dict[str, str] = {}

    def tell(self, event: events.Event) -> None:
        """Add or change the blocks of an event."""
        if isinstance(event, events.Started) and event.parent:
            self._children[event.session] = events.child_name(event.label, event.session)
        child = self._children.get(event.session, "")
        match event:
            case events.ToolCalled():
                fold = _call(event.name, event.arguments, child)
                self._calls[event.session, event.id] = fold
                self.log.add(fold)
            case events.ToolAnswered() if called := self._calls.pop(
                (event.session, event.id), None
            ):
                _settle(called, event.name, event.text, event.diff, failed=event.failed)
                called.peek *= not child
                self.log.changed(called)
            case _ if child:
                self.log.add(*_of_child(event, child))
            case _:
                self._tell_own(event)

    def end(self) -> None:
        """Nothing more will come of this run."""
        for fold in self._calls.values():
            fold.note = look.line(("interrupted", "yellow"))
        self.log.changed(*self._calls.values())
        self._streaming, self._calls = None, {}

    def _tell_own(self, event: events.Event) -> None:
        match event:
            case events.Text():
                self._write((self._streaming.source if self._streaming else "") + event.text)
            case events.Replied():
                self._write(event.text)
                self._streaming, self.last_reply = None, event.text or self.last_reply
            case events.Notice(kind="warning" | "retry"):
                if event.kind == "retry":
                    self._write("")
                    self._streaming = None
                self.log.add(warning(event.text))
            case events.Notice(kind="steered"):
                self.log.add(remark("The agent has been told."))
            case events.Notice():
                self.log.add(remark(event.text))
            case events.Result():
                self.log.add(*_ending(event))

    def _write(self, source: str) -> None:
        if self._streaming:
            self._streaming.source = source
            self.log.changed(self._streaming)
        elif source:
            self._streaming = Reply(source=source)
            self.log.add(self._streaming)


def retold(transcript: Transcript, *, is_running: bool = False) -> list[Block]:
    """A saved session."""
    blocks: list[Block] = []
    calls: dict[str, Fold] = {}
    for record in transcript.records:
        if record["type"] == "result" and record.get("reason"):
            blocks.append(warning(record["reason"]))
        if record["type"] != "message":
            continue
        message = from_json(record["message"])
        if isinstance(message, AssistantMessage):
            calls = {each.id: _call(each.name, arguments_of(each)) for each in message.calls}
            for fold in () if is_running else calls.values():
                fold.note = look.line(("interrupted", "yellow"))
            blocks += [*[Reply(source=message.text)] * bool(message.text), *calls.values()]
        elif isinstance(message, ToolResult) and message.call_id in calls:
            _settle(calls[message.call_id], message.name, message.text, "", failed=message.failed)
        elif record.get("by") == "user":
            blocks.append(said(message.text))
    return blocks


def _call(name: str, arguments: Mapping[str, Any], child: str = "") -> Fold:
    subject = "" if name == "tasks" else f" {subject_of(arguments)}"
    title = look.line((f"{child}  " * bool(child), look.FAINT), (name, look.STRONG), subject)
    return Fold(title=title, note=look.line(("…", look.FAINT)), depth=bool(child))


def _settle(fold: Fold, name: str, text: str, diff: str, *, failed: bool) -> None:
    output, patch = look.lines(text, look.FAINT), look.diff_lines(diff)
    fold.body, fold.note = output, look.line((counted(len(output), "line"), look.FAINT))
    if patch:
        fold.note = look.diff_size(patch)
        is_edit = name in ("edit", "write")
        # The heading of an edit names its file already.
        hunks = patch[2:] if is_edit and patch[0].plain.startswith("--- ") else patch
        fold.body, fold.peek = [*hunks, *output[is_edit:]], _DIFF_PEEK
    elif name in ("bash", "job"):
        fold.peek = -_OUTPUT_PEEK
    elif failed or name == "tasks":
        fold.peek = _OUTPUT_PEEK if failed else _LIST_PEEK
    if failed:
        fold.note = look.line(("failed", look.BAD))


def _of_child(event: events.Event, name: str) -> Iterator[Block]:
    who = (f"{name}  ", look.FAINT)
    match event:
        case events.Started():
            yield Fold(title=look.line(who, (f"started, {event.model}", look.FAINT)), depth=1)
        case events.Notice():
            yield Fold(title=look.line(who, (event.text, look.FAINT)), depth=1)
        case events.Result():
            status = (event.status.value, look.STYLES[STATUS_STYLES[event.status]])
            changed = f", changed {a_few(event.changed)}" if event.changed else ""
            body = [*look.lines(event.reason, "yellow"), *look.lines(event.answer)]
            peek = len(look.lines(event.reason))
            yield Fold(body, title=look.line(who, status, changed), depth=1, peek=peek)


def _ending(result: events.Result) -> Iterator[Block]:
    is_goal = isinstance(result, GoalResult)
    if result.stop is events.Stop.INTERRUPTED and not result.changed:
        resume = ", or /goal to go on" if is_goal else ""
        yield warning(f"Interrupted. Say what to do instead{resume}.")
        return
    if result.stop is events.Stop.ANSWERED and not (
        is_goal or result.changed or evidence_of(result)
    ):
        return
    status = (result.status.upper(), look.STYLES[STATUS_STYLES[result.status]])
    changed, (verdict, style) = headline_of(result)
    rows = [look.line(status, "  ", changed, (verdict, look.STYLES[style]))]
    rows += look.lines(result.reason)
    evidence = [*evidence_of(result), *(_of_goal(result) if isinstance(result, GoalResult) else ())]
    rows += [_labelled(*each) for each in evidence]
    rows += look.lines(spent_by(result), look.FAINT)
    if result.commit:
        rows += look.lines(f"Its tier allowed a commit: {result.commit[:10]} on {result.branch}.")
    elif result.changed:
        rows.append(look.keys(("/diff", "shows it"), ("/undo", "takes it back")))
    yield Block(rows)


def _of_goal(result: GoalResult) -> Iterator[tuple[str, str, str]]:
    if check := result.check:
        yield "check", "good" if check.passed else "bad", check.summary
    if judge := result.judge:
        ruling = f"{'agrees' if judge.agrees else 'disagrees'}. {' '.join(judge.reason.split())}"
        yield "judge", "good" if judge.agrees else "bad", ruling
    if result.status is not events.Status.DONE:
        yield "goal", "warn", "not reached; /goal takes it up again"
    elif result.checked_by:
        yield "goal", "good", f"reached, as the {' and the '.join(result.checked_by)} bore out"
    else:
        yield "goal", "warn", "claimed, and unchecked: it had no check and no judge"
    yield from (("caveat", "warn", each) for each in result.caveats)


def _labelled(label: str, style: str, words: str) -> Text:
    return look.line((f"{label:<12}", look.STYLES[style]), words)
