import pytest

from atlas_miners.provenance.why import explain
from atlas_store.errors import UsageError
from tests.agent import Agent, explained, function, functions
from tests.builder import Repository


@pytest.fixture
def first(repository):
    """A person's commit, and an agent's function on lines 6 to 10 that is not committed."""
    commit = repository.commit({"src/shop.py": functions("first", "last")}, "Open the \x1b[31mshop")
    Agent(repository).edit("src/shop.py", "def last", function("new") + "def last")
    return commit


def test_json_answers_for_a_range_from_any_folder(repository, first):
    nobody = dict.fromkeys(["evidence", "agent", "model", "fingerprint", "session"])
    agent = {"agent": "claude-code", "model": "model-1", "session": "session-1"}
    assert repository.atlas("why", "shop.py:5-6", "--json", cwd="src").json["lines"] == [
        {**nobody, "line": 5, "commit": first, "origin": "unknown"},
        {**nobody, **agent, "line": 6, "commit": None, "origin": "agent", "evidence": "recorded"},
    ]


def test_text_groups_runs_and_gives_history_where_there_is_no_record(repository, first):
    out = repository.atlas("why", "src/shop.py").out
    assert out.startswith("AGENT  wrote 5 of 15 lines in src/shop.py:1-15\n")
    assert "  6-9  claude-code, model-1, session session-1\n" in out
    assert f"  1-4  no agent provenance\n       {first[:10]} by Test" in out
    assert "not committed yet" in out
    assert "Open the \\x1b[31mshop" in out


def test_the_edge_of_a_shallow_clone_is_not_passed_off_as_the_origin(repository, first, tmp_path):
    repository.commit()
    out = repository.clone(tmp_path / "clone", "--depth=1").atlas("why", "src/shop.py:1").out
    assert out.startswith("UNKNOWN  no agent provenance for src/shop.py:1\n")
    assert "or earlier: this clone is shallow" in out


def test_a_staged_rename_and_the_users_blame_settings_change_nothing(repository, first):
    repository.git("config", "blame.ignoreRevsFile", "missing")
    repository.git("mv", "src/shop.py", "store:1")
    lines = explained(repository, "store:1")
    assert (lines[0].commit.id, lines[5].edit.author.model) == (first, "model-1")


def test_a_new_file_has_no_commit_whether_staged_or_empty(repository, first):
    repository.write({"staged.py": "x = 1\n", "empty.py": ""})
    repository.git("add", "staged.py")
    assert [line.commit for line in explained(repository, "staged.py")] == [None]
    assert explained(repository, "empty.py") == ()


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("a.py:0", "no line 0"),
        ("a.py:2-1", "no range"),
        ("a.py:3", "has no line 3"),
        ("a.py:x", "no file"),
        ("logo.png", "binary"),
        (".", "folder"),
        ("../outside.py", "outside"),
    ],
)
def test_a_wrong_target_is_explained(repository, monkeypatch, target, cause):
    repository.write({"a.py": "x\ny\n", "logo.png": b"\0"})
    monkeypatch.chdir(repository.root)
    with pytest.raises(UsageError, match=cause):
        explain(repository.repo, target)


def test_a_file_in_a_nested_repository_is_answered_from_there(repository):
    inner = Repository.create(repository.root / "vendor/inner")
    Agent(inner).write("new.py", function("new"))
    commit = inner.commit()
    line = explained(repository, "vendor/inner/new.py")[0]
    assert (line.commit.id, line.edit.author.model) == (commit, "model-1")
