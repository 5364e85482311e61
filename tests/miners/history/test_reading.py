"""What is stored of commits, whatever git, the clone and the user's settings are like."""

import os

import pytest

from atlas_miners.history import Change, Status, load_commits, query_history, search_commits
from tests.builder import Repository

LONG = "".join(f"line number {number}\n" for number in range(30))


def commits(repository):
    """Those that HEAD reaches, earliest first."""

    def ask(history):
        order = "SELECT commit_id FROM lineage WHERE worktree = ? ORDER BY position"
        return load_commits(history, [row[0] for row in history.db.rows(order, [history.worktree])])

    return query_history(repository.repo, ask)


def caveats(repository):
    return " ".join(query_history(repository.repo, lambda history: history.view.caveats))


def with_a_rename(repository):
    repository.commit({"old.txt": LONG, "gone.txt": "x"}, "Begin")
    repository.git("mv", "old.txt", "new.txt")
    repository.git("rm", "-q", "gone.txt")
    repository.commit({"new.txt": LONG + "more\n"}, "Move")
    repository.commit({"new.txt": LONG}, "Edit")


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
def test_each_commit_has_its_changes(tmp_path, hashing):
    repository = Repository.create(tmp_path / "r", f"--object-format={hashing}")
    with_a_rename(repository)
    first, second, third = commits(repository)
    assert first.changes == (Change("gone.txt", Status.ADDED), Change("old.txt", Status.ADDED))
    assert second.changes == (
        Change("gone.txt", Status.DELETED),
        Change("new.txt", Status.RENAMED, "old.txt"),
    )
    assert third.changes == (Change("new.txt", Status.MODIFIED),)
    assert (third.hash, third.parents) == (repository.git("rev-parse", "HEAD"), (second.hash,))


def test_no_commit_is_an_empty_history_that_says_so(repository):
    assert commits(repository) == []
    assert "no commit" in caveats(repository)


def test_odd_paths_and_messages_are_only_text(repository):
    paths = ["a b.txt", 'q"uote', "tab\tand\nbreak", "日本語.py", "-rf", "M", "f" * 40, ":(glob)*"]
    message = f"{'a' * 40}\n\ncommit {'b' * 40}\nAuthor: Not Me <x@y>\n\nM\tfake.py\n\x1b[31m%x00"
    repository.commit(dict.fromkeys(paths, "x"), message)
    repository.git("commit", "-q", "--allow-empty", "--allow-empty-message", "-m", "")
    repository.commit({os.fsdecode(b"caf\xe9"): "x"})
    odd, empty, latin = commits(repository)
    assert (odd.message, odd.author_name) == (message, "Test")
    assert [change.path for change in odd.changes] == sorted(paths)
    assert (empty.message, empty.changes) == ("", ())
    assert latin.changes == (Change("caf\\xe9", Status.ADDED),)


def test_a_submodule_is_one_path(repository):
    first = repository.commit({"a": "1"})
    repository.git("update-index", "--add", "--cacheinfo", f"160000,{first},inner")
    repository.git("commit", "-qm", "Add a submodule")
    assert commits(repository)[-1].changes == (Change("inner", Status.ADDED),)


def test_the_users_settings_change_nothing(repository, tmp_path, home, monkeypatch):
    with_a_rename(repository)
    repository.commit({"ü.txt": "x"}, "Größe")
    other = repository.clone(tmp_path / "other")
    other.git("notes", "add", "-m", "A note")
    expected = commits(repository)
    (home / ".gitconfig").write_text(
        "[diff]\nnoprefix = true\nexternal = false\nrenames = copies\nrenameLimit = 1\n"
        "orderFile = missing\nrelative = true\n[color]\nui = always\n[format]\npretty = oneline\n"
        "[log]\nshowRoot = false\nshowSignature = true\ndecorate = full\ndate = relative\n"
        "[i18n]\nlogOutputEncoding = ISO-8859-1\n[core]\nabbrev = 5\nquotePath = true\n"
    )
    monkeypatch.setenv("LC_ALL", "de_DE.ISO-8859-1")
    assert commits(other) == expected


def test_the_mailmap_of_today_names_the_authors(repository):
    repository.commit({"a": "1"}, author="old name <old@example.org>")
    repository.commit({"a": "2"}, author="No Address <>")
    assert commits(repository)[0].author_name == "old name"
    repository.write({".mailmap": "New Name <new@example.org> <old@example.org>\n"})
    assert [(each.author_name, each.author_email) for each in commits(repository)] == [
        ("New Name", "new@example.org"),
        ("No Address", ""),
    ]


def test_a_shallow_clone_claims_no_changes_at_its_cut_until_it_is_deepened(repository, tmp_path):
    with_a_rename(repository)
    shallow = repository.clone(tmp_path / "shallow", "--depth=2")
    assert [len(each.changes) for each in commits(shallow)] == [0, 1]
    assert "--unshallow" in caveats(shallow)
    shallow.git("fetch", "-q", "--unshallow")
    assert commits(shallow) == commits(repository)
    assert not caveats(shallow)


@pytest.mark.parametrize(("omitted", "changes"), [("blob:none", [2, 3, 1]), ("tree:0", [0, 0, 0])])
def test_a_partial_clone_is_read_without_fetching(repository, tmp_path, omitted, changes):
    with_a_rename(repository)
    repository.git("config", "uploadpack.allowFilter", "true")
    partial = repository.clone(tmp_path / "partial", f"--filter={omitted}")
    partial.git("mv", "new.txt", "newer.txt")
    objects = partial.git("count-objects", "-v")
    assert [len(each.changes) for each in commits(partial)] == changes
    assert "partial clone" in partial.atlas("related", "newer.txt").err
    assert partial.git("count-objects", "-v") == objects


def test_a_replaced_commit_is_read_again(repository):
    with_a_rename(repository)
    assert len(commits(repository)) == 3
    repository.git("replace", "--graft", "HEAD~1")
    assert [each.subject for each in commits(repository)] == ["Move", "Edit"]


def test_messages_are_searched_as_text_with_subjects_first(repository):
    repository.commit(message="Retry uploads")
    repository.commit(message="Tidy up\n\nThis also retries uploads.")
    repository.commit(message="Something else")

    def found(text):
        hits = query_history(repository.repo, lambda history: search_commits(history, text, 5))
        return [each.subject for each in hits]

    assert found("retry upload") == ["Retry uploads", "Tidy up"]
    assert found('"retry* NEAR( subject:') == ["Retry uploads", "Tidy up"]
    assert found('"*') == []
