import pytest

from atlas_verify.polygraph import Baseline, Request, Status, deciding
from atlas_verify.polygraph.outcomes import Outcome
from atlas_verify.polygraph.runner import Inputs
from tests.builder import configure_user
from tests.verify.polygraph.trying import (
    DIVIDED,
    STRONG,
    WEAK,
    add_cart,
    plan_of,
    statuses,
    tried,
)

SWAPPED = ("cart.py", "price * count", "count * price")


def test_a_rerun_is_free_and_a_new_or_weakened_test_is_seen(repository):
    add_cart(repository, {"test_a.py": WEAK})

    def run():
        report = tried(repository, DIVIDED, use_cache=True)
        return statuses(report), report.cached

    assert run() == (["survived"], 0)
    assert run() == (["survived"], 1)
    repository.write({"test_b.py": STRONG})
    assert run() == (["killed"], 0)
    repository.write({"test_b.py": WEAK})
    assert run() == (["survived"], 0)


@pytest.fixture
def asked(repository, monkeypatch, tmp_path):
    """The mutants that reach a runner, which kills them all and says that it read `far.txt`."""
    add_cart(repository, {".gitignore": "data/\n", "rates.csv": "1", "data/big.csv": "1"})
    (tmp_path / "far.txt").write_text("1")
    mutants = []

    def runner(job):
        yield Baseline(".", "pytest", 1)
        yield Inputs(frozenset({str(tmp_path / "far.txt")}))
        mutants.extend(job.mutants)
        yield from (Outcome(mutant, Status.KILLED, "test") for mutant in job.mutants)

    monkeypatch.setattr(deciding, "_usual_runners", lambda: [runner])
    tried(repository, DIVIDED, use_cache=True)
    return mutants


@pytest.mark.parametrize(
    "file", ["rates.csv", "data/big.csv", "../far.txt", ".venv/lib/new-package.py"]
)
def test_an_outcome_is_not_kept_past_a_change_to(repository, asked, file):
    repository.write({file: "22"})
    assert tried(repository, DIVIDED, use_cache=True).cached == 0
    assert len(asked) == 2


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_outcome_is_not_kept_past_an_edit_that_git_overlooks(repository, asked, flag):
    repository.git("update-index", flag, "rates.csv")
    tried(repository, DIVIDED, use_cache=True)
    repository.write({"rates.csv": "22"})
    assert tried(repository, DIVIDED, use_cache=True).cached == 0


def test_an_outcome_is_not_kept_past_a_change_behind_a_link(repository, asked, tmp_path):
    (tmp_path / "linked.csv").write_text("1")
    (repository.root / "link.csv").symlink_to(tmp_path / "linked.csv")
    repository.git("add", "link.csv")
    tried(repository, DIVIDED, use_cache=True)
    (tmp_path / "linked.csv").write_text("22")
    assert tried(repository, DIVIDED, use_cache=True).cached == 0


def test_an_outcome_is_not_kept_past_a_change_to_a_granted_variable(
    repository, asked, home, monkeypatch
):
    configure_user(home, "sandbox: {variables: [MODE]}")
    tried(repository, DIVIDED, use_cache=True)
    monkeypatch.setenv("MODE", "other")
    assert tried(repository, DIVIDED, use_cache=True).cached == 0


def test_only_what_is_unknown_is_tried_and_litter_voids_nothing(repository, asked):
    repository.write({"__pycache__/cart.pyc": "", ".pytest_cache/x": ""})
    report = tried(repository, DIVIDED, SWAPPED, use_cache=True)
    assert (report.cached, len(asked)) == (1, 2)
    assert [each.killed_by for each in report.mutants] == ["test", "test"]


def test_a_damaged_entry_is_a_miss(repository, asked):
    files = [each for each in (repository.root / ".git/atlas/objects").rglob("*") if each.is_file()]
    assert files
    for file in files:
        file.write_bytes(b"[1")
    assert tried(repository, DIVIDED, use_cache=True).cached == 0


def test_nothing_is_kept_if_the_user_saved_during_the_run(repository, asked):
    def save(*_):
        repository.write({"rates.csv": "2"})

    plan = plan_of(repository, SWAPPED)
    deciding.decide(repository.repo, repository.config, Request(), plan, save)
    repository.write({"rates.csv": "1"})
    assert tried(repository, SWAPPED, use_cache=True).cached == 0
