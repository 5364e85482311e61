import pytest

from atlas_miners.provenance.attribution import attribute_text
from atlas_miners.provenance.edits import Author, Edit
from atlas_miners.provenance.hunks import pack_hunks
from atlas_miners.provenance.marks import marks_of

ABOVE, BELOW = "open_the_shop()\ncount_the_till()\n", "close_the_shop()\n"
LAYOUTS = [
    ("total = price(order, 'net')\n", 'total = price(\n    order,\n    "net",\n)\n'),
    ("send(pack(a, b), c)\n", "send(\n    pack(\n        a, b\n    ),\n    c,\n)\n"),
    ("rows.filter(live).map(name);\n", "rows\n  .filter(live)\n  .map(name);\n"),
    ("draw(shape,\n     colour)\n", "draw(\n    shape, colour\n)\n"),
]
BRACKETED = [
    ("if is_open and has_stock:\n", "if (\n    is_open\n    and has_stock\n):\n"),
    ("from shop import cart, till\n", "from shop import (\n    cart,\n    till,\n)\n"),
]


def written(own, now, within=(0, None)):
    """The lines of a later text that are given to the edit which wrote `own`, or a slice of it."""
    indexes = range(2, 2 + own.count("\n"))[slice(*within)]
    hunks = pack_hunks(marks_of((ABOVE + own + BELOW).encode()), indexes)
    edit = Edit("id", 0, Author("agent", "session"), "path", None, hunks, b"", "call", "")
    text = ABOVE + now + BELOW
    found = attribute_text([edit], text.encode())
    return "".join(line for at, line in enumerate(text.splitlines(True)) if at in found)


@pytest.mark.parametrize(("own", "now"), [*LAYOUTS, *BRACKETED, *(each[::-1] for each in LAYOUTS)])
def test_a_wrapped_or_joined_line_keeps_its_writer(own, now):
    assert written(own, now) == now


def test_a_wrapped_line_that_was_also_changed_is_unknown():
    assert written("total = price(order, net)\n", "total = price(\n  order,\n  gross,\n)\n") == ""


def test_the_common_end_of_a_wrapped_line_is_unknown_beside_a_strangers_line():
    now = "total = price(\n  order,\n)\nsend(\n  parcel,\n)\n"
    assert written("total = price(order)\n", now) == "total = price(\n  order,\n"


def test_a_line_joined_from_an_agents_and_a_persons_is_unknown():
    assert written("draw(\n  shape,\n  colour,\n)\n", "draw(shape, colour)\n", within=(2, 3)) == ""
