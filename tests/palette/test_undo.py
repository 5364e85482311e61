import pytest


def test_undo_keeps_the_commit_what_is_staged_and_what_is_not(repository, g):
    repository.git("config", "core.logAllRefUpdates", "false")
    first = repository.commit({"a": "1\n"})
    second = repository.commit({"a": "2\n"}, "Second")
    repository.write({"a": "3\n"})
    repository.git("add", "a")
    repository.write({"a": "4\n"})
    assert f"git reset --soft {second[:10]}" in g("undo").out
    repository.git("gc", "-q", "--prune=now")
    assert repository.repo.head() == first
    assert (repository.git("show", ":a"), repository.read("a")) == ("3", "4\n")
    assert repository.git("show", f"{second}:a") == "2"


def test_the_first_commit_can_be_undone_and_brought_back(repository, g):
    assert "no commit yet" in g("undo", code=2).err
    first = repository.commit({"a": "1\n"})
    repository.git("switch", "-q", "--detach")
    assert "no branch is checked out" in g("undo", code=2).err
    repository.git("switch", "-q", "main")
    assert g("undo", "--json").json["kind"] == "first"
    assert repository.git("status", "--porcelain") == "A  a"
    repository.git("gc", "-q", "--prune=now")
    repository.git("reset", "--soft", first)
    assert repository.git("rev-parse", "main") == first


def test_undoing_an_amend_gives_the_commit_before_it(repository, g):
    repository.commit({"a": "1\n"})
    before = repository.commit({"a": "2\n"})
    repository.write({"a": "3\n"})
    repository.git("commit", "-qa", "--amend", "--no-edit")
    assert g("undo", "--json").json["head"] == before
    assert repository.git("show", ":a") == "3"


def test_a_pushed_commit_is_left_alone_unless_forced(repository, g, tmp_path):
    first = repository.commit({"a": "1\n"})
    second = repository.commit({"a": "2\n"})
    clone = repository.clone(tmp_path / "clone")
    assert f"git revert {second[:10]}" in g("undo", root=clone.root, code=2).err
    assert clone.repo.head() == second
    assert "origin/main still has it" in g("undo", "--force", root=clone.root).err
    assert clone.repo.head() == first


def test_the_edge_of_a_shallow_clone_is_no_first_commit(repository, g, tmp_path):
    repository.commit({"a": "1\n"})
    head = repository.commit({"a": "2\n"})
    clone = repository.clone(tmp_path / "clone", "--depth=1")
    assert "shallow" in g("undo", "--force", root=clone.root, code=2).err
    assert clone.repo.head() == head


@pytest.fixture
def merged(repository):
    repository.commit({"a": "1\n"})
    repository.git("switch", "-qc", "side")
    repository.commit({"b": "1\n"})
    repository.git("switch", "-q", "main")
    repository.git("merge", "-q", "--no-ff", "-m", "Merge the side", "side")
    return repository


def test_an_undone_merge_is_open_again_and_commits_as_the_same_merge(merged, g):
    shape = merged.git("log", "-1", "--format=%T %P %s")
    g("undo")
    assert g("status", "--json").json["operation"] == "merge"
    assert "`git merge` is in progress" in g("undo", code=2).err
    g("commit", "--no-edit")
    assert merged.git("log", "-1", "--format=%T %P %s") == shape


def test_staged_work_is_not_drawn_into_a_merge_whose_abort_would_lose_it(merged, g):
    merged.write({"a": "2\n"})
    merged.git("add", "a")
    assert "is a merge" in g("undo", code=2).err
