import signal

import pytest

from atlasd.cli.main import run as run_atlas
from tests.agent.conftest import stage  # noqa: F401
from tests.orchestrate.team.crew import Crew


@pytest.fixture
def crew(stage):  # noqa: F811
    return Crew(stage.repository)


@pytest.fixture
def atlas(repository, monkeypatch, capsys):
    """The command in this process. Gives the exit code and the output."""
    monkeypatch.chdir(repository.root)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    return lambda *args: (run_atlas(list(args)), capsys.readouterr())
