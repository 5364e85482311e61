import json

import pytest

from atlas_receipts.claim import Status
from atlas_store.ledger_transfer import export_ledger, import_ledger
from tests.outside_agent import Agent, function
from tests.team import SHOP, Team, record_of

TRAILER = "Add it\n\nCo-Authored-By: Claude <noreply@anthropic.com>"


@pytest.fixture
def team(repository):
    return Team(repository)


def test_only_a_passing_receipt_proves_a_change_and_a_persons_commit_is_none(team):
    team.merges("one", on=1)
    team.merges("two", on=2, mutation=Status.FAIL)
    team.person_replaces("log_first", "audit")
    team.commit(3)
    assert record_of(team.repository) == (2, 1, 1, 0)


def test_a_branch_is_one_change_once_it_is_merged(repository, team):
    repository.git("switch", "-c", "feature")
    team.merges("one", on=1)
    team.merges("two", on=2)
    assert record_of(repository)[0] == 0
    repository.git("switch", "main")
    repository.git("merge", "--no-ff", "--no-commit", "feature")
    team.commit(3)
    assert record_of(team.repository)[0] == 1


def test_rework_is_followed_through_a_rename(repository, team):
    team.merges("one", on=1)
    repository.git("mv", SHOP, "store.py")
    team.commit(2)
    team.commit(9, {"store.py": repository.read("store.py").replace("log_one", "audit")})
    assert (record_of(team.repository, on=8), record_of(team.repository, on=9)) == (
        (1, 1, 1, 0),
        (1, 1, 0, 0),
    )


def test_moving_the_lines_to_another_file_is_no_rework(team):
    team.merges("one", on=1)
    team.person_replaces(function("one"), "")
    team.commit(2, {"src/api/other.py": function("one")})
    assert record_of(team.repository) == (1, 1, 1, 0)


def test_a_persons_fix_before_the_merge_is_an_edit_and_the_agents_own_is_not(team):
    team.agent_adds("one")
    team.agent.edit(SHOP, "log_one", "audit_one")
    team.sign()
    team.commit(1)
    assert record_of(team.repository) == (1, 1, 1, 0)
    team.agent_adds("two")
    team.person_replaces("log_two", "audit_two")
    team.sign()
    team.commit(2)
    assert record_of(team.repository) == (2, 2, 1, 0)


@pytest.mark.parametrize(
    ("on", "message", "instead", "clean", "reverts"),
    [
        (5, "Tidy up", "", 0, 1),
        (5, "Do it another way", function("better"), 0, 0),
        (50, "Tidy up", "", 1, 0),
        (50, "Undo\n\nThis reverts commit {}.", "", 0, 1),
        (50, 'Revert "Change" (#2)', "", 0, 1),
    ],
)
def test_a_revert_is_known_by_its_words_or_by_its_effect(
    team, on, message, instead, clean, reverts
):
    commit = team.merges("one", on=1)
    team.person_replaces(function("one"), instead)
    team.commit(on, message=message.format(commit))
    assert record_of(team.repository) == (1, 1, clean, reverts)


def test_a_persons_old_commit_is_not_the_agents_for_having_the_same_lines(team):
    team.merges("one", on=1)
    team.person_replaces("def last", function("two") + "def last")
    team.commit(2)
    team.person_replaces(function("two"), "")
    team.commit(3)
    team.agent_adds("two")
    assert record_of(team.repository) == (1, 1, 1, 0)


def test_a_clone_counts_what_it_fetched_and_what_an_import_brings(repository, team, tmp_path):
    clone = repository.clone(tmp_path / "clone")
    Agent(clone).write("draft.py", function("draft"))
    team.merges("one", on=1)
    clone.git("fetch")
    assert record_of(clone)[0] == 0
    export_ledger(repository.repo, tmp_path / "export.db")
    import_ledger(clone.repo, tmp_path / "export.db")
    assert record_of(clone)[0] == 1


def test_a_formatters_wrapping_is_no_rework_and_a_second_reading_agrees(team):
    team.merges("one", on=1)
    assert record_of(team.repository) == (1, 1, 1, 0)
    team.person_replaces("price_of_one(order)", "price_of_one(\n        order,\n    )")
    team.commit(2)
    assert record_of(team.repository) == record_of(team.repository, afresh=True) == (1, 1, 1, 0)
    team.person_replaces("        order,", "        basket,")
    team.commit(3)
    assert record_of(team.repository) == (1, 1, 0, 0)


def test_a_declared_change_is_counted_earns_nothing_and_its_revert_counts(repository, team):
    team.person_replaces("def last", function("one") + "def last")
    team.sign()
    team.commit(1, message=TRAILER)
    assert record_of(repository) == (1, 0, 0, 0)
    repository.git("revert", "--no-commit", "HEAD")
    team.commit(2, message=f"Revert {TRAILER}")
    assert record_of(repository) == (1, 0, 0, 1)


def test_an_imported_change_earns_only_by_approved_policy_and_until_reworked(repository, team):
    team.person_replaces("def last", function("one") + "def last")
    team.sign()
    commit, key = team.commit(1), "0123456789abcdef"
    prompts = {key: {"agent_id": {"tool": "cursor", "id": "1", "model": "m"}}}
    about = {"schema_version": "authorship/3.0.0", "base_commit_sha": commit, "prompts": prompts}
    note = f"{SHOP}\n  {key} 6-10\n---\n{json.dumps(about)}"
    repository.git("notes", "--ref=ai", "add", "-m", note)
    team.person_replaces("log_first", "audit_first")
    team.commit(2)
    team.person_replaces("log_one", "audit_one")
    team.commit(3)
    repository.write({".atlas/policies.yaml": "trust: {imported_earns: true}"})
    assert record_of(repository, on=2) == (1, 0, 0, 0)
    repository.atlas("approve", "--yes")
    assert (record_of(repository, on=2), record_of(repository, on=3)) == (
        (1, 1, 1, 0),
        (1, 1, 0, 0),
    )


def test_to_revert_a_persons_commit_of_a_merged_branch_spares_the_agents(repository, team):
    repository.git("switch", "-c", "feature")
    team.merges("one", on=1)
    persons = team.commit(1, {"src/api/notes.txt": "notes\n"})
    repository.git("switch", "main")
    repository.git("merge", "--no-ff", "--no-commit", "feature")
    team.commit(2)
    repository.git("revert", "--no-commit", persons)
    team.commit(3, message=f"Revert the notes\n\nThis reverts commit {persons}.")
    assert record_of(repository)[::3] == (1, 0)
