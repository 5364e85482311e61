"""`why` for a chosen line: find a file, then walk its lines."""

import re
from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.widgets import Static

from atlas_miners.provenance.evidence import Explained
from atlas_store.errors import AtlasError
from atlas_store.words import counted
from atlasd.tui import look
from atlasd.tui.blocks import Block
from atlasd.tui.browser import Browser
from atlasd.tui.completion import matching_files
from atlasd.tui.page import Page
from atlasd.tui.picker import Picker
from atlasd.tui.work import Job, Work
from atlasd.why import ask_why

_FILES_OFFERED = 200
_LINE = re.compile(r":(\d{0,9})$")


class Lines(Browser[Explained]):
    """The lines of one file, each with the agent that wrote it."""

    KEYS = (("n", "next agent's line"), ("Esc", "another file"))
    BINDINGS: ClassVar = [("n", "next")]

    def __init__(self, work: Work, path: str, start: int) -> None:
        super().__init__(work)
        self._path, self._start = path, start

    def read(self, job: Job) -> Sequence[Explained]:
        return ask_why(job.repo, str(job.repo.root / self._path), job.progress).explanation.lines

    def offer(self, items: Sequence[Explained]) -> None:
        if not self.picker.items:
            self.picker.offer(items, max(self._start - 1, 0))
        super().offer(items)

    def summary(self, items: Sequence[Explained]) -> Text:
        written = sum(each.author is not None for each in items)
        share = f"  {written:,} of {counted(len(items), 'line')} known to be an agent's"
        return look.line((self._path, look.STRONG), (share, look.FAINT))

    def row(self, item: Explained, width: int) -> Text:
        when = item.commit.id[:7] if item.commit else "new"
        who = (item.author.agent, "yellow") if item.author else (when, look.FAINT)
        number = (f"{item.number:>5} │ ", look.FAINT)
        return look.line(look.fitted(look.line(who), 7), number, item.text.rstrip()[: width * 2])

    def describe(self, job: Job, item: Explained) -> Sequence[Block]:
        rows = job.atlas("why", "--all", "--", f"{self._path}:{item.number}")
        return [Block([row for row in rows if row.plain.strip()])]

    def identity(self, item: Explained) -> object:
        return item.number

    def list_keys(self) -> Sequence[tuple[str, str]]:
        return super().list_keys() if self.picker.items else self.KEYS[-1:]

    def action_next(self) -> None:
        lines, after = self.picker.items, (self.picker.at or 0) + 1
        if found := next((each for each in (*lines[after:], *lines) if each.author), None):
            self.picker.go_to(found.number - 1)


class Why(Page):
    """The list of files, until one is opened."""

    def __init__(self, work: Work) -> None:
        super().__init__(work)
        self.lines: Lines | None = None
        self.files: Picker[str] = Picker(lambda path, width: look.line(path), "files")
        self._all: Sequence[str] = ()
        self._typed, self._search = "", Static(classes="heading")

    def compose(self) -> ComposeResult:
        yield from (self._search, self.files)

    def enter(self) -> None:
        self._search.display = self.files.display = self.lines is None
        if self.lines:
            self.call_after_refresh(self.lines.enter)
        else:
            self.files.focus()
            self.work.start(lambda job: job.repo.files(), self._take, self._fail)

    def tick(self) -> Text:
        if self.lines:
            return self.lines.tick()
        return look.keys(("Type", "a name, or NAME:LINE"), ("Enter", "open"), ("←→", "views"))

    def open(self, path: str, line: int) -> None:
        """Show a file with the cursor on a line."""
        self._close()
        self.lines = Lines(self.work, path, line)
        self.mount(self.lines)

    def on_picked(self) -> None:
        if self.lines is None and (path := self.files.item):
            self.open(path, int("".join(_LINE.findall(self._typed)) or 1))
            self.enter()

    def on_key(self, event: events.Key) -> None:
        if event.key == "escape":
            self._close()
            self._typed = ""
            self.enter()
        elif self.lines or (not self._typed and event.key in "1234"):
            return
        elif event.key == "backspace":
            self._typed = self._typed[:-1]
        elif event.is_printable:
            self._typed += event.character or ""
        else:
            return
        event.stop()
        self._take(self._all)

    def _take(self, files: Sequence[str]) -> None:
        self._all, name = files, _LINE.sub("", self._typed)
        self.files.offer(matching_files(files, name, _FILES_OFFERED))
        lack = ("  no file matches" * (not self.files.items), look.FAINT)
        self._search.update(look.line(("File  ", look.STRONG), self._typed, (" ", "reverse"), lack))

    def _fail(self, error: AtlasError) -> None:
        self._search.update(look.line((error.cause, look.BAD), f" {error.fix}"))

    def _close(self) -> None:
        if self.lines:
            self.lines.remove()
        self.lines = None
