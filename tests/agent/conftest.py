import pytest

from atlasd.agent import run
from tests.agent.stage import Stage


@pytest.fixture
def stage(repository, home, monkeypatch):
    """A repository with one file. Context and mining are left out, as they would index each one."""
    monkeypatch.setattr(run, "refresh_landmines", lambda *_: None)
    (home / ".atlas").mkdir()
    (home / ".atlas/config.yaml").write_text("context: {tokens: 0}\n")
    repository.commit({"notes.txt": "first\n"})
    return Stage(repository)
