import io
import json
import shutil

import pytest

from atlas_miners.codemods.states import Status, record_state
from atlasd.cli.main import run
from tests.builder import Result, Terminal, configure_user
from tests.codemods import PLAIN_ASSERTS, framed

OLD, NEW = (framed("py", *side) for side in zip(*PLAIN_ASSERTS, strict=True))
REST = {
    "a/one.py": "self.assertEqual(x, 1)\nself.assertEqual(y, 2)\n",
    "two.py": "self.assertEqual(z, 3)\n",
}
FILE = ".atlas/codemods/plain.yaml"


@pytest.fixture
def atlas(repository, monkeypatch, capsys):
    """Runs the command in-process. With `typed`, a user answers its questions."""
    monkeypatch.chdir(repository.root)

    def call(*args, code=0, typed=None):
        monkeypatch.setattr("sys.stdin", io.StringIO() if typed is None else Terminal(typed))
        result = Result(run(list(args)), *capsys.readouterr())
        assert result.code == code, result
        return result

    repository.commit({"shown.py": OLD, **REST})
    repository.write({"shown.py": NEW})
    return call


@pytest.fixture
def compiled(atlas):
    return atlas("compile", "--from-worktree", "--name", "plain", "--yes", "--json").json


def test_three_edits_become_a_codemod_that_does_the_rest_and_can_be_undone(
    repository, atlas, compiled
):
    assert (compiled["name"], compiled["status"], compiled["matches"]) == ("plain", "active", 3)
    assert "+ assert z == 3" in atlas("do", "plain", "--dry-run").out
    assert "two.py:1: " in atlas("do", "plain", "--check", code=1).out
    assert "Pass --yes" in atlas("do", "plain", code=2).err
    assert repository.read("two.py") == REST["two.py"]

    assert "rewrote 3 matches in 2 files" in atlas("do", "plain", "--yes").out

    assert repository.read("a/one.py") == "assert x == 1\nassert y == 2\n"
    assert "CLEAN" in atlas("do", "plain", "--check").out
    [line] = atlas("why", "two.py:1", "--json").json["lines"]
    assert (line["agent"], line["model"]) == ("atlas", None)
    assert "atlas, by a codemod" in atlas("why", "two.py:1").out
    atlas("undo")
    assert (repository.read("two.py"), repository.read("shown.py")) == (REST["two.py"], NEW)


def test_paths_and_answers_choose_the_matches(repository, atlas, compiled):
    atlas("do", "plain", "a", typed="e\nn\ny\n")
    assert repository.read("a/one.py") == "self.assertEqual(x, 1)\nassert y == 2\n"
    assert repository.read("two.py") == REST["two.py"]


def test_nothing_is_written_if_one_file_cannot_be(repository, atlas, compiled):
    (repository.root / "two.py").chmod(0o444)
    assert "two.py is read-only" in atlas("do", "plain", "--yes", code=2).err
    assert repository.read("a/one.py") == REST["a/one.py"]


def test_a_commit_teaches_too_and_a_name_is_found(repository, atlas):
    repository.commit()
    assert "ACTIVE  use-assert" in atlas("compile", "--from-commit", "HEAD", typed="y\n").out


def test_a_rejection_exits_1_and_is_listed_with_its_reason(repository, atlas):
    repository.write({"shown.py": OLD})
    answer = atlas("compile", "--from-worktree", "--name", "plain", "--json", code=1).json
    assert answer["status"] == "rejected" and "needs 3 edits" in answer["reason"]
    assert not (repository.root / FILE).exists()
    assert "REJECTED  plain  a pattern needs" in atlas("compile").out


def test_an_edited_rule_passes_the_gate_again_before_it_runs(repository, atlas, compiled):
    content = repository.read(FILE)
    repository.write({FILE: content.replace("fix: assert $A == $B", "fix: assert $A is $B")})
    assert "does not replay" in atlas("do", "plain", "--yes", code=1).err
    assert repository.read("two.py") == REST["two.py"]

    mine = "\ufeff" + f"# Mine.\n{content}".replace("\n", "\r\n")
    repository.write({FILE: mine})
    assert "must pass the gate" in atlas("do", "plain", "--yes").err
    assert (repository.read("two.py"), repository.read(FILE)) == ("assert z == 3\n", mine)


def test_a_cloned_rule_can_lint_but_waits_for_a_review_to_write(repository, atlas, compiled):
    shutil.rmtree(repository.root / ".git/atlas")
    assert atlas("compile", "--json").json["codemods"][0]["status"] == "waiting"
    atlas("do", "plain", "--check", code=1)
    assert "Is the edit right" in atlas("do", "plain", code=2).err


def test_a_suspended_codemod_runs_again_only_after_a_review(repository, atlas, compiled):
    record_state(repository.repo, "plain", "", Status.SUSPENDED, "its change was reverted")
    assert "its change was reverted" in atlas("do", "plain", "--yes", code=1).err
    atlas("compile", "review", "plain", "--yes")
    assert atlas("do", "plain", "--yes", "--json").json["applied"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "holds no rule"),
        ("rule: [", "not valid YAML"),
        ("language: cobol\nrule: {pattern: a}\nfix: b", "does not read the language"),
        ("language: python\nrule: {pattern: a}", "'fix' is a required"),
        ("language: go\nrule: {}\nfix: b\nmetadata: {version: 2, examples: []}", "Upgrade Atlas"),
        (
            "language: go\nrule: {}\nfix: b\nmetadata: {version: '1', examples: []}",
            "1 was expected",
        ),
        (
            "language: python\nrule: {}\nfix: b\n"
            "metadata: {version: 1, examples: [], imports: {b: 'import b; b.run()'}}",
            "not one import",
        ),
    ],
)
def test_a_faulty_file_is_explained(repository, atlas, content, said):
    repository.write({FILE: content})
    assert said in atlas("do", "plain", "--yes", code=2).err


def test_wrong_names_and_paths_are_explained(atlas, compiled):
    assert "Use one of: plain" in atlas("do", "plian", code=2).err
    assert "cannot be the name" in atlas("do", "../plain", code=2).err
    assert "There is no nowhere" in atlas("do", "plain", "nowhere", code=2).err


def test_a_file_that_is_not_utf8_is_named_and_left(repository, atlas, compiled):
    repository.write({"old.py": b"self.assertEqual(a, '\xe9')\n"})
    assert "old.py (not UTF-8)" in atlas("do", "plain", "--yes").err


@pytest.mark.slow
def test_a_configured_check_that_the_result_breaks_rejects_it(repository, atlas, home):
    def compile_with(command, code):
        projects = {"projects": {".": {"commands": {"lint": command}}}}
        configure_user(home, json.dumps(projects))
        return atlas("compile", "--from-worktree", "--yes", "--json", code=code).json

    assert "fails on the result" in compile_with("grep -q assertEqual two.py", 1)["reason"]
    assert compile_with("grep -q z two.py", 0)["checks"] == ["`grep -q z two.py` passes"]
    assert repository.read("two.py") == REST["two.py"]
