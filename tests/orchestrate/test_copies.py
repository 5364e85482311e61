import os
import shutil

import pytest

from atlas_miners.mainline.landings import landings
from atlas_miners.provenance.aside import sessions_aside
from atlas_miners.provenance.attribution import attribute_working_file
from atlas_miners.provenance.edits import edits_of
from atlas_miners.provenance.export import attested_commits
from atlas_receipts.sharing.rows import own_rows
from atlas_receipts.trust.scan import scan
from atlas_store.errors import UsageError
from atlas_store.ledger import open_ledger
from atlas_store.progress import silent
from atlas_store.repo import BorrowingRepo
from atlasd.edits import Cause, Consent, Edit, Mode, Permission, RefusedError, Workspace
from atlasd.edits.undo import undo_turn
from atlasd.orchestrate.copies import (
    ConflictError,
    all_copies,
    isolated_copy,
    land,
    make_copy,
    plan_landing,
    remove_copy,
    update,
)
from tests.builder import Repository

LINES = "".join(f"line {number}\n" for number in range(20))


def workspace_of(repository):
    return Workspace(repository.repo, repository.config, Permission(Mode.ACCEPT_EDITS))


def landed(copy, repository):
    workspace = workspace_of(repository)
    land(plan_landing(copy, repository.repo), workspace, Cause("merge", "s"), Consent.BY_MODE)
    return workspace


def files_of(repository):
    paths = (repository.root / path for path in repository.repo.files())
    return {
        path: (path.lstat().st_mode, path.readlink() if path.is_symlink() else path.read_bytes())
        for path in paths
        if path.is_symlink() or path.is_file()
    }


def test_a_copy_has_the_uncommitted_work_and_config_and_outlasts_gc(repository):
    repository.commit({"a.txt": "old\n", "gone.txt": "x\n", ".gitignore": "node_modules/\n"})
    (repository.root / "gone.txt").unlink()
    repository.write({"a.txt": "mine\n", "new.txt": "new\n", "node_modules/dep/i.js": "dep"})
    repository.write({".atlas/config.yaml": "agent: {max_steps: 3}\n"})
    with isolated_copy(repository.repo, "test") as copy:
        there = Repository(copy.root)
        assert isinstance(there.repo, BorrowingRepo)
        assert there.read("node_modules/dep/i.js") == "dep"
        assert there.config["agent"]["max_steps"] == 3
        assert not (copy.root / "gone.txt").exists()
        assert repository.repo.worktrees() == [repository.root]
        there.write({"new.txt": "newer\n"})
        there.git("add", "new.txt")
        repository.git("gc", "-q", "--prune=now")
        assert "-new\n+newer" in copy.work().diff
        assert copy.work().paths == ("new.txt",)
    assert not copy.root.exists()
    assert all_copies(repository.repo) == []
    assert copy.id not in repository.git("worktree", "list") + repository.git("for-each-ref")


def test_every_kind_of_change_lands_beside_the_users_and_can_be_undone(repository):
    plain = dict.fromkeys(["gone", "run.sh", "file", "folder/inner"], "x\n")
    repository.commit({"moved.txt": LINES, "image": b"\0a", **plain})
    with isolated_copy(repository.repo, "test") as copy:
        there = Repository(copy.root)
        there.git("mv", "moved.txt", "renamed.txt")
        there.git("rm", "-q", "gone", "file", "folder/inner")
        there.write({"image": b"\0b", "file/inner": "in\n", "folder": "flat\n"})
        (copy.root / "run.sh").chmod(0o755)
        (copy.root / "link").symlink_to("run.sh")
        repository.write({"moved.txt": LINES + "mine\n"})
        before = files_of(repository)
        assert plan_landing(copy, repository.repo).has_moved
        turn = landed(copy, repository).turn
    assert repository.read("renamed.txt") == LINES + "mine\n"
    names = {str(path.relative_to(repository.root)) for path in files_of(repository)}
    assert names == {"renamed.txt", "image", "run.sh", "link", "file/inner", "folder"}
    assert (repository.root / "image").read_bytes() == b"\0b"
    assert os.access(repository.root / "link", os.X_OK)
    undo_turn(repository.repo, turn)
    assert files_of(repository) == before


def test_a_conflict_changes_nothing_and_is_resolved_in_the_copy(repository):
    repository.commit({"a.txt": LINES, "b.txt": "b\n"})
    with isolated_copy(repository.repo, "test") as copy:
        there = Repository(copy.root)
        there.write({"a.txt": "theirs\n" + LINES, "b.txt": "better\n"})
        repository.commit({"a.txt": "mine\n" + LINES, "c.txt": "c\n"})
        before = files_of(repository)
        with pytest.raises(ConflictError, match=r"a\.txt"):
            landed(copy, repository)
        assert files_of(repository) == before
        assert update(copy, repository.repo) == ["a.txt"]
        assert "theirs\n=======\nmine\n" in there.read("a.txt")
        assert "markers are left" in plan_landing(copy, repository.repo).way_out
        assert update(copy, repository.repo) == ["a.txt"]
        there.write({"a.txt": "both\n" + LINES})
        assert not plan_landing(copy, repository.repo).has_moved
        assert landed(copy, repository).changed == ("a.txt", "b.txt")


def test_a_file_that_git_does_not_see_is_not_overwritten(repository):
    repository.commit({"a.txt": "a\n"})
    with isolated_copy(repository.repo, "test") as copy:
        Repository(copy.root).write({"local.txt": "theirs\n"})
        repository.write({".gitignore": "local.txt\n", "local.txt": "mine\n"})
        with pytest.raises(ConflictError, match=r"local\.txt") as raised:
            landed(copy, repository)
    assert "Move yours away" in raised.value.fix
    assert repository.read("local.txt") == "mine\n"


def test_a_path_that_only_a_person_may_change_does_not_land(repository):
    repository.commit({"a.txt": "a\n", ".atlas/policies.yaml": "trust: {caps: {ci.yml: T0}}\n"})
    with isolated_copy(repository.repo, "test") as copy:
        Repository(copy.root).write({"a.txt": "b\n", "ci.yml": "on: push\n"})
        with pytest.raises(RefusedError, match="the diff is saved as"):
            landed(copy, repository)
        assert copy.is_taken
    assert repository.read("a.txt") == "a\n"


def test_only_the_copy_that_lands_keeps_its_provenance(repository):
    repo = repository.repo
    repository.commit({"a.py": "a = 1\n"})
    with make_copy(repo, "test") as winner, isolated_copy(repo, "test") as loser:
        for copy, session in ((winner, "won"), (loser, "lost")):
            edit = Edit("a.py", b"a = 1\n", b"answer = 42\n")
            workspace_of(Repository(copy.root)).write([edit], Cause("edit", session))
        landed(winner, repository)
        remove_copy(winner)
        with open_ledger(repo) as ledger:  # The loser is still open, and wrote the line later.
            writers = attribute_working_file(repo, ledger, ["a.py"], b"answer = 42\n")
        assert writers[0].author.session == "won"
    with open_ledger(repo) as ledger:
        assert [edit.author.session for edit in edits_of(ledger, "a.py")] == ["won"]


def test_work_that_is_not_merged_earns_nothing_and_is_not_shared(repository):
    repo = repository.repo
    repository.commit({"a.py": "a = 1\n"})

    def credited():
        facts = scan(repo, landings(repo, repo.commit("HEAD")), silent, afresh=False)
        with open_ledger(repo) as ledger:
            shared = list(own_rows(ledger, (), sessions_aside(repo, ledger)))
        trusted = any(file.added for files in facts.values() for file in files)
        return trusted, bool(list(attested_commits(repo, None, (), silent))), bool(shared)

    with make_copy(repo, "test") as copy:
        edit = Edit("a.py", b"a = 1\n", b"answer = 42\n")
        workspace_of(Repository(copy.root)).write([edit], Cause("edit", "open"))
    repository.commit({"a.py": "answer = 42\n"})
    assert credited() == (False, False, False)
    landed(copy, repository)
    remove_copy(copy)
    assert credited() == (True, True, True)


@pytest.mark.slow
def test_work_lands_after_a_move_of_the_repository_and_a_duplicate_leaves_it_alone(repository):
    repository.commit({"a.txt": "a\n"})
    with make_copy(repository.repo, "test") as copy:
        (copy.root / "a.txt").write_text("b\n")
    twin = shutil.copytree(repository.root, repository.root.with_name("twin"))
    remove_copy(*all_copies(Repository(twin).repo))
    moved = Repository(repository.root.rename(repository.root.with_name("moved")))
    landed(*all_copies(moved.repo), moved)
    assert moved.read("a.txt") == "b\n"


@pytest.mark.slow
def test_line_ends_are_converted_as_git_would(repository):
    repository.commit({".gitattributes": "* text eol=crlf\n", "a.txt": "a\r\nb\r\nc\r\n"})
    with isolated_copy(repository.repo, "test") as copy:
        Repository(copy.root).write({"a.txt": "A\r\nb\r\nc\r\n"})
        repository.write({"a.txt": "a\r\nb\r\nC\r\n"})
        landed(copy, repository)
    assert repository.read("a.txt") == "A\r\nb\r\nC\r\n"


def test_too_much_uncommitted_data_is_refused_before_anything_is_made(repository):
    repository.commit({"a.txt": "a\n"})
    with (repository.root / "data").open("wb") as file:
        file.truncate(300_000_000)
    with pytest.raises(UsageError, match="limit for a copy"), make_copy(repository.repo, "test"):
        pass
    assert all_copies(repository.repo) == []
