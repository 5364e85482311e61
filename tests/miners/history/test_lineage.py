"""The stored history follows HEAD wherever it goes."""

import random

import pytest

from atlas_miners.history import prune_history, query_history, sync_history, update
from atlas_store.index import discard_index, index_path

_LINEAGE = """
SELECT hash FROM lineage JOIN commits ON id = commit_id WHERE worktree = ? ORDER BY position
"""


def lineage(repository):
    rows = query_history(repository.repo, lambda each: each.db.rows(_LINEAGE, [each.worktree]))
    return [commit for (commit,) in rows]


def tangle(repository, draw, size):
    """Commits with any parents, several roots, and dates that run backwards."""
    script = ""
    for mark in range(1, size + 1):
        script += f"commit refs/heads/b{mark}\nmark :{mark}\n"
        script += f"committer T <t@example.org> {draw.randrange(1, 20)} +0000\n"
        script += f"data <<END\nCommit {mark}\nEND\n"
        parents = draw.sample(range(1, mark), min(mark - 1, draw.choice([0, 1, 1, 2, 2, 3])))
        for place, parent in enumerate(parents):
            script += f"{'merge' if place else 'from'} :{parent}\n"
    repository.git("fast-import", "--quiet", stdin=script)


@pytest.mark.parametrize("seed", range(2))
def test_after_any_jumps_of_a_detached_head_it_equals_a_rebuild(repository, seed):
    draw = random.Random(seed)
    tangle(repository, draw, 40)
    for mark in [*draw.sample(range(10, 41), 8), 40]:
        repository.git("checkout", "-q", "--detach", f"b{mark}")
        stored = lineage(repository)
        reached = [row.split() for row in repository.git("rev-list", "--parents", "@").split("\n")]
        assert sorted(stored) == sorted(row[0] for row in reached)
        assert all(stored.index(p) < stored.index(row[0]) for row in reached for p in row[1:])
    discard_index(repository.repo)
    assert lineage(repository) == stored


def test_rewritten_commits_leave_the_lineage_and_are_pruned(repository):
    first, _ = repository.commit({"a": "1"}), repository.commit({"b": "1"})
    assert sync_history(repository.repo) == 2
    repository.git("commit", "-q", "--amend", "-m", "Reworded")
    repository.git("reflog", "expire", "--expire=now", "--all")
    repository.git("prune", "--expire=now")
    assert lineage(repository) == [first, repository.git("rev-parse", "HEAD")]
    assert [prune_history(repository.repo), prune_history(repository.repo)] == [1, 0]


def test_an_orphan_branch_has_no_history(repository):
    repository.commit({"a": "1"})
    assert sync_history(repository.repo) == 1
    repository.git("checkout", "-q", "--orphan", "fresh")
    assert lineage(repository) == []


def test_each_worktree_has_its_own_lineage_until_it_is_removed(repository, tmp_path):
    shared = repository.commit({"a": "1"})
    linked = repository.worktree(tmp_path / "linked")
    own = linked.commit({"b": "1"})
    assert (lineage(linked), lineage(repository)) == ([shared, own], [shared])
    assert prune_history(repository.repo) == 0
    repository.git("worktree", "remove", linked.root)
    assert prune_history(repository.repo) == 1


def test_an_interrupted_reading_goes_on_where_it_stopped(repository, monkeypatch):
    made = [repository.commit({"a": str(number)}) for number in range(5)]
    monkeypatch.setattr(update, "BATCH_COMMITS", 2)

    def interrupt(label, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sync_history(repository.repo, interrupt)
    totals = []
    sync_history(repository.repo, lambda label, done, total: totals.append(total))
    assert max(totals) == 3
    assert lineage(repository) == made


def test_a_damaged_index_is_rebuilt(repository):
    made = [repository.commit({"a": "1"})]
    sync_history(repository.repo)
    index_path(repository.repo).write_bytes(b"not a database" * 100)
    assert lineage(repository) == made
