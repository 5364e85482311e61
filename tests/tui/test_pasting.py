"""What a terminal sends for a paste, cut into reads of every size."""

import pytest
from textual import events

from atlasd.tui.pasting import PasteParser


@pytest.mark.parametrize("size", [1, 2, 3, 5, 7, 100])
def test_no_key_is_pressed_by_a_paste_that_holds_escapes(size):
    pasted = "a\x1b[31m\r!ls\r\x1b\x1b[B\r\x1b[20"
    sent, parser = f"x\x1b[200~{pasted}\x1b[201~\x1b[A", PasteParser()
    reads = (sent[at : at + size] for at in range(0, len(sent), size))
    heard = [event for read in reads for event in parser.feed(read)]
    told = [each.text if isinstance(each, events.Paste) else each.key for each in heard]
    assert told == ["x", pasted.replace("\x1b", r"\x1b"), "up"]
