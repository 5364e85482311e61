import shutil
import sys

import pytest

from atlas_verify.polygraph.tuned import lane
from atlas_verify.polygraph.tuned.worker.protocol import BARE
from tests.builder import configure_user, run
from tests.verify.polygraph.trying import (
    CART,
    DIVIDED,
    PADDING,
    STRONG,
    WEAK,
    add_cart,
    statuses,
    tried,
)

SWAPPED = ("cart.py", "price * count", "count * price")
CASE = """\
import unittest
from cart import total

class Case(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.n = total(2, 3)

    def test_nothing(self):
        pass

    def test_total(self):
        with self.subTest():
            self.assertEqual(self.n, 6)

    @unittest.skip("")
    def test_skipped(self):
        self.fail()
"""


def site_packages(repository):
    return next(repository.root.glob(".venv/lib/*/site-packages"))


def install(repository, *names):
    pip = (sys.executable, "-m", "pip", "--python", ".venv/bin/python")
    shutil.rmtree(site_packages(repository))
    run(*pip, "install", "-q", "--no-compile", *names, cwd=repository.root, timeout=600)


def test_a_survivor_names_the_tests_that_ran_it_and_a_kill_its_killer(repository):
    add_cart(repository, {"test_cart.py": STRONG, "test_other.py": "def test(): pass\n"})
    swapped, divided = tried(repository, DIVIDED, SWAPPED).mutants
    assert (swapped.status, swapped.tests) == ("survived", ("test_cart.py::test_total",))
    assert (divided.status, divided.killed_by) == ("killed", "test_cart.py::test_total")


def test_no_tests_is_inconclusive(repository):
    add_cart(repository, {})
    report = tried(repository, DIVIDED)
    assert (report.verdict, report.reason) == ("inconclusive", "No test ran")


def test_a_red_test_that_reaches_the_change_is_inconclusive(repository):
    add_cart(repository, {"test_a.py": STRONG, "test_b.py": STRONG.replace("6", "7")})
    report = tried(repository, DIVIDED)
    assert (report.verdict, statuses(report)) == ("inconclusive", ["not_run"])
    assert report.reason.startswith("test_b.py::test_total fails")


def test_red_tests_elsewhere_are_named_and_kill_nothing(repository):
    red = {"test_red.py": "def test(): assert 0\n", "test_broken.py": "import missing\n"}
    add_cart(repository, {"test_cart.py": WEAK, **red})
    report = tried(repository, DIVIDED)
    assert (report.verdict, statuses(report)) == ("untrusted", ["survived"])
    assert {each.id for each in report.baselines[0].red} == {"test_red.py::test", "test_broken.py"}


def test_a_flaky_test_is_named_and_kills_nothing(repository):
    flaky = (
        "import pathlib, tempfile\nfrom cart import total\n\ndef test():\n    total(2, 3)\n"
        "    with pathlib.Path(tempfile.gettempdir(), 'runs').open('a') as runs:\n"
        "        assert runs.write('x') and runs.tell() % 3 == 1\n"
    )
    add_cart(repository, {"test_cart.py": WEAK, "test_flaky.py": flaky})
    report = tried(repository, DIVIDED, SWAPPED)
    assert statuses(report) == ["survived"] * 2
    assert [(t.id, t.flaky) for t in report.baselines[0].red] == [("test_flaky.py::test", True)]


def test_a_mutant_that_fails_by_chance_does_not_make_its_test_flaky(repository):
    turns = (
        "import pathlib, tempfile\n\ndef turn():\n"
        "    with pathlib.Path(tempfile.gettempdir(), 'turns').open('a') as turns:\n"
        "        return turns.write('x') and turns.tell() % 3 != 1\n"
    )
    add_cart(repository, {"test_cart.py": STRONG, "turns.py": turns})
    by_chance = ("cart.py", "price * count", "6 * __import__('turns').turn()")
    report = tried(repository, by_chance, DIVIDED)
    assert (report.baselines[0].red, report.mutants[1].status) == ((), "killed")
    assert report.mutants[0].status != "killed"


@pytest.mark.parametrize("fault", ["raise ValueError('no luck')", "import os; os._exit(1)"])
def test_a_suite_that_cannot_start_is_inconclusive_at_once(repository, fault):
    add_cart(repository, {"test_cart.py": STRONG, "conftest.py": fault})
    report = tried(repository, DIVIDED, budget=60)
    assert report.reason.startswith("The tests could not be collected")


def test_a_budget_ends_a_suite_that_hangs(repository):
    add_cart(repository, {"test_cart.py": f"{STRONG}    __import__('time').sleep(1000)\n"})
    report = tried(repository, DIVIDED, budget=1)
    assert (report.verdict, report.mutants[0].reason) == ("inconclusive", "The budget ran out.")


def test_a_thread_that_starts_on_import_is_not_lost_in_a_fork(repository):
    served = (
        "from concurrent.futures import ThreadPoolExecutor\nfrom cart import total\n"
        "POOL = ThreadPoolExecutor(1)\nPOOL.submit(int).result()\n"
        "def test(): assert POOL.submit(total, 2, 3).result() == 6\n"
    )
    add_cart(repository, {"test_cart.py": served})
    report = tried(repository, DIVIDED, SWAPPED)
    assert statuses(report) == ["survived", "killed"]
    assert "A thread is started on import." in report.baselines[0].notes[-1]


def test_as_on_macos_every_trial_can_start_before_any_import(repository, monkeypatch):
    monkeypatch.setattr(lane, "_LAST_POINT", BARE)
    add_cart(repository, {"test_cart.py": STRONG})
    assert statuses(tried(repository, DIVIDED)) == ["killed"]


def test_stale_bytecode_hides_no_edit_of_the_same_size(repository):
    add_cart(repository, {"test_cart.py": STRONG})
    compiling = ("-m", "compileall", "--invalidation-mode", "unchecked-hash", "cart.py")
    run(".venv/bin/python", *compiling, cwd=repository.root)
    assert statuses(tried(repository, DIVIDED)) == ["killed"]


def test_an_installed_copy_in_place_of_the_source_is_inconclusive(repository):
    package = {"shop/__init__.py": "", "shop/cart.py": CART}
    files = {f"src/{name}": text for name, text in package.items()}
    add_cart(repository, {**files, "test_cart.py": STRONG.replace("cart", "shop.cart")})
    shutil.copytree(repository.root / "src/shop", site_packages(repository) / "shop")
    report = tried(repository, ("src/shop/cart.py", "*", "/"))
    assert report.verdict == "inconclusive"
    assert "in place of src/shop/cart.py" in report.reason


def test_an_installed_copy_of_a_lone_module_is_told_from_a_namesake(repository):
    files = {"src/cart.py": CART, "tools/iniconfig.py": CART, "test_cart.py": STRONG}
    repository.commit(files)
    repository.add_venv()
    (site_packages(repository) / "cart.py").write_text(CART)
    report = tried(repository, ("src/cart.py", "*", "/"))
    assert report.verdict == "inconclusive"
    assert "in place of src/cart.py" in report.reason
    assert statuses(tried(repository, ("tools/iniconfig.py", "*", "/"))) == ["uncovered"]


def test_a_package_that_atlas_or_pytest_uses_can_be_the_one_under_test(repository):
    own = "\ndef seven():\n    return 7\n"
    test = "import click, iniconfig\ndef test(): assert click.seven() == iniconfig.seven() == 7\n"
    add_cart(repository, {"click.py": own, "test_own.py": test})
    shutil.copytree(site_packages(repository) / "iniconfig", repository.root / "iniconfig")
    repository.write({"iniconfig/__init__.py": repository.read("iniconfig/__init__.py") + own})
    changes = [(path, "return 7", "return 8") for path in ("click.py", "iniconfig/__init__.py")]
    assert statuses(tried(repository, *changes)) == ["killed"] * 2


def test_a_module_that_pytest_rewrites_is_mutated_all_the_same(repository):
    add_cart(repository, {"test_cart.py": STRONG, "conftest.py": "pytest_plugins = ['cart']"})
    assert statuses(tried(repository, DIVIDED, SWAPPED)) == ["survived", "killed"]


def test_a_file_with_a_bom_and_crlf_is_mutated_like_any_other(repository):
    add_cart(repository, {"test_cart.py": STRONG, "test_padding.py": PADDING})
    repository.write({"cart.py": "\ufeff" + CART.replace("\n", "\r\n")})
    assert statuses(tried(repository, DIVIDED, SWAPPED)) == ["survived", "killed"]


def test_an_interpreter_that_cannot_run_the_worker_runs_the_command(repository, monkeypatch):
    add_cart(repository, {"test_cart.py": STRONG, "old/__main__.py": "print 'no'"})
    monkeypatch.setattr(lane, "_WORKER", repository.root / "old")
    report = tried(repository, DIVIDED)
    assert (report.baselines[0].runner, statuses(report)) == ("python -m pytest", ["killed"])


def test_a_unittest_suite_needs_no_pytest(repository):
    add_cart(repository, {"tests/test_cart.py": CASE})
    (site_packages(repository) / "pytest").unlink()
    report = tried(repository, DIVIDED, SWAPPED)
    assert [(each.runner, each.tests) for each in report.baselines] == [("unittest", 2)]
    assert [each.killed_by for each in report.mutants] == [None, "test_cart.Case.test_total"]


def test_an_interpreter_without_the_dependencies_is_named_as_the_cause(repository):
    add_cart(repository, {"test_cart.py": f"import nowhere\n{STRONG}"})
    step = tried(repository, DIVIDED).next_step
    assert "python cannot import nowhere" in step and "--python" in step


def test_the_arguments_of_a_configured_command_choose_the_tests(repository, home):
    configure_user(home, "projects: {.: {commands: {test: pytest test_weak.py}}}")
    add_cart(repository, {"test_weak.py": WEAK, "test_strong.py": STRONG})
    assert statuses(tried(repository, DIVIDED)) == ["survived"]


@pytest.mark.slow
def test_xdist_and_a_coverage_threshold_in_addopts_change_nothing(repository):
    config = "[pytest]\naddopts = -n 2 --cov=. --cov-fail-under=100\n"
    add_cart(repository, {"test_cart.py": STRONG, "pytest.ini": config, "unused.py": CART})
    install(repository, "pytest-xdist", "pytest-cov")
    assert statuses(tried(repository, DIVIDED, SWAPPED)) == ["survived", "killed"]


@pytest.mark.slow
def test_a_django_project_is_tested_through_manage_py(repository):
    manage = (
        "import os, sys\nfrom django.core.management import execute_from_command_line\n"
        "os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'\nexecute_from_command_line(sys.argv)\n"
    )
    settings = (
        "INSTALLED_APPS = ['shop']\n"
        "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db'}}\n"
    )
    models = (
        "from django.db import models\n\nclass Row(models.Model):\n"
        "    n = models.IntegerField(default=7)\n\ndef add():\n    Row.objects.create(n=1)\n"
    )
    tests = (
        "from django.test import TestCase\nfrom shop.models import Row, add\n\n"
        "class Case(TestCase):\n    @classmethod\n    def setUpTestData(cls): add()\n"
        "    def test_a(self): pass\n    def test_b(self): assert Row.objects.get().n == 1\n"
    )
    files = {"manage.py": manage, "settings.py": settings, "shop/__init__.py": ""}
    add_cart(repository, {**files, "shop/models.py": models, "shop/tests.py": tests})
    install(repository, "django")
    report = tried(repository, ("shop/models.py", "7", "8"), ("shop/models.py", "n=1", "n=2"))
    assert (report.baselines[0].runner, statuses(report)) == ("django", ["survived", "killed"])
