"""Callers by distance, and the tests that reach them."""

import pytest

from atlas_miners.impact import impact_of_change, impact_of_targets
from atlas_miners.roles import is_runnable_test, is_test
from atlas_store.change import working_change
from atlas_store.errors import AtlasError
from tests.miners.index.samples import ask, project

SHOP = {
    "money.py": "RATE = 2\n\ndef settle():\n    return 1\n",
    "till.py": "from money import RATE, settle\n\ndef ring():\n    return settle() * RATE\n",
    "front.py": "import till\n\ndef serve():\n    return till.ring()\n",
    "loose.py": "def loose(thing):\n    thing.settle()\n\ndef above():\n    loose(1)\n",
    "decoy.py": "def settle():\n    pass\n\ndef decoy():\n    settle()\n",
    "other.js": "function other(thing) { thing.settle(); }\n",
    "tests/test_front.py": "from front import serve\n\ndef test_serve():\n    serve()\n",
    "tests/test_loose.py": "from loose import above\n\ndef test_above():\n    above()\n",
    "tests/test_other.py": "def test_other():\n    pass\n",
    "notes.txt": "words\n",
    "blob.py": b"\0",
}


def impact_of(repository, target, depth=3):
    return ask(repository, lambda index: impact_of_targets(index, [target], depth))


def callers(repository, target, depth=3):
    return [(c.symbol, c.depth, c.exact) for c in impact_of(repository, target, depth).callers]


@pytest.fixture
def shop(repository):
    repository.write(SHOP)
    return repository


def test_a_match_by_name_is_a_guess_and_so_is_all_that_lies_behind_it(shop):
    assert callers(shop, "money.py:4", depth=2) == [
        ("ring", 1, True),
        ("loose", 1, False),
        ("serve", 2, True),
        ("above", 2, False),
    ]


def test_tests_are_found_beyond_the_depth_and_the_guessed_come_last(shop):
    found = impact_of(shop, "money.py:3", depth=1)
    assert found.tests == ("tests/test_front.py", "tests/test_loose.py")
    assert found.guessed_tests == ("tests/test_loose.py",)


def test_the_readers_of_a_constant_are_its_callers(shop):
    assert callers(shop, "RATE", depth=1) == [("ring", 1, True)]


def test_a_name_means_its_own_symbol_though_others_share_the_line(repository):
    source = "class Job { run() {} #stop() {} }\nfunction go() { new Job().run() }\n"
    repository.write({"src/work.ts": source})
    for target in ("run", "Job#run", "work.Job.run()"):
        assert [each.symbol for each in impact_of(repository, target).symbols] == ["Job.run"]
    assert impact_of(repository, "Job.#stop").symbols[0].symbol == "Job.#stop"


def impact_of_edits(repository):
    change = working_change(repository.repo)
    found = ask(repository, lambda index: impact_of_change(index, change, 1))
    return [(each.symbol, each.removed) for each in found.symbols], found


def test_lines_that_were_only_removed_lead_to_the_callers_of_what_held_them(shop):
    shop.commit({"money.py": SHOP["money.py"] + "    log()\n\ndef after():\n    pass\n"})
    shop.write({"money.py": shop.read("money.py").replace("    log()\n", ""), "notes.txt": "new"})
    subjects, found = impact_of_edits(shop)
    assert (subjects, found.not_followed) == ([("settle", False)], ("notes.txt",))
    assert "tests/test_front.py" in found.tests


@pytest.mark.parametrize("remove", ["the function", "the file"])
def test_what_still_calls_a_removed_function_is_found(shop, remove):
    shop.commit()
    if remove == "the file":
        shop.git("rm", "money.py", "tests/test_other.py")
    else:
        shop.write({"money.py": "RATE = 2\n"})
    subjects, found = impact_of_edits(shop)
    assert ("settle", True) in subjects
    assert (None, False) not in subjects
    assert {(each.symbol, each.exact) for each in found.callers} >= {("ring", False)}
    assert set(found.tests) == {"tests/test_front.py", "tests/test_loose.py"}


def test_a_moved_file_leads_to_the_callers_that_were_left_behind(shop):
    shop.commit()
    shop.git("mv", "till.py", "register.py")
    assert [each.symbol for each in impact_of_edits(shop)[1].callers] == ["serve"]


def test_a_decorated_function_depends_on_its_decorator(repository):
    source = "def guard(f):\n    return f\n\n@guard\ndef a(): pass\n\n@guard\ndef b(): pass\n"
    repository.write({"a.py": source})
    assert callers(repository, "guard") == [("a", 1, True), ("b", 1, True)]


def test_a_call_of_a_base_method_may_reach_an_override(repository):
    base = "class A:\n    def run(self): pass\n    def go(self):\n        self.run()\n"
    repository.write({"a.py": base + "class B(A):\n    def run(self): pass\n"})
    assert callers(repository, "B.run") == [("A.go", 1, False)]


def test_a_fixture_leads_to_the_tests_below_it(repository):
    conftest = "from a import f\n\ndef made():\n    return f()\n"
    repository.write({"a.py": "def f(): pass\n", "tests/x/conftest.py": conftest})
    repository.write({"tests/x/test_in.py": "", "tests/test_out.py": ""})
    assert impact_of(repository, "f").guessed_tests == ("tests/x/test_in.py",)


def test_a_rust_file_with_its_own_tests_is_a_test_to_run(repository):
    repository.write(project("rust"))
    assert set(impact_of(repository, "settle").tests) == {"src/money.rs", "tests/outside.rs"}


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("money.py:0", "names no line"),
        ("money.py:99", "which has 4"),
        ("gone.py:1", "There is no file"),
        ("tests", "is a folder"),
        ("notes.txt:1", "no language"),
        ("blob.py:1", "left out of the index: binary"),
        ("settle", "defined in 2 places"),
        ("'; DROP TABLE files", "no file or symbol"),
        ("/elsewhere/a.py:1", "outside this repository"),
    ],
)
def test_a_bad_target_is_refused_with_its_cause(shop, monkeypatch, target, cause):
    monkeypatch.chdir(shop.root)
    with pytest.raises(AtlasError, match=cause):
        impact_of(shop, target)


@pytest.mark.parametrize(
    ("path", "holds_tests", "runs"),
    [
        ("pkg/a_test.go", True, True),
        ("web/a.spec.tsx", True, True),
        ("src/test/java/CartTest.java", True, True),
        ("spec/cart_spec.rb", True, True),
        ("tests/conftest.py", True, False),
        ("test/fixtures/a.js", True, False),
        ("typings/index.test-d.ts", True, False),
        ("src/contest.py", False, False),
    ],
)
def test_a_path_says_whether_a_file_is_a_test(path, holds_tests, runs):
    assert (is_test(path), is_runnable_test(path)) == (holds_tests, runs)


def test_the_commands_answer_from_any_folder_in_text_and_json(shop):
    shop.commit()
    report = shop.atlas("sync", "--json").json
    assert (report["files"], report["parsed"]) == (10, 10)
    assert report["skipped"] == [{"path": "blob.py", "reason": "binary"}]
    first = shop.atlas("impact", "../money.py:3", "--json", cwd="tests").json["callers"][0]
    assert first.items() >= {"path": "till.py", "line": 4, "depth": 1, "exact": True}.items()
    assert "3-4  def settle()" in shop.atlas("outline", "../money.py", cwd="tests").out
    shop.write({"money.py": SHOP["money.py"].replace("return 1", "return 3")})
    assert shop.atlas("impact").out.startswith("settle (money.py:3)  6 callers (3 guessed)")


def test_an_outline_names_the_type_of_an_impl(repository):
    repository.write({"a.rs": "impl Cart {\n    fn total(&self) {}\n}\n"})
    assert "Cart: fn total(&self)" in repository.atlas("outline", "a.rs").out
