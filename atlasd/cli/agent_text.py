"""A run of the agent as a terminal shows it."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from atlas_store.progress import Progress
from atlas_store.words import a_few, counted
from atlasd.agent.events import (
    Event,
    Notice,
    Replied,
    Result,
    Started,
    Stop,
    Text,
    ToolAnswered,
    ToolCalled,
    Verified,
    child_name,
)
from atlasd.agent.wording import (
    STATUS_STYLES,
    SUBJECT_CHARACTERS,
    evidence_of,
    headline_of,
    spent_by,
    subject_of,
)
from atlasd.cli.output import Styled, print_json_line, say, warn
from atlasd.cli.progress import showing_progress
from atlasd.text import shortened

_DIFF_LINES_SHOWN = 40
_OUTPUT_LINES_SHOWN = 4


class Display:
    """The sink of a run, and its progress: as text, or as a line of JSON for each event.

    Children work at once, so each gets whole lines under its name, and its words do not stream.
    """

    def __init__(self, *, as_json: bool) -> None:
        self.has_shown_diff = False
        """Set by an approval, so that the diff is not printed a second time."""
        self._as_json = as_json
        self._in_line = False
        self._meter: Progress | None = None
        self._meters = ExitStack()
        self._children: dict[str, str] = {}
        self._held: list[Event] | None = None
        self._lock = threading.RLock()

    @contextmanager
    def asking(self) -> Iterator[None]:
        """While a person is asked, what other sessions do waits, so the question stays in view."""
        with self._lock:
            self._held = []
            self._meters.close()
        try:
            yield
        finally:
            with self._lock:
                held, self._held, self._meter = self._held, None, None
                for event in held:
                    self.show(event)

    def progress(self, label: str, done: int, total: int) -> None:
        """Show how far a long step is, until the next event."""
        with self._lock:
            if self._held is None:
                self._meter = self._meter or self._meters.enter_context(showing_progress())
                self._meter(label, done, total)

    def show(self, event: Event) -> None:
        """Print an event."""
        with self._lock:
            self._meters.close()
            self._meter = None
            if isinstance(event, Started) and event.parent:
                self._children[event.session] = child_name(event.label, event.session)
            if self._held is not None:
                self._held.append(event)
            elif self._as_json:
                print_json_line(event.to_json())
            elif name := self._children.get(event.session):
                for line in _child_lines(event):
                    say(Styled(f"  [{name}] ", "faint"), line)
            elif isinstance(event, Text):
                say(event.text, ends_line=False)
                self._in_line = not event.text.endswith("\n")
            else:
                if self._in_line:
                    say()
                self._in_line = False
                self._show_line(event)

    def _show_line(self, event: Event) -> None:
        match event:
            case Started():
                say(Styled(f"Session {event.session}, {event.model}, {event.mode} mode", "faint"))
            case Replied() | ToolCalled():
                self.has_shown_diff = False
                if isinstance(event, ToolCalled):
                    say(Styled(f"> {event.name} ", "strong"), subject_of(event.arguments))
            case ToolAnswered():
                _show_outcome(event, with_diff=not self.has_shown_diff)
            case Notice(kind="warning" | "retry"):
                warn(event.text)
            case Notice(kind="steered"):
                say(Styled(f"* Passed on: {event.text}", "faint"))
            case Notice():
                say(Styled(f"* {event.text}", "faint"))
            case Verified():
                say(Styled(f"* Verification: {'; '.join([event.verdict, *event.failed])}", "faint"))
            case Result():
                show_result(event)


def _child_lines(event: Event) -> Iterator[Styled | str]:
    match event:
        case Started():
            yield Styled(f"started, {event.model}", "faint")
        case ToolCalled():
            yield f"> {event.name} {subject_of(event.arguments)}"
        case ToolAnswered(failed=True):
            lines = event.text.strip().splitlines() or [""]
            told = lines[-1 if event.name in ("bash", "job") else 0]
            yield Styled(shortened(told, 2 * SUBJECT_CHARACTERS), "warn")
        case Notice():
            yield Styled(event.text, "warn" if event.kind in ("warning", "retry") else "faint")
        case Verified():
            yield Styled(f"Verification: {'; '.join([event.verdict, *event.failed])}", "faint")
        case Result():
            changed = f", changed {a_few(event.changed)}" if event.changed else ""
            ending = f"{event.status}{changed}. {event.reason}".strip()
            yield Styled(ending, STATUS_STYLES[event.status])


def show_diff(lines: list[str], *, err: bool = False) -> None:
    """Print the lines of a patch."""
    for line in lines:
        style = {"+": "added", "-": "removed"}.get(line[:1], "faint")
        say("  ", Styled(line, style), err=err)


def show_result(result: Result) -> None:
    """Print the verdict, what was and was not proved, the cost, and the next step."""
    say()
    status, (changed, verdict) = result.status, headline_of(result)
    say(Styled(status.upper(), STATUS_STYLES[status]), "  ", changed, Styled(*verdict))
    if result.reason:
        say(result.reason)
    for label, style, line in evidence_of(result):
        say("  ", Styled(f"{label:<12}", style), line)
    say(Styled(spent_by(result), "faint"))
    if step := _next_step(result):
        say(step)


def _next_step(result: Result) -> str:
    if result.commit:
        return f"Its tier allowed a commit: {result.commit[:10]} on {result.branch}."
    undo = ", or take it back with `atlas undo`" if result.changed else ""
    if result.stop is not Stop.ANSWERED and result.steps:
        return f"Go on with `atlas run --resume {result.session}`{undo}."
    return f"Review it with `atlas g diff`{undo}." if result.changed else ""


def _show_outcome(event: ToolAnswered, *, with_diff: bool) -> None:
    if event.failed or event.name == "bash":
        lines = event.text.rstrip().splitlines()
        # A command tells how it went at the end, and an error gives its cause first.
        is_output = event.name in ("bash", "job")
        for line in lines[-_OUTPUT_LINES_SHOWN:] if is_output else lines[:_OUTPUT_LINES_SHOWN]:
            say("  ", Styled(line[: 3 * SUBJECT_CHARACTERS], "warn" if event.failed else "faint"))
    if with_diff:
        lines = [
            each for each in event.diff.splitlines() if not each.startswith(("diff ", "index "))
        ]
        show_diff(lines[:_DIFF_LINES_SHOWN])
        if len(lines) > _DIFF_LINES_SHOWN:
            say(Styled(f"  and {counted(len(lines) - _DIFF_LINES_SHOWN, 'more line')}", "faint"))
