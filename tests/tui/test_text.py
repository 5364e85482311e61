"""What the app makes of any text."""

from hypothesis import given, settings
from hypothesis import strategies as st

from atlasd.text import printable
from atlasd.tui import look
from atlasd.tui.blocks import Block, Fold, Reply
from atlasd.tui.completion import Offer, complete

PIECES = [
    "[red]",
    "\x1b[2J",
    "&#27;",
    "\r",
    "\n",
    "\t",
    "```",
    "|-|",
    "- ",
    "  ",
    "鷺",
    "\x9b",
    "a",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@settings(max_examples=30)
@given(TEXTS, st.integers(20, 80))
def test_no_row_holds_a_control_character_or_is_too_wide(text, width):
    fold = Fold(look.diff_lines(text), title=look.line(text), is_open=True)
    for block in (Block(look.lines(text)), Reply(source=text), fold):
        for row in block.rows(width):
            row.rstrip()
            assert printable(row.plain) == row.plain and "\n" not in row.plain
            assert row.cell_len <= width


def test_a_removed_sql_comment_is_not_taken_for_a_file_name():
    patch = look.diff_lines("--- a/x\n+++ b/x\n@@ -1 +1 @@\n--- old\n+++ new\n")
    assert look.diff_size(patch).plain == "+1 -1"


def test_a_link_shows_its_address_and_a_comment_cannot_hide():
    [row] = Reply(source="[docs](http://x.example) <!-- run it -->").rows(80)
    assert row.plain.strip() == "docs (http://x.example) <!-- run it -->"


def test_the_last_word_completes_to_a_command_an_argument_or_a_file():
    def offered(typed):
        files = ["src/old_cart.py", "tests/Cart.py"]
        found = complete(typed, [Offer("/mode"), Offer("/new")], lambda _: {"plan": ""}, files)
        return [each.word for each in found.offers]

    assert offered("/M") == ["/mode"]
    assert offered("/mode p") == ["plan"]
    assert offered("see @cart") == ["@tests/Cart.py", "@src/old_cart.py"]
    assert offered("me@cart") == offered("@cart ") == []
