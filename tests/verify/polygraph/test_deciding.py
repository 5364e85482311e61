import pytest

from atlas_verify.polygraph import Baseline, Request, Status
from atlas_verify.polygraph.deciding import decide
from atlas_verify.polygraph.outcomes import Outcome
from atlas_verify.polygraph.runner import UnsuitedError
from atlas_verify.polygraph.verdict import judge
from tests.builder import configure_user
from tests.verify.polygraph.trying import CART, DIVIDED, plan_of, statuses, tried

GREEN = Baseline(".", "pytest", 1)


@pytest.fixture
def decided_by(repository):
    repository.commit({"cart.py": CART})

    def run(*runners):
        plan = plan_of(repository, DIVIDED, ("cart.py", "count\n", "1\n"))
        findings = decide(repository.repo, repository.config, Request(), plan, runners=runners)
        return judge(plan, findings, 0.8)

    return run


def kills_one(job):
    yield GREEN
    yield Outcome(job.mutants[0], Status.KILLED)


def test_ctrl_c_keeps_what_is_known(decided_by):
    def interrupted(job):
        yield from kills_one(job)
        raise KeyboardInterrupt

    report = decided_by(interrupted)
    assert (report.verdict, report.interrupted) == ("inconclusive", True)
    assert statuses(report) == ["killed", "not_run"]


def test_a_runner_that_stops_early_has_run_out_of_budget(decided_by):
    report = decided_by(kills_one)
    assert (report.verdict, report.mutants[1].reason) == ("inconclusive", "The budget ran out.")


def test_an_unsuited_runner_hands_over_to_the_next(decided_by):
    def unsuited(job):
        raise UnsuitedError

    assert statuses(decided_by(unsuited, kills_one))[0] == "killed"


def test_a_command_that_needs_a_shell_is_run_as_it_is(repository, home):
    configure_user(home, "projects: {.: {commands: {test: 'true && grep -q \"e [*] c\" cart.py'}}}")
    repository.commit({"cart.py": CART})
    assert statuses(tried(repository, DIVIDED)) == ["killed"]


def test_a_file_of_no_project_is_inconclusive(repository):
    repository.commit({"a.go": "package a\n\nvar N = 1\n"})
    report = tried(repository, ("a.go", "1", "2"))
    assert (report.verdict, statuses(report)) == ("inconclusive", ["not_run"])
    assert "No command is known" in report.reason
