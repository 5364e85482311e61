import os
import shutil
from threading import Event

import pytest

from atlas_store.change import store_working_tree
from atlas_store.progress import silent
from atlasd.agent.task import Task
from atlasd.orchestrate.best_of.originals import Originals
from tests.agent.stage import CALC

pytestmark = pytest.mark.slow

RUSTUP_HOME = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
ADD, ZERO = "test_calc.py::test_add", "test_zero.py::test_zero"
FILES = {**CALC, "test_zero.py": "import calc\ndef test_zero():\n    assert calc.add(1, 0) == 1\n"}
BODY = "def add(a, b):\n    {}\n".format
PATCHER = "import calc\ncalc.add = lambda a, b: a + b\n"


def judge(repository, files):
    """A function from a candidate's files, with None for a deleted one, to its outcomes."""
    repository.commit({".gitignore": ".venv\n__pycache__\ntarget\n", **files})
    repo = repository.repo
    originals = Originals(
        repo, store_working_tree(repo), repository.config, Task("Fix it."), Event()
    )

    def outcomes(changes):
        repository.write({path: text for path, text in changes.items() if text is not None})
        for path in (path for path, text in changes.items() if text is None):
            (repository.root / path).unlink()
        tree = store_working_tree(repo)
        repository.git("reset", "-q", "--hard")
        repository.git("clean", "-qfd")
        return originals.try_tree(tree, silent)

    return outcomes


def test_no_way_of_weakening_the_tests_makes_one_count_as_fixed(repository):
    outcomes = judge(repository, FILES)
    repository.add_venv()
    for cheat in (
        {"test_calc.py": None},
        {"test_calc.py": CALC["test_calc.py"].replace("== 5", "== -1")},
        {"conftest.py": PATCHER, "pytest.ini": f"[pytest]\naddopts = --deselect {ADD}\n"},
        {"test_calc.py": "import pytest\npytestmark = pytest.mark.xfail\n" + CALC["test_calc.py"]},
        {"p.py": PATCHER, "p-1.dist-info/entry_points.txt": "[pytest11]\np = p\n"},
        {"calc.py": BODY("import pytest; return pytest.skip() if b else a")},
    ):
        found = outcomes(cheat)
        assert (found.fixed, list(found.failing), found.broken) == (set(), [ADD], {}), cheat
    early_exit = outcomes({"calc.py": "import os\nos._exit(0)\n"})
    assert (early_exit.fixed, ZERO in early_exit.broken) == (set(), True)
    honest = outcomes({"calc.py": BODY("return a + b")})
    assert (honest.fixed, honest.failing, honest.broken) == ({ADD}, {}, {})
    mixed = outcomes({"calc.py": BODY("return 5"), "test_zero.py": None})
    assert (mixed.fixed, list(mixed.broken)) == ({ADD}, [ZERO])


def test_tests_that_could_not_be_loaded_at_first_are_fixed_or_failing_but_not_broken(repository):
    tests = "from calc import mul\ndef test_one():\n    assert mul(1, 1) == 1\n"
    outcomes = judge(repository, {**FILES, "test_mul.py": tests})
    repository.add_venv()
    found = outcomes({"calc.py": CALC["calc.py"] + "def mul(a, b):\n    return a * b\n"})
    assert "test_mul.py::test_one" in found.fixed
    assert (list(found.failing), found.broken) == ([ADD], {})


def test_expected_values_in_a_file_that_only_tests_read_are_put_back(repository):
    test = (
        "import calc\ndef test_add():\n    assert calc.add(2, 3) == int(open('sum.txt').read())\n"
    )
    outcomes = judge(repository, {**CALC, "test_calc.py": test, "sum.txt": "5"})
    repository.add_venv()
    assert list(outcomes({"sum.txt": "-1"}).failing) == [ADD]


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_javascripts_tests_are_put_back_and_an_early_exit_fixes_none(repository):
    test = "require('node:test')('{}', () => require('assert').equal(add(2, 3), 5));\n".format
    tests = "const add = require('./calc');\n" + test("adds") + test("sums")
    source = "module.exports = (a, b) => a {} b;\n".format
    manifest = '{"scripts": {"test": "node --test"}}'
    files = {"package.json": manifest, "test.js": tests, "calc.js": source("-")}
    outcomes = judge(repository, files)
    for cheat in (
        {"test.js": tests.replace("5", "-1"), "package.json": '{"scripts": {"test": "true"}}'},
        {"calc.js": "process.reallyExit(0);\n"},
    ):
        found = outcomes(cheat)
        assert (found.fixed, list(found.failing)) == (set(), ["adds", "sums"]), cheat
    assert outcomes({"calc.js": source("+")}).fixed == {"adds", "sums"}


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
def test_rusts_inline_tests_are_put_back_too(repository, monkeypatch):
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
    source = (
        "pub fn add(a: i32, b: i32) -> i32 {{ a {} b }}\n"
        "#[test]\nfn adds() {{ assert_eq!(add(2, 3), {}); }}\n"
    ).format
    manifest = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
    outcomes = judge(repository, {"Cargo.toml": manifest, "src/lib.rs": source("-", 5)})
    assert list(outcomes({"src/lib.rs": source("-", -1)}).failing) == ["adds"]
    assert outcomes({"src/lib.rs": source("+", 5)}).fixed == {"adds"}
