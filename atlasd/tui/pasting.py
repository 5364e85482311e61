"""A paste stays a paste, whatever it holds.

Textual takes an escape character in one, as in a coloured log, for the start of a key. It then
presses what follows, Enter included.
"""

from collections.abc import Iterable

from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.drivers import linux_driver
from textual.message import Message

_ESCAPE = "\x1b"


class PasteParser(XTermParser):
    """Spells out the escape characters of a paste before Textual reads them."""

    _is_pasting = False
    _tail = ""
    """What may be the start of the next marker. In a paste it is held back."""

    def feed(self, data: str) -> Iterable[Message]:
        passed = "".join(map(self._pass, data))
        # To Textual, nothing is the end of the input.
        return super().feed(passed) if passed or not data else ()

    def _pass(self, character: str) -> str:
        marker = BRACKETED_PASTE_END if self._is_pasting else BRACKETED_PASTE_START
        was_pasting, seen = self._is_pasting, self._tail + character
        if seen == marker:
            self._is_pasting, self._tail = not was_pasting, ""
            return marker if was_pasting else character
        self._tail = seen if marker.startswith(seen) else _ESCAPE * (character == _ESCAPE)
        if was_pasting:
            return seen.removesuffix(self._tail).replace(_ESCAPE, r"\x1b")
        return character


def keep_pastes_whole() -> None:
    """Textual's driver makes its own parser, and offers no way to name another."""
    vars(linux_driver)["XTermParser"] = PasteParser
