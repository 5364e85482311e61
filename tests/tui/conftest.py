import pytest

from atlasd.agent import run
from tests.scripted_model import ModelServer


@pytest.fixture
def model(repository, home, monkeypatch):
    """A scripted editor for a repository of one file, with no context, mining or verification."""
    monkeypatch.setattr(run, "refresh_landmines", lambda *_: None)
    repository.commit({"notes.txt": "first\n"})
    with ModelServer() as server:
        server.bind(home / ".atlas")
        (home / ".atlas/config.yaml").write_text("context: {tokens: 0}\nagent: {verify: false}\n")
        yield server
