"""Whole recalls, with the project's real tests, Polygraph and receipts."""

import json
import shutil
import subprocess

import pytest

from atlas_receipts import records as receipts
from atlasd.recall import records
from tests.builder import ATLAS, eventually
from tests.recall.shop import BROKEN, SOUND, UNTESTED, checking
from tests.scripted_model import FakeModels, ModelServer, Stream, call, say

pytestmark = pytest.mark.slow

TOTAL = {"tests/test_price.py": checking("cart.price", total="assert total(2, 3) == 6")}


def mending(path="cart/price.py", **more):
    return call("edit", path=path, old="price + count", new="price * count", **more)


def standings(campaign):
    return {hunk.place: hunk.status for hunk in campaign.hunks}


def test_with_no_model_each_hunk_is_judged_and_the_notice_says_who_must_look(shop):
    for code in (BROKEN, SOUND, UNTESTED, "# To do: rounding of the total\n"):
        shop.wrote("cart/price.py", code)
    shop.wrote("cart/price.py", "def unused():\n    return 1\n")
    shop.wrote("cart/test_tax.py", checking("cart.price", free="assert tax(0) == 2"))
    shop.wrote("cart/NOTES.md", "Prices are in cents.\n")
    tests = checking(
        "cart.price", total="assert total(2, 3) == 6", tax="assert tax(10) == 12", fee="fee(1)"
    )
    lint = {"commands": {"lint": "echo 'cart/price.py:16:1: F1 no good'; exit 1"}}
    config = json.dumps({"projects": {".": lint}})
    (shop.repo.state_dir / "config.yaml").write_text(config)
    shop.tested({"tests/test_price.py": tests})

    found = shop.ask("--model", "model-1", "--yes", "--json", code=1)
    assert [(hunk["start_line"], hunk["status"]) for hunk in found["hunks"]] == [
        (1, "not-applicable"),
        (1, "failed"),
        (5, "passed"),
        (9, "oracle-weak"),
        (13, "empty"),
        (16, "failed"),
        (1, "not-applicable"),
    ]
    assert "No model is bound" in found["note"]
    notice = shop.ask("status", "--notice")
    assert "## Needs a person: oracle-weak" in notice and "return weight * 7" in notice
    assert "Code with no provenance is invisible" in notice
    signed = records.folder_of(shop.repo, found["id"]) / f"{found['hunks'][1]['receipt'][:12]}.json"
    assert signed.exists() and not receipts.latest(shop.repo, 1)
    assert "1 oracle-weak" in shop.ask("list")


def test_one_branch_mends_a_test_that_runs_through_two_modules_and_the_users_work_stays(shop):
    shop.wrote("cart/price.py", BROKEN)
    shop.wrote(
        "till/bill.py", "import cart.price\n\n\ndef bill():\n    return cart.price.total(2, 3)\n"
    )
    shop.wrote("cart/test_bill.py", checking("till.bill", bill="assert bill() == 6"))
    shop.tested({})
    git = shop.repository.git
    shop.repository.write({"staged.txt": "mine", "loose.txt": "mine too"})
    git("add", "staged.txt")
    index, status = shop.repo.git_dir / "index", git("status", "--porcelain", "--branch")
    staged = index.read_bytes()
    unplanned = mending()
    models = FakeModels(unplanned, mending(plan="Multiply; test_bill shows it."), say("Done."))

    campaign = shop.recall(models)
    assert set(standings(campaign).values()) == {"repaired"}
    assert "Careful mode applies" in models.result_of(unplanned)
    (branch,) = shop.branches()
    assert branch == f"atlas/recall/{campaign.id}/cart"
    assert git("show", "--format=", "--name-only", branch) == "cart/price.py"
    (receipt,) = receipts.attached_to(shop.repo, git("rev-parse", branch))
    assert receipt.receipt.is_passing and campaign.repairs[0].tier == "T1"
    assert index.read_bytes() == staged and git("status", "--porcelain", "--branch") == status
    assert shop.repository.read("cart/price.py") == BROKEN
    assert "do not push the branch" in shop.ask("status")

    git("branch", "-D", branch)
    assert shop.recall(models) == campaign
    assert len(models.asked) == 3 and not shop.branches()


def test_a_test_that_is_bent_to_the_bug_is_no_repair_and_t0_gets_only_a_patch(shop):
    shop.wrote("cart/price.py", BROKEN)
    shop.tested(TOTAL)
    bend = call("edit", path="tests/test_price.py", old="== 6", new="== 5", plan="Agree with it.")
    campaign = shop.recall(FakeModels(bend))
    assert "changed only tests" in campaign.repairs[0].outcome

    (shop.repo.state_dir / "policies.yaml").write_text("trust: {caps: {cart/: T0}}")
    campaign = shop.recall(FakeModels(mending(plan="Multiply.")), retry=True)
    (repair,) = campaign.repairs
    shop.repository.git("apply", "--check", *repair.patches)
    assert repair.tier == "T0" and not shop.branches()
    assert standings(campaign) == {"cart/price.py:1-2": "failed"}


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_in_javascript_the_code_is_blamed_with_its_recalled_test_and_not_what_never_ran(shop):
    head = "const test = require('node:test'), assert = require('node:assert');\n"
    test = "test('total', () => assert.equal(require('./cart').total(2, 3), 6));\n"
    shop.repository.git("rm", "pyproject.toml")
    shop.wrote("cart.js", "exports.total = (price, count) => price + count;\n")
    shop.wrote("cart.js", "// Nothing calls it yet.\nfunction later() {\n}\n")
    shop.wrote("cart.test.js", head + test)
    package = '{"scripts": {"test": "node cart.test.js"}}'
    shop.repository.commit({"package.json": package})

    code, idle, its_test = shop.recall(None, repair=False).hunks
    assert (code.status, idle.status, its_test.status) == ("failed", "unchecked", "failed")
    assert code.reason == "a failing test may reach these lines: total"


def test_after_kill_9_no_hunk_is_verified_again_and_what_was_spent_still_counts(shop, home):
    shop.wrote("cart/price.py", BROKEN)
    shop.tested(TOTAL)
    look = call("read", path="cart/price.py")
    with ModelServer(
        look, Stream(say("Hm"), "stall"), mending(plan="Multiply."), say("Done.")
    ) as server:
        roles = {
            "editor": server.role(model="model-1", fallbacks=["spare"]),
            "spare": server.role(model="model-2", price={"input": 0, "output": 1}, probe=False),
        }
        (home / ".atlas").mkdir(exist_ok=True)
        (home / ".atlas/models.yaml").write_text(json.dumps({"roles": roles}))
        argv = [ATLAS, "recall", "--model", "model-1", "--yes"]
        with subprocess.Popen(argv, stdout=subprocess.DEVNULL) as process:
            try:
                eventually(lambda: len(server.turns) == 2 or process.poll(), 240)
                assert shop.ask("status", "--json")["state"] == "running"
            finally:
                process.kill()
        killed = shop.ask("status", "--json")
        assert (killed["state"], killed["counts"]["failed"]) == ("stopped", 1)

        assert killed["spent"]["output_tokens"] > server.turns[1].body["max_tokens"]
        cap = killed["spent"]["usd"] + 255e-6  # With nothing spent, the shortest answer would fit.
        capped = shop.ask("resume", killed["id"], "--max-cost", cap, "--yes", "--json", code=1)
        assert "cap" in capped["note"] and len(server.turns) == 2
        assert capped["hunks"] == killed["hunks"]
        assert len(list(records.folder_of(shop.repo, killed["id"]).glob("*.json"))) == 1

        done = shop.ask("resume", killed["id"], "--max-cost", 1, "--yes")
    assert "REPAIRED" in done and len(shop.branches()) == 1
    assert {each.body["model"] for each in server.turns} == {"model-2"}


def test_a_package_that_is_not_installed_fails_only_the_hunk_that_imports_it(shop):
    shop.wrote("cart/price.py", "import made_up\n")
    shop.wrote("cart/price.py", SOUND)
    shop.tested(TOTAL)
    campaign = shop.recall(None, repair=False)
    assert list(standings(campaign).values()) == ["failed", "unchecked"]
    assert "cannot import made_up" in campaign.hunks[1].reason
