import pytest

from atlasd.cli.main import run


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("a.py --base main", "PATH and --base do not go together"),
        ("--shard 1/2 --engine mutmut", "--engine mutmut and --shard do not go together"),
        ("--import a.json --budget 5", "--import and --budget do not go together"),
        ("merge a.json --json --format sarif", "--json and --format do not go together"),
        ("--shard 0/2", "I from 1 to N"),
        ("--shard 3/2", "I from 1 to N"),
        ("--scheduler=", "address is empty"),
        ("--budget nan", "--budget"),
        ("--format github merge", "Missing argument"),
        ("./merge", "There is no file or folder merge"),
    ],
)
def test_a_wrong_call_is_refused_with_its_cause(repository, monkeypatch, capfd, words, complaint):
    monkeypatch.chdir(repository.root)
    assert run(["polygraph", *words.split()]) == 2
    assert complaint in capfd.readouterr().err
