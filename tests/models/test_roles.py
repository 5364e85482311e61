"""Binding roles. Nothing here calls a model."""

import json

import pytest

from atlas_store.config import load_config
from atlas_store.config.approvals import approve
from atlas_store.config.schema import schema_of
from atlas_store.errors import UsageError
from atlasd.models import prices
from atlasd.models.asking import NoModelError
from atlasd.models.binding import Binding
from atlasd.models.keys import key_variables, masker
from atlasd.models.providers import PROVIDERS
from tests.models.asked import KEY

MINE = {"provider": "anthropic", "model": "mine", "api_key_env": "MY_KEY"}
THEIRS = {"provider": "openai-compatible", "model": "theirs", "base_url": "http://127.0.0.1/v1"}


def commit_roles(repository, **roles):
    repository.write({".atlas/models.yaml": json.dumps({"roles": roles})})


def approve_all(repository):
    withheld = load_config(repository.repo).withheld
    approve(repository.repo, [(each.key, each.value) for each in withheld])


def test_without_a_model_the_error_says_how_to_bind_one(bind, home):
    client = bind()

    with pytest.raises(NoModelError) as raised:
        client.info("weak")

    assert not client.has("weak")
    assert "ANTHROPIC_API_KEY" in raised.value.fix
    assert str(home / ".atlas/models.yaml") in raised.value.fix


def test_a_role_left_out_uses_editor_and_escalates_as_it_does(bind):
    client = bind(editor={**THEIRS, "escalate_to": "strong"}, strong=MINE)

    assert client.roles.binding("judge").model == "theirs"
    assert client.roles.binding("strong").model == "mine"
    assert [client.stronger(role) for role in ("judge", "strong")] == ["strong", None]


def test_a_key_whose_library_is_missing_says_what_to_install(bind, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    monkeypatch.setattr("atlasd.models.binding.find_spec", lambda _: None)

    with pytest.raises(NoModelError) as raised:
        bind().info("editor")

    assert ".[google]" in raised.value.fix


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"model": "m"}, "`provider`"),
        ({"provider": "ollama"}, "`model`"),
        ({"provider": "azure", "model": "m"}, "`base_url`"),
        ({**THEIRS, "base_url": "http://127.0.0.1:port/v1"}, "`base_url`"),
        ({**THEIRS, "price": {"input": 1}}, "price.output"),
        ({**THEIRS, "fallbacks": ["lokal"]}, "`lokal`, which has no model"),
    ],
)
def test_a_mistake_is_named(bind, settings, complaint):
    with pytest.raises(UsageError, match=complaint):
        bind(editor=settings).roles.chain("editor")


@pytest.mark.parametrize("key", [KEY, "gsk_0123456789abcdef"])
def test_a_key_pasted_in_place_of_its_variable_is_not_repeated(bind, key):
    with pytest.raises(UsageError) as raised:
        bind(editor={**THEIRS, "api_key_env": key}).info("editor")

    assert key not in repr(raised.value)


def test_the_repositorys_model_waits_for_approval_and_never_inherits_a_key(repository, bind):
    commit_roles(repository, editor=THEIRS)
    with pytest.raises(NoModelError, match="not approved"):
        bind(repository.repo).info("editor")
    assert bind(repository.repo, editor=MINE).roles.binding("editor").model == "mine"

    approve_all(repository)

    binding = bind(repository.repo, editor=MINE).roles.binding("editor")
    assert (binding.model, binding.key_variables) == ("theirs", ())


def test_a_role_with_one_unapproved_value_is_ignored_whole(repository, bind):
    commit_roles(repository, editor=THEIRS)
    approve_all(repository)
    commit_roles(repository, editor={**THEIRS, "base_url": "http://127.0.0.1/elsewhere"})

    binding = bind(repository.repo, editor=MINE).roles.binding("editor")

    assert (binding.name, binding.base_url) == ("anthropic/mine", None)


def test_a_layer_without_a_provider_adjusts_the_one_beneath(repository, bind):
    repository.write({".git/atlas/models.yaml": "roles: {editor: {model: other}}"})

    assert bind(repository.repo, editor=MINE).roles.binding("editor").name == "anthropic/other"


def test_named_keys_are_hidden_and_placeholders_are_not(bind, monkeypatch):
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    monkeypatch.setenv("OPENAI_API_KEY", "ollama")
    bind(editor=MINE)
    config = load_config(None)

    assert {"MY_KEY", "OPENAI_API_KEY"} <= key_variables(config)
    assert masker(config)(f"import ollama; {KEY}") == "import ollama; [hidden key]"


def test_the_schema_and_the_presets_name_the_same_providers():
    role = schema_of("models")["properties"]["roles"]["additionalProperties"]

    assert set(role["properties"]["provider"]["enum"]) == set(PROVIDERS)


@pytest.mark.parametrize("name", [name for name, each in PROVIDERS.items() if each.default_model])
def test_each_default_model_has_a_price(name):
    binding = Binding.of("editor", {"provider": name})

    assert prices.price_of(binding).output > 0
    assert prices.listed_context(binding) > 100_000


def test_the_worst_case_pays_for_writing_the_cache():
    binding = Binding.of("editor", {"provider": "anthropic"})

    assert prices.worst_case(binding, 1000, 0).usd > prices.price_of(binding).input / 1000
