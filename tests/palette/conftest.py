import signal

import pytest

from atlasd.cli.main import run
from tests.builder import Result


@pytest.fixture
def g(repository, monkeypatch, capfd):
    """`atlas g` in this process, where it need not import everything again."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def call(*args, code=0, root=repository.root):
        monkeypatch.chdir(root)
        result = Result(run(["g", *args]), *capfd.readouterr())
        assert result.code == code, result
        return result

    return call
