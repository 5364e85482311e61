"""A list with a cursor. Only the rows in view are made, so it may be of any length."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from rich.text import Text
from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from atlasd.tui import look
from atlasd.tui.log import strip_of

T = TypeVar("T")
CURSOR = "❯ "  # noqa: RUF001


@dataclass
class Moved(Message):
    """The cursor of a picker is on another item."""


@dataclass
class Picked(Message):
    """Enter was pressed in a picker."""


class Picker(Widget, Generic[T], can_focus=True):
    """`row` draws an item in so many cells."""

    BINDINGS: ClassVar = [
        ("up,k", "move(-1)"),
        ("down,j", "move(1)"),
        ("pageup", "page(-1)"),
        ("pagedown", "page(1)"),
        ("home", "jump(0)"),
        ("end", "jump(-1)"),
        ("enter", "pick"),
    ]

    def __init__(self, row: Callable[[T, int], Text], classes: str = "") -> None:
        super().__init__(classes=classes)
        self.items: Sequence[T] = ()
        self.at: int | None = None
        self._row, self._top = row, 0

    @property
    def item(self) -> T | None:
        """The one under the cursor."""
        return None if self.at is None else self.items[self.at]

    def offer(self, items: Sequence[T], at: int | None = 0) -> None:
        """Replace the items. With `at` None, the cursor is on none of them."""
        is_resized, self.items = len(items) != len(self.items), items
        self.at = min(at, len(items) - 1) if items and at is not None else None
        self.refresh(layout=is_resized)

    def go_to(self, at: int) -> None:
        """Move the cursor, as far as there are items."""
        if self.items and self.at != (at := max(min(at, len(self.items) - 1), 0)):
            self.at = at
            self.refresh()
            self.post_message(Moved())

    def action_move(self, by: int) -> None:
        if self.at is None:
            self.action_jump(0 if by > 0 else -1)
        else:
            self.go_to(self.at + by)

    def action_page(self, direction: int) -> None:
        self.action_move(direction * self.size.height)

    def action_jump(self, to: int) -> None:
        self.go_to(to % max(len(self.items), 1))

    def action_pick(self) -> None:
        if self.at is not None:
            self.post_message(Picked())

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self.go_to(self._top + offset.y)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.items)

    def render_line(self, y: int) -> Strip:
        at, height = self.at or 0, self.size.height
        if not self._top - 1 <= at <= self._top + height:  # After a jump, show what follows too.
            self._top = at - height // 4
        self._top = max(min(self._top, at, len(self.items) - height), at - height + 1, 0)
        if (number := self._top + y) >= len(self.items):
            return strip_of(Text(), self)
        width = self.size.width - len(CURSOR)
        row = look.fitted(self._row(self.items[number], width), width)
        if number == self.at:
            row.stylize(f"{look.STRONG} not dim")
            return strip_of(look.line((CURSOR, look.ACCENT), row), self)
        has_more = y == height - 1 and number < len(self.items) - 1
        sign = "↓ " if has_more else "↑ " if y == 0 and number else "  "
        return strip_of(look.line((sign, look.FAINT), row), self)
