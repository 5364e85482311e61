import json

import pytest

from atlas_store.config import load_config
from atlasd.models.client import Client
from tests.scripted_model import ModelServer


@pytest.fixture(autouse=True)
def no_cloud_metadata(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def spare():
    with ModelServer() as running:
        yield running


@pytest.fixture
def pauses():
    """The seconds that a client would have waited."""
    return []


@pytest.fixture
def bind(home, pauses):
    """Writes the user's roles, unprobed unless they say otherwise, and opens a client on them."""

    def opened(repo=None, clock=lambda: 0.0, **roles):
        roles = {name: {"probe": False, **settings} for name, settings in roles.items()}
        (home / ".atlas").mkdir(exist_ok=True)
        (home / ".atlas/models.yaml").write_text(json.dumps({"roles": roles}))
        config = load_config(repo)
        return Client(repo, config, clock=clock, wait=lambda _, seconds: pauses.append(seconds))

    return opened
