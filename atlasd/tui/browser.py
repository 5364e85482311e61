"""A list, and beneath it what is known of the item under the cursor."""

import time
from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.widgets import Static

from atlas_store.errors import AtlasError
from atlasd.tui import look
from atlasd.tui.blocks import Block
from atlasd.tui.log import Log
from atlasd.tui.page import Page
from atlasd.tui.picker import Picker
from atlasd.tui.work import Job, Work

T = TypeVar("T")

_REST_SECONDS = 0.1
"""Nothing is read about an item that the cursor only passes."""


class Browser(Page, Generic[T]):
    """A subclass says how to read and draw. `read` and `describe` run in a thread."""

    BINDINGS: ClassVar = [("r", "reload")]
    KEYS: ClassVar[Sequence[tuple[str, str]]] = ()
    RELOAD_SECONDS: ClassVar[float] = float("inf")
    DESCRIBE_SECONDS: ClassVar[float] = float("inf")
    """A description may rest on more than its item, such as the files in the worktree."""

    def __init__(self, work: Work) -> None:
        super().__init__(work)
        self.heading, self.picker, self.detail = Static(classes="heading"), Picker(self.row), Log()
        self.reading: Job | None = None
        self._describing: Job | None = None
        self._described: T | None = None
        self._described_at = 0.0
        self._read_at: float | None = None

    def read(self, job: Job) -> Sequence[T]:
        """The items."""
        raise NotImplementedError

    def row(self, item: T, width: int) -> Text:
        """An item in the list."""
        raise NotImplementedError

    def describe(self, job: Job, item: T) -> Sequence[Block]:
        """An item in full."""
        raise NotImplementedError

    def summary(self, items: Sequence[T]) -> Text:
        """What stands above the list."""
        raise NotImplementedError

    def if_empty(self) -> str:
        """What would put something in the list."""
        return ""

    def identity(self, item: T) -> object:
        """By this the cursor stays on an item when the list is read again."""
        return item

    def compose(self) -> ComposeResult:
        yield from (self.heading, self.picker, self.detail)

    def enter(self) -> None:
        self.picker.focus()
        self.action_reload()

    def tick(self) -> Text:
        if self.reading and self._read_at is None:
            self.heading.update(look.line((f"{self.reading.doing or 'Reading'} …", look.FAINT)))
        elif time.monotonic() - (self._read_at or time.monotonic()) > self.RELOAD_SECONDS:
            self.reload()
        if self.detail.has_focus:
            return look.keys(
                ("↑↓ PgUp PgDn", "move"), ("Enter", "fold"), ("Tab", "back to the list")
            )
        return look.keys(*self.list_keys())

    def list_keys(self) -> Sequence[tuple[str, str]]:
        """The keys that apply while the list has the keyboard."""
        if not self.picker.items:
            return [("r", "reload")]
        return ("↑↓", "choose"), ("Tab", "details"), *self.KEYS

    def action_reload(self) -> None:
        self.stop_describing()
        self._described = None
        self.reload()

    def reload(self) -> None:
        """Read the list again, unless that is under way."""
        self.reading = self.reading or self.work.start(self.read, self._list, self._fail)

    def on_moved(self) -> None:
        """Describe the item under the cursor, unless that is what is shown."""
        is_fresh = time.monotonic() - self._described_at < self.DESCRIBE_SECONDS
        if (item := self.picker.item) is None or (item == self._described and is_fresh):
            return

        def describe(job: Job) -> Sequence[Block]:
            return () if job.cancel.wait(_REST_SECONDS) else self.describe(job, item)

        def show(blocks: Sequence[Block]) -> None:
            if self._describing is job:
                self._describing, self._described_at = None, time.monotonic()
                self.detail.renew(blocks) if is_same else self.tell(blocks)

        def fail(error: AtlasError) -> None:
            show([Block(look.error_lines(error))])

        is_same = self._described is not None and self.identity(self._described) == self.identity(
            item
        )
        if is_same and self._describing:
            return  # An item that changes faster than it can be described would never be shown.
        if not is_same:
            self.tell([Block(look.lines("…", look.FAINT))])
        self.stop_describing()
        self._described = item
        job = self._describing = self.work.start(describe, show, fail)

    def tell(self, blocks: Sequence[Block]) -> None:
        """Show something beneath the list."""
        self.detail.show(blocks, from_start=True)

    def offer(self, items: Sequence[T]) -> None:
        """Show these items."""
        was = None if self.picker.item is None else self.identity(self.picker.item)
        same = (number for number, item in enumerate(items) if self.identity(item) == was)
        self.picker.offer(items, next(same, 0))
        self.heading.update(self.summary(items))
        if not items:
            self.stop_describing()
            self._described = None
            self.tell([Block(look.lines(self.if_empty()))])
        self.on_moved()

    def _list(self, items: Sequence[T]) -> None:
        self.reading, self._read_at = None, time.monotonic()
        self.offer(items)

    def _fail(self, error: AtlasError) -> None:
        self._list(())
        self.heading.update(look.line(("COULD NOT READ", look.BAD)))
        self.tell([Block(look.error_lines(error))])

    def stop_describing(self) -> None:
        """Let no description that is on its way replace what is shown."""
        if self._describing:
            self._describing.cancel.set()
        self._describing = None
