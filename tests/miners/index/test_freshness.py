"""The index is never stale: incremental equals rebuild, whatever happened in between."""

import os
import random
import shutil
import subprocess
import threading

import pytest

from atlas_miners.index import changes, content, last_synced, prune, pruning, survey, sync, update
from atlas_store.index import discard_index, index_path, write_index
from evals.index_state import rebuilt_state, synced_state
from tests.builder import ATLAS, eventually
from tests.miners.index.samples import NAMES, ask, defined, project, synced

MANY = {f"m{n}.py": f"from m0 import f0\ndef f{n}():\n    f0()\n" for n in range(400)}


def disturb(repository, files, rng):
    """Restore, delete or move a file, or drop one of its lines."""
    name = rng.choice(sorted(files))
    path, action = repository.root / name, rng.randrange(4)
    if action == 0 or not path.exists():
        repository.write({name: files[name]})
    elif action == 1:
        path.unlink()
    elif action == 2:
        path.replace(repository.root / rng.choice(sorted(files)))
    else:
        lines = files[name].splitlines(keepends=True)
        del lines[rng.randrange(len(lines))]
        repository.write({name: "".join(lines)})


def assert_equals_rebuild(repository):
    root = repository.root
    assert synced_state(root) == rebuilt_state(root, root.with_name("rebuilt"))


def blobs(repository):
    return ask(repository, lambda index: index.db.value("SELECT count(*) FROM blobs"))


@pytest.mark.parametrize("language", NAMES)
@pytest.mark.parametrize("steps", [8, pytest.param(40, marks=pytest.mark.slow)])
def test_after_random_changes_the_index_equals_a_rebuild(repository, language, steps):
    files, rng = project(language), random.Random(f"{language} {steps}")
    repository.write(files)
    synced(repository)
    for step in range(steps):
        if step % 4 == 3:
            repository.write(files)
        else:
            disturb(repository, files, rng)
        assert_equals_rebuild(repository)


def test_a_new_file_that_shadows_a_module_moves_the_edges_of_unchanged_files(repository):
    repository.write({"app/main.py": "from kit import f\nf()\n", "kit.py": "def f(): pass\n"})
    synced(repository)
    repository.write({"app/kit.py": "def f(): pass\n"})
    assert [row[:2] for row in synced_state(repository.root)["edges"]] == [
        ("app/main.py", "app/kit.py")
    ]


def test_an_edit_that_keeps_size_and_mtime_is_seen(repository):
    for name in ("one", "two"):
        repository.write({"a.py": f"def {name}(): pass\n"})
        os.utime(repository.root / "a.py", (1, 1))
        assert defined(repository) == {("a.py", name, 1)}


def test_only_contents_that_were_never_seen_are_parsed(repository, tmp_path):
    repository.commit({"a.py": "a = 1\n", "b.py": "b = 1\n"})
    assert [synced(repository).parsed for _ in range(2)] == [2, 0]
    repository.git("switch", "-qc", "side")
    repository.commit({"a.py": "c = 1\n"})
    assert synced(repository).parsed == 1
    repository.git("switch", "-q", "main")
    repository.git("mv", "b.py", "moved.py")
    assert synced(repository).parsed == 0
    assert synced(repository.worktree(tmp_path / "other")).parsed == 0
    assert defined(repository) == {("a.py", "a", 1), ("moved.py", "b", 1)}


def test_a_new_extractor_reads_unchanged_files_again(repository, monkeypatch):
    repository.write({"a.py": "a = 1\n"})
    synced(repository)
    for module in (changes, content, survey, update):
        monkeypatch.setattr(module, "extractor_version", lambda: 1)
    assert [synced(repository).parsed for _ in range(2)] == [1, 0]


def test_neither_a_status_query_nor_an_empty_database_counts_as_a_sync(repository):
    repository.write({"a.py": "a = 1\n"})
    assert last_synced(repository.repo) is None
    assert not index_path(repository.repo).exists()
    with write_index(repository.repo):
        assert last_synced(repository.repo) is None
    assert synced(repository).symbols == 1
    assert last_synced(repository.repo)


def test_a_replaced_database_is_not_served(repository):
    repository.write({"a.py": "a = 1\n"})
    synced(repository)
    discard_index(repository.repo)
    assert synced(repository).parsed == 1


def test_a_sync_needs_neither_gits_lock_nor_when_idle_the_lease(repository):
    repository.commit({"a.py": "a = 1\n"})
    os.utime(repository.root / "a.py", (1, 1))
    before = (repository.root / ".git/index").read_bytes()
    synced(repository)
    assert (repository.root / ".git/index").read_bytes() == before
    with write_index(repository.repo):
        assert synced(repository).files == 1


def test_a_process_with_threads_parses_without_forking(repository, monkeypatch):
    repository.write({"a.py": "a = 1\n"})
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    monkeypatch.delattr(os, "fork")
    assert defined(repository) == {("a.py", "a", 1)}


@pytest.mark.parametrize("stage", ["Parsing files", "Resolving references"])
def test_an_interrupted_sync_resumes(repository, monkeypatch, stage):
    def interrupt(label, done, total):
        if label == stage and done == total - 1:
            raise KeyboardInterrupt

    repository.write(MANY)
    monkeypatch.setattr(update, "_COMMIT_SECONDS", 0)
    monkeypatch.setattr("atlas_miners.index.workers.cores", lambda: 1)
    with pytest.raises(KeyboardInterrupt):
        sync(repository.repo, repository.config, interrupt)
    assert synced(repository).parsed <= len(MANY) / 2
    assert_equals_rebuild(repository)


def test_a_killed_sync_and_syncs_that_race_leave_a_true_index(repository):
    def start():
        return subprocess.Popen([ATLAS, "sync"], cwd=repository.root, stdout=subprocess.DEVNULL)

    repository.write(MANY)
    with start() as killed:
        eventually(index_path(repository.repo).exists)
        killed.kill()
    assert [each.wait() for each in [start(), start()]] == [0, 0]
    assert_equals_rebuild(repository)


def test_pruning_forgets_only_what_no_worktree_uses(repository, tmp_path):
    repository.commit({"a.py": "a = 1\n"})
    other = repository.worktree(tmp_path / "other")
    for text in ("b = 1\n", "c = 1\n"):
        other.write({"a.py": text})
        synced(other)
    synced(repository)
    assert prune(repository.repo) == 1
    assert defined(other) == {("a.py", "c", 1)}
    shutil.rmtree(other.root)
    assert prune(repository.repo) == 1
    assert ask(repository, lambda index: index.db.rows("SELECT name FROM symbols")) == [("a",)]


def test_an_index_that_nobody_prunes_stays_bounded(repository, monkeypatch):
    monkeypatch.setattr(pruning, "SPARE_BLOBS", 1)
    for number in range(6):
        repository.write({"a.py": f"a = {number}\n"})
        assert blobs(repository) <= 3
