import pytest
from hypothesis import given
from hypothesis import strategies as st

from atlas_store import objects
from atlasd.edits import Cause
from atlasd.edits.lines import merged
from atlasd.edits.undo import redo, undo_latest, undo_session
from tests.edits.desk import put, workspace_of


def test_undo_keeps_the_users_edits_and_the_index(repository):
    repository.commit({"a": "one\ntwo\n", "b": "b\n", "c": "c\n"})
    repository.write({"a": "mine before\none\ntwo\n"})
    workspace = workspace_of(repository)
    put(workspace, {"a": "mine before\none\nTWO\n", "b": None})
    put(workspace, {"a": "mine before\nONE\nTWO\n", "new/file": "new\n"})
    repository.write({"a": repository.read("a") + "mine after\n", "c": "mine\n"})
    (repository.root / "a").chmod(0o755)
    repository.git("add", "c")
    index = (repository.root / ".git/index").read_bytes()
    undone = undo_latest(repository.repo)
    assert (undone.restored, undone.removed, undone.kept) == (
        ("a", "b", "new/file"),
        ("new/file",),
        (),
    )
    assert repository.read("a") == "mine before\none\ntwo\nmine after\n"
    assert (repository.root / "a").stat().st_mode & 0o777 == 0o755
    assert (repository.read("b"), repository.read("c")) == ("b\n", "mine\n")
    assert not (repository.root / "new").exists()
    assert (repository.root / ".git/index").read_bytes() == index


def test_undo_and_redo_walk_through_the_turns(repository):
    repo, seen = repository.repo, []
    repository.write({"a": "0"})
    for text in "12":
        put(workspace_of(repository), {"a": text})
    for move in (undo_latest, undo_latest, undo_latest, redo, redo, redo, undo_latest):
        move(repo)
        seen.append(repository.read("a"))
    assert seen == ["1", "0", "0", "1", "2", "2", "1"]


def test_a_rewind_takes_back_one_sessions_later_steps(repository):
    workspace = workspace_of(repository)
    for name, session, step in (("a", "s1", 1), ("b", "s1", 2), ("c", "s2", 3), ("d", "s1", 3)):
        put(workspace, {name: "x\n"}, Cause("write", session, step=step))
    assert undo_session(repository.repo, "s1", after_step=1).removed == ("b", "d")
    assert undo_latest(repository.repo, one_step=True).removed == ("c",)


def test_each_worktree_has_its_own_checkpoints(repository, tmp_path):
    repository.commit({"a": "a\n"})
    other = repository.worktree(tmp_path / "other")
    put(workspace_of(other), {"a": "changed\n"})
    assert undo_latest(repository.repo).turns == ()
    assert undo_latest(other.repo).restored == ("a",)


def test_undo_writes_through_no_link_and_says_what_it_lacks(repository, tmp_path):
    repository.write({"folder/a": "a\n", "b": "b\n"})
    put(workspace_of(repository), {"b": "B\n"})
    objects.prune(repository.repo, max_bytes=0)
    put(workspace_of(repository), {"folder/a": None})
    (outside := tmp_path / "outside").mkdir()
    (repository.root / "folder").symlink_to(outside)
    [blocked], [pruned] = (undo_latest(repository.repo, force=True).kept for _ in range(2))
    assert "something else" in blocked.reason
    assert "pruned" in pruned.reason
    assert (list(outside.iterdir()), repository.read("b")) == ([], "B\n")


def test_the_command_keeps_a_conflicting_file_until_it_is_forced(repository):
    put(workspace_of(repository, title="Add two files"), {"a": "a\n", "b": "b\n"})
    repository.write({"a": "mine\n"})
    [turn] = repository.atlas("undo", "--list", "--json").json["turns"]
    assert (turn["title"], turn["state"], turn["paths"]) == ("Add two files", "applied", ["a", "b"])
    out = repository.atlas("undo", code=1).out
    assert "PARTLY UNDONE  1 file restored, 1 kept" in out
    assert f"atlas undo {turn['id']} --force" in out
    assert repository.read("a") == "mine\n"
    assert "-mine" in repository.atlas("undo", turn["id"], "--force", "--dry-run").out
    assert repository.atlas("undo", turn["id"], "--force", "--json").json["removed"] == ["a"]
    assert "--list" in repository.atlas("undo", "nothing", code=2).err
    redo(repository.repo)
    assert repository.read("a") == "mine\n"


@pytest.mark.parametrize(
    ("base", "first", "second"),
    [(b"a\n", b"b\n", b"c\n"), (b"a\n", b"a\nb\n", b"a\nc\n"), (b"a\n", b"a\nb\n", b"c")],
)
def test_changes_at_one_place_do_not_merge(base, first, second):
    assert merged(base, first, second) is None


@given(st.lists(st.sampled_from(["same", "first", "second", "gone"]), max_size=12))
def test_changes_to_different_lines_merge(fates):
    def version(*sides):
        return b"".join(
            b"" if fate == "gone" and fate in sides else b"%d %d\n" % (at, fate in sides)
            for at, fate in enumerate(fates)
        )

    both = merged(version(), version("first", "gone"), version("second"))
    assert both == version("first", "gone", "second")


def test_a_long_file_of_repeated_lines_is_shown_and_undone_as_a_short_one(repository):
    text = "".join(f"key {number % 150}\r\n" for number in range(6000))
    repository.commit({"long": text})
    changed = text.replace("key 77\r\n", "other\r\nmore\r\n").replace("key 9\r\n", "") + "end"
    written = put(workspace_of(repository), {"long": changed})
    repository.git("apply", "--check", "--reverse", stdin=written.diff)
    repository.write({"long": "mine\r\n" + changed})
    assert undo_latest(repository.repo).kept == ()
    assert repository.read("long") == "mine\r\n" + text
