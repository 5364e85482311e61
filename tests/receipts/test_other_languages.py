"""The claims on projects whose tests are known only by what their command prints."""

import json
import os
import shutil
from pathlib import Path

import pytest

from atlas_receipts.claim import Level, Status
from atlas_receipts.claims import callsite_behavior, lint_type_build, mutation_touched, tests_added
from tests.receipts.examining import inquire, said, standings

pytestmark = pytest.mark.slow

REAL_HOME = Path.home()
NODE_TEST = "test('{}', () => {{ assert.equal(discount({}), {}); }});\n"
GO_TEST = 'func Test_{}(t *testing.T) {{ if discount({}) != {} {{ t.Error("wrong") }} }}\n'
RUST_TEST = "#[test]\nfn {}() {{ assert_eq!(discount({}), {}); }}\n"
# The manifest, the code, the file of the tests with its head, and one test.
PROJECTS = {
    "npm": (
        {"package.json": '{"scripts": {"test": "node --test"}}'},
        ("cart.js", "exports.discount = (amount) => (amount > 100 ? 10 : 0);\n"),
        (
            "test/cart.test.js",
            "const test = require('node:test'), assert = require('node:assert');\n"
            "const { discount } = require('../cart');\n",
        ),
        NODE_TEST,
    ),
    "go": (
        {"go.mod": "module shop\n\ngo 1.18\n"},
        (
            "cart.go",
            "package shop\nfunc discount(n int) int { if n > 100 { return 10 }; return 0 }",
        ),
        ("cart_test.go", 'package shop\nimport "testing"\n'),
        GO_TEST,
    ),
    "cargo": (
        {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\n'},
        ("src/lib.rs", "pub fn discount(n: i32) -> i32 { if n > 100 { 10 } else { 0 } }\n"),
        ("src/lib.rs", ""),
        RUST_TEST,
    ),
}
OLD = [("large", 500, 10), ("red", 1, 99)]


@pytest.fixture(params=PROJECTS)
def files(request, monkeypatch):
    """A function that gives a project's files, with a comparison and some tests."""
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    places = {"RUSTUP_HOME": ".rustup", "CARGO_HOME": ".cargo", "GOCACHE": ".cache/go-build"}
    for name, folder in places.items():
        monkeypatch.setenv(name, os.environ.get(name, str(REAL_HOME / folder)))
    manifest, (source, code), (test_file, head), test = PROJECTS[request.param]

    def build(comparison, cases):
        built = {**manifest, source: code.replace("> 100", comparison)}
        tests = head + "".join(test.format(*case) for case in cases)
        return {**built, test_file: built.get(test_file, "") + tests}

    return build


def test_a_fix_is_proved_beside_an_old_failure(repository, files):
    change = files(">= 100", [*OLD, ("limit", 100, 10), ("small", 5, 0)])
    inquiry = inquire(repository, files("> 100", OLD), change)
    found = standings(tests_added.check(inquiry))
    assert {name.removeprefix("Test_"): each for name, each in found.items()} == {
        "limit": "proves",
        "small": "characterises",
    }
    claim = lint_type_build.check(inquiry)
    assert claim.status is Status.PASS
    assert "1 failure that the base has too" in said(claim, Level.WARNING)[0]


def test_a_new_failure_beside_an_old_one_fails_both_claims(repository, files):
    inquiry = inquire(repository, files("> 100", OLD), files("> 900", [*OLD, ("limit", 100, 10)]))
    assert tests_added.check(inquiry).status is Status.FAIL
    errors = said(lint_type_build.check(inquiry), Level.ERROR)
    assert [error.replace("Test_", "") for error in errors] == [
        "test: large fails",
        "test: limit fails",
    ]


def test_code_that_does_not_compile_fails_though_the_base_is_red(repository, files):
    inquiry = inquire(repository, files("> 100", OLD), files("> > 100", OLD))
    assert lint_type_build.check(inquiry).status is Status.FAIL


@pytest.mark.parametrize("files", ["npm", "go"], indirect=True)
def test_a_changed_line_that_no_test_reaches_is_named(repository, files):
    before = files("> 100", OLD[:1])
    path = next(name for name in before if name in ("cart.js", "cart.go"))
    head = "func unused() int {" if path.endswith(".go") else "function unused() {"
    source = f"// \U0001f6d2\n{before[path].strip()}\n{head}\n\t// Why.\n\treturn 1\n}}\n"
    claim = tests_added.check(inquire(repository, before, {path: source}))
    last = source.count("\n") - 1
    assert claim.facts["unreached"] == {path: [[last - 2, last]]}


@pytest.mark.parametrize("files", ["npm"], indirect=True)
def test_the_program_of_a_script_is_looked_for(repository, files):
    manifest = '{"scripts": {"test": "node --test", "lint": "no-such-linter ."}}'
    inquiry = inquire(repository, files("> 100", OLD[:1]), {"package.json": manifest})
    claim = lint_type_build.check(inquiry)
    assert (claim.status, claim.reason) == (Status.PASS, "lint could not be run; test passed")


@pytest.mark.parametrize("files", ["npm"], indirect=True)
@pytest.mark.parametrize("file", ["test/cart.test.js", "test/new.test.js"])
def test_a_dependency_that_the_base_lacks_too_fails_no_claim(repository, files, file):
    before = files("> 100", OLD[:1])
    before["cart.js"] += "require('not-installed');\n"
    more = before["test/cart.test.js"] + NODE_TEST.format("small", 5, 0)
    inquiry = inquire(repository, before, {file: more})
    assert tests_added.check(inquiry).status is Status.SKIPPED
    assert lint_type_build.check(inquiry).status is Status.SKIPPED


@pytest.mark.parametrize("files", ["npm"], indirect=True)
@pytest.mark.parametrize(("file", "standing"), [("cart", "characterises"), ("stray", "not_run")])
def test_a_runner_that_names_no_test_must_show_that_it_ran_one(repository, files, file, standing):
    script = "node --test $(echo test/c*) | grep -E '^(#|\u2139) (tests|pass|fail)'"
    before = files("> 100", OLD[:1]) | {"package.json": json.dumps({"scripts": {"test": script}})}
    more = before["test/cart.test.js"] + NODE_TEST.format("small", 5, 0)
    claim = tests_added.check(inquire(repository, before, {f"test/{file}.test.js": more}))
    assert standings(claim)["small"] == standing


@pytest.mark.parametrize("files", ["npm"], indirect=True)
@pytest.mark.parametrize(
    ("old", "new", "status"), [("return 0", "return 1", "skipped"), ("> 100", "> 101", "pass")]
)
def test_linked_tests_vouch_only_for_lines_that_they_run(repository, files, old, new, status):
    code = "exports.discount = function (n) {\n  if (n > 100) {\n    return 10;\n  }\n"
    code += "  return 0;\n};\n"
    before = files("> 100", OLD[:1]) | {"cart.js": code}
    inquiry = inquire(repository, before, {"cart.js": code.replace(old, new)})
    assert callsite_behavior.check(inquiry).status == status


@pytest.mark.parametrize("files", ["npm"], indirect=True)
def test_tests_of_built_files_are_run_on_a_fresh_build(repository, files):
    before = files("> 100", OLD[:1])
    scripts = {"test": "node --test", "build": "cp cart.js dist/"}
    before |= {
        ".gitignore": "dist\n",
        "package.json": json.dumps({"scripts": scripts}),
        "dist/cart.js": before["cart.js"],
        "test/cart.test.js": before["test/cart.test.js"].replace("../cart", "../dist/cart"),
    }
    inquiry = inquire(repository, before, {"cart.js": files("> 900", [])["cart.js"]})
    assert said(lint_type_build.check(inquiry), Level.ERROR) == ["test: large fails"]
    repository.write({"cart.js": files(">= 100", [])["cart.js"]})
    claim = mutation_touched.check(inquire(repository, {"README": ""}, before))
    assert "no mutant was built" in claim.reason
