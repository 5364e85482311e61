import json
import shutil

import pytest

from atlas_receipts.attachment import attach_receipt
from atlas_receipts.careful.notes import noted_commits, still_unproved
from atlas_receipts.claim import Claim, Status
from atlas_receipts.keys import SigningKey
from atlas_store.ledger import open_ledger
from atlas_store.progress import silent
from atlasd.health.overview import overview
from tests.builder import ATLAS
from tests.miners.scars.story import ADA, cart, scarred
from tests.palette.test_commit import script
from tests.receipts.scenario import FAILING, PASSING, signed

HISTORY = []
"""Where the first test left a copy of the history for the others."""


def skipped(verdict):
    return (
        PASSING[0],
        Claim("mutation_touched", Status.SKIPPED, "why", facts={"verdict": verdict}),
    )


@pytest.fixture(autouse=True)
def edited_landmine(repository, tmp_path_factory):
    if not HISTORY:
        scarred(repository)
        HISTORY.append(shutil.copytree(repository.root, tmp_path_factory.mktemp("history") / "a"))
    else:
        shutil.copytree(HISTORY[0], repository.root, dirs_exist_ok=True)
        repository.git("update-index", "--refresh")
    repository.write({"cart.py": cart(99)})


def state(g, *args, code=1):
    return g("commit", "--dry-run", "--json", *args, code=code).json["careful"]["proof"]["state"]


def test_status_and_diff_show_the_landmine_and_a_reviewer(g):
    for verb in ("status", "diff"):
        shown = g(verb).out
        assert all(words in shown for words in ("⚠⚠", "total", "T1", "CAREFUL", f"reviewer: {ADA}"))


def test_the_author_is_not_suggested_as_their_own_reviewer(repository, g):
    repository.git("config", "user.email", "ADA@example.org")
    assert g("status", "--json").json["careful"]["reviewer"] is None


def test_a_dismissal_lifts_careful_mode_at_once(repository, g):
    [landmine] = g("status", "--json").json["careful"]["landmines"]
    repository.atlas("scars", "dismiss", landmine["symbol"], "--reason", "Rewritten")
    assert g("status", "--json").json["careful"] is None


def test_other_code_in_the_same_file_needs_no_proof(repository, g):
    repository.write({"cart.py": cart(3).replace("title", "upper")})
    assert g("commit", "-am", "Shout", "--json").json["careful"] is None


def test_an_unproved_change_is_blocked_and_the_way_out_leaves_a_note(repository, g):
    repo, head = repository.repo, repository.repo.head()
    assert "BLOCKED" in g("commit", "-am", "Risk", "--no-verify", "--yes", code=1).out
    g("commit", "-am", "", "--no-polygraph", code=1)  # Git refuses the empty message.
    assert (repo.head(), noted_commits(repo)) == (head, [])
    g("commit", "-am", "Risk", "--no-polygraph")
    with open_ledger(repo) as ledger:
        [(*note, landmines)] = ledger.rows(
            "SELECT commit_id, kind, proof, landmines FROM careful_notes"
        )
    assert note == [repo.head(), "oracle-weak", "missing"]
    assert json.loads(landmines)[0]["symbol"] == "total"

    g("commit", "--amend", "-m", "Risk it")
    assert "oracle-weak" in g("log", "-n1").out
    [told] = [each for each in overview(repo, silent) if each.name == "careful"]
    assert repo.head()[:10] in told.fix
    signed(repository)
    attach_receipt(repo, repo.head())
    assert still_unproved(repo) == []


@pytest.mark.parametrize(
    ("claims", "key", "expected"),
    [
        (PASSING, None, "proved"),
        (skipped("empty"), None, "proved"),
        (skipped("inconclusive"), None, "unchecked"),
        (FAILING, None, "failed"),
        (PASSING, SigningKey.generate(), "untrusted"),
    ],
)
def test_only_a_trusted_receipt_with_tests_and_polygraph_proves(
    repository, g, claims, key, expected
):
    signed(repository, claims, key=key)
    assert state(g, "-a", code=int(expected != "proved")) == expected


def test_a_receipt_of_the_working_tree_does_not_prove_a_part_of_it(repository, g):
    repository.git("add", "cart.py")
    repository.write({"cart.py": cart(100)})
    signed(repository)
    assert state(g) == "stale"
    g("commit", "-am", "All of it", "--no-polygraph")
    assert noted_commits(repository.repo) == []


def test_a_receipt_of_a_later_commit_does_not_prove_an_earlier_one_once_undone(repository, g):
    repository.commit()
    repository.write({"README": "Harmless\n"})
    signed(repository)
    repository.commit()
    repository.git("reset", "--soft", "HEAD~2")
    assert state(g) == "stale"


def test_a_merge_needs_proof_only_for_what_its_author_changes(repository, g):
    repository.git("switch", "-qc", "side")
    repository.commit()
    repository.git("switch", "-q", "main")
    repository.commit({"cart.py": cart(3).replace("title", "upper")})
    repository.git("merge", "-q", "--no-commit", "side")
    assert g("commit", "--dry-run", "--json").json["careful"] is None
    repository.write({"cart.py": cart(100)})
    assert state(g, "-a") == "missing"


def test_the_hook_warns_stops_by_policy_and_does_not_repeat_the_palette(repository, g):
    g("status")
    script(repository, ".git/hooks/pre-commit", f"'{ATLAS}' hook pre-commit")
    repository.git("add", "cart.py")
    warned = repository.atlas("hook", "pre-commit").err
    assert all(words in warned for words in ("total", f"reviewer: {ADA}", "it goes ahead"))
    repository.write({".atlas/policies.yaml": "careful: {block: true}\n"})
    result = g("commit", "-m", "Risk", "--no-polygraph")
    assert "atlas:" not in result.out + result.err
    repository.write({"cart.py": cart(100)})
    repository.git("add", "cart.py")
    other_tree = {"ATLAS_REVIEWED_TREE": repository.git("rev-parse", "HEAD^{tree}")}
    assert "policy stops it" in repository.atlas("hook", "pre-commit", code=77, env=other_tree).err


@pytest.mark.slow
def test_prove_makes_a_receipt_for_just_what_is_staged(repository):
    repository.add_venv()
    helpers = "\n\ndef handling_fee(subtotal, fee):\n    return fee\n"
    helpers += "\n\ndef apply_discount(subtotal, discount):\n    return subtotal - discount\n"
    test = "import cart\n\n\ndef test_total():\n    assert cart.total([], 1) == {}\n"
    repository.commit({"cart.py": cart(3) + helpers, "test_cart.py": test.format(2)})
    repository.write({"cart.py": cart(99) + helpers, "test_cart.py": test.format(98)})
    repository.git("add", "-A")
    repository.write({"cart.py": "raise SystemExit\n"})
    answer = repository.atlas("g", "commit", "--prove", "-m", "Raise the fee", "--json").json
    assert answer["careful"]["proof"]["state"] == "proved"
    assert repository.read("cart.py") == "raise SystemExit\n"
    assert repository.atlas("g", "log", "--json").json["commits"][0]["receipt"] == "passed"
