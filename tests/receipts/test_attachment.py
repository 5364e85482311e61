"""A receipt stays with its change through git, and with no other."""

from dataclasses import replace

import pytest

from atlas_receipts.attachment import attach_receipt
from atlas_receipts.claim import Claim, Finding, Level, Status
from atlas_receipts.keys import SigningKey
from atlas_receipts.lookup import look_up
from atlas_receipts.standing import passing_commits
from atlasd.cli.receipt_text import verdict
from tests.builder import run
from tests.receipts.scenario import FAILING, signed

TEXT = "".join(f"line_{number} = {number}\n" for number in range(20))
EDITED = TEXT.replace("line_10 = 10\n", "line_10 = 10\nadded = 1\n")


@pytest.fixture
def topic(repository):
    repository.commit({"a.py": TEXT})
    repository.git("switch", "-qc", "topic")
    repository.write({"a.py": EDITED})
    return repository


def fit(repository):
    found = attach_receipt(repository.repo, repository.repo.head())
    return found and (found.match.other_base, found.match.uncovered)


def commit_output(repository, *options):
    return run("git", "commit", "-qm", "Change", *options, cwd=repository.root).err


def test_committing_keeps_the_receipt_and_the_hook_attaches_it(topic):
    topic.atlas("init", "--yes")
    path = signed(topic)
    topic.git("add", "-A")
    assert f"receipt {path.stem} is attached" in commit_output(topic)
    (listed,) = topic.atlas("receipts", "list", "--json").json["receipts"]
    assert listed["commits"] == [topic.repo.head()]
    told = topic.atlas("receipts", "verify", path, "--commit", "HEAD").out
    assert "does not cover .atlas/config.yaml" in told
    assert (
        "not about commit"
        in topic.atlas("receipts", "verify", path, "--commit", "main", code=1).out
    )


def test_any_further_edit_makes_it_stale_visibly(topic):
    topic.atlas("init", "--yes")
    signed(topic)
    assert "with receipt" in topic.atlas("status").out
    topic.write({"a.py": EDITED + "# more\n"})
    assert topic.atlas("receipts", "show").out.startswith("STALE")
    assert "stale" in topic.atlas("status").out
    assert "not the change that the last receipt was made for" in commit_output(topic, "-a")
    assert "has no receipt" in topic.atlas("receipts", "show", "HEAD", code=3).err


def test_the_hook_warns_of_a_failed_receipt_and_lets_the_commit_through(topic):
    topic.atlas("init", "--yes")
    signed(topic, FAILING)
    assert "did not pass: mutation_touched" in commit_output(topic, "a.py")


@pytest.mark.parametrize(("twice", "later"), [(TEXT * 2, ""), (TEXT + "x = 1\n" * 9, "# later\n")])
def test_the_same_lines_in_another_place_are_another_change(topic, twice, later):
    lines = twice.splitlines(keepends=True)
    topic.commit({"a.py": twice})
    topic.write({"a.py": "".join([*lines[:5], "added = 1\n", *lines[5:]])})
    signed(topic)
    topic.commit({"a.py": twice + later})
    topic.commit({"a.py": "".join([*lines[:25], "added = 1\n", *lines[25:], later])})
    assert fit(topic) is None


def test_a_receipt_that_asks_for_less_does_not_hide_a_failed_one(topic):
    signed(topic, FAILING)
    topic.atlas("receipts", "--only", "context_provenance")
    assert look_up(topic.repo, None).record.receipt.verdict == "failed"


def test_after_a_rebase_it_is_found_and_shown_as_made_on_another_base(topic):
    signed(topic)
    topic.commit()
    assert fit(topic) == (False, ())
    topic.git("switch", "-q", "main")
    topic.commit({"a.py": "first = 0\n" + TEXT})
    topic.git("rebase", "-q", "main", "topic")
    assert fit(topic) == (True, ())
    assert "made on another base" in topic.atlas("receipts", "show").out


@pytest.mark.parametrize("merge", [["--squash"], ["--no-ff", "--no-commit"]])
def test_the_receipt_of_a_branch_is_found_for_its_squash_or_merge(topic, merge):
    topic.commit()
    topic.write({"b.py": "b = 1\n"})
    signed(topic, base="main")
    assert not look_up(topic.repo, None).stale
    topic.commit()
    assert fit(topic) == (False, ())
    topic.git("switch", "-q", "main")
    topic.commit({"a.py": "first = 0\n" + TEXT})
    topic.git("merge", "-q", *merge, "topic")
    merged = topic.commit()
    assert passing_commits(topic.repo, [merged]) == {merged}


def test_only_the_newest_receipt_counts_and_only_under_a_trusted_key(topic):
    commits = [topic.commit()]
    for claims, key, passing in (
        ({}, None, commits),
        ({"claims": FAILING}, None, []),
        ({}, SigningKey.generate(), []),
    ):
        signed(topic, **claims, key=key)
        assert passing_commits(topic.repo, commits) == set(passing)


def test_a_pass_on_another_base_does_not_hide_a_failure_on_the_commits_own(topic):
    signed(topic, FAILING)
    failed = topic.commit()
    topic.git("switch", "-q", "main")
    topic.commit({"b.py": "b = 1\n"})
    topic.write({"a.py": EDITED})
    signed(topic)
    picked = topic.commit()
    assert look_up(topic.repo, failed).record.receipt.verdict == "failed"
    assert passing_commits(topic.repo, [failed, picked]) == {picked}


def test_knowing_the_author_is_no_pass_and_tests_without_an_answer_are_a_caveat(topic):
    missing = Finding(Level.WARNING, "pytest is not installed")
    tests = Claim("lint_type_build", Status.SKIPPED, "the tests did not run", (missing,))
    signed(topic, (tests, Claim("context_provenance", Status.PASS, "an agent is recorded")))
    receipt = look_up(topic.repo, None).record.receipt
    assert receipt.verdict == "unchecked"
    assert "does not show that the project's tests pass" in receipt.caveats[0]
    partly = replace(receipt, claims=(tests, Claim("api_surface", Status.PASS, "no break")))
    assert verdict(partly).text == "PASSED IN PART"


def test_a_receipt_of_nothing_is_not_about_the_commit_beneath_it(topic):
    topic.commit()
    signed(topic, base="HEAD")
    assert fit(topic) is None
