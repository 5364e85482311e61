import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

from atlas_receipts.claims import tests_added
from atlas_store.change import working_change
from atlas_verify.base_copy import revert_to_base
from atlas_verify.scratch import scratch_copy
from atlas_verify.suite import Outcome, Recorder, Suites, observer
from atlas_verify.suite.observer.probes import with_probes
from atlas_verify.suite.reach import unreached_lines
from tests.receipts.examining import FIXED, SHOP, configure, inquire

RECORDER = """\
import json, os
calls = []
def start(settings, where):
    global folder
    folder = where
def called(path, line, frame, test):
    calls.append([test, frame.f_locals["amount"]])
def finish():
    with open(f"{folder}/{os.getpid()}", "w") as file:
        json.dump(calls, file)
"""
MODULE = b'''\
"""A docstring."""
from __future__ import annotations
TYPE_CHECKING = False
if TYPE_CHECKING:
    import nowhere
def sign(number):
    """Its docstring."""
    if number > 0:
        return 1
    elif number < 0:
        return (
            -1
        )
    return 0
'''


def test_probes_tell_which_statements_ran_and_alter_nothing():
    lines, reached = range(1, 15), set()
    names = {"__atlas_reach__": reached.add}
    exec(compile(with_probes(MODULE, "m.py", "m.py", lines, {}), "m.py", "exec"), names)
    assert (names["sign"](0), names["sign"].__doc__) == (0, "Its docstring.")
    assert unreached_lines(MODULE, lines, {n for _, n in reached}) == [range(9, 10), range(11, 14)]


def test_the_observer_is_written_in_python_3_9():
    for file in Path(observer.__file__).parent.glob("*.py"):
        assert ast.parse(file.read_text(), feature_version=(3, 9))


@pytest.mark.parametrize(
    "command",
    [
        "PYTHONPATH=. python -m pytest -q && true",
        pytest.param(f"{sys.executable} -m pytest -n 2", marks=pytest.mark.slow, id="xdist"),
    ],
)
def test_one_run_gives_results_lines_and_arguments(repository, tmp_path, command):
    configure(repository, test=command)
    inquiry = inquire(repository, SHOP, {"shop/cart.py": FIXED})
    (tmp_path / "recorder").mkdir()
    (script := tmp_path / "recorder/main.py").write_text(RECORDER)
    python = sys.executable if "-n" in command else None
    recorder = Recorder(script, {"shop/cart.py": [5]})
    suites = Suites(inquiry.repo, inquiry.config, inquiry.change, python, lambda *_: None, recorder)
    run = suites.baseline(suites.projects[0])
    small, large = (f"tests/test_cart.py::test_discount[{case}]" for case in ("5-0", "500-10"))
    assert [test.outcome for test in run.tests.values()] == [Outcome.PASSED] * 3
    assert run.tests[small].reached == {"shop/cart.py": {6}}
    calls = [call for content in run.recorded.values() for call in json.loads(content)]
    assert sorted(calls) == [[small, 5], [large, 500]]


def test_a_test_that_kills_its_process_has_failed(repository):
    change = {"tests/test_cart.py": "import os\ndef test_dies(): os._exit(0)\n"}
    suites = inquire(repository, SHOP, change).suites
    assert suites.baseline(suites.projects[0]).failures == {"tests/test_cart.py::test_dies"}


def test_the_base_gets_back_its_programs_and_links(repository):
    repository.write({"run": "#!/bin/sh\necho base\n"})
    (repository.root / "run").chmod(0o755)
    (repository.root / "link").symlink_to("run")
    repository.commit()
    repository.git("rm", "run", "link")
    with scratch_copy(repository.repo, repository.config) as copy:
        revert_to_base(copy, repository.repo, working_change(repository.repo))
        assert subprocess.check_output([copy.root / "link"]) == b"base\n"


@pytest.mark.slow
def test_a_file_that_pytest_compiles_itself_is_not_said_to_be_unreached(repository):
    base = {**SHOP, "conftest.py": "pytest_plugins = ['shop.cart']\n"}
    claim = tests_added.check(inquire(repository, base, {"shop/cart.py": FIXED}))
    assert (claim.facts["unreached"], claim.facts["reach_unmeasured"]) == ({}, ["shop/cart.py"])
