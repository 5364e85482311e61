import os
import stat

import pytest

from atlas_miners.provenance.exemplars import exemplars
from atlas_miners.provenance.why import explain
from atlas_store.errors import UsageError
from atlas_store.ledger import open_ledger
from atlasd.edits import Edit, RefusedError, StaleError, disk
from atlasd.edits.turns import latest_turns
from atlasd.edits.undo import undo_latest
from tests.edits.desk import CAUSE, ONCE, T0_ON_PAY, Person, put, workspace_of


def test_nothing_is_written_outside_in_git_or_to_policy(repository, tmp_path, monkeypatch):
    root, outside = repository.root, tmp_path / "a repo next door"
    outside.mkdir()
    repository.write({**T0_ON_PAY, "src/pay/fee.py": "fee = 1\n", "home/key": "key\n"})
    links = {"out": outside, "gone": outside / "new", "meta": ".git", "alias": "src/pay/fee.py"}
    for name, target in {**links, "rules": ".atlas/policies.yaml"}.items():
        (root / name).symlink_to(target)
    monkeypatch.setenv("ATLAS_HOME", str(root / "home"))
    workspace = workspace_of(repository, "bypass")
    paths = [
        *(f"{outside}/x", f"../{outside.name}/x", "out/x", "gone", "src/../../x", "~/x"),
        *(".git/hooks/x", "meta/x", ".GIT/x", "sub/.git/config", "sub/.git", ".git./x", "git~1/x"),
        *(".g\u200cit/x", ".atlas/models.yaml", ".Atlas/x", "rules", "home/key"),
        *("alias", "SRC/Pay/fee.py", "src/pay/../pay/fee.py"),
    ]
    for path in paths:
        with pytest.raises(RefusedError):
            put(workspace, {path: "x\n"})
    assert (workspace.changed, list(outside.iterdir())) == ((), [])


def test_a_link_that_appears_after_the_check_leads_nowhere(repository, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    person = Person(lambda: (repository.root / "new").symlink_to(outside) or ONCE)
    with pytest.raises(OSError, match=r"new/a\.txt"):
        put(workspace_of(repository, "manual", person), {"new/a.txt": "a\n"})
    assert list(outside.iterdir()) == []


def test_a_write_keeps_the_mode_and_goes_through_an_inner_link(repository):
    repository.write({"run.sh": "one\n"})
    (repository.root / "run.sh").chmod(0o750)
    (repository.root / "go").symlink_to("run.sh")
    assert put(workspace_of(repository), {"go": "two\n"}).paths == ("run.sh",)
    assert (repository.root / "go").is_symlink()
    assert stat.S_IMODE((repository.root / "run.sh").stat().st_mode) == 0o750
    assert repository.read("run.sh") == "two\n"


def test_what_is_no_ordinary_writable_file_is_refused_in_words(repository):
    repository.write({"folder/a": "", "fixed": "a\n", "huge": ""})
    (repository.root / "fixed").chmod(0o444)
    os.mkfifo(repository.root / "pipe")
    os.truncate(repository.root / "huge", disk.MAX_FILE_BYTES + 1)
    workspace = workspace_of(repository)
    said = {"folder": "a folder", "pipe": "no regular", "fixed": "read-only", "huge": "limit"}
    for path, words in {**said, "": "a folder", "a\0b": "no path", "\ud800": "no path"}.items():
        with pytest.raises(UsageError, match=words):
            put(workspace, {path: "x"})
    with pytest.raises(UsageError, match="same file"):
        put(workspace, {"a": "1", "./a": "2"})


def test_one_stale_or_failing_file_leaves_all_as_they_were(repository):
    repository.commit({"a": "a\n", "b": "b\n", "c": "c\n"})
    workspace = workspace_of(repository)
    with pytest.raises(StaleError):
        workspace.write([Edit("a", b"a\n", b"A\n"), Edit("b", b"other\n", b"B\n")], CAUSE)
    with pytest.raises(NotADirectoryError):
        put(workspace, {"a": "A\n", "b": None, "new/deep/x": "x\n", "c/under-a-file": "x\n"})
    assert sorted(os.listdir(repository.root)) == [".git", "a", "b", "c"]
    assert not repository.git("status", "--porcelain")
    assert latest_turns(repository.repo, 9) == []


def test_a_write_that_is_killed_halfway_can_be_undone(repository, monkeypatch):
    repository.commit({"a": "a\n", "b": "b\n"})

    def die_after_one(root, swaps):
        disk.swap_all(root, swaps[:1])
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("atlasd.edits.checkpoints.swap_all", die_after_one)
        put(workspace_of(repository), {"a": "A\n", "b": "B\n"})
    assert undo_latest(repository.repo).restored == ("a",)
    assert not repository.git("status", "--porcelain")


def test_a_write_leaves_provenance_and_an_exemplar(repository):
    repository.commit({"a.py": "first = 1\n"})
    put(workspace_of(repository), {"a.py": "first = 1\nsecond = 2\n"})
    lines = explain(repository.repo, "a.py").lines
    assert [line.author and line.author.model for line in lines] == [None, "model-1"]
    with open_ledger(repository.repo) as ledger:
        [exemplar] = exemplars(ledger)
    assert exemplar.texts(repository.repo) == (b"first = 1\n", b"first = 1\nsecond = 2\n")
