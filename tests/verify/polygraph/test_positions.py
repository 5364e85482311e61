from hypothesis import given
from hypothesis import strategies as st

from atlas_verify.polygraph.positions import Positions

TEXT = st.lists(st.sampled_from(["a", "é", "😀", "\n", "\r\n", "\u2028", "\udce9"])).map("".join)


@given(TEXT, TEXT)
def test_an_offset_comes_back_from_its_position(before, after):
    head, tail = (text.encode(errors="surrogateescape") for text in (before, after))
    positions = Positions(head + tail)
    assert positions.offset(**positions.at(len(head))) == len(head)
