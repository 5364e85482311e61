"""The box in which the user types, with its history and its menu of completions."""

from collections.abc import Callable

from rich.text import Text
from textual import events
from textual.containers import HorizontalGroup
from textual.widget import Widget
from textual.widgets import Static, TextArea

from atlasd.text import printable
from atlasd.tui import look
from atlasd.tui.completion import Completion, Offer
from atlasd.tui.picker import CURSOR, Picker

_NEW_LINE_KEYS = ("ctrl+j", "shift+enter", "alt+enter")
_STEPS = {"up": -1, "down": 1}
_WORD_CELLS = 14


def _offer_row(offer: Offer, width: int) -> Text:
    return look.line(offer.word.ljust(_WORD_CELLS), (offer.about, look.FAINT))


def boxed(prompt: "Prompt") -> Widget:
    """The prompt in its frame."""
    return HorizontalGroup(Static(look.line((CURSOR, look.ACCENT))), prompt, classes="box")


class Prompt(TextArea):
    """Keys are dealt with as they come. A binding would run after the letters that follow it."""

    def __init__(
        self,
        *,
        intercept: Callable[[str], bool],
        complete: Callable[[str], Completion] = lambda before: Completion(),
        send: Callable[[str], None] = lambda text: None,
    ) -> None:
        """`intercept` sees each key that the menu leaves, and says whether it has used it."""
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False
        self.menu = Picker(_offer_row, "menu")
        self.menu.can_focus = self.menu.display = False
        self.sent: list[str] = []
        self._complete, self._send, self._intercept = complete, send, intercept
        self._typed = ""
        self._offered_for: str | None = ""
        self._recalled, self._draft = 0, ""

    def put(self, text: str, *, with_menu: bool = False) -> None:
        """Replace what is typed."""
        self.load_text(printable(text))
        self.move_cursor(self.document.end)
        self._offered_for = None if with_menu else self.text
        self._show(Completion())
        self._offer()

    def put_away(self) -> None:
        """Empty the box. What it held is the latest of the history."""
        if text := self.text.strip():
            self.sent = [*(each for each in self.sent if each != text), text]
        self._recalled = 0
        self.put("")

    def on_text_area_changed(self) -> None:
        self._offer()

    def on_paste(self, event: events.Paste) -> None:
        event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))
        self._intercept("paste")

    def on_key(self, event: events.Key) -> None:
        if not event.is_printable:
            self._offer()
        if self._use_in_menu(event.key) or self._use(event.key):
            event.stop()
            event.prevent_default()

    def _use_in_menu(self, key: str) -> bool:
        if not self.menu.items:
            return False
        if key in _STEPS:
            self.menu.action_move(_STEPS[key])
        elif key == "escape":
            self._show(Completion())
        elif key == "tab" or (key == "enter" and self.menu.item):
            offer, (row, column) = self.menu.item or self.menu.items[0], self.cursor_location
            start = (row, column - len(self._typed))
            self.replace(f"{printable(offer.word)} ", start, (row, column))
            return key == "tab" or not offer.ends_input
        else:
            return False
        return True

    def _use(self, key: str) -> bool:
        row, column = self.cursor_location
        is_up = key == "up" and not self.navigator.is_first_wrapped_line((row, column))
        if is_up or (key == "down" and not self.navigator.is_last_wrapped_line((row, column))):
            return False
        if key == "enter" and self.document[row][:column].endswith("\\"):
            self.replace("\n", (row, column - 1), (row, column))
        elif key in _NEW_LINE_KEYS:
            self.insert("\n")
        elif self._intercept(key):
            pass
        elif key in _STEPS:
            self._recall(self._recalled - _STEPS[key])
        elif key == "enter":
            self._submit()
        else:
            return False
        return True

    def _submit(self) -> None:
        if text := self.text.strip():
            self.put_away()
            self._send(text)

    def _recall(self, back: int) -> None:
        if 0 <= back <= len(self.sent):
            self._draft = self._draft if self._recalled else self.text
            self._recalled = back
            self.put(self.sent[-back] if back else self._draft)

    def _offer(self) -> None:
        if self._offered_for != self.text:
            self._offered_for = self.text
            self._show(self._complete(self.get_text_range((0, 0), self.cursor_location)))

    def _show(self, completion: Completion) -> None:
        """Enter takes the first offer only for a word that is begun and is not yet whole."""
        self._typed, words = completion.typed, [each.word for each in completion.offers]
        self.menu.offer(completion.offers, 0 if self._typed not in ("", *words) else None)
        self.menu.display = bool(words)
