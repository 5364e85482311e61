"""`atlas task` from end to end, with real workers and a scripted model."""

import os
import signal
import subprocess

import pytest

from atlas_verify.sandbox import probe
from atlasd.orchestrate.tasks import discard_task, list_tasks
from atlasd.orchestrate.tasks.records import transcript_of
from tests.builder import ATLAS, Repository, eventually
from tests.scripted_model import MODEL, ModelServer, Status, call, say

pytestmark = pytest.mark.slow

PROJECT = {
    "pyproject.toml": "[project]\nname = 'calc'\nversion = '1'\n",
    "src/calc.py": "def add(a, b):\n    return a - b\n",
    "tests/test_calc.py": "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n",
}
UNVERIFIED = {"a.txt": "a\n", ".atlas/config.yaml": "agent: {verify: false}\n"}
UNASKED = ("--permission-mode", "accept-edits")


@pytest.fixture
def server(repository, home):
    with ModelServer() as model:
        model.bind(home / ".atlas")
        yield model
        for task in list_tasks(repository.repo):
            discard_task(repository.repo, task.id)


def task(repository, *args, code=0):
    return repository.atlas("task", *args, "--json", code=code).json


def states(repository):
    return {each.id: each.state for each in list_tasks(repository.repo)}


def processes_with(text):
    listed = subprocess.run(["ps", "-eww", "-o", "pid=,args="], capture_output=True, text=True)
    return [int(row.split()[0]) for row in listed.stdout.splitlines() if text in row]


@pytest.mark.skipif(not probe().kind, reason="needs a sandbox")
def test_a_task_is_approved_proved_in_its_copy_merged_and_undone(repository, server):
    repository.commit(PROJECT)
    repository.add_venv("src")
    look = f"python -m pytest -q; ls '{repository.repo.state_dir}'; echo shell=$ATLAS_AGENT_SHELL"
    fix = call("edit", path="src/calc.py", old="a - b", new="a + b")
    server.steps += [fix, call("bash", command=look), say("Fixed.")]
    name = task(repository, "start", "Fix add.")["id"]
    assert "+    return a + b" in task(repository, "wait", name, code=3)["request"]["detail"]
    assert "waits for your answer" in repository.atlas("status").out
    assert "Pass --yes" in repository.atlas("task", "approve", name, code=2).err
    task(repository, "approve", name, "--yes")
    task(
        repository,
        "approve",
        name,
        "--request",
        task(repository, "wait", name, code=3)["request"]["id"],
    )
    session = task(repository, "wait", name)["session"]
    seen = server.turns[-1].body["messages"][-1]["content"]
    assert "1 passed" in seen
    assert "shell=1" in seen
    assert "ledger.db" not in seen
    assert repository.git("status", "--porcelain") == ""

    repository.write({"notes.txt": "mine\n"})
    moved = task(repository, "show", name)
    assert (moved["receipt"]["verdict"], moved["receipt_covers_result"]) == ("passed", False)
    (repository.root / "notes.txt").unlink()
    unasked = repository.atlas("task", "merge", name, code=2).out
    assert "+    return a + b" in unasked
    assert "PASSED" in unasked
    assert task(repository, "merge", name, "--yes")["receipt_covers_result"]
    [line] = repository.atlas("why", "src/calc.py:2", "--json").json["lines"]
    assert (line["model"], line["session"]) == (MODEL, session)
    assert task(repository, "list") == {"tasks": []}
    repository.atlas("undo", "--yes")
    assert repository.git("status", "--porcelain") == ""


def test_a_conflict_loses_nothing_and_a_failed_task_harms_no_other(repository, server):
    repository.commit(UNVERIFIED)
    server.steps += [call("edit", path="a.txt", old="a", new="theirs"), say("Done."), Status(401)]
    name = task(repository, "start", "Edit.", *UNASKED)["id"]
    there = Repository(list_tasks(repository.repo)[0].path)
    task(repository, "wait", name)
    failing = task(repository, "start", "Fail.")["id"]
    assert task(repository, "wait", failing, code=1)["reason"]
    assert task(repository, "discard", failing) == {"discarded": [failing]}

    repository.commit({"a.txt": "mine\n"})
    refused = task(repository, "merge", name, "--yes", code=1)
    assert (refused["conflicts"], refused["merged"]) == (["a.txt"], False)
    assert "has changed a.txt" in repository.atlas("task", "discard", name, code=2).err
    repository.git("gc", "-q", "--prune=now")
    repository.atlas("jobs", "run", "prune")
    assert "1 open task" in repository.atlas("uninstall").out
    assert (repository.read("a.txt"), there.read("a.txt")) == ("mine\n", "theirs\n")

    assert task(repository, "update", name, code=1)["conflicts"] == ["a.txt"]
    resolve = call("edit", path="a.txt", old=there.read("a.txt"), new="both\n")
    server.steps += [resolve, say("Resolved.")]
    task(repository, "steer", name, "Resolve the conflict.")
    task(repository, "wait", name)
    task(repository, "merge", name, "--yes")
    assert repository.read("a.txt") == "both\n"
    assert not there.root.exists()


def test_a_worker_that_was_killed_leaves_no_command_is_listed_and_resumes(repository, server):
    repository.commit(UNVERIFIED)
    hang = f"sleep 600.{os.getpid()}"
    server.steps += [call("write", path="b.txt", content="b\n"), call("bash", command=hang)]
    name = task(repository, "start", "Write.", "--permission-mode", "bypass")["id"]
    eventually(lambda: processes_with(hang))
    [worker] = processes_with(f"task perform {name}")
    os.kill(worker, signal.SIGKILL)
    eventually(lambda: states(repository) == {name: "interrupted"})
    eventually(lambda: not processes_with(hang))
    server.steps += [call("write", path="c.txt", content="c\n"), say("Done.")]
    task(repository, "resume", name)
    task(repository, "wait", name)
    shown = task(repository, "show", name)
    assert shown["changed"] == ["b.txt", "c.txt"]
    assert shown["tokens"] == 110 * sum("messages" in each.body for each in server.received)


def test_the_daemon_serves_tasks_at_once_and_its_death_only_interrupts_them(repository, server):
    repository.commit(UNVERIFIED)
    repository.atlas("daemon", "start")
    server.steps += [call("ask_user", question="Which?", options=["left", "right"])] * 2
    names = [task(repository, "start", prompt)["id"] for prompt in ("One.", "Two.")]
    eventually(lambda: states(repository) == dict.fromkeys(names, "waiting"))
    assert f"task perform {names[1]}" in repository.atlas("jobs", "list").out
    task(repository, "answer", names[0], "2")
    task(repository, "wait", names[0])
    assert "right" in server.turns[-1].body["messages"][-1]["content"]

    os.kill(repository.atlas("daemon", "status", "--json").json["pid"], signal.SIGKILL)
    eventually(lambda: not processes_with(f"task perform {names[1]}"))
    assert states(repository) == {names[0]: "done", names[1]: "interrupted"}
    task(repository, "resume", names[1])
    task(repository, "wait", names[1])


def test_a_start_that_is_killed_half_way_leaves_only_what_is_listed(repository, server, tmp_path):
    repository.commit({".gitattributes": "a.txt filter=slow\n", **UNVERIFIED})
    reached = tmp_path / "reached"
    repository.git("config", "filter.slow.smudge", f"touch '{reached}'; sleep 600")
    argv = [ATLAS, "task", "start", "Write."]
    with subprocess.Popen(argv, cwd=repository.root, start_new_session=True) as starting:
        try:
            eventually(reached.exists)
        finally:
            os.killpg(starting.pid, signal.SIGKILL)
    [left] = task(repository, "list")["tasks"]
    assert left["state"] == "leftover"
    assert f"atlas task discard {left['id']}" in repository.atlas("task", "list").out
    assert "never finished" in repository.atlas("task", "merge", left["id"], "--yes", code=3).err
    task(repository, "discard", left["id"])
    assert not os.path.exists(left["path"])
    assert len(repository.git("worktree", "list").splitlines()) == 1


@pytest.mark.skipif(not probe().kind, reason="needs a sandbox")
def test_a_pause_ends_tests_that_hang(repository, server):
    hang = f"sleep 601.{os.getpid()}"
    test = f"import os\n\n\ndef test_hang():\n    os.system('{hang}')\n"
    repository.commit({**PROJECT, "tests/test_calc.py": test})
    repository.add_venv("src")
    server.steps += [call("edit", path="src/calc.py", old="a - b", new="a + b"), say("Fixed.")]
    name = task(repository, "start", "Fix add.", *UNASKED)["id"]
    eventually(lambda: processes_with(hang), seconds=120)
    paused = task(repository, "pause", name)
    assert paused["state"] == "paused"
    assert transcript_of(repository.repo, paused["session"]).of("result")  # It was not killed.
    eventually(lambda: not processes_with(hang))
