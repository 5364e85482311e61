import pytest

from tests.agent_loop.stage import Stage


@pytest.fixture
def stage(repository, home):
    """A repository with one file. Building a context is left out, as it would index each one."""
    (home / ".atlas").mkdir()
    (home / ".atlas/config.yaml").write_text("context: {tokens: 0}\n")
    repository.commit({"notes.txt": "first\n"})
    return Stage(repository)
