import pytest

from atlas_store.config import Layer
from atlasd.edits import Decision, Mode
from tests.agent.extensions.bench import Person, configure, opened


@pytest.fixture
def person():
    return Person()


@pytest.fixture
def use(repository, person):
    with opened(repository, Mode.BYPASS, person) as bench:
        yield lambda **arguments: bench.use("configure", **arguments)


def test_a_change_is_put_in_plain_words_and_saved_for_this_clone(repository, person, use):
    assert not use(set={"context.tokens": "8000", "daemon": {"nightly_at": "04:30"}}).failed
    [request] = person.requests
    assert request.detail.startswith("Change context.tokens from 4000 to 8000. The most that")
    assert (request.title, request.scope) == ("Change Atlas's settings in this clone", None)
    assert repository.config["daemon"]["nightly_at"] == "04:30"
    assert repository.config.origins["context", "tokens"] is Layer.LOCAL
    assert "context.tokens = 8000" in use(show="context").text
    assert not use(set={"context.tokens": None}).failed
    assert repository.config["context"]["tokens"] == 4000


def test_a_new_provider_inherits_no_address_or_key_of_the_old(repository, person, use):
    old = '{provider: vllm, model: a, base_url: "http://gpu.invalid/v1", api_key_env: GPU_KEY}'
    repository.write({".git/atlas/models.yaml": f"# Mine\nroles:\n  weak: {old}\n"})
    assert not use(set={"roles.weak": {"provider": "anthropic", "model": "b"}}).failed
    assert repository.config["roles"]["weak"] == {"provider": "anthropic", "model": "b"}
    assert "will send your code to anthropic" in person.requests[0].notes[0]
    assert "# Mine" in repository.read(".git/atlas/models.yaml")


@pytest.mark.parametrize(
    "wanted",
    [
        {"sandbox.enabled": False},
        {"sandbox": {"network": True}},
        {"sandbox": None},
        {"careful.level": 3},
        {"index.exclude": ["cart.py"]},
        {"index.max_file_bytes": 1},
        {"careful.block": None},
        {"agent.mode": "bypass"},
        {"agent.max_cost": 500},
        {"agent.verify": False},
        {"agent.disabled_tools": []},
        {"hooks.mine.command": "true"},
        {"mcp.mine.read_only": ["*"]},
        {'projects.".".commands.test': "true"},
        {"roles.editor.api_key_env": "HOME"},
        {"roles.editor.price.input": 0},
        {
            "roles.editor": {
                "provider": "vllm",
                "model": "a",
                "base_url": "http://localhost.invalid",
            }
        },
        {"context.tokens": 100, "sandbox.write": ["/"]},
    ],
    ids=str,
)
def test_nothing_is_loosened_and_the_user_is_not_even_asked(repository, person, use, wanted):
    configure(repository, agent={"disabled_tools": ["web_fetch"]})
    repository.write({".git/atlas/policies.yaml": "careful: {block: true}\n"})
    before = repository.config.values
    outcome = use(set=wanted)
    assert outcome.refused or "Nothing to change" in outcome.text
    assert (repository.config.values, person.requests) == (before, [])


def test_policy_can_be_tightened(repository, use):
    wanted = {"careful.level": 1, "agent.mode": "plan", "agent.disabled_tools": ["bash"]}
    assert not use(set=wanted).failed
    assert (repository.config["careful"]["level"], repository.config["agent"]["mode"]) == (
        1,
        "plan",
    )


def test_what_tightens_here_but_would_loosen_elsewhere_is_refused(repository, use):
    configure(repository, agent={"max_cost": 50})
    assert use(set={"agent.max_cost": 20}, scope="user").refused
    assert "still 50" in use(set={"agent.max_cost": 2}, scope="user").text


@pytest.mark.parametrize(
    ("wanted", "complaint"),
    [
        ({"context.token": 5}, "Did you mean `tokens`"),
        ({"context.tokens": "many"}, "must be a whole number"),
        ({"agent.mode": "wild"}, "must be one of"),
        ({"roles.weak.provider": "ollama"}, "Also set roles.weak.model"),
    ],
)
def test_the_schema_is_checked_before_the_user_is_asked(person, use, wanted, complaint):
    assert complaint in use(set=wanted).text
    assert not person.requests


@pytest.mark.parametrize(
    ("mode", "someone"),
    [(Mode.BYPASS, None), (Mode.BYPASS, Person(Decision.DENY)), (Mode.PLAN, Person())],
)
def test_without_a_yes_or_in_plan_mode_nothing_changes(repository, mode, someone):
    with opened(repository, mode, someone) as bench:
        assert bench.use("configure", set={"context.tokens": 1}).refused
    assert repository.config["context"]["tokens"] == 4000
