import json
import threading
import time

import pytest

from atlasd.agent.sessions import store
from atlasd.agent.sessions.stats import runs_since
from atlasd.edits import Answer, Decision, Mode, Permission
from atlasd.edits.permission import LentPermission
from atlasd.models.asking import ModelError, Request
from atlasd.orchestrate.team import tools
from tests.builder import eventually
from tests.edits.desk import needs_bubblewrap
from tests.orchestrate.team.crew import after, delegating, setting
from tests.scripted_model import call, say, write

TEAM = {"agent", "delegate", "orchestrate", "debate"}


def authors(atlas, path):
    return [each["session"] for each in json.loads(atlas("why", path, "--json")[1].out)["lines"]]


def session_of(crew, word):
    return crew.scripts.heard[word][0].session


def test_children_are_one_turn_of_their_parent_and_only_their_answers_return(crew, atlas):
    result = crew.run(
        delegating("ant", "bee", "cat"),
        ant=[write("ant.txt", "a secret detour\n"), say("The ant is done.")],
        bee=[write("bee.txt")],
        cat=[ModelError("The model is down.", "Wait.")],
    )
    assert (result.status, result.changed, result.steps) == ("done", ("ant.txt", "bee.txt"), 7)
    assert "The ant is done." in crew.told("lead")
    assert "failed\nThe model is down." in crew.told("lead")
    assert "detour" not in crew.told("lead")
    assert authors(atlas, "ant.txt") == [session_of(crew, "ant")]

    tree = json.loads(atlas("session", "tree", "--json")[1].out)
    assert [each["state"] for each in tree["children"]] == ["done", "done", "failed"]
    assert len(json.loads(atlas("session", "list", "--json")[1].out)["sessions"]) == 1
    runs = runs_since(crew.repository.repo, 0)
    assert (runs.runs, runs.steps, runs.tool_calls) == (1, 7, 3)

    for undo in (["undo"], ["undo", "--session", result.session]):
        assert json.loads(atlas(*undo, "--json")[1].out)["removed"] == ["ant.txt", "bee.txt"]
        atlas("undo", "--redo")
    assert store.rewind_session(crew.repository.repo, result.session, 0).removed == result.changed
    atlas("forget", result.session)
    assert not list(store.transcripts(crew.repository.repo))


def test_a_child_has_no_tool_that_its_parent_lacks_and_starts_no_child(crew):
    crew.repository.write({".atlas/agents/all.md": "---\ndescription: All.\n---\nWork.\n"})
    crew.run(call("agent", agent="all", task="ant"), task={"disabled_tools": ["bash"]})
    assert crew.tools_of("ant") == crew.tools_of("lead") - TEAM
    assert "bash" not in crew.tools_of("ant")


def test_a_tool_that_an_agents_file_misspells_is_warned_of(crew):
    text = "---\ndescription: Reads.\ntools: raed, grep\n---\nRead.\n"
    crew.repository.write({".atlas/agents/reader.md": text})
    crew.run(call("agent", agent="reader", task="ant"))
    warnings = [each.text for each in crew.events if getattr(each, "kind", "") == "warning"]
    assert warnings == ["There is no tool 'raed' to give this agent."]


@pytest.mark.parametrize("later", Mode)
def test_a_child_follows_its_parent_into_a_stricter_mode_only(later):
    parent = Permission(Mode.ACCEPT_EDITS)
    child = LentPermission(parent, "child", threading.Event())
    parent.mode = later
    assert child.mode is (Mode.ACCEPT_EDITS if later is Mode.BYPASS else later)


def test_a_small_window_loses_the_tools_of_the_team_first(crew):
    crew.run()
    every, size = crew.tools_of("lead"), Request((), tools=crew.models.requests[0].tools)
    crew.window = 4 * size.estimated_tokens
    crew.run()
    assert every - crew.tools_of("lead") == TEAM


def test_a_child_that_is_refused_blocks_its_parent(crew):
    result = crew.run(delegating("ant"), mode=Mode.MANUAL, ant=[write("ant.txt")])
    assert (result.stop, result.changed) == ("permission", ())


def test_a_read_only_child_runs_no_command_unasked_that_its_parent_could_not(crew):
    steps = [call("bash", command="cat notes.txt")]
    crew.run(delegating("ant", agent="review"), mode=Mode.MANUAL, ant=steps)
    assert crew.children[0].refused == ("bash cat notes.txt",)


def test_a_turn_starts_only_so_many_children(crew, monkeypatch):
    monkeypatch.setattr(tools, "MAX_CHILDREN", 1)
    crew.run(delegating("ant"), delegating("bee"))
    assert len(crew.children) == 1
    assert "A turn may start 1 agents" in crew.told("lead")


def test_approvals_come_one_at_a_time_and_say_who_asks(crew):
    class Person:
        def __init__(self):
            self.titles, self.busy = [], threading.Lock()

        def approve(self, request):
            assert self.busy.acquire(blocking=False)
            self.titles.append(request.title)
            time.sleep(0.05)
            self.busy.release()
            return Answer(Decision.ONCE)

    person, both = Person(), threading.Barrier(2)
    scripts = {word: [after(both, write(word))] for word in ("ant", "bee")}
    result = crew.run(delegating(*scripts), mode=Mode.MANUAL, approver=person, **scripts)
    assert result.changed == ("ant", "bee")
    assert set(person.titles) == {
        f"[backend {session_of(crew, word)[:4]}] Change {word}" for word in scripts
    }


def test_a_sibling_is_told_a_message_and_cannot_write_over_work_unread(crew):
    both, sent = threading.Barrier(2), threading.Event()
    crew.run(
        delegating("ant", "bee"),
        ant=[after(both, write("a.txt", "ant\n")), call("message", text="Mine."), setting(sent)],
        bee=[
            after(both, call("read", path="notes.txt")),
            after(sent, write("a.txt", "bee\n")),
            call("edit", path="a.txt", old="ant", new="ant\nbee"),
        ],
    )
    assert crew.repository.read("a.txt") == "ant\nbee\n"
    assert "not from the user: Mine." in crew.told("bee")
    assert "a.txt has changed since it was read" in crew.told("bee")
    assert "Mine." not in crew.told("lead")


@pytest.mark.slow
@needs_bubblewrap
@pytest.mark.parametrize(("agent", "mode"), [("review", Mode.BYPASS), ("backend", Mode.PLAN)])
def test_a_read_only_child_cannot_write_by_any_tool(crew, agent, mode):
    steps = [write("a.txt"), call("bash", command="cat notes.txt; echo x > notes.txt")]
    result = crew.run(delegating("ant", agent=agent), mode=mode, ant=steps)
    assert (result.changed, crew.repository.git("status", "--porcelain")) == ((), "")
    assert "first\n" in crew.told("ant")
    assert "Read-only file system" in crew.told("ant")


@pytest.mark.slow
@needs_bubblewrap
def test_commands_that_overlap_keep_their_own_changes_and_spare_each_others(crew, atlas):
    """The bee's command begins before the ant's, and ends while the ant's has written and runs."""
    root = crew.repository.root

    def once_there(name, step):
        return lambda _: eventually((root / name).exists) and step

    def until(name):
        return f"until ls | grep -q {name}; do sleep 0.05; done"

    ant = f"echo 'the ant wrote this' > ant.txt; {until('^last')}"
    bee = f"echo 'the bee wrote this' > bee.txt; {until('^ant')}"
    ended = threading.Event()
    result = crew.run(
        delegating("ant", "bee"),
        mode=Mode.BYPASS,
        ant=[once_there("bee.txt", call("bash", command=ant)), setting(ended)],
        bee=[
            call("bash", command=bee),
            write("last.txt"),
            after(ended, call("bash", command="echo 'gone' > ant.txt")),
        ],
    )
    changed = {each.session: each.changed for each in crew.children}
    assert changed[session_of(crew, "ant")] == ("ant.txt",)
    assert changed[session_of(crew, "bee")] == ("bee.txt", "last.txt")
    assert result.changed == ("ant.txt", "bee.txt", "last.txt")
    assert "Another agent has changed ant.txt" in crew.told("bee")
    for word in ("ant", "bee"):
        assert crew.repository.read(f"{word}.txt") == f"the {word} wrote this\n"
        assert authors(atlas, f"{word}.txt") == [session_of(crew, word)]


@pytest.mark.slow
def test_careful_mode_holds_a_child_to_a_plan_and_its_parent_to_a_proof(crew):
    planned = call("write", path="a.py", content="x = 1\n", plan="Add x; nothing tests it.")
    result = crew.run(delegating("ant"), task={"careful": True}, ant=[write("a.py"), planned])
    assert "Careful mode applies, so nothing was changed" in crew.told("ant")
    assert [each.verification for each in crew.children] == [None]
    assert (result.stop, result.verification.verdict) == ("verification", "failed")
