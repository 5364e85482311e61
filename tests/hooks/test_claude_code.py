import json

import pytest

from atlas_store.errors import UsageError
from atlasd.hooks.agents.dialects import CLAUDE_CODE
from atlasd.hooks.agents.occasion import Occasion
from tests.outside_agent import Agent, agent_lines, function, lines_of

NEW = function("new")


def hook(repository, event, **options):
    text = event if isinstance(event, str) else json.dumps(event)
    return repository.atlas("hook", "claude-code", stdin=text, **options)


def test_the_command_records_a_write_and_says_nothing(repository):
    event = Agent(repository).event("Write", file_path="new.py", content=NEW)
    before = hook(repository, event)
    repository.write({"new.py": NEW})
    after = hook(repository, {**event, "hook_event_name": "PostToolUse"})
    assert before.out + before.err + after.out + after.err == ""
    assert agent_lines(repository, "new.py") == lines_of(NEW)


def test_a_failed_command_and_a_call_with_no_id_are_recorded(repository):
    event = Agent(repository).event("Bash", command="generate new.py; false")
    del event["tool_use_id"]
    Agent.send(event)
    repository.write({"new.py": NEW})
    Agent.send({**event, "hook_event_name": "PostToolUseFailure"})
    assert agent_lines(repository, "new.py") == lines_of(NEW)


@pytest.mark.parametrize("text", ["", "[]", "[" * 100_000], ids=["empty", "list", "deep"])
def test_what_is_no_event_is_reported_and_blocks_nothing(repository, text):
    assert "not a JSON object" in hook(repository, text).err


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"tool_input": 7}, "tool_input"),
        ({"tool_input": {"file_path": "nul\0.py"}}, "file_path"),
        ({"tool_input": {"file_path": "\ud800.py", "content": ""}}, "file_path"),
        ({"tool_input": {"file_path": "a.py", "content": None}}, "content"),
        ({"tool_name": "MultiEdit", "tool_input": {"file_path": "a", "edits": [7]}}, "old_string"),
        ({"session_id": []}, "session_id"),
        ({"cwd": 7}, "cwd"),
    ],
)
def test_a_malformed_event_names_its_field(repository, change, field):
    with pytest.raises(UsageError, match=field):
        Agent.send({**Agent(repository).event("Write", file_path="a.py", content=""), **change})


def test_a_huge_event_is_refused(repository, monkeypatch):
    monkeypatch.setattr("atlasd.hooks.agents.event.MAX_EVENT_BYTES", 1000)
    with pytest.raises(UsageError, match="over 1,000 bytes"):
        Agent(repository).write("new.py", "x" * 1000)


@pytest.mark.parametrize(
    "change",
    [
        {"hook_event_name": "NotYetInvented"},
        {"hook_event_name": "PostToolUse"},
        {"tool_name": ["Read"]},
        {"cursor_version": "2.0"},
        {"tool_input": {"file_path": "../outside.py", "content": ""}},
        {"tool_input": {"file_path": ".git/config", "content": ""}},
    ],
)
def test_an_event_that_is_not_ours_leaves_no_trace(repository, change):
    Agent.send({**Agent(repository).event("Write", file_path="a.py", content=""), **change})
    assert not repository.repo.state_dir.exists()


def test_no_secret_of_a_file_a_command_or_a_request_is_stored(repository):
    agent, secret = Agent(repository), "ghp_" + "a1B2c3D4e5F6" * 3
    request = {"hook_event_name": "UserPromptSubmit", "prompt": f"Use {secret}"}
    agent.send({**agent.event("Read"), **request})
    agent.write("settings.py", f"PASSWORD = '{secret}'\n")
    agent.bash(f"echo TOKEN={secret} >> settings.py")
    agent.ask("Bash", command=f"curl --user {secret}")
    assert len(agent_lines(repository, "settings.py")) == 2
    for file in repository.repo.state_dir.rglob("*"):
        assert file.is_dir() or secret.encode() not in file.read_bytes()


def model_of_call(transcript, call, subagent):
    event = {"session_id": "s", "tool_name": "Edit", "tool_use_id": call, "agent_id": subagent}
    occasion = Occasion(CLAUDE_CODE, {**event, "transcript_path": transcript})
    return occasion.call(explained=True).author.model


def said(model, *blocks):
    return json.dumps({"message": {"model": model, "content": list(blocks)}}) + "\n"


def test_the_model_is_the_one_that_asked_or_else_the_last_that_spoke(tmp_path):
    (file := tmp_path / "s.jsonl").write_text(
        said("asker", {"id": "t1"})
        + said("later")
        + said("<synthetic>")
        + '{"model": \n["model"]\n'
    )
    assert model_of_call(str(file), "t1", None) == "asker"
    assert model_of_call(str(file), "t2", None) == "later"


def test_the_model_is_found_on_a_line_that_holds_a_large_file(tmp_path):
    (file := tmp_path / "s.jsonl").write_text(said("asker", {"id": "t1", "input": "x" * 500_000}))
    assert model_of_call(str(file), "t1", None) == "asker"


def test_a_subagent_is_not_given_its_parents_model(tmp_path):
    (file := tmp_path / "s.jsonl").write_text(said("parent"))
    assert model_of_call(str(file), "t1", "a7") is None
    (tmp_path / "s/subagents").mkdir(parents=True)
    (tmp_path / "s/subagents/agent-a7.jsonl").write_text(said("child"))
    assert model_of_call(str(file), "t1", "a7") == "child"


@pytest.mark.parametrize("transcript", [None, "", "/", "gone.jsonl", "nul\0"])
def test_with_no_transcript_the_model_is_unknown(transcript):
    assert model_of_call(transcript, "t1", None) is None
