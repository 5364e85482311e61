import pytest

from atlas_miners.provenance.sessions import Turn, note_turns
from atlas_miners.provenance.why import explain
from atlas_store.errors import UsageError
from atlasd.cli.main import run
from atlasd.cli.why_json import as_json
from atlasd.why import ask_why
from tests.builder import Repository
from tests.outside_agent import Agent, explained, function, functions


@pytest.fixture
def first(repository):
    """A person's commit, and an agent's function on lines 6 to 10 that is not committed."""
    commit = repository.commit({"src/shop.py": functions("first", "last")}, "Open the \x1b[31mshop")
    Agent(repository).edit("src/shop.py", "def last", function("new") + "def last")
    return commit


def test_json_answers_for_a_range_from_any_folder(repository, first):
    nobody = dict.fromkeys(["evidence", "agent", "model", "fingerprint", "session", "record"])
    agent = {"agent": "claude-code", "model": "model-1", "session": "session-1", "record": 0}
    assert repository.atlas("why", "shop.py:5-6", "--json", cwd="src").json["lines"] == [
        {**nobody, "line": 5, "commit": first, "origin": "unknown"},
        {**nobody, **agent, "line": 6, "commit": None, "origin": "agent", "evidence": "recorded"},
    ]


def test_text_groups_runs_and_gives_history_where_there_is_no_record(repository, first):
    out = repository.atlas("why", "src/shop.py").out
    assert out.startswith("AGENT  wrote 4 of 12 lines in src/shop.py:1-15 (4 recorded)\n")
    assert "  6-9  claude-code, model-1\n" in out
    assert f"  1-4, 11-14  no agent provenance\n    commit    {first[:10]} by Test" in out
    assert "    session   session-1\n    cost      unknown\n" in out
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


def test_a_symbol_is_told_with_its_request_pull_request_and_scars_until_forgotten(
    repository, first
):
    turn = Turn("claude-code", "session-1", "1", 0, "Price\nnew orders", cost_usd=0.25, skill="tax")
    note_turns(repository.repo, [turn])
    repository.git("remote", "add", "origin", "git@github.com:shop/shop.git")
    commit = repository.commit(message="Price new orders (#12)")
    for n in range(3):
        text = repository.read("src/shop.py").replace("log_new(", f"log_new({n}, ")
        repository.commit({"src/shop.py": text}, "Hotfix: fix a crash")
    out = repository.atlas("why", "shop.py:new", cwd="src").out
    assert out.startswith("AGENT  wrote 2 of 4 lines in src/shop.py:6-9")
    assert "request   Price new orders\n    skill     tax\n    cost      $0.25 for" in out
    assert "#12 https://github.com/shop/shop/pull/12\n" in out
    assert "src/shop.py:6  new  3 hotfixes" in out

    assert repository.atlas("forget", "sess", "--json").json["excerpts"] == 1
    answer = as_json(ask_why(repository.repo, "new"))
    [record] = answer["records"]
    assert (record["request"], record["forgotten"], record["usd"]) == (None, True, 0.25)
    assert answer["commits"][commit]["pull_request"] == 12
    assert answer["lines"][0]["session"] == "session-1"


def test_the_whole_tree_is_summed_and_exported(repository, first, monkeypatch, capsys):
    commit = repository.commit()
    monkeypatch.chdir(repository.root)
    for args, expected in [
        (["--summary", "src"], "AGENT  wrote 4 of 12 lines in src (33.3%)"),
        (["--export", "agent-trace"], f'"revision": "{commit}"'),
        (["--export", "git-ai", "--dry-run"], "Would write 1 note"),
        (["--export", "git-ai", "--base", "HEAD"], "Wrote 0 notes"),
        (["--export", "git-ai"], "Wrote 1 note"),
    ]:
        assert run(["why", *args]) == 0
        assert expected in capsys.readouterr().out
    for wrong in (["why"], ["why", "--summary", "gone"], ["why", "a", "--dry-run"], ["forget"]):
        assert run(wrong) == 2
    assert run(["forget", "--all"]) == 2
    assert "Pass --yes" in capsys.readouterr().err


@pytest.mark.slow
def test_a_receipt_is_found_before_the_commit_and_after_it(repository, first):
    repository.atlas("receipts", "--only", "context_provenance", code=None)
    before = as_json(ask_why(repository.repo, "src/shop.py:6"))["uncommitted_receipt"]
    commit = repository.commit()
    assert (
        as_json(ask_why(repository.repo, "src/shop.py:6"))["commits"][commit]["receipt"] == before
    )
    assert before["verdict"] == "unchecked"
