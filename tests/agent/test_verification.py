"""Receipts are real here. In the quick tests only the claims that run code are scripted."""

import math
import time
from types import SimpleNamespace

import pytest

from atlas_miners.scars.current import refresh_landmines
from atlas_receipts import issuing, records
from atlas_receipts.claim import Claim, Finding, Level, Status
from atlas_receipts.trust.rules import Policy
from atlas_receipts.trust.tiers import Earned, Tiers
from atlasd.agent import run, verification
from atlasd.edits import workspace
from atlasd.models.asking import CancelledError
from tests.agent.stage import CALC
from tests.builder import configure_user
from tests.miners.scars.story import scarred
from tests.scripted_model import FINGERPRINT, FakeModels, call, say

FAULTS = {"broken": "lint_type_build", "untested": "mutation_touched"}


@pytest.fixture
def checks(monkeypatch):
    """A claim fails where a changed file holds the word for it. Gives the checked trees."""
    trees = []

    def check(name, inquiry, *_):
        trees.extend([inquiry.change.tree] * (name == "api_surface"))
        findings = tuple(
            Finding(Level.ERROR, f"it is {word}", file.path, 1)
            for file in inquiry.change.files
            for word in (inquiry.repo.root / file.path).read_text().split()
            if FAULTS.get(word) == name
        )
        status = Status.FAIL if findings else Status.PASS
        return Claim(name, status, "scripted", findings, {"commands": []})

    monkeypatch.setattr(verification, "probe", lambda: SimpleNamespace(kind="scripted"))
    monkeypatch.setattr(issuing, "_check", check)
    return trees


@pytest.fixture
def earn(monkeypatch):
    def grant(tier, careful_until=0):
        def tiers(repo, config):
            earned = {"src/": Earned(tier, math.inf, careful_until)}
            return Tiers(repo, Policy(**config["trust"]), time.time(), earned, mines=[])

        monkeypatch.setattr(workspace, "current_tiers", tiers)

    return grant


def writes(*texts, path="src/a.txt"):
    """For each text, a turn that writes it."""
    steps = []
    for text in texts:
        write = call("write", path=path, content=f"{text}\n", plan="With care.")
        steps += [call("read", path=path), write, say("Ready.")]
    return steps


def test_a_failure_goes_back_to_the_model_and_its_repair_is_verified(stage, checks):
    result = stage.run(*writes("broken", "good"), verify=True)
    assert "src/a.txt:1 it is broken" in stage.last_told
    assert (result.status, result.verification.verdict, len(checks)) == ("done", "passed", 2)


def test_repairs_are_bounded_and_then_the_stronger_model_has_one_try(stage, checks):
    models = FakeModels(
        *writes(*(f"broken {n}" for n in range(9))),
        escalation={"editor": "strong", "strong": "strongest"},
        strong=writes("still broken", "good"),
    )
    result = stage.run(models=models, verify=True)
    assert (result.status, result.stop, len(checks)) == ("failed", "verification", 4)
    assert [role for role, _ in models.asked] == ["editor"] * 9 + ["strong"] * 3


def test_survivors_that_the_model_leaves_are_reported_and_not_checked_again(stage, checks):
    models = FakeModels(*writes("untested"), escalation={"editor": "strong"})
    result = stage.run(models=models, verify=True)
    assert (result.status, result.verification.verdict, len(checks)) == ("done", "doubtful", 1)
    assert result.verification.failed == ("mutation_touched: scripted",)
    assert not stage.notices("escalated")


def test_the_users_own_untested_lines_are_not_handed_to_the_model(stage, checks):
    stage.repository.write({"mine.txt": "untested\n"})
    result = stage.run(*writes("good"), verify=True)
    assert not stage.notices("repairing")
    assert "the receipt also covers your own edits to mine.txt" in result.verification.unproved


def test_a_verification_is_not_reported_for_files_that_changed_after_it(stage, checks):
    first = stage.run(*writes("untested", "good")[:-1], CancelledError(), verify=True)
    assert (first.stop, first.verification) == ("interrupted", None)
    assert stage.run(prompt="", session=first.session, verify=True).verification.verdict == "passed"


def test_without_a_sandbox_the_agents_code_is_not_run_unasked(stage, checks, home):
    configure_user(home, "context: {tokens: 0}\nsandbox: {enabled: false}\n")
    result = stage.run(*writes("good"), verify=True)
    assert (result.verification.verdict, checks) == ("unchecked", [])


def test_careful_mode_verifies_unasked_and_fails_on_a_survivor(stage, checks, earn):
    earn("T1", careful_until=time.time() + 86400)
    result = stage.run(*writes("untested"), verify=False)
    assert result.status == "failed"
    assert "careful mode" in result.verification.failed[-1]


def test_a_landmine_is_found_without_a_context_and_stays_careful_on_resuming(
    stage, checks, monkeypatch
):
    monkeypatch.setattr(run, "refresh_landmines", refresh_landmines)
    scarred(stage.repository)
    edit = {"path": "cart.py", "old": "+ fee", "new": "+ untested"}
    first = stage.run(call("edit", **edit), call("edit", **edit, plan="Test it."), CancelledError())
    assert "Careful mode applies, so nothing was changed" in stage.last_told
    result = stage.run(prompt="", session=first.session, verify=False)
    assert (result.status, result.changed) == ("failed", ("cart.py",))
    assert "careful mode" in result.verification.failed[-1]


def test_a_change_that_git_sees_only_in_part_gets_no_receipt(stage, checks):
    stage.repository.commit({".gitignore": "conftest.py\n"})
    result = stage.run(call("write", path="conftest.py", content=""), *writes("good"), verify=True)
    assert (result.verification.verdict, checks) == ("unchecked", [])
    assert "files that git ignores: conftest.py" in stage.last_told


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tier", "text", "start", "branch"),
    [
        ("T1", "good", "main", None),
        ("T2", "good", "main", "atlas/"),
        ("T2", "broken", "main", None),
        ("T3", "good", "main", "main"),
        ("T3", "untested", "main", "atlas/"),
        ("T3", "good", "topic", "topic"),
    ],
)
def test_the_tier_and_the_receipt_decide_where_a_change_lands(
    stage, checks, earn, tier, text, start, branch
):
    git, before = stage.repository.git, stage.repository.git("rev-parse", "main")
    git("checkout", "-qB", start)
    earn(tier)
    models = FakeModels(*writes(text), weak=[say("Add a")])
    result = stage.run(models=models, verify=True, commit=True, prompt="A private wish.")
    assert result.branch == (f"atlas/{result.session}" if branch == "atlas/" else branch)
    assert git("branch", "--show-current") == (result.branch or start)
    assert (git("rev-parse", "main") != before) == (branch == "main")
    assert (git("status", "--short", "src") == "") == bool(branch)
    if branch:
        assert git("log", "-1", "--format=%B") == f"Add a\n\nAtlas-Session: {result.session}"
        assert records.attached_to(stage.repository.repo, result.commit)


def test_a_commit_leaves_the_users_edits_and_staging_alone(stage, checks, earn):
    earn("T3")
    stage.repository.write({"src/mine.txt": "mine\n"})
    stage.repository.git("add", "src/mine.txt")
    assert stage.run(*writes("good"), verify=True, commit=True).branch.startswith("atlas/")
    assert stage.repository.git("status", "--short", "src") == "A  src/mine.txt"
    assert stage.run(*writes("good", path="src/mine.txt"), verify=True, commit=True).commit is None
    assert "uncommitted edits before this run" in stage.notices("warning")[-1]


@pytest.mark.slow
def test_a_test_left_failing_or_skipped_is_sent_back_and_the_receipt_names_the_context(stage):
    stage.repository.commit(CALC)
    stage.repository.add_venv()
    skip = "import pytest\n\n\n@pytest.mark.skip\ndef test_add"
    stage.repository.commit({"test_other.py": "def test_other():\n    assert True\n"})
    result = stage.run(
        call("edit", path="calc.py", old="a - b", new="a * b"),
        say("Fixed."),
        call("edit", path="test_calc.py", old="def test_add", new=skip),
        say("Fixed."),
        call("edit", path="test_calc.py", old=skip, new="def test_add"),
        call("edit", path="calc.py", old="a * b", new="a + b"),
        verify=True,
    )
    assert "tests still fail: test_calc.py::test_add" in stage.last_told
    assert "tests were weakened" in stage.last_told
    assert (result.status, result.verification.verdict) == ("done", "passed")
    (record,) = records.latest(stage.repository.repo, 1)
    (author,) = record.receipt.claims[-1].facts["authors"]
    manifest = stage.transcript(result).of("context")[0]["manifest"]
    assert (author["fingerprint"], author["context"]) == (FINGERPRINT, [manifest])
