"""The projects here are shell scripts, which start in no time and can play any test tool."""

import tempfile

import pytest

from atlas_verify.polygraph.command_runner import run_by_command, running, trial

PRICES = "cost=5\nspare=1\n"
CHECK = '. ./prices.sh; test "$cost" = 5'
CAUGHT, MISSED = ("cost=5", "cost=6"), ("spare=1", "spare=2")
# `build` is kept from run to run, so a script can count them.
COUNT = "mkdir -p build; echo >> build/runs; n=$(wc -l < build/runs)"


@pytest.fixture(autouse=True)
def prices(repository):
    repository.commit({"prices.sh": PRICES})


def statuses(outcomes):
    return [outcome.status for outcome in outcomes]


@pytest.mark.parametrize("settings", ["{}", "{enabled: false}"])
def test_mutants_are_decided_in_copies_that_forget_each_run(repository, decide, settings):
    repository.write({".git/atlas/config.yaml": f"sandbox: {settings}\n"})
    changes = [(old, f"{new}{n}") for n in range(4) for old, new in (CAUGHT, MISSED)]
    baseline, outcomes = decide(f"mkdir once || exit; {CHECK}", "prices.sh", *changes, jobs=2)
    assert baseline.usable
    assert statuses(outcomes) == ["killed", "survived"] * 4
    assert repository.git("status", "--porcelain") == ""
    assert settings == "{}" or "without a sandbox" in baseline.notes[0]


def test_a_file_that_no_test_loads_is_uncovered_and_named(decide):
    baseline, outcomes = decide("true", "prices.sh", CAUGHT, MISSED)
    assert set(statuses(outcomes)) <= {"uncovered", "not_run"}
    assert "passes whatever is in prices.sh" in baseline.notes[-1]


def test_tests_that_load_the_original_tree_make_no_survivor(repository, decide):
    repository.write({".git/atlas/config.yaml": "sandbox: {enabled: false}\n"})
    _, outcomes = decide(f"cd '{repository.root}'; {CHECK}", "prices.sh", CAUGHT)
    assert statuses(outcomes) == ["not_run"]


@pytest.mark.parametrize("said", ["error: could not compile `a`", "✖ 1 problem (1 error, 0 w)"])
def test_a_mutant_that_a_compiler_or_linter_refuses_is_no_kill(decide, said):
    _, (outcome,) = decide(f"{CHECK} || {{ echo '{said}'; exit 1; }}", "prices.sh", CAUGHT)
    assert (outcome.status, outcome.viable) == ("not_run", False)


def test_a_mutant_that_only_lowers_coverage_survives(decide):
    said = "ERROR: Coverage for lines (90%) does not meet global threshold (100%)"
    _, outcomes = decide(f"{CHECK} || {{ echo '{said}'; exit 1; }}", "prices.sh", CAUGHT)
    assert statuses(outcomes) == ["survived"]


def test_a_mutant_that_hangs_is_a_timeout(decide, monkeypatch):
    monkeypatch.setattr(trial, "_SLACK_SECONDS", 0.5)
    _, outcomes = decide(CHECK, "prices.sh", ("cost=5", "sleep 1000"))
    assert statuses(outcomes) == ["timeout"]


def test_a_failure_that_does_not_come_again_is_no_kill(decide):
    _, outcomes = decide(f"{COUNT}; {CHECK} && test $n -ne 2", "prices.sh", MISSED)
    assert statuses(outcomes) == ["survived"]


def test_a_test_that_also_fails_without_the_mutant_is_named_and_kills_nothing(decide):
    flaky = "case $((n)) in 2|3|4) echo '--- FAIL: TestClock'; exit 1; esac"
    baseline, outcomes = decide(f"{COUNT}; {CHECK} && {flaky}", "prices.sh", MISSED)
    assert statuses(outcomes) == ["survived"]
    assert [(test.id, test.flaky) for test in baseline.red] == [("TestClock", True)]


def test_a_suite_that_breaks_for_good_decides_nothing(decide):
    _, (outcome,) = decide(f"{COUNT}; test $n -eq 1", "prices.sh", CAUGHT)
    assert (outcome.status, outcome.reason) == ("not_run", "the tests give changing results")


@pytest.mark.parametrize(
    ("command", "problem", "fix"),
    [
        ("echo '# pass 0'", "runs no tests", "Add a test"),
        ("exit 3", "exit code 3", "grant what it needs"),
        ("no-such-tool", "exit code 127", "Install"),
        (": ${SHOP_DATABASE?}", "fails with no mutant", "only in the sandbox"),
    ],
)
def test_a_baseline_that_can_decide_nothing_says_why(decide, monkeypatch, command, problem, fix):
    monkeypatch.setenv("SHOP_DATABASE", "dummy")
    baseline, outcomes = decide(command, "prices.sh", CAUGHT)
    assert problem in baseline.problem
    assert fix in baseline.fix
    assert outcomes == []


def test_a_red_test_is_named_and_stops_the_run(decide):
    baseline, outcomes = decide("echo '--- FAIL: TestCost'; exit 1", "prices.sh", CAUGHT)
    assert [(test.id, test.reaches_change) for test in baseline.red] == [("TestCost", True)]
    assert outcomes == []


def test_a_budget_that_ends_during_the_baseline_says_so(decide):
    assert "budget" in decide("sleep 1000", "prices.sh", CAUGHT, seconds=0.3)[0].problem


def test_closing_the_runner_ends_its_tests_and_removes_its_copies(
    assign, monkeypatch, tmp_path_factory
):
    monkeypatch.setattr(tempfile, "tempdir", str(folder := tmp_path_factory.mktemp("temp")))
    monkeypatch.setattr(trial, "_SLACK_SECONDS", 1000)
    events = run_by_command(assign(CHECK, "prices.sh", CAUGHT, ("cost=5", "sleep 1000")))
    assert [next(events).usable, next(events).status] == [True, "killed"]
    events.close()
    assert list(folder.iterdir()) == []


def test_a_narrower_command_finds_kills_but_lets_nothing_survive(decide, monkeypatch):
    monkeypatch.setattr(running, "_WORTH_NARROWING_SECONDS", 0)
    monkeypatch.setattr(running, "narrowed", lambda *_: CHECK)
    monkeypatch.setattr(trial, "_SLOWDOWN", 0)
    whole = f'{CHECK} && test "$spare" = 1'
    _, outcomes = decide(whole, "prices.sh", CAUGHT, MISSED)
    assert [outcome.killed_by for outcome in outcomes] == [CHECK, whole]


def test_a_python_project_in_a_folder_runs_its_own_command(repository, decide):
    repository.write(
        {
            "api/src/shop.py": PRICES,
            "api/check.py": "import shop\nassert shop.cost == 5\n",
        }
    )
    python = repository.add_venv("api/src")
    options = {"folder": "api", "python": python}
    _, outcomes = decide("python check.py", "api/src/shop.py", CAUGHT, MISSED, **options)
    assert statuses(outcomes) == ["killed", "survived"]
