"""Whole changes: where the files lie, what cannot be run, and the other languages."""

import shutil
from dataclasses import replace

import pytest

from atlas_receipts.claim import Level, Status
from atlas_receipts.claims.callsite_behavior import check
from atlas_store.config import Layer
from atlas_store.config.editing import set_setting
from tests.receipts.claims.behavior.edits import versions
from tests.receipts.examining import CART, CART_TESTS, FIXED, SHOP, configure, inquire, said

pytestmark = pytest.mark.slow

FAITHFUL = CART.replace("amount > 100", "100 < amount")


def test_new_code_and_comments_leave_nothing_to_compare_and_run_nothing(repository):
    steps = []
    claim = check(inquire(repository, SHOP, {"shop/cart.py": f"# \n{CART}def new(): 1\n"}, steps))
    assert (claim.status, steps) == (Status.SKIPPED, [])


def test_a_faithful_edit_passes_on_one_run_of_the_tests(repository):
    steps = []
    claim = check(inquire(repository, SHOP, {"shop/cart.py": FAITHFUL}, steps))
    assert claim.status is Status.PASS
    assert claim.facts["functions"][0]["recorded_calls"] == 2
    assert sum(step.startswith("Running") for step in steps) == 1


def test_the_command_fails_on_a_difference_until_it_is_accepted(repository):
    inquire(repository, SHOP, {"shop/cart.py": FIXED})
    only = ("receipts", "--only", "callsite_behavior")
    assert "discount(100)" in repository.atlas(*only, code=1).out
    for _ in ("checked", "reused"):
        done = repository.atlas(*only, "--accept", "cart.discount", "--accept", "tax", "--json")
        assert "accepted" in done.out
        assert "--accept tax matches no" in done.err and "cart.discount" not in done.err


def test_old_tests_whose_file_imports_something_new_prove_nothing(repository):
    tests = CART_TESTS.replace("import discount", "import FEE, discount")
    change = {"shop/cart.py": f"FEE = 1\n{FIXED}", "tests/test_cart.py": tests}
    assert check(inquire(repository, SHOP, change)).status is Status.FAIL


def test_a_fix_whose_test_cannot_be_run_neither_fails_nor_passes(repository):
    tests = f"{CART_TESTS}def test_limit():\n    assert discount(100) == 10\n"
    configure(repository, test="no-such-runner")
    claim = check(inquire(repository, SHOP, {"shop/cart.py": FIXED, "tests/test_cart.py": tests}))
    assert (claim.status, claim.facts["counts"]["doubtful"]) == (Status.SKIPPED, 1)


def test_a_call_that_breaks_what_the_callers_keep_to_fails_nothing(repository):
    code = (
        "class Item:\n    def __init__(self, shelf):\n        self.shelf = shelf\n"
        "class Shelf:\n    def __init__(self, name):\n        self.name = name\n"
        "    def label(self, item):\n        return {{self||item.shelf}}.name\n"
        "def _third(n: int):\n    return {{n||abs(n)}} // 3\n"
        "def _half(n: int):\n    return n // {{2||3}}\n"
    )
    tests = (
        "from a import Item, Shelf, _half, _third\ndef test_all():\n"
        "    for shelf in map(Shelf, 'xy'):\n        assert shelf.label(Item(shelf))\n"
        "    assert _third(9) and _half(12)\n"
    )
    files = versions({"pyproject.toml": "", "a.py": code, "test_a.py": tests})
    found = check(inquire(repository, *files)).facts["functions"]
    assert {each["name"]: each["result"] for each in found} == {
        "a.Shelf.label": "doubtful",
        "a._third": "doubtful",
        "a._half": "differs",
    }


def test_a_renamed_module_outside_any_project_is_compared_with_its_old_self(repository):
    change = {"tools/cart.py": None, "tools/basket.py": "\ufeff" + FIXED.replace("\n", "\r\n")}
    notes = "".join(f"# The note on line {number}\n" for number in range(40))
    change["tools/basket.py"] += notes
    claim = check(inquire(repository, {"tools/cart.py": CART + notes}, change))
    assert [each["name"] for each in claim.facts["functions"]] == ["tools.basket.discount"]
    assert claim.status is Status.FAIL


def test_what_cannot_be_parsed_or_imported_is_skipped_and_named(repository):
    files = {"a.py": "def f():{{ 1||}}\n", "b.py": "import absent\ndef g(): return {{1||2}}\n"}
    claim = check(inquire(repository, *versions(files)))
    assert claim.status is Status.SKIPPED
    assert "a.py cannot be parsed" in claim.reason
    assert "No module named 'absent'" in claim.facts["functions"][0]["ground"]


def test_effects_are_stopped_without_a_sandbox_too(repository, tmp_path):
    (kept := tmp_path / "kept").touch()
    removal = f"import os\n{{0}}os.remove({str(kept)!r})\n"
    files = {
        "function.py": removal.format("def clean():\n    {{||pass; return }}"),
        "script.py": removal.format("") + "def f(): return {{1||2}}\n",
    }
    set_setting(repository.repo, Layer.REPO, ("sandbox", "enabled"), "false")
    claim = check(inquire(repository, *versions(files)))
    assert kept.exists()
    assert ["changes files" in each["ground"] for each in claim.facts["functions"]] == [True, True]
    assert "without a sandbox" in said(claim, Level.WARNING)[-1]


def test_a_program_that_is_no_python_compares_nothing(repository):
    inquiry = inquire(repository, {"cart.py": CART}, {"cart.py": FIXED})
    claim = check(replace(inquiry, python="true"))
    assert claim.status is Status.SKIPPED
    assert "3.9 or later" in claim.facts["functions"][0]["ground"]


def test_a_module_that_never_loads_is_given_up_when_the_time_is_out(repository):
    set_setting(repository.repo, Layer.REPO, ("receipts", "behavior_seconds"), "1")
    files = {"wait.py": "import select\nselect.select([], [], [])\ndef f(): return {{1||2}}\n"}
    claim = check(inquire(repository, *versions(files)))
    assert claim.status is Status.SKIPPED
    assert "behavior_seconds" in claim.facts["functions"][0]["ground"]


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
@pytest.mark.parametrize(
    "path, body, status",
    [
        ("src/rate.js", "n + n", Status.PASS),
        ("src/rate.js", "n * 3", Status.FAIL),
        ("src/unused.js", "n * 3", Status.SKIPPED),
    ],
)
def test_other_languages_rest_on_the_tests_of_the_callers(repository, path, body, status):
    module = "export function {}(n) {{\n  return {};\n}}\n"
    base = {
        "package.json": '{"type": "module", "scripts": {"test": "node --test"}}',
        "src/rate.js": module.format("rate", "n * 2"),
        "src/unused.js": module.format("unused", "n * 2"),
        "src/cart.js": "import { rate } from './rate.js';\n" + module.format("total", "rate(n)"),
        "test/cart.test.js": "import test from 'node:test';\nimport assert from 'node:assert';\n"
        "import { total } from '../src/cart.js';\n"
        "test('total', () => assert.equal(total(2), 4));\n",
    }
    change = {path: base[path].replace("n * 2", body)}
    assert check(inquire(repository, base, change)).status is status
