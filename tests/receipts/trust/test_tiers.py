from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from atlas_miners.scars import known
from atlas_miners.sentinel import Subject
from atlas_receipts.careful.caution import caution_for, open_windows
from atlas_receipts.trust.current import current_tiers
from atlas_receipts.trust.rules import Policy
from atlas_receipts.trust.tiers import Earned, Mine, Tiers, known_tiers
from atlas_store.config.schema import defaults, schema_of
from atlas_store.patterns import covers
from atlasd.hooks.commit_checks import check_commit
from tests.builder import configure_user
from tests.team import SHOP, Team

POLICY = Policy(**defaults(schema_of("policies"))["trust"])


def test_a_scope_is_a_folder_two_levels_deep_unless_policy_says_otherwise():
    paths = ["setup.py", "src/a.py", "src/api/a.py", "src/api/v1/a.py", "docs/a/b/c.md"]
    assert [*map(POLICY.scope_of, paths)] == ["./", "src/", "src/api/", "src/api/", "docs/a/"]
    chosen = POLICY._replace(scopes=["src/*/v1", "docs/"])
    assert [*map(chosen.scope_of, paths[2:])] == ["src/api/", "src/api/v1/", "docs/"]


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("src/pay", "src/pay/a.py", "src/payroll/a.py"),
        ("/src/pay/", "src/pay/", "lib/src/pay/a.py"),
        ("*.sql", "db/1.sql", "db/1.sqlite"),
        ("**/migrations/", "migrations/1.py", "my_migrations/1.py"),
        ("app/[id]/", "app/[id]/page.tsx", "app/other/page.tsx"),
        ("./", "setup.py", "src/a.py"),
    ],
)
def test_a_pattern_covers_a_path_or_a_folder_above_it(pattern, inside, outside):
    assert (covers(pattern, inside), covers(pattern, outside)) == (True, False)


def test_a_clones_policy_can_cap_unapproved_and_loosens_nothing(repository, home):
    configure_user(home, "trust: {caps: {vault/: T0}}", "policies.yaml")
    cloned = "caps: {pay/: T0, vault/: T2, vault/a: T1, .atlas/keys/: T1}, uncapped: ['*']"
    lax = "allow_t3: ['*'], min_changes: 1, landmines_cap: file, careful_days: 0, idle_days: 999"
    repository.write({".atlas/policies.yaml": f"trust: {{{cloned}, {lax}}}"})
    tiers = known_tiers(repository.repo, repository.config)
    paths = ["PAY/a.py", "vault/a", ".atlas/keys/a.pem", ".atlas/policies.yaml", "a.py"]
    assert [tiers.at(path).tier for path in paths] == ["T0", "T0", "T0", "T0", "T1"]
    assert tiers.policy._replace(caps={}) == POLICY._replace(caps={})
    assert "holds pay/ at T0" in tiers.lowest(["a.py", "pay/a.py"]).reason


def test_a_lookup_obeys_decay_and_is_wary_of_any_landmine_when_asked():
    tiers = Tiers(None, POLICY, 5, {"src/api/": Earned("T2", 10)}, mines=[Mine(SHOP, "pay", 1)])
    assert [tiers.at(SHOP).tier, tiers.at(SHOP, wary=True).tier] == ["T2", "T1"]
    assert tiers.at("src/api/other.py", wary=True).tier == "T2"
    assert replace(tiers, now=10).at(SHOP).tier == "T1"


def test_a_revert_demotes_at_once_and_careful_mode_obeys_its_window(repository, home, capsys):
    configure_user(home, "trust: {min_changes: 1}\ncareful: {block: true}", "policies.yaml")
    team, repo = Team(repository, datetime.now(UTC) - timedelta(days=5)), repository.repo
    merged = team.merges("one", on=1)
    known.remember(repo, [], {})
    assert current_tiers(repo, repository.config).at(SHOP).tier == "T2"
    assert known_tiers(repo, repository.config).at(SHOP).tier == "T2"

    repository.git("revert", "--no-edit", merged)
    repository.write({"src/api/new.py": "rate = 2\n"})
    repository.git("add", "-A")
    assert check_commit(repo, None)
    assert "src/api/, where an agent's change was reverted" in capsys.readouterr().err
    tiers = known_tiers(repo, repository.config)
    assert tiers.at(SHOP).tier == "T1"

    team.sign()
    subject = Subject.staged(repo)
    assert caution_for(subject, [], windows=open_windows(subject, tiers)).proof.holds
    repository.git("mv", "src/api/new.py", "new.py")
    assert open_windows(subject, tiers) == []
    configure_user(home, "trust: {min_changes: 2}", "policies.yaml")
    assert known_tiers(repo, repository.config).at(SHOP).careful_until
