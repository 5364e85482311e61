"""The parts that need no process: drawing, shrinking, signatures and sameness."""

import ast
import enum
import pickle
from random import Random
from typing import Literal, TypedDict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_verify.behavior.outcomes import Ending, Outcome, contrast
from atlas_verify.behavior.recordings import WORKER, Recordings
from atlas_verify.behavior.showing import show_call
from atlas_verify.behavior.shrinking import simpler
from atlas_verify.behavior.signatures import shared_signature
from atlas_verify.behavior.values import Values
from atlas_verify.behavior.worker.observing import Observer
from atlas_verify.behavior.worker.pickling import Pickler
from atlas_verify.behavior.worker.recording import term_of
from atlas_verify.behavior.worker.shapes import Shapes
from atlas_verify.behavior.worker.terms import NONE, Term

DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e6, 1e6) | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3)
    ),
    max_leaves=5,
)


class Row(TypedDict):
    side: Literal["left", "right"]
    sizes: "tuple[int, ...] | None"


def signature(function):
    return Shapes("/nowhere").signature(function, Term("name", "builtins:dict"))


def evaluated(term):
    return eval(show_call(Term("script", None, (NONE, term))))


def returning(value):
    return Outcome(Ending.RETURNED, Observer("/nowhere").see(value))


@given(st.integers())
def test_drawn_varied_and_shrunk_values_keep_their_declared_types(seed):
    def function(*, row: Row, pair: tuple[bytes, float]): ...

    values = Values(Random(seed), [3, "up"])
    drawn = values.draw(signature(function))
    for term in (drawn, values.vary(drawn), *list(simpler(drawn))[2:6]):
        row, pair = evaluated(term).values()
        assert row["side"] in ("left", "right")
        assert all(type(size) is int for size in row["sizes"] or ())
        assert [type(each) for each in pair] == [bytes, float]


@given(DATA, st.randoms(use_true_random=False))
def test_shrinking_never_returns_to_a_value(value, random):
    seen = [term_of(value)]
    while options := list(simpler(seen[-1])):
        seen.append(random.choice(options))
        assert seen[-1] not in seen[:-1]


@given(DATA, DATA)
def test_a_value_is_the_same_as_itself_and_equal_values_never_differ(one, other):
    assert contrast(returning(one), returning(one)) is None
    assert one != other or contrast(returning(one), returning(other)) is None


@pytest.mark.parametrize(
    "old, new, is_same",
    [
        (0.1 + 0.2, 0.3, True),
        (float("nan"), float("nan"), True),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1.0}, True),
        (10**17, 10**17 + 1, False),
        (10**400, 0.5, False),
        ([1], (1,), False),
        (None, False, False),
        ("a" * 5000, "a" * 4999 + "b", False),
    ],
)
def test_sameness(old, new, is_same):
    assert (contrast(returning(old), returning(new)) is None) is is_same


@pytest.mark.parametrize(
    "old, new, names",
    [
        ("a, b=1", "a, b=1, c=2", ["a", "b"]),
        ("a, b=1", "renamed", ["renamed"]),
        ("a", "a, b", None),
        ("a, b", "a", None),
        ("a, b", "b, a", None),
        ("a: int", "a: str", None),
        ("a: int | None", "a: int", ["a"]),
    ],
)
def test_the_calls_that_fit_both_signatures(old, new, names):
    scope = {}
    exec(f"def old({old}): ...\ndef new({new}): ...", scope)
    shared = shared_signature(signature(scope["old"]), signature(scope["new"]))
    assert (shared and [each.atom for each in shared.parts[1:]]) == names


class Marker(enum.Enum):
    UNSET = object()


def test_an_enum_member_is_kept_by_its_name():
    pickler = Pickler()
    pickler.dump([Marker.UNSET])
    assert pickle.loads(pickler.buffer.getvalue()) == [Marker.UNSET]


class Loud:
    def __init__(self, function):
        self.function = function

    def __get__(self, instance, owner):
        pytest.fail("the recorder ran a descriptor")


class Holder:
    @Loud
    def method(self): ...


def test_recording_a_function_runs_no_descriptor_that_has_taken_its_name():
    assert term_of(vars(Holder)["method"].function).kind == "held"


def test_a_damaged_recording_is_passed_over():
    whole = b'{"path": [], "pickles": {}, "calls": [["a.py", 1, {"n": ["int", 5, []]}]]}'
    recordings = Recordings({"cut": whole[:30], "other": b"[]", "whole": whole}, ())
    assert recordings.calls("a.py", [1]) == [{"n": Term("int", 5)}]


def test_the_worker_is_written_for_python_3_9_and_imports_nothing_of_atlas():
    for file in WORKER.glob("*.py"):
        tree = ast.parse(file.read_text(), feature_version=(3, 9))
        modules = [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
        assert not any(module.startswith("atlas") for module in modules)
