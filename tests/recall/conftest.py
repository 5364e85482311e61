import pytest

from tests.recall.shop import Shop


@pytest.fixture
def shop(repository, monkeypatch, capsys):
    monkeypatch.chdir(repository.root)
    return Shop(repository, capsys)
