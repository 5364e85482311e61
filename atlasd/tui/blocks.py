"""The pieces of a log: a message, a reply, a tool call that folds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rich.text import Text

from atlas_store.words import counted
from atlasd.tui import look
from atlasd.tui.markdown import markdown_rows

_MARGIN = 2


@dataclass(eq=False)
class Block:
    """Lines with a sign in the margin. It is laid out only when it comes into view."""

    body: Sequence[Text] = ()
    sign: look.Part = ""
    depth: int = 0
    """How many agents stand between the user and the one that it is about."""
    _drawn: tuple[int, list[Text]] | None = field(default=None, init=False)

    def rows(self, width: int) -> list[Text]:
        """What is drawn at this width."""
        if self._drawn is None or self._drawn[0] != width:
            rail = look.line(("│ " * self.depth, look.FAINT))
            sign = look.fitted(look.line(self._sign()), _MARGIN)
            inner = self._lay_out(max(width - _MARGIN - len(rail), 8))
            signs = (sign if number == 0 else " " * _MARGIN for number in range(len(inner)))
            self._drawn = width, [*map(Text.assemble, [rail] * len(inner), signs, inner)]
        return self._drawn[1]

    def forget_rows(self) -> None:
        """It has changed."""
        self._drawn = None

    def _sign(self) -> look.Part:
        return self.sign

    def _lay_out(self, width: int) -> list[Text]:
        return look.wrapped(self.body, width)


@dataclass(eq=False)
class Reply(Block):
    """A model's words."""

    source: str = ""

    def _lay_out(self, width: int) -> list[Text]:
        return markdown_rows(self.source, width)


@dataclass(eq=False)
class Fold(Block):
    """A heading over lines that fold away."""

    title: Text = field(default_factory=Text)
    note: Text = field(default_factory=Text)
    """Follows the title, and is never cut."""
    is_open: bool = False
    peek: int = 0
    """How many of its first lines show while it is folded; if negative, of its last."""

    @property
    def can_fold(self) -> bool:
        return len(self.body) > abs(self.peek)

    @property
    def is_one_line(self) -> bool:
        return not (self.body and (self.is_open or self.peek))

    def _sign(self) -> look.Part:
        return ("·" if not self.can_fold else "▾" if self.is_open else "▸", look.FAINT)

    def _lay_out(self, width: int) -> list[Text]:
        room = min(self.title.cell_len, width - self.note.cell_len - 2)
        heading = Text.assemble(look.fitted(self.title, room), "  ", self.note)
        if self.is_open:
            whole = look.wrapped([self.title], width) if room < self.title.cell_len else []
            return [heading, *whole, *look.wrapped(self.body, width)]
        shown = self.body[self.peek :] if self.peek < 0 else self.body[: self.peek]
        rows = look.wrapped(shown, width)
        if self.peek and self.can_fold:
            more = look.line((f"… {counted(len(self.body) - len(shown), 'more line')}", look.FAINT))
            rows = [more, *rows] if self.peek < 0 else [*rows, more]
        return [heading, *rows]
