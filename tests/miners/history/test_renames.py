"""A file keeps its commits through renames."""

from atlas_miners.history import Renames, query_history

TEXT = "".join(f"line number {number}\n" for number in range(30))


def names(repository, path):
    """What the file was called in each of its commits, latest first."""
    present = set(repository.repo.files())
    touches = query_history(repository.repo, lambda each: Renames(each, present).touches(path))
    return [touch.path for touch in touches]


def move(repository, old, new):
    repository.git("mv", old, new)
    repository.commit()


def test_a_chain_of_renames_is_followed_also_when_it_returns_or_is_only_staged(repository):
    repository.commit({"a": TEXT})
    move(repository, "a", "b")
    move(repository, "b", "a")
    repository.git("mv", "a", "c")
    assert names(repository, "c") == ["a", "b", "a"]


def test_a_new_file_under_an_old_name_inherits_nothing(repository):
    repository.commit({"a": TEXT})
    move(repository, "a", "b")
    repository.commit({"a": "another file"})
    assert (names(repository, "a"), names(repository, "b")) == (["a"], ["b", "a"])


def test_a_branch_that_edits_the_old_name_counts_for_the_new_one(repository):
    repository.commit({"a": TEXT}, date="2020-01-01T00:00:00Z")
    repository.git("branch", "side")
    repository.git("mv", "a", "b")
    repository.commit(date="2020-01-02T00:00:00Z")
    repository.git("checkout", "-q", "side")
    repository.commit({"a": TEXT + "more\n"}, date="2020-01-03T00:00:00Z")
    repository.git("checkout", "-q", "main")
    repository.git("merge", "-q", "--no-edit", "side")
    assert names(repository, "b") == ["a", "b", "a"]
