import json

import pytest
from click.testing import CliRunner

from atlasd.cli.commands.models import command
from atlasd.cli.main import completed
from atlasd.health.models import check_models
from tests.models.asked import KEY
from tests.scripted_model import Status, call, say


@pytest.fixture
def models(repository, monkeypatch):
    monkeypatch.chdir(repository.root)

    def run(*args, code=0):
        done = CliRunner().invoke(completed(command), args, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return json.loads(done.stdout) if "--json" in args else done.output

    return run


def test_without_a_model_roles_says_how_to_bind_one(models, repository):
    assert "Export a key" in models("roles")
    assert models("roles", "--json")["roles"] == []
    assert [each.status for each in check_models(repository.repo)] == ["ok"]


def test_list_says_which_keys_are_set_and_shows_none(models, monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", KEY)

    shown = models("list") + models("roles")

    assert "GROQ_API_KEY (set)" in shown
    assert "$GROQ_API_KEY" in shown
    assert KEY not in shown


def test_list_takes_models_from_the_price_list_or_from_the_users_server(models, server, home):
    server.bind(home / ".atlas")
    server.pages["/v1/models"] = {"data": [{"id": "one"}]}

    assert "claude-sonnet-5-5" in models("list", "anthropic")
    assert models("list", "openai-compatible", "--json")["models"][0]["model"] == "one"


def test_each_model_is_tried_without_its_fallbacks(models, bind, server, spare, repository):
    bind(
        editor=server.role(model="gone", fallbacks=["good"]),
        good=spare.role(probe=True),
        mute=spare.role(model="mute"),
    )
    server.steps.append(Status(404, "no such model"))
    spare.steps.append(call("read", path="notes.txt"))

    results = models("test", "--json", code=1)["results"]

    assert [each["status"] for each in results] == ["failed", "ok", "no-tools"]
    assert "no such model" in results[0]["detail"]
    assert results[1]["usd"] is None
    assert results[1]["fingerprint"] in models("roles")


@pytest.mark.slow
def test_probe_takes_the_fingerprint_again(models, server, home):
    server.bind(home / ".atlas")
    before = models("test", "--json", code=1)["results"][0]["fingerprint"]
    server.chat = lambda _: say("Something else.")

    assert f"was {before} and is" in models("test", "--probe", code=1)


def test_doctor_warns_of_a_missing_key_and_calls_nothing(server, home, repository):
    server.bind(home / ".atlas", api_key_env="UNSET_KEY")

    (finding,) = check_models(repository.repo)

    assert (finding.status, "UNSET_KEY" in finding.detail) == ("warn", True)
    assert not server.received
