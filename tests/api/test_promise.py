"""Nothing of the code beneath shows through. `tests/released` pins the names themselves."""

import dataclasses
import re
import sys
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

from atlas_receipts.claim import Status as ClaimStatus
from atlasd import api
from atlasd.agent import events
from atlasd.api import _asking
from atlasd.api._running import _KINDS
from atlasd.edits import Mode
from atlasd.orchestrate.flows.flow import KINDS, Autonomy
from tests.builder import run
from tools.promises import python_names


def names_of(kind):
    return {each.name for each in dataclasses.fields(kind)}


def test_no_internal_type_is_part_of_the_promise_and_the_page_names_every_public_one():
    page = (Path(__file__).parents[2] / "docs/api.md").read_text()

    assert not [line for line in python_names() if re.search(r"atlas(?:d|_\w+)\.", line)]
    assert not [name for name in api.__all__ if not re.search(rf"\b{name}\b", page)]
    assert sorted(name for name in vars(api) if name[0] != "_") == api.__all__


def test_every_record_is_frozen():
    records = filter(dataclasses.is_dataclass, (getattr(api, name) for name in api.__all__))

    assert all(each.__dataclass_params__.frozen for each in records)


def test_every_field_of_a_public_event_has_its_namesake_beneath():
    """They are copied by name, which mypy cannot check."""
    for own, public in _KINDS.items():
        assert names_of(public) <= names_of(own)


@pytest.mark.parametrize(
    ("literal", "own"),
    [
        (_asking.Mode, Mode),
        (_asking.Kind, KINDS),
        (_asking.Autonomy, Autonomy),
        (get_type_hints(api.Result)["status"], events.Status),
        (get_type_hints(api.Verified)["verdict"], events.Verdict),
        (get_type_hints(api.Claim)["status"], ClaimStatus),
    ],
)
def test_a_literal_type_has_the_values_that_there_are(literal, own):
    assert set(get_args(literal)) == set(own)


def test_importing_it_loads_no_library(tmp_path):
    program = "import sys, atlasd.api; print(*{name.split('.')[0] for name in sys.modules})"

    loaded = set(run(sys.executable, "-c", program, cwd=tmp_path).out.split())

    assert not loaded & {"apsw", "click", "jsonschema", "numpy", "pydantic_ai", "atlas_miners"}
