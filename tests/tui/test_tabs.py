"""The Tasks and Repository tabs, with real workers, receipts and history."""

import pytest

from atlas_verify.sandbox import probe
from atlasd.orchestrate.flows.store import find_flow, steering_of
from atlasd.orchestrate.tasks import discard_task, list_tasks
from tests.agent.stage import CALC
from tests.scripted_model import ModelServer, call, say
from tests.tui.stage import play, told

pytestmark = pytest.mark.slow
sandboxed = pytest.mark.skipif(not probe().kind, reason="needs a sandbox")
FIX = {"path": "calc.py", "old": "a - b", "new": "a + b"}


@pytest.fixture
def editor(repository, home):
    repository.commit(CALC)
    repository.add_venv()
    with ModelServer() as server:
        server.bind(home / ".atlas")
        yield server
        for task in list_tasks(repository.repo):
            discard_task(repository.repo, task.id)


@sandboxed
def test_a_task_is_started_approved_shown_with_its_receipt_and_merged(repository, editor):
    editor.steps += [call("edit", **FIX), say("Fixed.")]

    async def scene(user):
        await user.presses("f2")
        await user.sees("Press n to start one")
        await user.presses("n")
        await user.sees("What is it to do?")
        await user.sends("Fix [b]add")
        await user.sees("Fix [b]add", "Enter answers")
        await user.presses("enter")
        await user.chooses("Allow once")
        await user.sees("DONE", "Receipt  PASSED", "1 tool call", "+    return a + b")
        await user.presses("m")
        await user.chooses("Leave it")
        await user.sees("m merge")
        assert repository.read("calc.py") == CALC["calc.py"]
        [task] = list_tasks(repository.repo)
        (task.path / "calc.py").write_text("def add(a, b):\n    return b + a\n")
        await user.presses("m")
        await user.sees("Merge 1 file", "no receipt", "+    return b + a")
        assert "PASSED" not in user.screen
        await user.chooses("Merge")
        await user.sees("Merged calc.py", "0 tasks")

    play(repository, scene, (100, 40))
    assert "b + a" in repository.read("calc.py")


def test_a_task_is_steered_denied_and_discarded(repository, editor):
    editor.steps += [call("edit", **FIX), say("I will not.")]
    repository.atlas("task", "start", "Fix add.")

    async def scene(user):
        await user.presses("f2")
        await user.sees("1 waiting for you")
        await user.presses("s")
        await user.sees("What is it to hear?")
        await user.sends("mind the docs")
        await user.sees("will hear that")
        await user.presses("enter")
        await user.chooses("Deny")
        await user.sends("not now")
        await user.until(lambda: len(editor.turns) > 1)
        assert "mind the docs" in told(editor) and "not now" in told(editor)
        await user.presses("d")
        await user.sees("for good?")
        await user.presses("escape")
        await user.sees("d discard")
        await user.presses("d")
        await user.chooses("Discard")
        await user.sees("Discarded task", "0 tasks")

    play(repository, scene)
    assert repository.read("calc.py") == CALC["calc.py"]


def test_a_conflict_is_told_unasked_and_is_resolved_in_the_copy(repository, editor, home):
    (home / ".atlas/config.yaml").write_text("agent: {verify: false, mode: accept-edits}\n")
    editor.steps += [call("edit", **FIX), say("Fixed.")]
    repository.atlas("task", "start", "Fix add.")
    mine = CALC["calc.py"].replace("a - b", "b - a")

    async def scene(user):
        await user.presses("f2")
        await user.sees("DONE", "+    return a + b")
        repository.write({"calc.py": mine})
        await user.presses("f1", "f2")
        await user.sees("It conflicts with your worktree")
        await user.presses("m")
        await user.chooses("Update the copy")
        await user.sees("The copy has conflicts in calc.py")
        await user.presses("m")
        await user.sees("Conflict markers are left")

    play(repository, scene, (100, 40))
    [task] = list_tasks(repository.repo)
    assert (repository.read("calc.py"), "<<<" in (task.path / "calc.py").read_text()) == (
        mine,
        True,
    )


@sandboxed
def test_a_flow_shows_its_steps_and_its_receipt_until_the_files_change(repository, editor):
    editor.steps += [say("R1. It adds."), say("The sign is wrong."), say("There is a test.")]
    editor.steps += [call("edit", **FIX), say("Fixed."), say("VERDICT: PASS")]
    options = ("--permission-mode", "accept-edits", "--autonomy", "full")
    repository.atlas("flow", "fix", "Fix add.", *options)

    async def scene(user):
        await user.presses("f2")
        await user.sees("7 of 7", "✓ diagnosis", "Receipt  PASSED", "+    return a + b")
        repository.write({"other.txt": "mine\n"})
        await user.sees("no receipt of the files as they now are")
        assert "PASSED" not in user.screen
        await user.presses("d")
        await user.chooses("Undo")
        await user.sees("1 file restored", "UNDONE")
        await user.presses("n")
        await user.sees("What is it to do?")
        await user.sends("Look around")
        await user.sees("DONE  Look around")

    play(repository, scene, (100, 40))
    assert (repository.read("calc.py"), repository.read("other.txt")) == (CALC["calc.py"], "mine\n")


def test_a_flow_that_waits_is_steered(repository, editor):
    editor.steps += [say("R1. It adds.")]
    options = ("--permission-mode", "accept-edits", "--autonomy", "steps")
    repository.atlas("flow", "fix", "Fix add.", *options, code=3)

    async def scene(user):
        await user.presses("f2")
        await user.sees("WAITING", "○ diagnosis", "Enter approve and resume")
        await user.presses("s")
        await user.sees("What is it to hear?")
        await user.sends("use UTC")
        await user.sees("will hear that")

    play(repository, scene)
    assert steering_of(repository.repo, find_flow(repository.repo).id) == ["use UTC"]


def test_the_repository_tab_needs_no_model(repository):
    path, code = "src/[b]cart.py", "def total(n):\n    return n + {}\n"
    repository.commit(
        {path: code.format(0), "old.py": "".join(f"print('%s' % {v})\n" for v in "abc")}
    )
    for number in range(1, 5):
        repository.commit({path: code.format(number)}, f"Fix the crash [/x] \x1b[2J #{number}")
    by_agent = "Add tax\n\nCo-Authored-By: Claude <noreply@anthropic.com>"
    repository.commit({path: code.format(4) + "\n\nTAX = 2\n"}, by_agent)
    repository.write({"old.py": "".join(f"print(str({v}))\n" for v in "abc")})
    repository.atlas("compile", "--from-worktree", "--name", "plain-str", "--yes")
    [rule] = repository.root.glob(".atlas/codemods/*.y*ml")
    rule.write_text(f"{rule.read_text()}# edited\n")
    repository.write({"new.py": "print('%s' % z)\n"})

    async def scene(user):
        await user.presses("f3")
        await user.sees("src/", "T1", "1 change", "T2 takes")
        await user.presses("3")
        await user.sees("1 codemod waits for review", "plain-str", "+ print(str(z))")
        await user.presses("left")
        await user.sees("1 landmine", "total", r"Fix the crash [/x] \x1b[2J")
        await user.presses("enter")
        await user.sees(path, "def total(n):", "known to be an agent's")
        await user.presses("escape", *"cart:5", "enter")
        await user.sees("TAX = 2", "declared")

    play(repository, scene)
