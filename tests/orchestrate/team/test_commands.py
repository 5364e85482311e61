"""Each arrangement through the installed command, against a model on loopback."""

import json
import os
import signal
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.agent.stage import CALC
from tests.builder import configure_user, eventually
from tests.edits.desk import needs_bubblewrap
from tests.orchestrate.team.crew import PATIENCE, Scripts, after, delegating, setting
from tests.scripted_model import ModelServer, Status, Stream, call, say

pytestmark = pytest.mark.slow

EDITS = ("--permission-mode", "accept-edits")
WRITE = call("write", path="ant.txt", content="ant\n")
STALL = Stream(say("Let me think"), finish="stall")


@pytest.fixture
def serving(home, repository):
    repository.commit(CALC)

    @contextmanager
    def serve(price=None, **steps):
        scripts = Scripts(**steps)
        with ModelServer(*[scripts.over_the_wire] * 100) as server:
            server.bind(home / ".atlas", **({"price": price} if price else {}))
            yield scripts

    return serve


def events_of(output):
    return [json.loads(line) for line in output.splitlines()]


def processes():
    """The command lines of all that run."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found.append(path.read_bytes().replace(b"\0", b" ").decode(errors="replace"))
    return "\n".join(found)


def states(repository):
    tree = repository.atlas("session", "tree", "--json").json
    return [each["state"] for each in (tree, *tree["children"])]


def test_one_agent_fixes_a_bug_and_the_change_is_verified(repository, serving):
    with serving(ant=[call("edit", path="calc.py", old="a - b", new="a + b"), say("It adds.")]):
        options = (*EDITS, "--yes", "--python", sys.executable)
        printed = repository.atlas("agents", "run", "debug", "ant", *options).out
    assert "] > edit calc.py" in printed
    assert "It adds." in printed
    assert "DONE  1 file changed, verified" in printed
    assert "debug  done" in repository.atlas("session", "tree").out


def test_a_failing_and_a_hanging_child_are_reported_and_the_third_is_kept(
    repository, serving, home
):
    pairs = ("backend", "ant", "test", "bee", "docs", "cat")
    # On a machine too slow for the first two to end in time, the limit is raised.
    for minutes in (0.1, 0.4, 1.5):
        with serving(ant=[WRITE], bee=[Status(400, "No such model")], cat=[STALL]):
            configure_user(home, f"agent: {{max_child_minutes: {minutes}}}")
            (repository.root / "ant.txt").unlink(missing_ok=True)
            options = (*EDITS, "--no-verify", "--json")
            done = repository.atlas("agents", "delegate", *pairs, *options, code=None)
        result = events_of(done.out)[-1]
        if result["reason"].count("max_child_minutes") == 1:
            break
    assert (done.code, result["stop"], result["changed"]) == (1, "child", ["ant.txt"])
    assert "No such model" in result["reason"]
    assert states(repository) == ["failed", "done", "failed", "blocked"]


def test_two_children_edit_one_file_and_talk_while_a_third_runs_out_of_money(repository, serving):
    both, sent = threading.Barrier(2), threading.Event()
    ant = [after(both, call("edit", path="list.txt", old="one", new="the ant's line"))]
    bee = [after(both, call("edit", path="list.txt", old="two", new="the bee's line"))]
    ant += [call("message", text="Mine is in."), setting(sent)]
    bee += [after(sent, call("read", path="list.txt"))]
    cat = [Stream(call("read", path="calc.py"), tokens=(400_000, 10, 0))]
    repository.commit({"list.txt": "one\ntwo\n"})
    with serving({"input": 1, "output": 1}, ant=ant, bee=bee, cat=cat) as scripts:
        pairs = ("docs", "ant", "docs", "bee", "test", "cat")
        options = (*EDITS, "--max-cost", "1", "--no-verify")
        printed = repository.atlas("agents", "delegate", *pairs, *options, code=3).out
    assert "Stopped at its share of the cap, $0.30" in printed
    assert states(repository) == ["blocked", "done", "done", "blocked"]
    assert repository.read("list.txt") == "the ant's line\nthe bee's line\n"
    assert "Mine is in." in json.dumps(scripts.heard["bee"][-1])
    children = repository.atlas("session", "tree", "--json").json["children"]
    lines = repository.atlas("why", "list.txt", "--json").json["lines"]
    assert [each["session"] for each in lines] == [each["id"] for each in children[:2]]


def test_answers_to_one_question_are_independent_and_can_be_followed_up(repository, serving):
    with serving(heron=[say("Grey."), say("Blue.")]) as scripts:
        repository.atlas("agents", "orchestrate", "heron", "--agents", "backend,research")
        repository.atlas("run", "--continue", "Which is it?")
    first, second, parent = scripts.heard["heron"]
    for body in (first, second):
        assert [message["role"] for message in body["messages"]] == ["system", "user"]
        assert not {"write", "message"} & {tool["function"]["name"] for tool in body["tools"]}
    assert all(word in json.dumps(parent["messages"]) for word in ("Grey.", "Blue.", "Which is"))


def test_a_debate_reports_what_is_left_in_dispute(repository, serving):
    with serving(heron=[say("Grey."), say("Blue."), say("BACKS: A"), say("BACKS: B")]):
        done = repository.atlas("agents", "debate", "heron", "--judge", "--json")
    events = events_of(done.out)
    assert [each["agreement"] for each in events if each["type"] == "debate"] == ["disagreed"]
    assert events[-1]["answer"].startswith("Disagreement remains after 2 rounds.")
    assert states(repository) == ["done"] * 4


def test_the_last_line_of_a_debate_says_whether_they_agree(repository, serving):
    with serving(heron=[say("Grey."), say("Blue."), say("BACKS: A"), say("BACKS: B")]):
        printed = repository.atlas("agents", "debate", "heron").out
    assert printed.endswith("Disagreement remains after 2 rounds.\n")


def test_after_a_kill_the_parent_goes_on_with_what_its_children_wrote(repository, serving):
    wrote = threading.Event()
    with serving(lead=[delegating("ant", "bee")], ant=[WRITE, setting(wrote, STALL)], bee=[STALL]):
        with repository.running("run", "lead", *EDITS):
            assert wrote.wait(2 * PATIENCE)
        assert states(repository) == ["unfinished"] * 3
        done = repository.atlas("run", "--continue", *EDITS, "--no-verify", "--json")
    assert events_of(done.out)[-1]["changed"] == ["ant.txt"]
    assert repository.atlas("undo", "--json").json["removed"] == ["ant.txt"]


@needs_bubblewrap
def test_ctrl_c_ends_every_child_and_its_command(repository, serving):
    stalled = threading.Event()
    nap = f"sleep 600.{os.getpid()}"
    sleep = call("bash", command=f"setsid {nap} & touch begun; {nap}")
    with serving(ant=[sleep], bee=[setting(stalled, STALL)]):
        argv = ["agents", "delegate", "test", "ant", "docs", "bee", "--json"]
        with repository.running(*argv, "--permission-mode", "bypass") as process:
            eventually(lambda: stalled.is_set() and (repository.root / "begun").exists(), 120)
            assert nap in processes()
            process.send_signal(signal.SIGINT)
            events = events_of(process.communicate(timeout=PATIENCE)[0])
    assert process.returncode == 130
    assert [each["stop"] for each in events if each["type"] == "result"] == ["interrupted"] * 3
    assert events[-1]["changed"] == ["begun"]
    eventually(lambda: nap not in processes())
