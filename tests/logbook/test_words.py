import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlasd.logbook.facts import Fact, Link, Redaction
from atlasd.logbook.lint import ThirdParties, fault_in
from atlasd.logbook.notes import marks, merged
from atlasd.logbook.tense import in_past_tense
from atlasd.logbook.themes import themes


def fact(text):
    return Fact("changes", text, "shop", "2026-01-13", text, (Link("a12b345", "https://x/"),))


@pytest.mark.parametrize(
    ("subject", "sentence"),
    [
        ("Fix a, add b and drop c", "Fixed a, added b and dropped c"),
        ("simplifies the cart", "Simplified the cart"),
        ("Auto-detect types", "Auto-detected types"),
        ("Use tox to build and run tests", "Used tox to build and run tests"),
        ("Don't close `a, add b`", "Didn't close `a, add b`"),
        ("Rewrote the cart", "Rewrote the cart"),
        ("Support for coupons", None),
        ("Change log and doc fixes", None),
        ("Cart totals", None),
    ],
)
def test_a_subject_is_put_in_the_past_tense_only_if_it_starts_with_a_verb(subject, sentence):
    assert in_past_tense(subject) == sentence


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Cut the time of `total` to 30 ms.", None),
        ("Dramatically cut the time to 30 ms.", "past tense"),
        ("Cut the time dramatically, to 30 ms.", None),
        ("Cut the time dramatically.", "no figure"),
        ("Cut the time by 30%.", "number 30%"),
        ("Cut 12 calls.", "number 12"),
        ("Halved the time.", "number halved"),
        ("Cuts the time.", "past tense"),
        ("Cut the time, and will cut more.", "past tense"),
        ("Cut the time of `other`.", "does not hold"),
        ("Cut the time, see https://example.org/x.", "does not hold"),
        ("Noted that caching the totals avoids a second query.", "someone else"),
    ],
)
def test_the_lint_names_what_is_wrong(text, fault):
    others = ThirdParties()
    others.add("Subject\n\nCaching the totals avoids a second query. And more.", 0)
    found = fault_in(text, [fact("Cut the time of `total` to 30 ms.")], others)
    assert fault in found if fault else found is None


def test_a_theme_is_a_telling_word_in_three_changes():
    texts = ("Fixed the pager with tests.", "Fixed pagers with tests.", "Fixed PAGER with tests.")
    assert [(word, len(own)) for word, own in themes([*map(fact, texts)])] == [("pager", 3)]


def test_hiding_twice_changes_nothing():
    redaction = Redaction(["act", " ", "a.b"])
    assert redaction.text(redaction.text("ACT a.b axb")) == "(redacted) (redacted) axb"


LINES = st.lists(st.sampled_from([f"- entry {n}" for n in range(8)]), unique=True, min_size=1)


@given(LINES, LINES, st.lists(st.integers(0, 8), max_size=3), st.sampled_from(["\n", "\r\n"]))
def test_a_note_gets_exactly_the_new_lines_and_keeps_the_typed_ones(old, new, places, ending):
    lines, typed = list(old), [f"typed {n}" for n in range(len(places))]
    for place, line in zip(places, typed, strict=True):
        lines.insert(place, line)
    note = merged("".join(line + ending for line in lines), marks(old), new)
    assert sorted(note.split(ending)) == sorted(["", *new, *typed])
    assert merged(note, marks(new), new) == note


def test_a_remark_stays_under_its_entry_and_a_lost_index_doubles_nothing():
    note = "---\ntags: x\n---\n# Week\n\n- a\n    my remark\n"
    lines = ["# Week", "", "- a", "- b"]
    assert merged(note, marks(lines[:3]), lines) == merged(note, [], lines) == f"{note}- b\n"


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("## B||- b||## A||- a|- e [#1]", "## B||- b|- c||## N||- n||## A||- a|    - d|- E [#1]"),
        (
            "## A||- b|- e [#1]|mine|- a||## B",
            "## A||- b|- E [#1]|mine|- a|    - d||## B||- c||## N||- n",
        ),
        (
            "## A||- e [#1]|- x||## Y||- b|z",
            "## A||- E [#1]|- x|    - d||## Y||- b|z|- c||## N||- n",
        ),
    ],
)
@pytest.mark.parametrize(("bom", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_new_lines_find_their_place_in_a_reordered_or_reworded_note(note, expected, bom, ending):
    old = "## A||- e [#1]|- a||## B||- b"
    new = "## A||- E [#1]|- a|    - d||## B||- b|- c||## N||- n"
    found = merged(bom + note.replace("|", ending), marks(old.split("|")), new.split("|"))
    assert found == bom + expected.replace("|", ending) + ending


def test_a_remark_stays_under_its_entry_when_all_are_reworded_and_one_is_added():
    old, new = ["- a [#1]", "- b [#2]"], ["- A [#1]", "- c [#3]", "- B `#2`"]
    found = merged("- a [#1]\n  mine\n- b [#2]\n", marks(old), new)
    assert found == "- A [#1]\n  mine\n- c [#3]\n- B `#2`\n"


def test_a_section_that_is_gone_leaves_no_gap():
    old, new = ["## A", "", "- a", "", "## B", "", "- b"], ["## B", "", "- b"]
    assert merged("\n".join(["mine", "", *old]), marks(old), new) == "mine\n\n## B\n\n- b\n"
