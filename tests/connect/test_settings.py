import json
import shlex
import tomllib

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from atlas_store.errors import UsageError
from atlasd.cli.commands.connect import command
from atlasd.connect import json_text
from atlasd.connect.agents import AGENTS
from atlasd.connect.connections import connection_of
from atlasd.connect.planning import plan_connection, plan_removal
from atlasd.health.agents import check_agents
from tests.builder import Repository, run

THEIR_JSON = """\ufeff{
\t// Ours.
\t"permissions": {"allow": ["Bash(ls:*)", "é"]},
\t"mcpServers": {"atlas": {"command": "npx", "args": ["a-database"]}},
\t"hooks": {"Stop": [{"hooks": [{"command": "say done"}]}], "stop": [{"command": "say done"}]},
\t"version": 1 /* for now */
}
""".replace("\n", "\r\n")
THEIR_TOML = '# Ours.\nmodel = "m"  # for now\n\n[mcp_servers.docs]\ncommand = "docs"\n'
FILES = {
    "claude-code": {".claude/settings.local.json": THEIR_JSON},
    "codex": {".codex/hooks.json": THEIR_JSON, ".codex/config.toml": THEIR_TOML},
    "cursor": {".cursor/hooks.json": THEIR_JSON, ".cursor/mcp.json": THEIR_JSON},
    "gemini": {".gemini/settings.json": THEIR_JSON},
}
every_agent = pytest.mark.parametrize("name", AGENTS)


@pytest.fixture(autouse=True)
def _no_other_homes(monkeypatch):
    for agent in AGENTS.values():
        monkeypatch.delenv(agent.home_variable or "", raising=False)


def connect(repository, name, polygraph=False):
    changes = plan_connection(repository.repo, AGENTS[name], polygraph=polygraph)
    return [change.apply() or change for change in changes]


def undo(repository, name):
    for change in plan_removal(repository.repo, AGENTS[name]):
        change.apply()


def state(repository, name):
    return connection_of(repository.repo, AGENTS[name])


def snapshot(repository, home):
    files = [*repository.root.rglob("*"), *home.rglob("*")]
    kept = [e for e in files if ".git" not in e.parts or e.name == "exclude"]
    return {each: each.is_file() and each.read_bytes() for each in kept}


@every_agent
@pytest.mark.parametrize("has_settings", [False, True])
def test_connecting_is_unseen_by_git_and_undoing_restores_every_byte(
    repository, home, name, has_settings
):
    repository.write(FILES[name] if has_settings else {})
    before = snapshot(repository, home)
    connect(repository, name)
    assert state(repository, name).connected and not state(repository, name).problem
    assert repository.git("status", "--porcelain") == ""
    assert connect(repository, name) == []
    undo(repository, name)
    assert snapshot(repository, home) == before


def test_other_settings_stay_and_a_server_of_the_same_name_too(repository):
    repository.write({**FILES["gemini"], **FILES["codex"]})
    connect(repository, "gemini")
    connect(repository, "codex")
    text = repository.read(".gemini/settings.json")
    settings = json_text.parse(text[1:])
    assert list(settings["mcpServers"]) == ["atlas", "atlas-repo"]
    assert settings["hooks"]["AfterTool"][0]["hooks"][0]["timeout"] == 30_000
    assert "// Ours.\r\n" in text and "\n" not in text.replace("\r\n", "")
    assert repository.read(".codex/config.toml").startswith(THEIR_TOML)
    assert list(tomllib.loads(repository.read(".codex/config.toml"))["mcp_servers"])[1] == "atlas"


def test_what_the_user_adds_later_outlives_the_undo(repository):
    connect(repository, "claude-code")
    settings = json.loads(repository.read(name := ".claude/settings.local.json"))
    settings["hooks"]["Stop"][0]["hooks"].append({"command": "say done"})
    repository.write({name: json.dumps(settings)})
    undo(repository, "claude-code")
    assert json.loads(repository.read(name)) == {
        "hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}
    }


def test_a_hook_entered_by_hand_is_replaced_and_not_doubled(repository):
    by_hand = {"hooks": {"PreToolUse": [{"hooks": [{"command": "atlas hook claude-code"}]}]}}
    repository.write({(name := ".claude/settings.local.json"): json.dumps(by_hand)})
    connect(repository, "claude-code", polygraph=True)
    assert len(json.loads(repository.read(name))["hooks"]["PreToolUse"]) == 1
    assert state(repository, "claude-code").polygraph


def test_committed_settings_are_left_alone_for_the_users_own(repository, home, tmp_path):
    other = Repository.create(tmp_path / "other")
    for each in (repository, other):
        each.commit({".gemini/settings.json": "{}"})
        connect(each, "gemini")
    assert repository.git("status", "--porcelain") == ""
    assert state(repository, "gemini").settings == home / ".gemini/settings.json"
    undo(repository, "gemini")
    assert not state(repository, "gemini").connected
    assert state(other, "gemini").connected and not state(other, "gemini").problem
    undo(other, "gemini")
    assert not (home / ".gemini").exists()


def test_a_link_that_a_clone_brought_is_not_written_through(repository, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (repository.root / ".cursor").symlink_to(elsewhere)
    connect(repository, "cursor")
    assert state(repository, "cursor").connected and not list(elsewhere.iterdir())


@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini"])
def test_undoing_one_worktree_leaves_another_whole(repository, tmp_path, name):
    repository.commit()
    linked = repository.worktree(tmp_path / "linked")
    connect(repository, name)
    connect(linked, name)
    undo(linked, name)
    assert state(repository, name).connected and not state(repository, name).problem
    assert repository.git("status", "--porcelain") == ""
    undo(repository, name)
    assert not (repository.root / AGENTS[name].folder).exists()


@pytest.mark.parametrize("text", ["{", "[]", '{"hooks": []}', '{"hooks": {"stop": 1}}', b"\xff"])
def test_settings_that_make_no_sense_are_refused(repository, text):
    repository.write({".cursor/hooks.json": text})
    with pytest.raises(UsageError, match=r"hooks\.json cannot be used"):
        connect(repository, "cursor")


def test_doctor_sees_that_atlas_has_moved_and_gemini_is_not_blocked_by_it(repository):
    connect(repository, "gemini")
    settings = json.loads(repository.read(name := ".gemini/settings.json"))
    hook = settings["hooks"]["BeforeTool"][0]["hooks"][0]
    hook["command"] = hook["command"].replace(shlex.split(hook["command"])[0], "/gone/python")
    repository.write({name: json.dumps(settings)})
    [finding] = [each for each in check_agents(repository.repo) if each.name == "gemini"]
    assert finding.status == "warn" and "/gone/python" in finding.detail
    assert run("sh", "-c", hook["command"], cwd=repository.root).code == 0


def test_the_command_shows_the_change_and_makes_it_only_when_told(repository, monkeypatch):
    monkeypatch.chdir(repository.root)
    assert "hook codex" in CliRunner().invoke(command, ["codex", "--dry-run"]).output
    refused = CliRunner().invoke(command, ["codex"])
    assert "hook codex" in refused.output and "--yes" in refused.exception.fix
    assert not (repository.root / ".codex").exists()
    made = json.loads(CliRunner().invoke(command, ["codex", "--yes", "--json"]).stdout)
    assert made["connection"]["connected"] and len(made["files"]) == 3


@pytest.mark.slow
def test_the_entered_hook_runs_and_status_init_and_uninstall_know_of_it(repository):
    repository.commit({"a.py": "a = 1\n"})
    repository.atlas("connect", "codex", "--yes")
    [group] = json.loads(repository.read(".codex/hooks.json"))["hooks"]["UserPromptSubmit"]
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Hello"}
    run("sh", "-c", group["hooks"][0]["command"], cwd=repository.root, stdin=json.dumps(event))
    assert "connected; last request" in repository.atlas("status", code=None).out
    assert "Connected agents: codex" in repository.atlas("init", "--yes").out
    assert "Disconnected Codex" in repository.atlas("uninstall").out
    assert not (repository.root / ".codex").exists()


_VALUES = st.recursive(
    st.none() | st.integers(2, 4) | st.sampled_from(["//", '"', "/*", ",]"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)
_OBJECTS = st.dictionaries(st.sampled_from("abc"), _VALUES)


@given(_OBJECTS, _OBJECTS, st.sampled_from([None, 2]))
def test_rewritten_json_means_what_is_wanted_and_keeps_its_comments(present, wanted, indent):
    text = json.dumps(present, indent=indent)
    result = json_text.rewritten(f"{{ // first\n{text[1:-1]} // last\n}}", wanted)
    assert json_text.parse(result) == wanted
    assert "// first" in result and "// last" in result
