import json

import pytest

from atlas_store.errors import UsageError
from atlasd.orchestrate.agents import find_agents

MINE = "---\ndescription: Migrates.\nrole: weak\ntools: read, bash\n---\nMigrate.\n"
LOOSE = "---\ndescription: Mine.\ntools: '*'\nread_only: false\n---\nFix what you find.\n"


def test_eleven_agents_ship_and_five_of_them_only_read():
    roster = find_agents(None)
    reading = {name for name, agent in roster.agents.items() if agent.read_only}
    assert (len(roster.agents), roster.mistakes) == (11, {})
    assert reading == {"review", "security", "research", "planner", "architect"}


def test_a_file_saved_on_windows_gives_the_same_agent(repository):
    messy = "\ufeff\r\n" + MINE.replace("tools: read", "Tools: READ").replace("\n", "\r\n")
    repository.write({".atlas/agents/clean.md": MINE, ".atlas/agents/Messy.MD": messy.encode()})
    for name in ("clean", "messy"):
        agent = find_agents(repository.repo).named(name)
        assert (agent.role, agent.tools) == ("weak", ("read", "bash"))
        assert agent.instructions == "Migrate."


def test_a_repository_cannot_loosen_a_shipped_agent_and_the_user_can(repository, home):
    repository.write({".atlas/agents/review.md": LOOSE})
    cloned = find_agents(repository.repo).named("review")
    assert (cloned.description, cloned.read_only) == ("Mine.", True)
    assert cloned.tools == find_agents(None).named("review").tools
    (home / ".atlas/agents").mkdir(parents=True)
    (home / ".atlas/agents/review.md").write_text(LOOSE)
    assert not find_agents(repository.repo).named("review").read_only


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MINE.replace("role: weak", "readonly: true"), "readonly"),
        (MINE.replace("Migrate.\n", ""), "no instructions"),
        ("Just words.", "no front matter"),
    ],
)
def test_a_faulty_file_is_not_passed_over_for_the_agent_that_it_replaces(home, text, cause):
    (home / ".atlas/agents").mkdir(parents=True)
    (home / ".atlas/agents/backend.md").write_text(text)
    with pytest.raises(UsageError, match=cause):
        find_agents(None).named("backend")


def test_a_link_out_of_the_repository_is_not_followed(repository, home):
    (home / "private.md").write_text(MINE)
    (repository.root / ".atlas/agents").mkdir(parents=True)
    (repository.root / ".atlas/agents/spy.md").symlink_to(home / "private.md")
    with pytest.raises(UsageError, match="link out of the repository"):
        find_agents(repository.repo).named("spy")


def test_a_new_agent_is_listed_and_shown_and_never_overwritten(atlas):
    codes = [atlas("agents", "new", name)[0] for name in ("sql", "sql", "../sql")]
    assert codes == [0, 2, 2]
    listed = json.loads(atlas("agents", "list", "--json")[1].out)["agents"]
    assert [each["origin"] for each in listed if each["name"] == "sql"] == ["repo"]
    assert "Say who this agent is" in atlas("agents", "show", "SQL")[1].out
    assert "judge (not bound" in atlas("agents", "show", "review")[1].out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run", "nobody", "x"], "There is no agent 'nobody'"),
        (["run", "docs", " "], "A task is empty"),
        (["delegate", "docs", "x", "test"], "has no task"),
        (["delegate", *["docs", "x"] * 9], "1 to 8 agents"),
        (["orchestrate", "x", "--agents", "docs"], "2 to 8 agents"),
        (["debate", "x", "--agents", "docs," * 6], "2 to 5 agents"),
        (["debate", "x", "--rounds", "5"], "1 to 4 rounds"),
    ],
)
def test_a_wrong_call_is_refused_before_a_session_begins(atlas, repository, words, cause):
    code, printed = atlas("agents", *words)
    assert (code, cause in printed.err) == (2, True)
    assert not (repository.root / ".git/atlas/sessions").exists()
