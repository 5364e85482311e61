import fcntl
import json
import os
import pty
import subprocess
import termios
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.builder import ATLAS, eventually
from tests.scripted_model import ModelServer, Status, Stream, call, say

pytestmark = pytest.mark.slow

ALLOWED = ("--permission-mode", "accept-edits")
HANG = Stream(say("Hm"), finish="stall")
PLAN = "F1. Tests it\ncovers: R1\nafter: F2\n\nF2. Doubles\ncovers: R1\nafter: none"
TEST = "from calc import double\n\n\ndef test_double():\n    assert double(3) == 6\n"
SHORT = """\
version: 1
developers: [backend]
steps:
  discovery: {does: requirements, agent: planner}
  build: {does: change}
"""


@pytest.fixture
def server(home):
    with ModelServer() as serving:
        serving.bind(home / ".atlas")
        yield serving


@pytest.fixture
def short(repository):
    repository.commit({"notes.txt": "first\n", ".atlas/flows/fix.yaml": SHORT})
    return repository


def status_of(repository):
    return repository.atlas("flow", "status", "--json").json


@contextmanager
def hanging(repository, server, *args):
    """A flow in another process, from when the model has begun the script's last step."""
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    with subprocess.Popen([ATLAS, "flow", *args, *ALLOWED], cwd=repository.root, **quiet) as flow:
        try:
            eventually(lambda: not server.steps)
            yield flow
        finally:
            flow.kill()


def test_a_feature_goes_through_every_step_and_a_failed_gate_is_reworked(repository, server):
    repository.commit({"calc.py": "ONE = 1\n", "test_one.py": "def test_one():\n    assert 1\n"})
    repository.add_venv()
    repository.atlas("standards", "add", "Use plain asserts.", "--agents", "test")
    wrong = "\n\ndef double(n):\n    return n * 3\n"
    server.chat = lambda _: say("feature")
    server.steps += [say("R1. It doubles.\nR2. It halves."), say(PLAN), say(PLAN), say("Small.")]
    server.steps += [call("edit", path="calc.py", old="= 1\n", new=f"= 1\n{wrong}"), say("Built.")]
    server.steps += [say("Nothing to do."), call("write", path="test_calc.py", content=TEST)]
    server.steps += [say("Tested."), call("edit", path="calc.py", old="* 3", new="* 2"), say("Oh.")]
    server.steps += [say("VERDICT: PASS"), say("There are no docs.")]

    shown = repository.atlas("flow", "double a number", "--autonomy", "full", *ALLOWED).out

    assert "DONE  2 files changed, verified; 1 requirement not covered" in shown
    assert "not covered R2. It halves." in shown and "Caps in all: $5.00, 400 replies" in shown
    flow = status_of(repository)
    assert (flow["kind"], flow["inferred"], flow["verdict"]) == ("feature", "model", "passed")
    assert [step["name"] for step in flow["steps"]] == [
        *("discovery", "plan", "design", "implementation-f2", "implementation-f1", "tests"),
        *("regression", "repair", "regression", "review", "docs", "receipt"),
    ]
    assert all(Path(s["artifact"]).read_text().startswith(f"# {s['name']}") for s in flow["steps"])
    assert shown.count("Running the tests") == 2
    heard = [json.dumps(turn.body) for turn in server.turns]
    assert "assert 9 == 6" in heard[9]
    assert [at for at, body in enumerate(heard) if "Use plain asserts." in body] == [7, 8]
    assert "test_double fails" in repository.atlas("flow", "show", "7").out
    assert "+    return n * 2" in repository.atlas("flow", "show", flow["id"][:6], "--diff").out
    assert "repair:backend" in repository.atlas("session", "tree", flow["id"]).out
    assert "design:architect" in repository.atlas("trace", flow["id"]).out
    assert "repair: double a number\n" in repository.atlas("why", "calc.py:5").out
    repository.atlas("undo", f"t{flow['id'][:8]}")
    assert repository.read("calc.py") == "ONE = 1\n"
    assert repository.atlas("flow", "status").out.startswith("UNDONE")
    repository.atlas("forget", flow["id"], "--yes")
    assert repository.atlas("flow", "list", "--json").json == {"flows": []}
    assert not Path(flow["steps"][0]["artifact"]).exists()


def test_with_no_terminal_it_stops_at_a_gate_and_a_failing_step_can_be_resumed(short, server):
    server.steps += [say("R1. It is \x1b[31mred.")]
    waiting = short.atlas("flow", "fix", "make it red", *ALLOWED, code=3).out
    assert "WAITING" in waiting and "--permission-mode accept-edits`" in waiting
    assert "\\x1b[31mred" in short.atlas("flow", "show", "discovery").out

    server.steps += [Status(400, "no such model")]
    lines = short.atlas("flow", "resume", "--json", *ALLOWED, code=1).out.splitlines()
    events = [json.loads(line) for line in lines]
    assert [event["type"] for event in events[:2]] == ["flow_start", "step_start"]
    assert (events[-1]["stop"], events[-1]["state"]) == ("child", "failed")
    assert "The step build failed" in events[-1]["reason"]

    server.steps += [call("write", path="red.txt", content="red\n"), say("Red.")]
    assert "1 file changed, not proved" in short.atlas("flow", "resume", *ALLOWED).out
    assert "done, unchecked" in short.atlas("flow", "list").out
    assert "is done" in short.atlas("flow", "resume", code=2).err


def test_a_flow_is_paused_killed_steered_and_resumed(short, server):
    server.steps += [say("R1. Two files."), call("write", path="a.txt", content="a\n"), HANG]
    with hanging(short, server, "fix", "two files", "--yes", "--max-steps", "9") as flow:
        assert "Another flow is running" in short.atlas("flow", "fix", "more", code=2).err
        assert short.atlas("flow", "pause", "--json").json["state"] == "paused"
        assert flow.wait(60) == 3

    server.steps += [call("write", path="b.txt", content="b\n"), HANG]
    with hanging(short, server, "resume"):
        assert "is running" in short.atlas("flow", "resume", code=2).err

    crashed = status_of(short)
    assert (crashed["state"], crashed["step"]) == ("crashed", "build")
    assert (crashed["changed"], crashed["caps"]["max_steps"]) == (["a.txt", "b.txt"], 9)
    assert "Kept for flow" in short.atlas("flow", "steer", "Leave it at that").out
    short.atlas("flow", "resume", *ALLOWED)

    discovery, build, _ = status_of(short)["steps"]
    assert (len(discovery["sessions"]), len(build["sessions"])) == (1, 1)
    assert (build["status"], build["summary"]) == ("done", "changed a.txt, b.txt")
    assert "Leave it at that" in json.dumps(server.turns[-1].body)


def test_an_undone_flow_goes_on_only_once_its_edits_are_back(short, server):
    server.steps += [say("R1. One."), call("write", path="a.txt", content="a\n")]
    short.atlas("flow", "fix", "one file", "--autonomy", "steps", *ALLOWED, code=3)
    short.atlas("flow", "resume", *ALLOWED, code=3)

    short.atlas("undo")
    assert "were undone" in short.atlas("flow", "resume", *ALLOWED, code=2).err
    short.atlas("undo", "--redo")
    assert "pass --permission-mode accept-edits" in short.atlas("flow", "resume").err


def test_in_a_terminal_a_question_and_a_gate_are_answered_by_typing(short, server, tmp_path):
    server.steps += [say("Which colour?"), say("R1. Red."), say("R1. Dark red.")]
    person, terminal = pty.openpty()
    log = tmp_path / "shown"
    with log.open("wb") as shown, open(person, "wb", buffering=0) as keys:
        flow = subprocess.Popen(
            [ATLAS, "flow", "fix", "paint it", *ALLOWED],
            cwd=short.root,
            stdin=terminal,
            stdout=shown,
            stderr=shown,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(terminal)
        try:
            for asked, line in enumerate([b"Red\n", b"make it dark\n", b"n\n"], 1):
                eventually(lambda asked=asked: log.read_text().count("Your answer: ") == asked)
                keys.write(line)
            assert flow.wait(60) == 3
        finally:
            flow.kill()

    waiting = status_of(short)
    assert (waiting["state"], waiting["requirements"][0]["text"]) == ("waiting", "Dark red.")
    heard = json.dumps(server.turns[-1].body)
    assert "Which colour? Answer: Red" in heard and "make it dark" in heard


def test_a_mistyped_call_costs_nothing(short, server):
    for words in (["stauts", "5e55"], ["fix", " "], ["steer", "5e55"], ["status"], []):
        short.atlas("flow", *words, code=2)
    assert not server.received
