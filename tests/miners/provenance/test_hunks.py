from hypothesis import given
from hypothesis import strategies as st

from atlas_miners.provenance.diff import added_lines
from atlas_miners.provenance.hunks import Version, find_written, pack_hunks
from atlas_miners.provenance.marks import mark, marks_of, split_lines

COMMON = [mark(text) for text in (b"", b"}", b"return")]


def distinctive(writer, count):
    return [mark(f"a line by {writer}, number {n}".encode()) for n in range(count)]


@st.composite
def lines_by(draw, writer):
    own = distinctive(writer, draw(st.integers(0, 6)))
    return draw(st.permutations(own + draw(st.lists(st.sampled_from(COMMON), max_size=4))))


@given(st.binary().map(lambda data: data.replace(b"\1", b"\n").replace(b"\2", b",")))
def test_every_line_has_one_mark(content):
    assert len(marks_of(content)) == len(split_lines(content))


def test_marks_ignore_layout_and_nothing_else():
    assert marks_of(b"\tcall( 'a', b, );\r\n") == marks_of(b'call("a", b)')
    assert len({*marks_of(b"(a + b) * c\na + b * c\nf(1, 23)\nf(12, 3)\nF(1, 23)")}) == 5


@given(lines_by("a person"), lines_by("an agent"), st.integers(0, 10))
def test_an_insertion_is_given_its_distinctive_lines_and_none_of_the_old(old, new, at):
    at = min(at, len(old))
    added = added_lines(old, old[:at] + new + old[at:])
    assert added <= set(range(at, at + len(new)))
    assert added >= {at + n for n, line in enumerate(new) if line not in COMMON}


@given(lines_by("a person"), lines_by("an agent"), lines_by("another person"), st.data())
def test_lines_that_a_person_inserts_later_are_never_found_as_written(old, new, later, data):
    at = data.draw(st.integers(0, len(old)))
    recorded = old[:at] + new + old[at:]
    hunks = pack_hunks(recorded, range(at, at + len(new)))
    is_agents = [False] * at + [True] * len(new) + [False] * (len(old) - at)
    at = data.draw(st.integers(0, len(recorded)))
    is_agents[at:at] = [False] * len(later)
    version = Version(recorded[:at] + later + recorded[at:])
    assert all(is_agents[index] for index in find_written(hunks, version))
