"""The Chat tab, by its keys, against a scripted model."""

import threading

import pytest

from atlasd.agent.sessions.store import transcripts
from atlasd.orchestrate.copies import make_copy
from atlasd.tui import guide
from atlasd.tui.completion import matching_files
from atlasd.tui.slash import Commands
from atlasd.tui.status import read_vitals
from tests.scripted_model import MODEL, Status, Stream, call, say
from tests.tui.stage import play, raise_drift, told

HOSTILE = "[red]x[/] [/nope] \x1b]0;title\x07 <b>y</b> \u202e"
SPELLED = r"[red]x[/] [/nope] \x1b]0;title\x07 <b>y</b> \u202e"


def edit(old, new):
    return call("edit", path="notes.txt", old=old, new=new)


def test_a_conversation_draws_markdown_folds_calls_and_keeps_text_as_text(repository, model):
    repository.write({"odd.txt": HOSTILE})
    model.steps += [call("read", path="odd.txt"), say(f"# Herons\n\n- **wade**\n\n{HOSTILE}")]

    async def scene(user):
        await user.sees(MODEL, "manual", "ctx 0%", "no index", "logbook off")
        await user.sends("What do\r\nherons do?")
        await user.sees("▸ read odd.txt", "• wade", SPELLED)
        assert "What do\nherons do?" in told(model)
        assert (user.screen.count(SPELLED), "**" in user.screen) == (1, False)
        await user.presses("ctrl+o")
        await user.until(lambda: user.screen.count(SPELLED) == 2)

    play(repository, scene)


def test_an_edit_waits_for_approval_which_no_typing_gives(repository, model):
    model.steps += [edit("first", "second"), say("Changed.")]

    async def scene(user):
        await user.sends("Change it.")
        await user.sees("? Change notes.txt", "-first", "+second")
        await user.until(lambda: user.app.chat.asking.is_listening)
        await user.presses("enter", "y")
        assert (repository.read("notes.txt"), user.app.chat.prompt.text) == ("first\n", "y")
        await user.chooses("Allow once")
        await user.sees("1 file changed", "+1 -1")

    play(repository, scene)
    assert repository.read("notes.txt") == "second\n"


def test_ctrl_c_cancels_the_turn_and_a_second_one_quits(repository, model):
    model.steps += [Stream(say("Half a thought"), "stall")]

    async def scene(user):
        await user.sends("Think.")
        await user.sees("Half a thought")
        await user.sends("never heard")
        await user.presses("ctrl+c")
        await user.sees("Interrupted.", "Ctrl-C again quits.")
        await user.rests()
        assert (user.app.chat.prompt.text, user.app.return_code) == ("never heard", None)
        await user.presses("ctrl+c")

    assert play(repository, scene).return_code == 0


@pytest.mark.slow
def test_a_denial_gives_its_reason_and_a_session_approval_lasts(repository, model):
    model.steps += [edit("first", "bad"), edit("first", "second"), edit("second", "third")]

    async def scene(user):
        await user.sends("Change it.")
        await user.chooses("Deny, and say why")
        await user.sends("too rude")
        await user.sees("+second")
        assert "too rude" in told(model)
        await user.chooses("Allow for this session")
        await user.sees("1 file changed")

    play(repository, scene)
    assert repository.read("notes.txt") == "third\n"


@pytest.mark.slow
def test_cancelling_at_an_approval_writes_nothing_and_the_chat_goes_on(repository, model):
    model.steps += [edit("first", "second"), Status(401, "bad [key]"), say("Still here.")]

    async def scene(user):
        await user.sends("Change it.")
        await user.sees("Allow once")
        await user.presses("ctrl+c")
        await user.rests()
        await user.sends("Again.")
        await user.sees("FAILED", "bad [key]")
        await user.rests()
        await user.sends("And again.")
        await user.sees("Still here.")
        assert "Allow once" not in user.screen
        await user.rests()
        [session] = transcripts(repository.repo)
        await user.sends(f"/sessions {session.id}")
        await user.sees("ctx ?", "bad [key]")

    play(repository, scene)
    assert repository.read("notes.txt") == "first\n"


@pytest.mark.slow
def test_a_question_is_answered_in_words_and_a_subagent_is_set_in(repository, model):
    model.steps += [call("ask_user", question="Which [b]bird?", options=["heron", "crane"])]
    model.steps += [
        call("delegate", tasks=[{"agent": "research", "task": "Find it."}]),
        say("In the reeds."),
    ]
    model.steps += [say("Found.")]

    async def scene(user):
        await user.sends("Look.")
        await user.sees("Which [b]bird?", "crane")
        await user.until(lambda: user.app.chat.asking.is_listening)
        await user.presses(*"egret", "enter")
        await user.sees("answered: egret", "│ ▸ research", "Found.")
        assert "egret" in told(model) and "In the reeds." not in user.screen
        await user.presses("tab", "enter")
        await user.sees("│ ▾ research", "In the reeds.")

    play(repository, scene, (80, 40))


@pytest.mark.slow
def test_typing_during_a_turn_steers_it(repository, model):
    typed = threading.Event()
    model.steps += [lambda _: typed.wait(60) and call("read", path="notes.txt"), say("Heard.")]

    async def scene(user):
        await user.sends("Read.")
        await user.until(lambda: model.turns)
        await user.sends("and be brief, @notes.txt ")
        await user.sees("No file is attached during a turn")
        await user.sends("/new")
        await user.sees("wait until the turn ends")
        typed.set()
        await user.sees("Heard.")

    play(repository, scene)
    assert (len(model.turns), "and be brief" in told(model)) == (2, True)


@pytest.mark.slow
def test_files_and_shell_output_go_with_the_next_message(repository, model):
    repository.commit({"a b/heron.txt": "wading\n", "kept.txt": "in view\n"})

    async def scene(user):
        await user.sends("!echo $((6 * 7))x; exit 3")
        await user.sees("42x", "exit 3")
        await user.rests()
        await user.sends("/add kept.txt ")
        await user.sees("up to date on kept.txt")
        await user.presses(*"see @her", "tab", "ctrl+j", "x")
        assert user.app.chat.prompt.text == 'see @"a b/heron.txt" \nx'
        await user.presses("enter")
        await user.sees("Done.")

    play(repository, scene)
    assert [each in told(model) for each in ("42x", "wading", "in view")] == [True] * 3


@pytest.mark.slow
def test_the_commands_change_undo_rate_and_reopen_a_session(repository, model):
    model.steps += [edit("first", "second"), say("Changed.")]
    script = {
        "/help": "/roles",
        "/good": "no turn yet",
        "/mdoe": "Try /mode",
        "/mode accept-edits": "The mode is accept-edits",
        "/accept-edits": "no command /accept-edits",
        "/model ollama/": "names no model",
        "/model nobody": "no role or provider",
        "/model openai-compatible/other": "Talking to other",
        "/roles": "openai-compatible/other  in use",
        "Change it.": "1 file changed",
        "/diff ": "1 file, +1 -1",
        "/bad": "Rated bad",
        "/copy": "the last reply, 8 characters",
        "/context ": "used at the last reply",
        "/drop ": "Dropped every file",
        "/undo ": "1 file restored",
        "/commit ": "no terminal to lend",
        "/new": "explain @FILE",
    }

    async def scene(user):
        for typed, shown in script.items():
            await user.sends(typed)
            await user.sees(shown)
            await user.rests()
        [session] = transcripts(repository.repo)
        await user.sends(f"/sessions {session.id}")
        await user.sees("Change it.", "edit notes.txt", "Changed.", "ctx ?")
        await user.sends("/quit")

    async def later(user):
        await user.presses("up")
        assert user.app.chat.prompt.text == "Change it."

    assert play(repository, scene).clipboard == "Changed."
    assert (repository.read("notes.txt"), model.turns[0].body["model"]) == ("first\n", "other")
    play(repository, later)


@pytest.mark.slow
def test_paths_mean_the_same_in_every_command_from_a_subfolder(repository, model, monkeypatch):
    repository.commit({"sub/notes.txt": "inner\n", "sub/own.txt": "own\n", "gone.txt": "here\n"})
    repository.write({"sub/own.txt": "changed\n"})
    monkeypatch.chdir(repository.root / "sub")
    script = {
        "/diff own.txt ": "+changed",
        "/add notes.txt gone.txt own.txt ": "on notes.txt, gone.txt",
        "/drop sub ": "Dropped sub",
        "!rm gone.txt": "exit 0",
        "See @sub and @sub/typo.txt ": "no such file",
    }

    async def scene(user):
        for typed, shown in script.items():
            await user.sends(typed)
            await user.sees(shown)
            await user.rests()
        await user.sees("it is a folder")

    play(repository, scene)
    assert "notes.txt\nfirst" in told(model) and "gone.txt\n[It is gone" in told(model)
    assert "own.txt" not in told(model)


@pytest.mark.slow
def test_an_undo_or_a_commit_that_did_not_happen_leaves_no_trace(repository, model):
    model.steps += [call("write", path="new.txt", content="new\n"), say("Written.")]
    script = {
        "/mode accept-edits": "The mode is",
        "Write it.": "1 file changed",
        "/undo --dry-run": "WOULD UNDO",
        "/undo --bogus": "✗ No such option",
        "/commit ": "no terminal to lend",
        "Go on.": "Done.",
    }

    async def scene(user):
        for typed, shown in script.items():
            await user.sends(typed)
            await user.sees(shown)
            await user.rests()

    play(repository, scene)
    assert "atlas undo" not in told(model)
    assert repository.repo.git("status", "--porcelain") == b"?? new.txt\n"


@pytest.mark.slow
def test_an_approval_says_how_long_it_is_and_a_cleared_draft_comes_back(repository, model):
    model.steps += [call("bash", command="touch a" + "\n" * 30 + "touch b")]

    async def scene(user):
        await user.pastes("A long draft.")
        await user.presses("ctrl+c")
        assert not user.app.chat.prompt.text
        await user.presses("up", "enter")
        await user.sees("? Run a command", " lines", "↓ more")
        assert "A long draft." in told(model)

    play(repository, scene)


@pytest.mark.slow
def test_a_task_that_cannot_be_read_is_a_banner_and_hides_no_other(repository, model):
    raise_drift(repository)
    with make_copy(repository.repo, "task") as copy:
        copy.lock_path.with_name("task.json").write_text('{"format": 999}')
    play(repository, lambda user: user.sees("! Drift", "! Tasks", "logbook off"))


def test_a_broken_config_is_one_banner_under_its_own_name(repository, model):
    repository.write({".atlas/config.yaml": "indx: {}\n"})
    assert [each.name for each in read_vitals(repository.repo).alerts] == ["config"]


def test_with_nothing_typed_source_is_offered_first():
    files = ["LICENSE", "a/test_x.py", "src/x.py"]
    assert matching_files(files, "", 3) == files[::-1]


@pytest.mark.slow
def test_a_goal_is_checked_and_a_session_is_compacted(repository, model):
    model.steps += [say("One."), say("Two.")]
    model.chat = lambda _: say("A summary of both.")

    async def scene(user):
        for typed in ("First.", "Second.", "/compact", "Third."):
            await user.sends(typed)
            await user.rests()
        assert "A summary of both." in told(model)
        await user.sends("/goal make it so --check")
        await user.sees("half a goal")
        await user.sends("/goal make it so --check false")
        await user.until(lambda: "make it so" in told(model))
        await user.presses("ctrl+c")
        await user.sees("/goal")
        await user.rests()

    play(repository, scene)


@pytest.mark.slow
def test_with_no_model_words_search_the_code(repository):
    repository.commit({"net.py": "def retry_with_backoff():\n    return 1\n"})

    async def scene(user):
        await user.sees("No model is bound.", "no model")
        await user.sends("backoff")
        await user.sees("searched the code", "net.py:1")

    play(repository, scene)


@pytest.mark.slow
def test_drift_and_a_proposed_recall_are_banners(repository, model, tmp_path):
    raise_drift(repository)
    advisory = tmp_path / "advisory.json"
    repository.atlas("recall", "advise", "--model", MODEL, "--reason", "Bad", "--out", advisory)
    repository.atlas("recall", "import", advisory, "--yes")
    play(
        repository,
        lambda user: user.sees("! Drift", "has drifted", "! Recall", "is proposed"),
        (120, 40),
    )


def test_every_command_has_its_method_and_its_row_in_the_manual(request):
    manual = (request.config.rootpath / "docs/app.md").read_text()
    for name in guide.COMMANDS:
        assert hasattr(Commands, f"_{name}") and f"`/{name}" in manual
