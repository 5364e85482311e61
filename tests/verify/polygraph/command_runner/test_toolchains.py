"""Real projects of other languages, each with its real test tool."""

import os
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
REAL_HOME = Path.home()

CHANGES = [("> 10", ">= 10"), ("* 3", "* 4")]
NODE = {
    "package.json": '{"scripts": {"test": "node --test"}}',
    "cost.js": "exports.cost = (w) => w > 10 ? w * 3 : 5;\n",
    "test/cost.test.js": """const { test } = require('node:test');
const { equal } = require('node:assert');
const { cost } = require('../cost.js');
test('heavy parcels', () => equal(cost(20), 60));
""",
}
GO = {
    "go.mod": "module shop\n\ngo 1.19\n",
    "cost.go": "package shop\nfunc Cost(w int) int {\nif w > 10 { return w * 3 }\nreturn 5\n}\n",
    "cost_test.go": """package shop
import "testing"
func TestHeavy(t *testing.T) { if Cost(20) != 60 { t.Fail() } }
""",
}
RUST = {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": """pub fn cost(w: u32) -> u32 { if w > 10 { w * 3 } else { 5 } }
#[test]
fn heavy() { assert_eq!(cost(20), 60); }
""",
}


def needs(program):
    """CI installs every toolchain, so there a missing one is a failure."""
    if not shutil.which(program) and not os.environ.get("CI"):
        pytest.skip(f"{program} is not installed")


@pytest.fixture(autouse=True)
def rust_toolchains(monkeypatch):
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(REAL_HOME / ".rustup")))


def test_node(repository, decide):
    needs("npm")
    repository.commit(NODE)
    changes = [*CHANGES, ("exports.cost", "const a = 1, a")]
    baseline, (survivor, kill, broken) = decide("npm run test", "cost.js", *changes)
    assert (broken.status, broken.viable) == ("not_run", False)
    assert (baseline.tests, survivor.status, kill.killed_by) == (1, "survived", "heavy parcels")


@pytest.mark.parametrize(
    ("files", "command", "path", "killer"),
    [(GO, "go test ./...", "cost.go", "TestHeavy"), (RUST, "cargo test", "src/lib.rs", "heavy")],
    ids=["go", "cargo"],
)
def test_a_compiled_language(repository, decide, files, command, path, killer):
    needs(command.split()[0])
    repository.commit(files)
    _, (survivor, kill, broken) = decide(command, path, *CHANGES, ("* 3", '* "3"'))
    assert (survivor.status, kill.status, kill.killed_by) == ("survived", "killed", killer)
    assert (broken.status, broken.viable) == ("not_run", False)
    assert repository.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize(
    ("files", "command", "path"),
    [(NODE, "npm run test", "cost.js"), (GO, "go test ./...", "cost.go")],
    ids=["node", "go"],
)
def test_a_command_that_finds_no_tests_says_so(repository, decide, files, command, path):
    needs(command.split()[0])
    repository.commit({name: text for name, text in files.items() if "test" not in name})
    assert "runs no tests" in decide(command, path, *CHANGES)[0].problem


def test_a_red_test_elsewhere_is_left_out_and_one_on_the_change_is_not(repository, decide):
    needs("npm")
    red = "require('node:test').test('the weather', () => { throw new Error(); });\n"
    repository.commit({**NODE, "test/other.test.js": red})
    baseline, outcomes = decide("npm run test", "cost.js", *CHANGES)
    assert [(test.id, test.reaches_change) for test in baseline.red] == [("the weather", False)]
    assert [outcome.status for outcome in outcomes] == ["survived", "killed"]
    repository.write({"cost.js": NODE["cost.js"].replace("w * 3", "w * 3 + 1")})
    assert not decide("npm run test", "cost.js", *CHANGES)[0].usable


def test_a_go_package_without_tests_gets_no_kill_from_the_compiler(repository, decide):
    needs("go")
    repository.commit({**GO, "other/cost.go": GO["cost.go"]})
    _, (broken, untested) = decide("go test ./...", "other/cost.go", ("* 3", '* "3"'), CHANGES[1])
    assert (broken.viable, untested.status.missed) == (False, True)


def test_the_command_finds_a_projects_tool_and_its_ignored_dependencies(repository):
    needs("npm")
    repository.commit({f"web/{name}": text for name, text in NODE.items()})
    repository.commit({".gitignore": "node_modules\n"})
    repository.write(
        {
            "web/node_modules/rate/index.js": "module.exports = 3;\n",
            "web/cost.js": "exports.cost = (w) => w * require('rate');\n",
        }
    )
    report = repository.atlas("polygraph", "--json", "--jobs=1", timeout=600).json
    assert report["verdict"] == "trusted"
    assert {each["killed_by"] for each in report["mutants"]} == {"heavy parcels"}
