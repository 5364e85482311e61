"""A column of blocks that scrolls. What it costs depends on the window, not on their number."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.strip import Strip
from textual.widget import Widget

from atlasd.tui import look
from atlasd.tui.blocks import Block, Fold

_WHEEL_ROWS = 3

_Place = tuple[int, int]
"""The number of a block, and of a row in it. No height of the whole is ever worked out."""


def strip_of(row: Text, widget: Widget) -> Strip:
    """A row as a widget paints it."""
    strip = Strip(Text.assemble(row).render(look.CONSOLE)).adjust_cell_length(widget.size.width)
    return strip.apply_style(widget.rich_style)


class Log(Widget, can_focus=True):
    """It stays at its end as blocks are added, unless it has been scrolled away from there."""

    BINDINGS: ClassVar = [
        ("up", "step(-1)"),
        ("down", "step(1)"),
        ("pageup", "page(-1)"),
        ("pagedown", "page(1)"),
        ("home", "start"),
        ("end", "end"),
        ("enter,space", "fold"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[Block] = []
        self._top: _Place | None = None
        self._chosen: Fold | None = None
        self._view: list[tuple[_Place, Text]] | None = None
        self._all_open = False

    def add(self, *blocks: Block) -> None:
        """Append blocks."""
        self.blocks += blocks
        self.changed()

    def show(self, blocks: Iterable[Block], *, from_start: bool = False) -> None:
        """Replace all blocks."""
        self.blocks, self._top, self._chosen = list(blocks), (0, 0) if from_start else None, None
        self.changed()

    def remove_block(self, block: Block) -> None:
        """Take a block out, and go to the end."""
        self.blocks.remove(block)
        self.action_end()

    def renew(self, blocks: Iterable[Block]) -> None:
        """Replace all blocks with newer ones, and keep the place and what is unfolded."""
        before, self.blocks = self.blocks, list(blocks)
        folds = {each.title.plain: each for each in before if isinstance(each, Fold)}
        for fold in (each for each in self.blocks if isinstance(each, Fold)):
            if old := folds.get(fold.title.plain):
                fold.is_open = old.is_open
                self._chosen = fold if self._chosen is old else self._chosen
        self.changed()

    def changed(self, *blocks: Block) -> None:
        """Paint again, with these blocks laid out anew."""
        for block in blocks:
            block.forget_rows()
        self._view = None
        self.refresh()

    def reveal(self, block: Block) -> None:
        """Scroll so that a block is seen from its first row."""
        self._top = (self.blocks.index(block), 0)
        self.changed()

    def scroll_rows(self, count: int) -> None:
        """Scroll down, or up if `count` is negative."""
        if view := self._seen():
            walk = self._onward(view[0][0]) if count > 0 else self._back(view[0][0])
            *_, (self._top, _) = islice(walk, abs(count) + 1)
            self.changed()
            if self._top >= self._last_top():
                self._top = None

    def action_page(self, direction: int) -> None:
        self.scroll_rows(direction * max(self.size.height - 2, 1))

    def action_start(self) -> None:
        self._top = (0, 0)
        self.changed()

    def action_end(self) -> None:
        self._top = None
        self.changed()

    def action_step(self, direction: int) -> None:
        """Choose the next fold in view. Past the last, scroll."""
        folds = self._folds_in_view()[::direction]
        ahead = folds[folds.index(self._chosen) + 1 :] if self._chosen in folds else folds
        if ahead:
            self._chosen = ahead[0]
            self.changed()
        else:
            self.scroll_rows(direction)

    def action_fold(self) -> None:
        """Open or close the chosen fold."""
        if (fold := self._chosen) and fold in self._folds_in_view():
            self._top, fold.is_open = self._seen()[0][0], not fold.is_open
            self.changed(fold)
            self.scroll_rows(0)

    def fold_all(self) -> None:
        """Open every fold, or close every one."""
        self._all_open = not self._all_open
        folds = [block for block in self.blocks if isinstance(block, Fold)]
        for fold in folds:
            fold.is_open = self._all_open
        self.changed(*folds)

    def on_focus(self) -> None:
        folds = self._folds_in_view()
        self._chosen = next(iter(folds if self._top else reversed(folds)), None)
        self.changed()

    def on_resize(self) -> None:
        self.changed()

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-_WHEEL_ROWS)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(_WHEEL_ROWS)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y < len(view := self._seen()):
            block = self.blocks[view[offset.y][0][0]]
            self._chosen = block if isinstance(block, Fold) else None
            self.action_fold()

    def focus_on_click(self) -> bool:
        return False

    def render_line(self, y: int) -> Strip:
        if y >= len(view := self._seen()):
            return strip_of(Text(), self)
        place, row = view[y]
        if y == self.size.height - 1 and self._has_more():
            row = look.spread(Text(), look.line(("↓ more", look.ACCENT)), self.size.width)
        elif self.has_focus and self.blocks[place[0]] is self._chosen and self._is_heading(place):
            row = row.copy()
            row.stylize("reverse")
        return strip_of(row, self)

    def _has_more(self) -> bool:
        """Whether the last row in view gives way to a sign that others follow."""
        view = self._seen()
        return bool(view and next(islice(self._onward(view[-1][0]), 1, None), None))

    def _folds_in_view(self) -> list[Fold]:
        view = self._seen()[:-1] if self._has_more() else self._seen()
        blocks = (self.blocks[place[0]] for place, _ in view if self._is_heading(place))
        return [block for block in blocks if isinstance(block, Fold) and block.can_fold]

    def _is_heading(self, place: _Place) -> bool:
        return place[1] == self._has_gap(place[0])

    def _seen(self) -> list[tuple[_Place, Text]]:
        if self._view is None:
            view = list(islice(self._onward(self._top), self.size.height)) if self._top else []
            if len(view) < self.size.height:
                view = list(islice(self._onward(self._last_top()), self.size.height))
            self._view = view
        return self._view

    def _last_top(self) -> _Place:
        last = list(islice(self._back((len(self.blocks), 0)), self.size.height))
        return last[-1][0] if last else (0, 0)

    def _has_gap(self, number: int) -> bool:
        """Folded tool calls that follow one another stand together, as does a subagent's work."""
        before, block = self.blocks[number - 1], self.blocks[number]
        is_run = isinstance(before, Fold) and before.is_one_line and isinstance(block, Fold)
        return bool(number and not is_run and not block.depth)

    def _rows(self, number: int) -> list[Text]:
        rows = self.blocks[number].rows(self.size.width)
        return [Text(), *rows] if rows and self._has_gap(number) else rows

    def _onward(self, start: _Place) -> Iterator[tuple[_Place, Text]]:
        for number in range(start[0], len(self.blocks)):
            rows = self._rows(number)
            for at in range(start[1] if number == start[0] else 0, len(rows)):
                yield (number, at), rows[at]

    def _back(self, start: _Place) -> Iterator[tuple[_Place, Text]]:
        for number in reversed(range(min(start[0] + 1, len(self.blocks)))):
            rows = self._rows(number)
            for at in reversed(range(len(rows))[: start[1] + 1 if number == start[0] else None]):
                yield (number, at), rows[at]
