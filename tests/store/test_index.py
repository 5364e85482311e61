import os
import sqlite3
from contextlib import closing

import pytest

from atlas_store import objects
from atlas_store.errors import AtlasError
from atlas_store.index import index_path, read_index, write_index
from atlas_store.locks import Lock, holding, is_locked


def test_asking_for_the_index_creates_none(repository):
    assert read_index(repository.repo) is None
    assert not repository.repo.state_dir.exists()


def test_an_index_of_another_schema_is_not_read_and_is_replaced(repository):
    with write_index(repository.repo) as index:
        index.execute("CREATE TABLE left_over (a)")
    with closing(sqlite3.connect(index_path(repository.repo))) as other:
        other.execute("PRAGMA user_version = 1")
    assert read_index(repository.repo) is None
    with write_index(repository.repo) as index:
        assert not index.rows("SELECT 1 FROM sqlite_schema WHERE name = 'left_over'")


@pytest.mark.parametrize("kept_bytes", [0, 4096])
def test_a_damaged_index_is_rebuilt_by_the_next_query(repository, kept_bytes):
    repository.commit({"shop.py": "def checkout():\n    return 1\n"})
    repository.atlas("sync")
    path = index_path(repository.repo)
    data = path.read_bytes()
    path.write_bytes(data[:kept_bytes].ljust(len(data), b"\xff"))
    assert repository.atlas("search", "checkout", "--json").json["results"][0]["path"] == "shop.py"


def test_a_writer_whose_lease_was_deleted_cannot_commit(repository):
    with write_index(repository.repo) as index:
        (repository.repo.state_dir / "index.lease").unlink()
        with pytest.raises(AtlasError, match="was deleted"), index.transaction():
            index.execute("CREATE TABLE written (a)")
        assert not index.rows("SELECT 1 FROM sqlite_schema WHERE name = 'written'")


def test_a_lock_has_one_holder_and_a_waiter_gives_up_with_a_message(tmp_path):
    with holding(tmp_path / "lock", "the thing", 1):
        assert is_locked(tmp_path / "lock")
        with (
            pytest.raises(AtlasError, match="held the thing"),
            holding(tmp_path / "lock", "the thing", 1),
        ):
            pass
    assert not is_locked(tmp_path / "lock")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_worker_does_not_keep_its_parents_lock(tmp_path):
    lock = Lock(tmp_path / "lock")
    lock.acquire()
    (started, starting), (finished, finishing) = os.pipe(), os.pipe()
    if not (pid := os.fork()):
        os.write(starting, b".")
        os.read(finished, 1)
        os._exit(0)
    os.read(started, 1)
    lock.release()
    still_locked = is_locked(tmp_path / "lock")
    os.write(finishing, b".")
    os.waitpid(pid, 0)
    assert not still_locked


def test_objects_are_pruned_by_age_and_then_by_least_recent_use(repository):
    repo = repository.repo
    for key in ("ancient", "read again", "unused", "new"):
        objects.save(repo, key, key, b"x" * 10)
    for key, days in (("ancient", 40), ("read again", 3), ("unused", 2)):
        (path,) = (repo.state_dir / "objects" / key).iterdir()
        os.utime(path, (0, path.stat().st_mtime - days * 86400))
    objects.load(repo, "read again", "read again")
    assert objects.prune(repo) == 1
    assert objects.prune(repo, max_bytes=20) == 1
    assert objects.load(repo, "unused", "unused") is None
    assert objects.load(repo, "read again", "read again") == b"x" * 10
