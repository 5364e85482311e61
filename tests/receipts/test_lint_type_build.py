import shutil

import pytest

from atlas_receipts.claim import Level, Status
from atlas_receipts.claims import lint_type_build, tests_added
from atlas_store.config import Layer
from atlas_store.config.editing import set_setting
from tests.receipts.examining import CART, FIXED, SHOP, configure, inquire, said

RED = {"tests/test_red.py": "def test_red():\n    assert 'old' == 'broken'\n"}
LINTER = "! grep -rn --include=*.txt TODO . | sed 's/:TODO/: unfinished/' | grep ."
NOTES = {"go.mod": "", "notes.txt": "TODO a\n"}


def check(repository, base, change):
    return lint_type_build.check(inquire(repository, base, change))


def test_a_red_test_of_the_base_is_reported_apart_even_when_it_moves(repository):
    moved = {"tests/test_red.py": None, "tests/test_moved.py": RED["tests/test_red.py"]}
    claim = check(repository, {**SHOP, **RED}, {"shop/cart.py": FIXED, **moved})
    assert (claim.status, claim.reason) == (Status.PASS, "test failed only as on the base")
    assert claim.findings[0].detail == "tests/test_moved.py::test_red"


def test_a_new_failure_beside_an_old_one_fails_though_the_command_stops_at_the_first(repository):
    configure(repository, test="python -m pytest -x tests/test_red.py tests/test_cart.py")
    claim = check(repository, {**SHOP, **RED}, {"shop/cart.py": CART.replace("sum", "len")})
    assert claim.status is Status.FAIL
    assert said(claim, Level.ERROR) == ["test: tests/test_cart.py::test_total fails"]


def test_code_that_crashes_at_import_is_not_taken_for_a_missing_tool(repository):
    base = {**SHOP, "tests/conftest.py": "import shop.cart\n"}
    claim = check(repository, base, {"shop/cart.py": f"import nowhere\n{CART}"})
    assert claim.status is Status.FAIL
    assert "No module named 'nowhere'" in claim.findings[0].detail


def test_a_missing_linter_is_named_and_a_missing_test_runner_is_never_a_pass(repository):
    configure(
        repository, test="no-such-runner --all", lint="python -m no_such_linter", build="true"
    )
    claim = check(repository, SHOP, {"shop/cart.py": FIXED})
    assert claim.status is Status.SKIPPED
    assert claim.reason.startswith("the tests did not run, as no-such-runner is not installed")
    assert "no_such_linter is not installed" in said(claim, Level.WARNING)[1]


@pytest.mark.slow
def test_a_suite_that_loads_on_neither_side_is_never_a_pass(repository):
    claim = check(repository, {**SHOP, "conftest.py": "import nowhere\n"}, {"shop/cart.py": FIXED})
    assert (claim.status, said(claim, Level.ERROR)) == (Status.SKIPPED, [])


@pytest.mark.parametrize("is_checkout", [False, True])
def test_tests_of_an_installed_copy_are_never_a_pass(repository, tmp_path, is_checkout):
    base = {name.replace("shop/", "src/shop/"): text for name, text in SHOP.items()}
    inquiry = inquire(repository, base, {"src/shop/cart.py": CART.replace("sum", "len")})
    (link,) = repository.root.glob(".venv/lib/*/site-packages/project.pth")
    copy = tmp_path / "other/src/shop" if is_checkout else link.with_name("shop")
    shutil.copytree(repository.root / "src/shop", copy)
    (copy / "cart.py").write_text(CART)
    link.write_text(str(copy.parent))
    claim = lint_type_build.check(inquiry)
    assert (claim.status, "installed copy of src/shop/cart.py" in claim.reason) == (
        Status.SKIPPED,
        True,
    )


@pytest.mark.slow
def test_a_flaky_test_does_not_fail_the_claim_but_one_that_another_breaks_does(
    repository, tmp_path
):
    (shared := tmp_path / "shared").mkdir()
    set_setting(repository.repo, Layer.REPO, ("sandbox", "write"), f"[{shared}]")
    tests = f"""\
import os, shop

def test_flaky():
    was_run = os.path.exists({str(shared / "seen")!r})
    open({str(shared / "seen")!r}, "w").close()
    assert was_run

def test_pollutes():
    shop.dirty = True

def test_needs_it_clean():
    assert not hasattr(shop, "dirty")
"""
    claim = check(repository, SHOP, {"tests/test_order.py": tests})
    assert said(claim, Level.ERROR) == ["test: tests/test_order.py::test_needs_it_clean fails"]
    assert "test_flaky may be flaky" in said(claim, Level.WARNING)[0]


@pytest.mark.slow
def test_a_new_test_that_lacks_what_the_sandbox_withholds_is_undecided(repository, monkeypatch):
    monkeypatch.setenv("SHOP_DATABASE", "here")
    tests = "import os\n\ndef test_stored():\n    assert os.environ['SHOP_DATABASE']\n"
    inquiry = inquire(repository, SHOP, {"tests/test_stored.py": tests})
    for claim in (lint_type_build.check(inquiry), tests_added.check(inquiry)):
        assert claim.status is Status.SKIPPED
        assert "sandbox.variables" in said(claim, Level.WARNING)[0]


def test_a_diagnostic_is_old_wherever_its_line_has_moved(repository):
    configure(repository, test="true", lint=LINTER, build="true")
    claim = check(repository, NOTES, {"notes.txt": "first\nTODO a\n"})
    assert (claim.status, claim.findings[0].detail) == (Status.PASS, "notes.txt:2: unfinished a")


def test_a_new_diagnostic_beside_its_old_twin_fails_at_the_changed_line(repository):
    configure(repository, test="true", lint=LINTER, build="true")
    claim = check(
        repository, {**NOTES, "notes.txt": "a\nTODO a\n"}, {"notes.txt": "TODO a\na\nTODO a\n"}
    )
    errors = [each.place for each in claim.findings if each.level is Level.ERROR]
    assert (claim.status, errors) == (Status.FAIL, ["notes.txt:1"])


@pytest.mark.slow
def test_a_command_is_stopped_at_the_limit_and_a_slow_base_leaves_it_undecided(repository):
    configure(repository, test="sleep 600", lint="true", build="true")
    set_setting(repository.repo, Layer.REPO, ("receipts", "command_seconds"), "1")
    claim = check(repository, NOTES, {"notes.txt": ""})
    assert claim.status is Status.SKIPPED
    assert "receipts.command_seconds" in said(claim, Level.WARNING)[0]


def test_only_the_innermost_project_runs(repository):
    inner = {f"inner/{name}": text for name, text in SHOP.items()}
    claim = check(repository, {**inner, "pyproject.toml": "", **RED}, {"inner/shop/cart.py": FIXED})
    assert (claim.status, claim.reason) == (Status.PASS, "inner test passed")


@pytest.mark.slow
def test_without_pytest_a_suite_is_run_by_unittest(repository):
    tests = "from unittest import *\nclass Cart(TestCase):\n  def test_it(self): assert self\n"
    inquiry = inquire(repository, {**SHOP, "tests/test_cart.py": tests}, {"shop/cart.py": FIXED})
    next(repository.root.glob(".venv/lib/*/site-packages/pytest")).unlink()
    claim = lint_type_build.check(inquiry)
    assert claim.status is Status.PASS
    assert claim.facts["commands"][0]["command"] == "python -m unittest discover -s tests"
