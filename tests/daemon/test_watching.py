import shutil
import threading

import pytest
from watchdog.events import EventsLostEvent

from atlas_store.index import read_index
from atlasd.daemon import client
from atlasd.daemon.watcher import MAX_WATCHES, TooManyWatchesError, Watcher, plan_watches
from tests.builder import eventually

pytestmark = pytest.mark.slow


def is_indexed(repository, name):
    """Asks the database itself, since any command would sync first."""
    if index := read_index(repository.repo):
        with index:
            return index.value("SELECT count(*) FROM symbols WHERE name = ?", (name,))
    return False


def write_function(repository, path, name):
    repository.write({path: f"def {name}():\n    pass\n"})
    eventually(lambda: is_indexed(repository, name))


@pytest.fixture
def watched(repository):
    repository.commit({"src/a.py": "", ".gitignore": "*.log\nbuild/\n"})
    repository.write({"src/run.log": "", "build/deep/out": ""})
    changed = threading.Event()
    watcher = Watcher(repository.root, changed.set)
    watcher.refresh()
    yield watcher, changed
    watcher.close()


@pytest.mark.parametrize("watch", ["events", "poll"])
def test_edits_are_indexed_unasked_also_in_new_folders_and_worktrees(repository, tmp_path, watch):
    settings = f"daemon: {{debounce_seconds: 0.05, poll_seconds: 0.5, watch: {watch}}}\n"
    repository.write({".git/atlas/config.yaml": settings})
    repository.commit({"a.py": "def first(): pass\n"})
    client.start(repository.repo)
    eventually(lambda: is_indexed(repository, "first"))
    write_function(repository, "new/b.py", "second")
    write_function(repository, "new/b.py", "third")
    write_function(repository.worktree(tmp_path / "linked"), "c.py", "fourth")
    assert list(client.status(repository.repo).watching.values()) == [watch, watch]


def test_ignored_files_and_atlass_own_writes_are_no_hint(repository, watched):
    _, changed = watched
    repository.write({"src/run.log": "more", "build/deep/out": "more", ".git/atlas/x": ""})
    assert not changed.wait(0.5)
    repository.write({"src/a.py": "1"})
    assert changed.wait(30)


def test_a_folder_that_was_deleted_and_made_again_is_watched_again(repository, watched):
    watcher, changed = watched
    shutil.rmtree(repository.root / "src")
    repository.write({"src/a.py": ""})
    changed.wait(30)
    while changed.wait(0.7):
        changed.clear()
    watcher.refresh()
    repository.write({"src/a.py": "1"})
    assert changed.wait(30)


def test_no_watch_enters_an_ignored_tree(repository):
    files = ("web/node_modules/x/i.js", "web/src/a.js", "api/__pycache__/a.pyc", "api/a.py")
    repository.write(dict.fromkeys(files, ""))
    plan = plan_watches(repository.root, {".git", "web/node_modules", "api/__pycache__"})
    assert plan == {(".", False), ("web", False), ("web/src", True), ("api", True)}


def test_a_tree_that_needs_too_many_watches_says_so(repository, watched):
    repository.write({f"p{number}/a.py": "" for number in range(MAX_WATCHES)})
    with pytest.raises(TooManyWatchesError):
        watched[0].refresh()


def test_an_overflow_of_the_event_queue_is_a_hint(repository, watched):
    watcher, changed = watched
    watcher.dispatch(EventsLostEvent(str(repository.root), is_directory=True))
    assert changed.is_set()


def test_the_daemon_polls_a_tree_that_it_cannot_watch(repository):
    repository.write({".git/atlas/config.yaml": "daemon: {poll_seconds: 0.5}\n"})
    repository.write({f"p{number}/a.txt": "" for number in range(MAX_WATCHES)})
    client.start(repository.repo)
    write_function(repository, "a.py", "first")
    write_function(repository, "p0/b.py", "second")
    assert list(client.status(repository.repo).watching.values()) == ["poll"]
