import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from atlas_miners.provenance.edits import edits_of
from atlas_miners.provenance.exemplars import exemplars
from atlas_miners.provenance.sessions import turn_of
from atlas_miners.scars.known import remember
from atlas_miners.scars.landmine import Landmine, Scar
from atlas_store.errors import UsageError
from atlas_store.ledger import open_ledger
from atlasd.hooks import AGENTS
from atlasd.hooks.agents.dialects import DIALECTS
from tests.hooks.speakers import Speaker, is_denial, send
from tests.outside_agent import agent_lines

CART = "def fee(total):\n    if total > 50:\n        return 0\n    return 7\n\n\nNAME = 'cart'\n"
OLD, NEW = "    if total > 50:", "    if total >= 50:"
every_agent = pytest.mark.parametrize("name", AGENTS)


@pytest.fixture
def shop(repository):
    repository.commit({"cart.py": CART, "pay/rates.py": "rate = 1\n"})
    scar = Scar("a" * 40, "fix", "2026-01-02", "Test", "Fix the fee at zero", None)
    blobs = {"cart.py": repository.git("rev-parse", "HEAD:cart.py")}
    remember(repository.repo, [Landmine("cart.py", "fee", 1, 4, 1.0, 2, (scar,), ())], blobs)
    repository.write({".atlas/policies.yaml": 'trust: {caps: {"pay/": T0}}'})
    return repository


def last_turn(repository):
    with open_ledger(repository.repo) as ledger:
        [edit] = edits_of(ledger, "cart.py")
        return edit.author, turn_of(ledger, edit)


def test_every_agent_has_a_dialect():
    assert tuple(DIALECTS) == AGENTS


@every_agent
def test_edits_and_shell_edits_are_recorded_with_exemplars(shop, name):
    agent = Speaker(name, shop)
    agent.edit("cart.py", OLD, NEW)
    agent.shell("echo 'LIMIT = 50' >> cart.py")
    assert agent_lines(shop, "cart.py") == [NEW, "LIMIT = 50"]
    with open_ledger(shop.repo) as ledger:
        kept = list(exemplars(ledger))
    assert [each.author.agent for each in kept] == [name, name]
    assert (CART.encode(), CART.replace(OLD, NEW).encode()) in [e.texts(shop.repo) for e in kept]


@every_agent
def test_a_path_at_t0_may_be_read_and_not_written(shop, name):
    agent = Speaker(name, shop)
    assert "only propose" in agent.edit("pay/rates.py", "rate = 1", "rate = 2")
    assert "only propose" in agent.shell("echo 'rate = 3' > pay/rates.py")
    assert "only propose" not in agent.read("pay/rates.py")
    assert shop.read("pay/rates.py") == "rate = 1\n"


@every_agent
def test_a_landmine_is_told_once_on_reading_and_once_at_the_edit(shop, name):
    agent = Speaker(name, shop)
    assert "Fix the fee at zero" in agent.read("cart.py")
    assert "landmine" not in agent.read("cart.py")
    assert "landmine" not in agent.edit("cart.py", "NAME = 'cart'", "NAME = 'basket'")
    assert "this edit changes a landmine" in agent.edit("cart.py", OLD, NEW)
    assert "landmine" not in agent.edit("cart.py", "    return 7", "    return 8")


def test_a_landmine_is_followed_to_where_its_lines_now_are(shop):
    shop.write({"cart.py": ("import os\nimport re\n" + CART).replace("\n", "\r\n")})
    agent = Speaker("claude-code", shop)
    assert "landmine" not in agent.edit("cart.py", "import re", "import sys")
    assert "cart.py:3  fee" in agent.edit("cart.py", OLD, NEW)


def test_a_link_or_a_notebook_does_not_lead_around_t0(shop):
    (shop.root / "alias.py").symlink_to("pay/rates.py")
    agent = Speaker("claude-code", shop)
    assert "only propose" in agent.edit("alias.py", "1", "2")
    assert "only propose" in agent.use("NotebookEdit", {"notebook_path": "pay/a.ipynb"})


def test_an_agent_may_not_edit_the_settings_that_would_lift_a_cap(shop, home):
    agent = Speaker("claude-code", shop)
    for file in (".git/atlas/policies.yaml", str(home / ".atlas/policies.yaml")):
        assert "only the user" in agent.use("Write", {"file_path": file, "content": "trust: {}"})
    assert "only the user" in agent.shell("echo 'trust: {}' > .git/atlas/policies.yaml")
    assert not (shop.root / ".git/atlas/policies.yaml").exists()


def test_a_command_that_turns_out_to_write_at_t0_is_told_so(shop):
    said = Speaker("codex", shop).shell("echo 'rate = 9' | dd of=pay/rates.py")
    assert "that command changed pay/rates.py" in said


def test_a_mistake_in_the_policy_is_reported_and_the_edit_still_recorded(shop, capsys):
    shop.write({".atlas/policies.yaml": "trust: [oops"})
    Speaker("gemini", shop).edit("cart.py", OLD, NEW)
    assert last_turn(shop)[0].agent == "gemini"
    assert "policies.yaml" in capsys.readouterr().err


def test_a_patch_is_recorded_file_by_file_and_moved_lines_are_not_the_agents(shop):
    def effect():
        (shop.root / "cart.py").unlink()
        shop.write({"fees.py": CART.replace(OLD, NEW), "new.py": "fresh = 1\n"})

    move = f"*** Update File: cart.py\n*** Move to: fees.py\n@@ def fee(total):\n-{OLD}\n+{NEW}"
    Speaker("codex", shop).patch(f"{move}\n*** Add File: new.py\n+fresh = 1", effect)
    assert agent_lines(shop, "fees.py") + agent_lines(shop, "new.py") == [NEW, "fresh = 1"]


def replies(name):
    """One reply in each agent's transcript, written twice as they do."""
    now = {"timestamp": datetime.now(UTC).isoformat()}
    if name == "codex":
        used = {"input_tokens": 30, "cached_input_tokens": 20, "output_tokens": 5}
        info = {"last_token_usage": used, "total_token_usage": {"total_tokens": 35}}
        count = {**now, "payload": {"type": "token_count", "info": info}}
        return [
            count,
            count,
            {**now, "payload": {"type": "reasoning", "summary": [{"text": "Hm"}]}},
        ]
    if name == "gemini":
        line = {
            "id": "m",
            "type": "gemini",
            "model": "model-1",
            "thoughts": [{"description": "Hm"}],
        }
        return [{**now, **line, "tokens": {"input": 30, "cached": 20, "output": 5}}] * 2
    used = {"input_tokens": 10, "cache_read_input_tokens": 20, "output_tokens": 5}
    message = {"id": "m", "model": "model-1", "usage": used}
    return [{**now, "message": {**message, "content": [e]}} for e in ({"thinking": "Hm"}, {})]


@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini"])
def test_why_gets_the_request_the_reasoning_the_model_and_the_tokens(shop, name):
    agent = Speaker(name, shop)
    agent.send(agent.request, prompt="Make 50 free")
    agent.note(*replies(name), "not an object", {"message": 7})
    agent.edit("cart.py", OLD, NEW)
    assert agent.send(agent.end) == {}
    author, turn = last_turn(shop)
    assert (author.model, turn.request, turn.reasoning) == ("model-1", "Make 50 free", "Hm")
    assert (turn.input_tokens, turn.cached_tokens, turn.output_tokens) == (10, 20, 5)


def test_cursor_gives_its_last_thought_before_the_edit_and_no_tokens(shop):
    agent = Speaker("cursor", shop)
    assert agent.send(agent.request, prompt="Make 50 free") == {"continue": True}
    agent.send("afterAgentThought", text="It must be inclusive")
    agent.edit("cart.py", OLD, NEW)
    agent.send("afterAgentThought", text="Now to sum up")
    agent.send(agent.end, status="completed")
    _, turn = last_turn(shop)
    assert (turn.reasoning, turn.output_tokens) == ("It must be inclusive", None)


def test_cursor_gets_json_that_approves_nothing_even_when_the_hook_fails(shop):
    assert Speaker("cursor", shop).shell("true") == "[{}, {}]"
    assert shop.atlas("hook", "cursor", stdin="{").json == {}


def test_a_hook_in_the_users_settings_leaves_other_repositories_alone(shop):
    Speaker("codex", shop, "--within=/another/.git").edit("cart.py", OLD, NEW)
    ours = Speaker("codex", shop, f"--within={shop.repo.common_dir}")
    ours.edit("cart.py", "    return 7", "    return rate_of(total)")
    assert agent_lines(shop, "cart.py") == ["    return rate_of(total)"]


_ODD = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.sampled_from(["", "cart.py", "\0", "\ud800", "'"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("a"), inner),
    max_leaves=3,
)
_INPUT_KEYS = ("file_path", "content", "old_string", "new_string", "edits", "command", "dir_path")
_INPUTS = st.fixed_dictionaries(dict.fromkeys(_INPUT_KEYS, st.just("x") | _ODD))
_EVENT_KEYS = ("session_id", "cwd", "transcript_path", "model", "prompt", "tool_input", "agent_id")


@settings(suppress_health_check=list(HealthCheck))
@given(st.sampled_from(AGENTS), st.data())
def test_no_odd_event_is_denied_or_taken_for_a_bug(repository, monkeypatch, name, data):
    monkeypatch.chdir(repository.root)
    event = {
        "session_id": "s",
        "hook_event_name": data.draw(st.sampled_from(list(DIALECTS[name].events))),
        "tool_name": data.draw(st.sampled_from(list(DIALECTS[name].tools))),
        "tool_input": data.draw(_INPUTS),
        **data.draw(st.dictionaries(st.sampled_from(_EVENT_KEYS), _ODD, max_size=2)),
    }
    with suppress(UsageError):
        assert not is_denial(send(name, event))


@pytest.mark.slow
def test_survivors_are_handed_over_once_a_turn_and_never_twice(shop):
    test = "from cart import fee\n\n\ndef test_fee():\n    assert fee(99) == 0\n"
    shop.commit({"test_cart.py": test, "pyproject.toml": "[project]\nname = 'shop'\n"})
    shop.add_venv()
    agent = Speaker("cursor", shop, "--polygraph")
    agent.send(agent.request, prompt="Make 50 free")
    assert agent.send(agent.end) == {}
    agent.edit("cart.py", OLD, NEW)
    assert agent.send(agent.end, status="aborted") == {}
    handed = agent.send(agent.end)["followup_message"]
    assert "cart.py:2" in handed and f"+{OLD}" in handed

    agent.send(agent.request, prompt=handed)
    agent.edit("cart.py", "    return 7", "    return 8")
    assert agent.send(agent.end) == {}

    agent.send(agent.request, prompt="Charge more")
    agent.edit("cart.py", "    return 8", "    return 9")
    later = json.dumps(agent.send(agent.end))
    assert "cart.py:4" in later and "cart.py:2" not in later
