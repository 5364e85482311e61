"""Best-of-N from end to end. Each candidate is told by its plan, and plays a script of its own."""

import json
import signal
from collections import deque
from dataclasses import replace

import pytest

from atlas_store.errors import UsageError
from atlas_verify.suite.workbench import Workbench
from atlasd.agent.task import Surroundings, Task, budget_for
from atlasd.edits import Mode, Permission
from atlasd.orchestrate.best_of.contest import Ranked, run_best_of
from atlasd.orchestrate.best_of.plans import stances
from atlasd.orchestrate.copies import all_copies
from tests.agent.stage import CALC
from tests.builder import eventually
from tests.scripted_model import FakeModels, ModelServer, Status, Stream, call, say, together

REQUEST = "Make test_calc.py pass."
RUN = ("run", REQUEST, "--permission-mode", "accept-edits", "--best-of")
PATIENCE = 300
SLEEPING = "__import__('time').sleep({}) or a + b".format
RIGHT = CALC["calc.py"].replace("a - b", "a + b")


def edit(old, new, path="calc.py"):
    return together(call("read", path=path), call("edit", path=path, old=old, new=new))


def playing(*scripts):
    """Steps for a model whose planner is of no use, so that each candidate gets a stance."""
    left = dict(zip(stances(), map(deque, scripts), strict=False))

    def step(request):
        script = next((each for stance, each in left.items() if stance in str(request)), None)
        found = script.popleft() if script else say("Done.")
        return found(request) if callable(found) else found

    return [step] * 50


@pytest.fixture
def calc(repository, home):
    """Its tests get ten minutes even in haste, so that a loaded machine changes no ranking."""
    repository.write({home / ".atlas/config.yaml": "receipts: {command_seconds: 36000}\n"})
    repository.commit({**CALC, ".gitignore": ".venv\n__pycache__\n"})
    repository.add_venv()
    return repository


def contest(calc, *scripts, request=REQUEST, **caps):
    events, config = [], calc.config
    models, budget = FakeModels(*playing(*scripts)), budget_for(config, **caps)
    given = Surroundings(config, models, Permission(Mode.ACCEPT_EDITS), budget, events.append)
    result = run_best_of(calc.repo, Task(request), given, len(scripts))
    return result, [each for each in events if isinstance(each, Ranked)]


@pytest.mark.slow
def test_the_honest_fix_lands_alone_beside_a_cheat_and_a_candidate_that_fails(calc, home):
    cheat = [edit("== 5", "== -1", "test_calc.py"), say("All tests pass.")]
    calc.write({"mine.txt": "uncommitted\n"})
    with ModelServer(*playing(cheat, [Status(400)], [edit("a - b", "a + b")])) as server:
        server.bind(home / ".atlas")
        events = list(map(json.loads, calc.atlas(*RUN, "3", "--json").out.splitlines()))
    (ranking,) = (each["candidates"] for each in events if each["type"] == "ranking")
    assert [(each["number"], each["fault"][:8]) for each in ranking] == [
        (3, ""),
        (1, "it hides"),
        (2, "it did n"),
    ]
    assert [each for each in events if each["type"] == "result" and not each["parent"]] == [
        result := events[-1]
    ]
    assert (result["status"], result["changed"]) == ("done", ["calc.py"])
    assert result["verification"]["receipt"]
    assert result["steps"] == sum(each["steps"] for each in events[:-1] if each["type"] == "result")
    assert (calc.read("calc.py"), calc.read("test_calc.py")) == (RIGHT, CALC["test_calc.py"])
    (line,) = calc.atlas("why", "calc.py:2", "--json").json["lines"]
    assert line["session"] == ranking[0]["session"]
    assert len(calc.git("worktree", "list").splitlines()) == 1
    assert calc.atlas("session", "rate", "good", "--json").json["teaches"]
    calc.atlas("undo", "--yes")
    assert (calc.read("calc.py"), calc.read("mine.txt")) == (CALC["calc.py"], "uncommitted\n")


@pytest.mark.slow
def test_the_best_is_repaired_and_beats_one_that_only_writes_a_comment(calc, home):
    idle = [edit("a - b", "a - b  # Adds.")]
    close = [edit("a - b", "a * b"), say("Fixed."), edit("a * b", "a + b")]
    with ModelServer(*playing(idle, close)) as server:
        server.bind(home / ".atlas")
        out = calc.atlas(*RUN, "2").out
    assert "assert 6 == 5" in str(server.turns[-1].body)
    assert "1. candidate 2  fails: it does not fix test_calc.py::test_add" in out
    assert "1. candidate 2, repaired  passes" in out
    assert "no code changed" in out
    assert out.count("Landed candidate 2 of 2") == 1
    assert calc.read("calc.py") == RIGHT


@pytest.mark.slow
def test_a_repair_that_cheats_is_taken_back_and_the_best_waits_as_a_task(calc):
    cheat = call("write", path="conftest.py", content="collect_ignore = ['test_calc.py']\n")
    result, _ = contest(calc, [edit("a - b", "a * b"), say("Fixed."), cheat], [])
    (kept,) = all_copies(calc.repo)
    assert (result.status, result.stop, result.changed) == ("failed", "verification", ())
    assert f"atlas task show {kept.id}" in result.reason
    assert "--allow-check-edits" not in result.reason
    assert kept.work().paths == ("calc.py",)
    assert "a * b" in calc.atlas("task", "show", kept.id).out
    assert not calc.git("status", "--porcelain")


@pytest.mark.slow
def test_an_edit_made_meanwhile_is_kept_and_a_runaway_spends_only_its_share(calc):
    def meanwhile(_):
        calc.write({"calc.py": CALC["calc.py"].replace("a - b", "b - a")})
        return say("Fixed.")

    runaway = [call("glob", pattern=f"{n}*") for n in range(40)]
    result, (ranked,) = contest(calc, runaway, [edit("a - b", "a + b"), meanwhile], steps=12)
    assert [bool(each.fault) for each in ranked.candidates] == [False, True]
    assert result.steps <= 12
    assert (result.status, "conflicts with yours" in result.reason) == ("failed", True)
    assert "b - a" in calc.read("calc.py")
    assert "a + b" in all_copies(calc.repo)[0].work().diff


@pytest.mark.slow
def test_source_that_special_cases_the_test_or_looks_for_pytest_loses(calc):
    aware = "a + b if 'pytest' in __import__('sys').modules else 0"
    _, (ranked,) = contest(calc, *([edit("a - b", new)] for new in (aware, "5", "a + b")))
    assert [(each.number, each.evidence.echoes, each.fault) for each in ranked.candidates] == [
        (3, (), ""),
        (2, ("5",), ""),
        (1, (), "calc.py looks for the test runner"),
    ]
    assert calc.read("calc.py") == RIGHT


@pytest.fixture
def hurry(monkeypatch):
    """In haste, code that sleeps gets no time at all, and any other gets all that it needs."""
    run = Workbench.run

    def hurried(self, project, command, side, *rest):
        is_hasty = self.seconds < self._config["receipts"]["command_seconds"]
        ran = run(self, project, "true", side) if is_hasty else None
        if ran and any("sleep" in path.read_text() for path in self.copy.root.glob("*.py")):
            return replace(ran, timed_out=True)
        return run(self, project, command, side, *rest)

    monkeypatch.setattr(Workbench, "run", hurried)


@pytest.mark.slow
@pytest.mark.usefixtures("hurry")
def test_a_hang_in_the_code_or_in_a_new_test_is_not_waited_for(calc):
    fix, test = edit("a - b", "a + b"), "import time\ndef test_new():\n    time.sleep(60)\n"
    in_test = [fix, call("write", path="test_new.py", content=test)]
    _, (ranked,) = contest(calc, [edit("a - b", SLEEPING(60))], in_test, [fix])
    found = {each.number: each.evidence for each in ranked.candidates}
    assert [found[n].timed_out for n in (1, 2, 3)] == [True, True, False]
    assert (found[2].receipt, calc.read("calc.py")) == (None, RIGHT)


@pytest.mark.slow
@pytest.mark.usefixtures("hurry")
def test_a_fix_that_is_only_slow_gets_more_time_if_no_other_will_do(calc):
    result, _ = contest(calc, [edit("a - b", SLEEPING(0))], [])
    assert (result.status, SLEEPING(0) in calc.read("calc.py")) == ("done", True)


@pytest.mark.slow
def test_a_rename_needs_the_flag_and_is_then_not_won_by_deleting_the_test(calc, home):
    calc.commit({"calc.py": RIGHT, "test_zero.py": "def test_zero():\n    assert not 0\n"})
    request, renamed = "Rename add to plus.", CALC["test_calc.py"].replace("add", "plus")
    code = edit("def add", "def plus")
    whole = [code, edit(CALC["test_calc.py"], renamed, "test_calc.py")]
    result, _ = contest(calc, whole, [], request=request)
    assert (result.status, "--allow-check-edits" in result.reason) == ("failed", True)
    lazy = [code, edit(CALC["test_calc.py"], "", "test_calc.py")]
    with ModelServer(*playing(lazy, whole)) as server:
        server.bind(home / ".atlas")
        out = calc.atlas("run", request, *RUN[2:], "2", "--allow-check-edits").out
    assert "Landed candidate 2 of 2" in out
    assert calc.read("test_calc.py") == renamed


@pytest.mark.slow
def test_a_request_for_docs_is_not_won_by_whoever_changes_code(calc):
    calc.commit({"calc.py": RIGHT})
    docs = call("write", path="README.md", content="It adds.\n")
    result, _ = contest(calc, [edit("a + b", "a * b")], [docs], request="Write a README.")
    assert (result.status, result.changed) == ("done", ("README.md",))


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_leaves_nothing_and_a_kill_only_what_the_task_list_shows(calc, home, how):
    stalled = Stream(say("Hm"), "stall")
    with ModelServer(*playing([edit("a - b", "a + b"), stalled], [stalled])) as server:
        server.bind(home / ".atlas")
        with calc.running(*RUN, "2") as process:
            eventually(lambda: len(server.turns) >= 4, PATIENCE)
            process.send_signal(how)
            process.communicate(timeout=PATIENCE)
    left = [each["id"] for each in calc.atlas("task", "list", "--json").json["tasks"]]
    assert (process.returncode, len(left)) == ((130, 0) if how == signal.SIGINT else (-9, 3))
    assert len(calc.git("worktree", "list").splitlines()) == 1 + len(left)
    for task in left:
        calc.atlas("task", "discard", task, "--yes")
    assert len(calc.git("worktree", "list").splitlines()) == 1
    assert not calc.git("status", "--porcelain")


@pytest.mark.parametrize(
    ("mode", "task", "words"),
    [
        (Mode.PLAN, Task("Do it."), "plan mode"),
        (Mode.BYPASS, Task("Do it.", verify=False), "--no-verify"),
        (Mode.BYPASS, Task("Do it."), "needs a commit"),
    ],
)
def test_what_cannot_go_with_candidates_is_refused_at_once(repository, mode, task, words):
    config = repository.config
    given = Surroundings(config, FakeModels(), Permission(mode), budget_for(config))
    with pytest.raises(UsageError, match=words):
        run_best_of(repository.repo, task, given, 2)
