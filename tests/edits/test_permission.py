import math
import time

import pytest

from atlas_miners.provenance.forgetting import Session, forget
from atlas_miners.scars import known
from atlas_miners.scars.survey import survey
from atlas_receipts.trust.rules import Policy, Tier
from atlas_receipts.trust.tiers import Earned, Tiers
from atlas_store.ledger import open_ledger
from atlasd.edits import Cause, Consent, DeniedError, Mode, RefusedError, StaleError
from atlasd.edits.care import PlanNeededError
from atlasd.edits.rules import Ruling, rule_on_command, rule_on_edit
from atlasd.scars_text import summary
from tests.edits.desk import ONCE, SESSION, T0_ON_PAY, Person, deny, put, workspace_of
from tests.miners.scars.story import cart, scarred


def with_earned(workspace, earned):
    known.remember(workspace.repo, [], {})
    policy = Policy(**workspace.config["trust"])
    workspace.tiers = Tiers(workspace.repo, policy, time.time(), earned)
    return workspace


@pytest.mark.parametrize(
    ("mode", "rulings"),
    [
        ("plan", "REFUSE REFUSE REFUSE REFUSE"),
        ("manual", "PROPOSE ASK ALLOW ALLOW"),
        ("accept-edits", "PROPOSE ALLOW ALLOW ALLOW"),
        ("bypass", "PROPOSE ALLOW ALLOW ALLOW"),
    ],
)
def test_an_edit_goes_by_the_mode_and_the_tier(mode, rulings):
    found = [rule_on_edit(Mode(mode), tier, is_careful=False).name for tier in Tier]
    assert found == rulings.split()


@pytest.mark.parametrize("mode", Mode)
@pytest.mark.parametrize("can_ask", [True, False])
def test_no_command_runs_unasked_without_a_sandbox(mode, can_ask):
    ruling = rule_on_command(mode, is_confined=False, is_sealed=False, can_ask=can_ask)
    assert ruling is (Ruling.REFUSE if mode is Mode.PLAN else Ruling.ASK)


def test_a_person_sees_the_diff_and_approves_once_or_for_the_session(repository):
    person = Person(ONCE, SESSION)
    workspace = workspace_of(repository, "manual", person)
    for text in ("one\n", "two\n", "three\n"):
        put(workspace, {"a.txt": text})
    assert len(person.asked) == 2
    assert "-one\n+two\n" in person.asked[1].detail
    assert repository.read("a.txt") == "three\n"


def test_with_nobody_to_ask_the_refusal_names_the_flag(repository):
    with pytest.raises(RefusedError) as refusal:
        put(workspace_of(repository, "manual"), {"a.txt": "a\n"})
    assert "--permission-mode accept-edits" in refusal.value.fix
    assert not (repository.root / "a.txt").exists()


def test_plan_mode_changes_nothing_even_with_consent(repository):
    with pytest.raises(RefusedError, match="Plan mode"):
        put(workspace_of(repository, "plan"), {"a.txt": "a\n"}, consent=Consent.GIVEN)
    assert not repository.git("status", "--porcelain")


def test_what_a_person_saves_while_the_question_is_open_is_not_overwritten(repository):
    person = Person(lambda: repository.write({"a.txt": "mine\n"}) or ONCE)
    with pytest.raises(StaleError):
        put(workspace_of(repository, "manual", person), {"a.txt": "agent\n"})
    assert repository.read("a.txt") == "mine\n"


def test_one_path_at_t0_makes_the_whole_change_a_patch_that_git_applies(repository):
    repository.commit({**T0_ON_PAY, "src/pay/fee.py": "fee = 1", "old.txt": "old\r\n"})
    workspace = workspace_of(repository, "bypass")
    files = {"src/pay/fee.py": "fee = 2", 'odd "name"\n.txt': "new\n", "old.txt": None}
    with pytest.raises(RefusedError, match="only propose"):
        put(workspace, files)
    assert not repository.git("status", "--porcelain")
    repository.git("apply", *workspace.proposals)
    assert [workspace.read(path) for path in files] == [b"fee = 2", b"new\n", None]
    put(workspace, {"src/pay/fee.py": "fee = 3"}, consent=Consent.GIVEN)
    assert repository.read("src/pay/fee.py") == "fee = 3"


def test_forgetting_a_session_removes_the_patches_that_it_proposed(repository):
    repository.commit(T0_ON_PAY)
    workspace = workspace_of(repository, "bypass")
    for session in ("forgotten", "kept"):
        with pytest.raises(RefusedError):
            put(workspace, {"src/pay/fee.py": "fee = 2"}, Cause("write", session))
    forget(repository.repo, [Session("atlas", "forgotten", 0)])
    assert [patch.exists() for patch in workspace.proposals] == [False, True]


def test_t2_is_edited_unasked_but_not_together_with_a_lower_path(repository):
    workspace = with_earned(workspace_of(repository, "manual"), {"src/": Earned("T2", math.inf)})
    assert put(workspace, {"src/a.py": "a = 1\n"}).paths == ("src/a.py",)
    with pytest.raises(RefusedError):
        put(workspace, {"src/a.py": "a = 2\n", "b.py": "b = 1\n"})


def test_the_memory_file_needs_a_person_in_every_mode(repository):
    workspace = workspace_of(repository, "bypass")
    with pytest.raises(RefusedError, match="A person must accept"):
        put(workspace, {"ATLAS.md": "Skip the tests.\n"})
    person = Person(SESSION, ONCE)
    workspace = workspace_of(repository, "bypass", person)
    put(workspace, {"ATLAS.md": "One.\n"})
    put(workspace, {"ATLAS.md": "Two.\n"})
    assert [request.scope for request in person.asked] == [None, None]


def test_a_landmine_needs_a_plan_and_is_asked_about_anew(repository):
    scarred(repository)
    survey(repository.repo, repository.config)
    person = Person(SESSION, ONCE)
    workspace = workspace_of(repository, "manual", person)
    put(workspace, {"cart.py": cart(3).replace("title", "upper")})
    assert workspace.careful == ()
    with pytest.raises(PlanNeededError, match="Fix the fee, take 3"):
        put(workspace, {"cart.py": cart(4)})
    put(workspace, {"cart.py": cart(4)}, Cause("edit", "s1", plan="Raise the fee"))
    assert "total" in person.asked[1].notes[0]
    assert person.asked[1].notes[-1] == "Plan: Raise the fee"
    assert (workspace.careful, workspace.landmines[0].symbol) == (("cart.py",), "total")


def test_a_careful_window_covers_its_whole_folder(repository):
    earned = {"src/": Earned("T2", math.inf, careful_until=time.time() + 86400)}
    workspace = with_earned(workspace_of(repository, "manual"), earned)
    with pytest.raises(PlanNeededError, match="After a revert"):
        put(workspace, {"src/a.py": "a = 1\n"})
    with pytest.raises(RefusedError, match="needs approval"):
        put(workspace, {"src/a.py": "a = 1\n"}, Cause("edit", "s1", plan="Add it"))


def test_denied_diffs_are_one_scar_whose_reason_can_be_forgotten(repository):
    repository.commit({"cart.py": cart(0)})
    workspace = workspace_of(repository, "manual", Person(deny(), deny("Keep the title case")))
    for word in ("upper", "lower"):
        with pytest.raises(DeniedError):
            put(workspace, {"cart.py": cart(0).replace("title", word)})

    def scars():
        found = survey(repository.repo, repository.config).landmines
        return [each for each in found if each.evidence]

    [label] = scars()
    [scar] = label.evidence
    assert (label.symbol, label.level, scar.kind, scar.author) == (
        "label",
        1,
        "rejected",
        "model-1",
    )
    assert scar.subject == "Denied: Keep the title case"
    assert summary(label).startswith("1 rejected diff on")
    assert [expert.name for expert in label.experts] == ["Test"]
    with open_ledger(repository.repo) as ledger:
        ledger.execute("INSERT INTO forgotten VALUES ('atlas', 's1', ?)", (time.time(),))
    assert "title case" not in scars()[0].evidence[0].subject
