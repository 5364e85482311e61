import io
import shutil

import pytest

from atlasd.cli.main import run
from tests.builder import Result
from tests.muscle_memory.story import night, work
from tests.scripted_model import say


@pytest.fixture
def atlas(repository, monkeypatch, capsys):
    """Runs the command in-process, with no terminal."""

    def call(*args, code=0, where=repository):
        monkeypatch.chdir(where.root)
        monkeypatch.setattr("sys.stdin", io.StringIO())
        result = Result(run(list(map(str, args))), *capsys.readouterr())
        assert result.code == code, result
        return result

    return call


@pytest.fixture
def learned(repository, tmp_path_factory):
    """The repository with an active codemod that has two matches left. It is learned only once."""
    kept = tmp_path_factory.getbasetemp() / "learned"
    if kept.exists():
        shutil.copytree(kept, repository.root, dirs_exist_ok=True)
    else:
        work(repository)
        night(repository, judge=[say("ACCEPT")])
        repository.commit(message="Keep the codemod")
        shutil.copytree(repository.root, kept)
    return repository
