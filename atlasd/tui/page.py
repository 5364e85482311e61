"""What the tabs have in common."""

from collections.abc import Sequence

from rich.text import Text
from textual.containers import Vertical

from atlasd.tui import look
from atlasd.tui.work import Work


class Page(Vertical):
    """A tab, or a view in one."""

    def __init__(self, work: Work) -> None:
        super().__init__()
        self.work = work

    def enter(self) -> None:
        """It has come into view: take the keyboard, and read what may have changed."""
        raise NotImplementedError

    def tick(self) -> Text:
        """Called a few times a second while it is in view. Returns the keys that now apply."""
        raise NotImplementedError

    def interrupt(self) -> str:
        """Ctrl-C. Returns what it did."""
        return ""


def tab_row(tabs: Sequence[tuple[str, str]], chosen: int) -> Text:
    """Each key with its tab. The chosen one is in reverse, which needs no colour."""
    cells = (
        look.line((f" {key} {name} ", f"reverse bold {look.ACCENT}"))
        if number == chosen
        else look.line((f" {key} ", look.FAINT), f"{name} ")
        for number, (key, name) in enumerate(tabs)
    )
    return Text(" ").join(cells)
