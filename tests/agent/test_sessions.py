import json
import stat

import pytest

from atlas_miners.provenance.forgetting import forget, named, sessions_in
from atlas_store.errors import AtlasError, UsageError
from atlasd.agent.sessions.session import held, queue_request
from atlasd.agent.sessions.store import find_session, latest_session, transcripts
from atlasd.cli.main import atlas
from atlasd.models.messages import AssistantMessage, Thought
from tests.agent.stage import tool
from tests.scripted_model import call, say, together

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0xL2nR4"


@pytest.fixture
def command(stage, monkeypatch, capsys):
    monkeypatch.chdir(stage.repository.root)

    def run(*args):
        atlas.main(args, standalone_mode=False)
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in args else out

    return run


def test_each_step_is_on_disk_before_the_next_begins(stage):
    def look(_):
        saved = latest_session(stage.repository.repo)
        return say(f"{saved.state}: {saved.conversation()[-1].text}")

    assert (
        stage.run(call("ping"), look, tools=[tool("ping", lambda _: "pong")]).answer
        == "running: pong"
    )


def test_no_secret_is_saved_or_shown_and_the_model_sees_no_key(stage, monkeypatch):
    key, password = "k3y-of-no-known-shape", "hunter2hunter2"
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    monkeypatch.setenv("DB_PASSWORD", password)
    leak = f"{key} {password} {TOKEN}"
    step = AssistantMessage("", call("echo", text=leak).calls, (Thought(leak),))
    result = stage.run(step, prompt=f"Use {leak}", tools=[tool("echo", lambda _: leak)])
    path = stage.transcript(result).path
    written = b"".join(each.read_bytes() for each in path.parents[2].rglob("*") if each.is_file())
    for secret in (key, password, TOKEN):
        assert secret.encode() not in written
        assert secret not in repr(stage.events)
    assert key not in stage.last_told and TOKEN in stage.last_told
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_session_that_a_crash_tore_can_be_continued(stage):
    first = stage.run(say("One."))
    with stage.transcript(first).path.open("ab") as file:
        file.write(b'{"type": "message", "at')
    stage.run(say("Two."), prompt="More.", session=first.session)
    texts = [message.text for message in stage.transcript(first).conversation()]
    assert texts == ["Do it.", "One.", "More.", "Two."]


def test_a_session_that_is_running_or_of_a_newer_format_is_refused(stage):
    result = stage.run()
    with held(stage.repository.repo, result.session), pytest.raises(UsageError, match="running"):
        stage.run(session=result.session)
    path = stage.transcript(result).path
    path.write_text(path.read_text().replace('"format": 1', '"format": 2', 1))
    with pytest.raises(AtlasError, match="newer Atlas"):
        stage.run(session=result.session)


def test_continue_passes_over_children_and_other_worktrees(stage, tmp_path):
    own = stage.run()
    stage.run(parent=own.session)
    other = stage.repository.worktree(tmp_path / "other")
    queue_request(other.repo, other.config, None, "Elsewhere.")
    assert latest_session(stage.repository.repo).id == own.session


def test_a_queued_request_is_taken_up_by_a_run_with_no_prompt(stage):
    session = queue_request(stage.repository.repo, stage.repository.config, None, "Later.")
    assert find_session(stage.repository.repo, session[:6].upper()).state == "queued"
    stage.run(prompt="", session=session)
    assert stage.last_told == "Later."


def test_forget_takes_the_transcript(stage):
    repo, result = stage.repository.repo, stage.run(prompt="Feed the heron.")
    queued = queue_request(repo, stage.repository.config, None, "Later.")
    for session in (result.session, queued):
        forget(repo, named(sessions_in(repo), session))
    assert not list(transcripts(repo))


def test_rewind_drops_the_later_steps_and_their_edits(stage, command):
    writes = [call("write", path=name, content="x\n") for name in ("a.txt", "b.txt")]
    session = stage.run(*writes).session
    with pytest.raises(UsageError, match="no terminal"):
        command("session", "rewind", session, "1")
    assert command("session", "rewind", session, "1", "--yes", "--json")["restored"] == ["b.txt"]
    assert stage.repository.git("status", "--short", "--", "*.txt") == "?? a.txt"
    assert stage.run(prompt="Again.", session=session).changed == ("a.txt",)
    assert "b.txt" not in stage.last_told


def test_sessions_are_listed_shown_searched_exported_and_counted(stage, command):
    step = together(say("Looking ``` \x1b[2J"), call("read", path="notes.txt"))
    first = stage.run(step, prompt="Feed the\nheron.").session
    second = stage.run(call("write", path="a", content=""), caps={"steps": 1}).session
    listed = command("session", "list", "--json")["sessions"]
    assert {each["id"]: each["state"] for each in listed} == {first: "done", second: "blocked"}
    assert "  1  Looking ``` \\x1b[2J\n     > read notes.txt" in command("session", "show", first)
    hits = command("session", "search", "HERON", "feed", "--json")["results"]
    assert hits == [{"session": first, "step": 1, "role": "user", "excerpt": "Feed the heron."}]
    assert "## Step 1\n\n````\nLooking ```" in command("session", "export", first)
    counted = command("stats", "--json")["agent"]
    assert (counted["statuses"], counted["steps"]) == ({"done": 1, "blocked": 1}, 3)
    assert "1 unverified" in command("stats")


def test_prune_and_delete_take_transcripts_and_leave_the_figures(stage, command):
    first, second = stage.run().session, stage.run().session
    assert command("session", "prune", "--json") == {"deleted": []}
    assert command("session", "delete", first, "--yes", "--json") == {"deleted": [first]}
    assert command("session", "prune", "--days", "0", "--yes", "--json") == {"deleted": [second]}
    assert "no session yet" in command("session", "list")
    assert command("stats", "--json")["agent"]["runs"] == 2
