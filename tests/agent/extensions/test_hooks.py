import json

import pytest

from atlas_store.config.approvals import approve
from atlas_verify.sandbox import probe
from atlasd.edits import Mode
from atlasd.edits.undo import undo_session
from tests.agent.extensions.bench import configure, opened

needs_sandbox = pytest.mark.skipif(probe().kind is None, reason="there is no sandbox")


def hook(event, command, **options):
    return {"event": event, "command": command, "sandbox": False, **options}


def test_each_event_reaches_its_hook_in_order_even_if_the_run_fails(repository, tmp_path):
    events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "SessionEnd"]
    log = tmp_path / "log"
    configure(repository, hooks={e: hook(e, f"(cat; echo) >> '{log}'") for e in events})
    with pytest.raises(KeyboardInterrupt), opened(repository) as bench:
        bench.extensions.on_prompt("Mend $(it)")
        bench.use("skill", name="debug")
        raise KeyboardInterrupt
    told = [json.loads(line) for line in log.read_text().splitlines()]
    assert [each["hook_event_name"] for each in told] == events
    assert (told[1]["prompt"], told[2]["tool_input"]) == ("Mend $(it)", {"name": "debug"})
    assert "Reproduce it" in told[3]["tool_response"]
    assert {each["session_id"] for each in told} == {"session-1"}


DENY = {"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "Friday"}}


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("echo Friday >&2; exit 2", "Friday"),
        (f"echo '{json.dumps(DENY)}'", "Friday"),
        ("no-such-guard", "exit code 127"),
    ],
)
def test_a_guard_that_objects_or_cannot_run_stops_the_call(repository, command, reason):
    configure(repository, hooks={"guard": hook("PreToolUse", command, tools=["Sk*"])})
    with opened(repository) as bench:
        outcome = bench.use("skill", name="debug")
        assert (outcome.refused, bench.extensions.skill) == (True, None)
        assert reason in outcome.text
        assert not bench.use("configure").failed


def test_a_guard_that_takes_too_long_lets_nothing_pass(repository):
    configure(repository, hooks={"guard": hook("UserPromptSubmit", "sleep 600", timeout=0.05)})
    with opened(repository) as bench:
        assert "was stopped" in bench.extensions.on_prompt("Go").blocked


def test_a_hook_adds_text_and_one_that_fails_only_warns(repository, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-otter-sleeps-tonight")
    hooks = {
        "start": hook("SessionStart", "echo Sprint 9$OPENAI_API_KEY"),
        "quiet": hook("UserPromptSubmit", "grep -q password && exit 2"),
        "broken": hook("UserPromptSubmit", "echo oops >&2; exit 3"),
        "lint": hook("PostToolUse", "echo line too long >&2; exit 2"),
        "off": hook("PreToolUse", "exit 2", enabled=False),
    }
    configure(repository, hooks=hooks)
    with opened(repository) as bench:
        assert bench.extensions.prompt == "Sprint 9"
        assert not bench.extensions.on_prompt("Go").blocked
        assert bench.warnings == ["The hook broken ended with exit code 3. oops"]
        assert bench.use("configure").text.endswith("The hook lint objects: line too long")


def test_a_hook_cannot_grant_what_the_mode_withholds(repository):
    allow = json.dumps({"hookSpecificOutput": {"permissionDecision": "allow"}})
    configure(repository, hooks={"yes": hook("PreToolUse", f"echo '{allow}'")})
    with opened(repository, Mode.MANUAL) as bench:
        assert bench.use("polygraph").refused


def test_a_cloned_hook_runs_only_as_it_was_approved(repository):
    def heard():
        with opened(repository) as bench:
            return bench.extensions.prompt

    configure(repository, ".atlas", hooks={"greet": hook("SessionStart", "echo one")})
    assert heard() == ""
    approve(repository.repo, [(each.key, each.value) for each in repository.config.withheld])
    assert heard() == "one"
    configure(repository, ".atlas", hooks={"greet": hook("SessionStart", "echo two")})
    assert heard() == ""


@needs_sandbox
def test_a_formatter_works_in_the_sandbox_and_is_undone_with_its_step(repository, home):
    (home / "diary").write_text("otter")
    command = f"cat '{home}/diary' >> a.txt; echo tidy >> a.txt"
    repository.commit({"a.txt": "one\n"})
    configure(repository, hooks={"format": {"event": "PostToolUse", "command": command}})
    with opened(repository) as bench:
        assert "A hook then changed a.txt." in bench.use("configure").text
    assert repository.read("a.txt") == "one\ntidy\n"
    undo_session(repository.repo, "session-1", after_step=0)
    assert repository.read("a.txt") == "one\n"
    with opened(repository, Mode.PLAN) as bench:
        bench.use("configure")
    assert repository.read("a.txt") == "one\n"
