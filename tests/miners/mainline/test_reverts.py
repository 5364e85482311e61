import pytest

from atlas_miners.mainline.landings import landings
from atlas_miners.mainline.reverts import find_reverts
from atlas_store.progress import silent


def reverts_in(repo):
    return find_reverts(repo, landings(repo, repo.head()), silent) if repo.head() else []


def found(repository):
    return [(r.commit, r.reverted, r.evidence) for r in reverts_in(repository.repo)]


@pytest.mark.parametrize(
    ("message", "evidence"),
    [
        ("Undo\n\nThis reverts commit {id}.", "id"),
        ("Revert {id:.8}", "id"),
        ("Revert the cache (#8)\n\nReverts shop/api#7", "pull_request"),
        ('Revert "Add a cache" (#8)\n\nThis reverts commit ' + "f" * 40 + ".", "title"),
        ("revert: Add a cache", "title"),
        ("Do without it", "inverse"),
        ("Bump the version", None),
    ],
)
def test_a_revert_is_known_by_id_pull_request_title_or_effect(repository, message, evidence):
    repository.commit({"a": "1\n"})
    added = repository.commit({"a": "2\n"}, "Add a cache (#7)")
    revert = repository.commit({"a": "1\n"}, message.format(id=added))
    assert found(repository) == ([(revert, added, evidence)] if evidence else [])


def test_a_late_silent_inverse_and_a_mention_of_reverting_are_no_reverts(repository):
    repository.commit({"a": "1\n"}, date="2026-01-01T12:00Z")
    added = repository.commit({"a": "2\n"}, date="2026-01-02T12:00Z")
    repository.commit({"a": "1\n"}, date="2026-02-02T12:00Z")
    repository.commit({"b": "1\n"}, f"Explain why nobody should revert {added}")
    assert found(repository) == []


def test_commits_of_branches_count_as_the_merges_that_brought_them(repository):
    def merged(name, work):
        repository.git("switch", "-c", name)
        made = work()
        repository.git("switch", "main")
        repository.git("merge", "--no-ff", "--no-edit", name)
        return made, repository.git("rev-parse", "HEAD")

    def work_and_second_thoughts():
        repository.git("revert", "--no-edit", repository.commit({"draft": "1\n"}))
        return repository.commit({"b": "1\n"})

    repository.commit({"a": "1\n"})
    part, first = merged("work", work_and_second_thoughts)
    _, second = merged("undo", lambda: repository.git("revert", "--no-edit", part))
    (revert,) = reverts_in(repository.repo)
    assert (revert.commit, revert.reverted, revert.parts) == (second, first, (part,))
