from hypothesis import given
from hypothesis import strategies as st

from atlas_miners.index.passages import extract, split_path, split_words
from atlas_miners.syntax.facts import Symbol


def test_identifiers_are_split_at_their_humps():
    assert split_words("parseHTTPResponse utf8Decode URL") == "parse HTTP Response utf8 Decode URL"


def test_a_path_says_what_its_file_is_about():
    assert split_path("src/retryPolicy/index.ts") == ("src/retry Policy", "retry Policy")
    assert split_path("tests/test_cart.py") == ("tests", "cart")


@given(st.integers(1, 200), st.lists(st.tuples(st.integers(1, 200), st.integers(1, 200))))
def test_every_line_is_in_exactly_one_passage(length, spans):
    spans = sorted(sorted((min(a, length), min(b, length))) for a, b in spans)
    symbols = [Symbol("f", "f", "function", a, a, b, None, "", 0, None) for a, b in spans]
    passages = extract(b"\n".join([b"word"] * length), symbols)
    lines = [line for _, first, last, *_ in passages for line in range(first, last + 1)]
    assert lines == list(range(1, length + 1))
