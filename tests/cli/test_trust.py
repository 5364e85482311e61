import json
from datetime import UTC, datetime, timedelta

import pytest

from atlas_receipts import records
from atlas_receipts.claim import Claim, Status
from atlas_receipts.keys import own_key
from atlas_receipts.matching import file_ids
from atlas_receipts.receipt import KeySource, Receipt
from atlas_receipts.trust import evaluate_trust
from atlas_store.change import working_change
from atlas_store.ledger_transfer import export_ledger, import_ledger
from tests.agent import Agent, function, functions

SHOP = "src/api/shop.py"


def day(number):
    return datetime(2026, 1, 1, 12, tzinfo=UTC) + timedelta(days=number)


class Team:
    """An agent and a person at work on one file."""

    def __init__(self, repository):
        self.repository, self.agent = repository, Agent(repository)
        self.commit(0, {SHOP: functions("first", "last")})

    def commit(self, on, files=None, message="Change"):
        return self.repository.commit(files, message, date=day(on).isoformat())

    def agent_adds(self, name):
        self.agent.edit(SHOP, "def last", function(name) + "def last")

    def person_replaces(self, old, new):
        self.repository.write({SHOP: self.repository.read(SHOP).replace(old, new)})

    def merges(self, name, on, mutation=Status.PASS):
        self.agent_adds(name)
        self.sign(mutation)
        return self.commit(on)

    def sign(self, mutation=Status.PASS):
        change = working_change(self.repository.repo)
        claims = (
            Claim("lint_type_build", Status.PASS, ""),
            Claim("mutation_touched", mutation, ""),
        )
        hashes = (change.base, change.tree, change.diff_hash, change.patch_hash)
        receipt = Receipt(
            "0", datetime.now(UTC), *hashes, file_ids(change), claims, KeySource.USER, ()
        )
        envelope = own_key().sign(json.dumps(receipt.to_statement()).encode())
        records.keep(self.repository.repo, records.Record(envelope))

    def record(self, on=99):
        """The changes, proven changes, clean changes and reverts of the one scope."""
        repo, config = self.repository.repo, self.repository.config
        ladder = evaluate_trust(repo, config, day(on))
        assert ladder == evaluate_trust(repo, config, day(on), afresh=True)
        (scope,) = ladder.scopes
        return scope.changes, scope.proven, scope.clean, scope.reverts


@pytest.fixture
def team(repository):
    return Team(repository)


def test_a_scope_is_promoted_and_a_revert_demotes_it(repository, team, home):
    (home / ".atlas").mkdir(exist_ok=True)
    (home / ".atlas/policies.yaml").write_text("trust: {min_changes: 2, min_clean_percent: 50}\n")
    team.merges("one", on=1)
    repository.git("revert", "--no-commit", team.merges("two", on=2))
    team.commit(5, message='Revert "Change"')
    (scope,) = repository.atlas("trust", "--as-of", "2026-01-03", "--json").json["scopes"]
    assert (scope["path"], scope["tier"], scope["changes"]) == ("src/api/", "T2", 2)
    out = repository.atlas("trust", "--evaluate", "--as-of", "2026-01-06T12:00", cwd="src").out
    assert out.startswith("0 of 1 scope at T2  on main as of 2026-01-06\n")
    assert "30 days with no revert from T2" in out
    assert "nothing enforces it yet" in out


def test_a_repository_cannot_lower_its_own_bar(repository, team):
    team.merges("one", on=1)
    repository.write({".atlas/policies.yaml": "trust: {min_changes: 1}\n"})
    result = repository.atlas("trust", "--json")
    assert result.json["scopes"][0]["next"] == "src/api/ is 19 clean merges from T2"
    assert "trust.min_changes" in result.err


def test_with_no_commit_there_is_nothing_to_judge_and_a_bad_date_is_refused(repository):
    assert repository.atlas("trust").out.startswith("T1 everywhere")
    assert "not a date" in repository.atlas("trust", "--as-of", "soon", code=2).err


def test_only_a_passing_receipt_proves_a_change_and_a_persons_commit_is_none(team):
    team.merges("one", on=1)
    team.merges("two", on=2, mutation=Status.FAIL)
    team.person_replaces("log_first", "audit")
    team.commit(3)
    assert team.record() == (2, 1, 1, 0)


def test_a_branch_is_one_change_once_it_is_merged(repository, team):
    repository.git("switch", "-c", "feature")
    team.merges("one", on=1)
    team.merges("two", on=2)
    assert evaluate_trust(repository.repo, repository.config).scopes == ()
    repository.git("switch", "main")
    repository.git("merge", "--no-ff", "--no-commit", "feature")
    team.commit(3)
    assert team.record()[0] == 1


def test_rework_is_followed_through_a_rename(repository, team):
    team.merges("one", on=1)
    repository.git("mv", SHOP, "store.py")
    team.commit(2)
    team.commit(9, {"store.py": repository.read("store.py").replace("log_one", "audit")})
    assert (team.record(on=8), team.record(on=9)) == ((1, 1, 1, 0), (1, 1, 0, 0))


def test_moving_the_lines_to_another_file_is_no_rework(team):
    team.merges("one", on=1)
    team.person_replaces(function("one"), "")
    team.commit(2, {"src/api/other.py": function("one")})
    assert team.record() == (1, 1, 1, 0)


def test_a_persons_fix_before_the_merge_is_an_edit_and_the_agents_own_is_not(team):
    team.agent_adds("one")
    team.agent.edit(SHOP, "log_one", "audit_one")
    team.sign()
    team.commit(1)
    assert team.record() == (1, 1, 1, 0)
    team.agent_adds("two")
    team.person_replaces("log_two", "audit_two")
    team.sign()
    team.commit(2)
    assert team.record() == (2, 2, 1, 0)


@pytest.mark.parametrize(
    ("on", "message", "instead", "clean", "reverts"),
    [
        (5, "Tidy up", "", 0, 1),
        (5, "Do it another way", function("better"), 0, 0),
        (50, "Tidy up", "", 1, 0),
        (50, "Undo\n\nThis reverts commit {}.", "", 0, 1),
        (50, 'Merge pull request #2\n\nRevert "Change"', "", 0, 1),
    ],
)
def test_a_revert_is_known_by_its_words_or_by_its_effect(
    team, on, message, instead, clean, reverts
):
    commit = team.merges("one", on=1)
    team.person_replaces(function("one"), instead)
    team.commit(on, message=message.format(commit))
    assert team.record() == (1, 1, clean, reverts)


def test_a_persons_old_commit_is_not_the_agents_for_having_the_same_lines(team):
    team.merges("one", on=1)
    team.person_replaces("def last", function("two") + "def last")
    team.commit(2)
    team.person_replaces(function("two"), "")
    team.commit(3)
    team.agent_adds("two")
    assert team.record() == (1, 1, 1, 0)


def test_a_clone_counts_what_it_fetched_and_what_an_import_brings(repository, team, tmp_path):
    clone = repository.clone(tmp_path / "clone")
    Agent(clone).write("draft.py", function("draft"))
    team.merges("one", on=1)
    clone.git("fetch")
    assert evaluate_trust(clone.repo, clone.config).scopes == ()
    export_ledger(repository.repo, tmp_path / "export.db")
    import_ledger(clone.repo, tmp_path / "export.db")
    ladder = evaluate_trust(clone.repo, clone.config)
    assert (ladder.branch, [scope.changes for scope in ladder.scopes]) == ("origin/main", [1])
