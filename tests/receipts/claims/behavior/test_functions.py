"""Many kinds of edit in one change, which is checked once."""

from dataclasses import replace

import pytest

from atlas_receipts.claim import Level, Status
from atlas_receipts.claims.callsite_behavior import check
from tests.builder import Repository
from tests.receipts.claims.behavior.edits import TESTS, ZOO, versions
from tests.receipts.examining import inquire, said

pytestmark = pytest.mark.slow

_checked = []


@pytest.fixture
def claim(tmp_path):
    """Made by the first test that asks, so that it has that test's home folder."""
    if not _checked:
        files = versions({"pyproject.toml": "", "zoo.py": ZOO, "tests/test_zoo.py": TESTS})
        inquiry = inquire(Repository.create(tmp_path / "a zoo"), *files)
        inquiry.config["receipts"]["behavior_seconds"] = 3000
        _checked.append(check(replace(inquiry, accepted=("tax",))))
    return _checked[0]


@pytest.fixture
def functions(claim):
    return {each["name"].removeprefix("zoo."): each for each in claim.facts["functions"]}


@pytest.mark.parametrize(
    "name, call, old, new",
    [
        ("largest", "largest([])", "returns None", "returns 0"),
        ("boxes", "boxes(-1)", "returns -1", "returns 0"),
        ("discount", "discount(4321)", "returns 0", "returns 10"),
        ("capped", "capped(20000001)", "returns 20000001", "returns 20000000"),
        ("fits", f"fits('{'a' * 21}')", "returns False", "returns True"),
        ("greet", "greet('')", "returns '!'", "returns '?'"),
        ("words", "words('')", "returns ['']", "returns []"),
        ("countdown", "countdown(0)", "returns iter([])", "returns iter([0])"),
        ("double", "double(1)", "returns 2", "returns 1"),
        ("parse", "parse('')", "raises ValueError('empty')", "raises KeyError(\"'empty'\")"),
        ("cost", "cost(Item(0.0), Size.LARGE)", "returns 0.0", "returns 1.0"),
        ("adder", "adder(1)(0)", "returns 1", "returns -1"),
        ("level", "level(-1)", "returns 0", "returns 1"),
        ("receipt", "receipt(0)", "returns 0", "returns -1"),
    ],
)
def test_a_difference_is_shown_as_a_minimal_call(functions, name, call, old, new):
    assert functions[name]["result"] == "differs"
    assert functions[name]["difference"] == {"call": call, "old": old, "new": new}


@pytest.mark.parametrize(
    "name, part, words",
    [
        ("cheapest", "call", "'price': 0"),
        ("ordered", "new", "leaves argument 1 ="),
        ("collect", "call", "the second time"),
        ("unique", "call", "unique(["),
        ("Account.deposit", "call", "it.balance()"),
        ("Shelf.take", "new", "leaves it.taken = 1"),
    ],
)
def test_state_order_and_varied_recordings_are_compared_too(functions, name, part, words):
    assert functions[name]["result"] == "differs"
    assert words in functions[name]["difference"][part]


@pytest.mark.parametrize(
    "name",
    [
        *("mean", "reworded", "distinct", "deprecated", "token", "sign", "widened", "lazy"),
        *("Purse.add", "Purse.euros", "halved", "triangle", "renamed"),
    ],
)
def test_what_no_caller_could_rely_on_is_no_difference(functions, name):
    assert functions[name]["result"] == "same"
    assert functions[name]["calls"] > 1


@pytest.mark.parametrize(
    "name, result, ground",
    [
        ("shipping", "intended", "test_shipping goes from red to green"),
        ("invoice", "intended", "the intended change to zoo.shipping"),
        ("tax", "intended", "accepted"),
        ("_half", "doubtful", "its callers changed with it"),
        ("_root", "doubtful", "its callers were compared"),
        ("anything", "doubtful", "a guess"),
        ("roll", "not_compared", "randomness"),
        ("stamp", "not_compared", "the time"),
        ("save", "not_compared", "changes files"),
        ("launch", "not_compared", "starts a process"),
        ("swapped", "not_compared", "signature changed"),
        ("spin", "not_compared", "does not finish"),
        ("leave", "not_compared", "ends its process"),
        ("send", "not_compared", "no value for `connection`"),
        ("hidden", "not_compared", "no call reached"),
    ],
)
def test_the_rest_is_listed_with_its_ground(functions, name, result, ground):
    assert functions[name]["result"] == result
    assert ground in functions[name]["ground"]


def test_annotations_and_docstrings_are_no_change(functions):
    assert "annotated" not in functions


def test_the_claim_fails_with_one_error_for_each_function_that_differs(claim):
    assert claim.status is Status.FAIL
    assert "--accept zoo.largest" in claim.reason
    assert len(said(claim, Level.ERROR)) == claim.facts["counts"]["differs"]
    assert claim.findings[0].detail == "largest([])\n  old: returns None\n  new: returns 0"


def test_a_crash_that_became_a_result_is_noted(claim):
    note = "zoo.mean returns where the old version crashed with ZeroDivisionError"
    assert note in said(claim, Level.NOTE)
