import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlasd.review.spots import spot_of
from atlasd.review.threads import Comment, Thread


def said(body, *, own=False, name="C1"):
    return Comment(name, f"url/{name}", "someone", "MEMBER", body, own)


def on(first, last, *comments, outdated=False, hunk=""):
    return Thread("T", "a.py", (first, last), outdated, False, hunk, comments)


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("Try:\r\n```suggestion\r\n  a\r\n```", "  a\n"),
        ("```suggestion\n```", ""),
        ("````suggestion\n```py\n```\n````", "```py\n```\n"),
        ("> ```suggestion\n> a\n> ```", None),
        ("<!--\n```suggestion\na\n```\n-->", None),
        ("```suggestion\na\n```\nor\n```suggestion\nb\n```", None),
    ],
)
def test_a_suggestion_is_the_one_block_that_the_page_shows_as_such(body, lines):
    assert said(body).suggestion == lines


def test_a_suggestion_keeps_the_files_mark_and_line_ends():
    file = b"\xef\xbb\xbfa\r\nb\r\nc"
    assert spot_of(on(2, 3), file, file).replaced_by("x\ny\n") == b"\xef\xbb\xbfa\r\nx\r\ny"
    assert spot_of(on(1, 2), file, file).replaced_by("") == b"\xef\xbb\xbfc"


@given(st.lists(st.sampled_from(["keep", "drop", "alter", "add"]), min_size=8, max_size=8))
def test_an_exact_spot_holds_the_very_lines_that_were_commented(fates):
    ways = {"keep": "{0}\n", "drop": "", "alter": "x{0}\n", "add": "new{0}\n{0}\n"}
    present = "".join(ways[fate].format(number) for number, fate in enumerate(fates, 1)).encode()
    spot = spot_of(on(4, 5), b"1\n2\n3\n4\n5\n6\n7\n8\n", present)
    assert spot.is_exact == (fates[3] in ("keep", "add") and fates[4] == "keep")
    assert not spot.is_exact or present.split()[spot.first - 1 : spot.last] == [b"4", b"5"]


def test_an_outdated_thread_is_placed_by_its_hunk_and_is_never_exact():
    outdated = on(2, 2, outdated=True, hunk="@@ -1 +1,2 @@\n def f():\n-gone\n+    old")
    spot = spot_of(outdated, b"", b"import x\n\ndef f():\n    new\n")
    assert (spot.last, spot.is_exact) == (4, False)


def test_only_the_users_own_mark_on_the_latest_request_counts_as_a_reply():
    asked = said("Rename it.")
    answer = said(f"Done.\n\n{asked.mark}", own=True, name="C2")
    assert on(1, 1, asked, answer).reply == answer
    assert on(1, 1, asked, answer, said("Not quite.", name="C3")).reply is None
    assert on(1, 1, said(f"Rename it. {asked.mark}")).reply is None
