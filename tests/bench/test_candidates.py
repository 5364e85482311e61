from atlas_miners.mainline.landings import landings
from atlasd.bench.candidates import Candidate, Reason, candidates, kind_of


def found_in(repository):
    repo = repository.repo
    return list(candidates(repo, landings(repo, repo.head())))


def work(name):
    return {f"{name}.py": "x = 1\n", f"tests/test_{name}.py": "y = 1\n"}


def merge(repository, branch, message):
    repository.git("switch", "-q", "main")
    repository.git("merge", "-q", "--no-ff", "-m", message, branch)
    return repository.git("rev-parse", "HEAD")


def test_a_squash_a_merge_and_a_rebased_series_are_each_one_candidate(repository):
    root = repository.commit({"a.py": ""})
    squash = repository.commit(work("b"), "Add b (#1)")
    repository.git("switch", "-qc", "topic")
    repository.commit({"c.py": "x = 1\n"})
    repository.commit({"tests/test_c.py": "y = 1\n"})
    merged = merge(repository, "topic", "Merge pull request #2 from x/topic")
    repository.commit({"tests/test_d.py": "y = 1\n"}, date="2024-01-01T10:00:00Z")
    rebased = repository.commit({"d.py": "x = 1\n"}, date="2024-01-01T10:00:01Z")
    later = repository.commit({"e.py": "x = 1\n"}, date="2024-01-01T11:00:00Z")

    assert [(each.base, each.commit, each.flaw) for each in found_in(repository)] == [
        (rebased, later, Reason.NO_TESTS),
        (merged, rebased, None),
        (squash, merged, None),
        (root, squash, None),
    ]


def test_the_merge_of_a_release_branch_stands_for_its_pull_requests(repository):
    repository.commit({"a.py": ""})
    repository.git("switch", "-qc", "stable")
    fixes = [repository.commit(work(name), f"Fix {name} (#{n})") for n, name in enumerate("bc", 1)]
    merge(repository, "stable", "Merge stable (#3)")
    assert [each.commit for each in found_in(repository)] == fixes[::-1]


def test_reverts_documentation_and_huge_changes_are_ruled_out_unrun(repository):
    repository.commit({"a.py": ""})
    repository.commit({"README.md": "Hi\n", "tests/test_a.py": ""}, "Explain (#1)")
    repository.commit({**work("b"), "b.py": "x = 1\n" * 1001}, "Add b (#2)")
    repository.commit(work("c"), 'Revert "Remove c" (#3)')
    flaws = [each.flaw for each in found_in(repository)]
    assert flaws == [Reason.REVERT, Reason.TOO_LARGE, Reason.NO_SOURCE]


def test_a_task_is_clustered_by_its_most_changed_file_and_its_title():
    sizes = {"src/shop/pay/card.py": 9, "src/shop/cart.py": 2, "tests/test_pay.py": 50}
    assert Candidate("", (), sizes).area == "src/shop/pay"
    assert Candidate("", (), {"cart.py": 1}).area == "cart"
    titles = ("Fix the crash", "Add megabytes\n\nFixes a bug.", "Rename it")
    assert list(map(kind_of, titles)) == ["fix", "feature", "change"]
