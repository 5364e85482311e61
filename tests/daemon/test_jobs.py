import os
import signal
import subprocess
from datetime import datetime, timedelta, timezone

import pytest

from atlas_store.index import write_index
from atlas_store.ledger import open_ledger
from atlasd.daemon import client
from atlasd.daemon.jobs import JOBS, find_job
from atlasd.daemon.runs import Run, State, find_run, latest_run, recent_runs
from atlasd.daemon.schedule import due_at
from atlasd.daemon.settings import DaemonSettings
from tests.builder import ATLAS, eventually

pytestmark = pytest.mark.slow

ZONE = timezone(timedelta(hours=9))
SETTINGS = DaemonSettings(1, "events", 30, "03:00", "sun")
NOW = datetime(2026, 3, 4, 9, 0, tzinfo=ZONE)  # a Wednesday


def ran(hours_ago, state=State.DONE):
    return Run("id", "name", state, NOW.timestamp() - hours_ago * 3600, None, None, None, "")


def pretend_jobs_ran(repository, days_ago):
    with open_ledger(repository.repo) as ledger:
        ledger.execute_many(
            "INSERT INTO job_runs (id, name, state, queued_at, finished_at) "
            "VALUES (?1, ?1, 'done', unixepoch() - ?2 * 86400, 1)",
            [(job.name, days_ago) for job in JOBS],
        )


def children_running(word):
    listing = subprocess.check_output(["ps", "-axww", "-o", "nice=,args="], text=True)
    return [int(row.split()[0]) for row in listing.splitlines() if word in row]


@pytest.mark.parametrize(
    ("job", "success", "attempt", "hours_until_due"),
    [
        ("backup", None, None, 0),
        ("backup", ran(5), ran(5), 18),
        ("backup", ran(7), ran(7), -6),
        ("backup", ran(100), ran(100), -78),
        ("backup", ran(30), ran(1, State.FAILED), 5),
        ("backup", ran(29), ran(1, State.INTERRUPTED), -6),
        ("backup", ran(-1000), ran(-1000), 18),
        ("prune", ran(29), ran(29), 90),
    ],
)
def test_a_job_is_due_from_the_first_night_after_its_last_success(
    job, success, attempt, hours_until_due
):
    due = due_at(find_job(job), SETTINGS, success, attempt, NOW)
    assert due - NOW == timedelta(hours=hours_until_due)


def test_the_daemon_makes_up_for_missed_nights_once_and_in_order(repository):
    pretend_jobs_ran(repository, days_ago=9)
    client.start(repository.repo)
    eventually(lambda: (run := latest_run(repository.repo, JOBS[-1].name)).exit_code == 0 and run)
    listed = repository.atlas("jobs", "list", "--json").json
    assert [run["name"] for run in reversed(listed["runs"][: len(JOBS)])] == [j.name for j in JOBS]
    assert len(recent_runs(repository.repo, 100)) == 2 * len(JOBS)
    assert "due now" not in repository.atlas("jobs", "list").out


def test_a_job_that_fails_is_recorded_and_does_not_stop_the_next(repository):
    (repository.repo.state_dir / "index.lease").mkdir(parents=True)
    runs = repository.atlas("jobs", "nightly", "--json", code=1).json["runs"]
    assert (runs[0]["state"], runs[-1]["state"]) == ("failed", "done")
    assert "index.lease" in runs[0]["detail"]
    assert "index.lease" in repository.atlas("jobs", "follow", runs[0]["id"], code=3).err
    assert "job sync" in repository.atlas("status").out


def test_unknown_jobs_and_runs_are_told_apart_from_failures(repository):
    assert "sync, " in repository.atlas("jobs", "run", "nap", code=2).err
    assert "atlas jobs list" in repository.atlas("jobs", "follow", "../x", code=2).err
    assert "Nothing has been queued" in repository.atlas("jobs", "cancel", code=2).err


def test_ctrl_c_ends_a_job_and_its_child(repository):
    repository.write({"a.py": ""})
    with write_index(repository.repo):
        running = subprocess.Popen([ATLAS, "jobs", "run", "sync"], cwd=repository.root)
        eventually(lambda: latest_run(repository.repo, "sync", State.RUNNING))
        running.send_signal(signal.SIGINT)
        assert running.wait() == 130
    assert latest_run(repository.repo, "sync").state is State.INTERRUPTED


def test_a_background_run_gives_the_commands_own_output_and_exit_code(repository):
    pretend_jobs_ran(repository, days_ago=0)
    repository.commit({"a.py": "def a(n):\n    return n + 1\n"})
    repository.add_venv()
    for command, field, code in (("polygraph", "verdict", 3), ("receipts", "claims", None)):
        job = repository.atlas(command, "--background", "--json").json["job"]
        assert field in repository.atlas("jobs", "follow", job, code=code).json


@pytest.fixture
def held_up(repository, monkeypatch):
    """Queues searches in the daemon, which wait for the lease until the test ends."""
    repository.write({"a.py": ""})
    pretend_jobs_ran(repository, days_ago=0)
    monkeypatch.chdir(repository.root)
    word = os.urandom(8).hex()
    with write_index(repository.repo):
        first, second = (client.submit(repository.repo, ["search", word]) for _ in range(2))
        eventually(lambda: children_running(word) == [max(os.nice(0), 10)])
        yield first, second, word


def test_queued_and_running_work_can_be_cancelled(repository, held_up):
    first, second, word = held_up
    assert find_run(repository.repo, second).state is State.QUEUED
    assert "cancelled" in repository.atlas("jobs", "cancel").out
    assert "cancelled" in repository.atlas("jobs", "cancel", first).out
    assert not children_running(word)
    assert "it was cancelled" in repository.atlas("jobs", "follow", first, code=3).err
    assert find_run(repository.repo, second).started_at is None


def test_work_ends_with_a_killed_daemon_and_is_shown_as_interrupted(repository, held_up):
    *runs, word = held_up
    os.kill(client.status(repository.repo).pid, signal.SIGKILL)
    eventually(lambda: not children_running(word))
    # A dying process lets go of its locks one by one.
    eventually(lambda: {find_run(repository.repo, r).state for r in runs} == {State.INTERRUPTED})
