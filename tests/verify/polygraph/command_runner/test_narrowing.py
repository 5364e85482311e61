import json

import pytest

from atlas_verify.polygraph.command_runner.narrowing import narrowed, runs_every_test

TESTS = ["test/a b.js", "test/e2e/c.js", "tests/api.rs", "spec/d_spec.rb", "src/test/ETest.java"]


@pytest.fixture
def folder(repository):
    repository.write(dict.fromkeys([*TESTS, "src/lib.rs", "test/env.js"], ""))
    return repository.root


@pytest.mark.parametrize(
    ("command", "tests", "expected"),
    [
        ("go test -race ./...", ["web/a_test.go"], "go test -race ./pkg ./web"),
        ("cargo test", TESTS, "cargo test --lib --test=api"),
        ("bundle exec rspec", TESTS, "bundle exec rspec ./spec/d_spec.rb"),
        ("mvn -q test", TESTS, "mvn -q test -Dtest=ETest -Dsurefire.failIfNoSpecifiedTests=false"),
        ("vitest run", ["src/a.test.ts"], "vitest run ./src/a.test.ts"),
        ("node --test 'test/*.js'", TESTS, "node --test './test/a b.js'"),
        (
            "mocha -r test/env.js --reporter spec test/",
            TESTS,
            "mocha -r test/env.js --reporter spec './test/a b.js'",
        ),
    ],
)
def test_a_known_command_is_cut_down_to_tests_that_it_would_run(folder, command, tests, expected):
    assert narrowed(command, folder, tests, "pkg/a.go").partition(" ")[2] == expected


@pytest.mark.parametrize(
    "command",
    ["make test", "tsc && mocha", "mocha --ignore=test/a", "mocha 'unclosed", "npm run test"],
)
def test_any_other_command_is_left_whole(folder, command):
    assert narrowed(command, folder, TESTS, "a.js") is None


def test_a_script_is_looked_up_unless_another_runs_before_it(folder):
    scripts = {"test": "jest", "all": "jest", "preall": "tsc"}
    (folder / "package.json").write_text(json.dumps({"scripts": scripts}), "utf-8-sig")
    assert narrowed("npm run test", folder, ["a.test.js"], "a.js").endswith(" jest ./a.test.js")
    assert narrowed("npm run all", folder, ["a.test.js"], "a.js") is None


def test_only_some_commands_go_on_after_a_failure(folder):
    commands = ["go test ./...", "cargo test --no-fail-fast", "cargo test", "mocha --bail", "make"]
    assert [runs_every_test(command, folder) for command in commands] == [True] * 2 + [False] * 3
