import pytest

from atlasd.agent import run
from tests.agent.stage import Stage
from tests.builder import configure_user


@pytest.fixture
def stage(repository, home, monkeypatch):
    """A repository with one file. Context and mining are left out, as they would index each one."""
    monkeypatch.setattr(run, "refresh_landmines", lambda *_: None)
    configure_user(home, "context: {tokens: 0}\n")
    repository.commit({"notes.txt": "first\n"})
    return Stage(repository)
