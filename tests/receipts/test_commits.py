"""Receipts of commits that are not checked out, and the reuse of claims."""

import os
import time

import pytest

from atlas_receipts import records
from atlas_store.ledger import open_ledger
from atlas_verify.commit_checkout import checked_out
from atlasd.daemon import client
from atlasd.daemon.runs import State, latest_run
from tests.builder import eventually
from tests.daemon.test_jobs import pretend_jobs_ran
from tests.outside_agent import Agent

pytestmark = pytest.mark.slow

SHOP = {
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n',
    ".gitignore": "generated.py\n",
    "src/shop/__init__.py": "",
    "src/shop/generated.py": "RATE = 2\n",
}
PRICE = "from shop.generated import RATE\n\n\ndef price(n):\n    return n * RATE\n"
TEST = "from shop.price import price\n\n\ndef test_price():\n    assert price(3) == 6\n"


def claims(result):
    return {claim["name"]: claim for claim in result.json["claims"]}


@pytest.fixture
def shop(repository):
    repository.commit(SHOP)
    repository.add_venv("src")
    return repository


@pytest.mark.parametrize("sandboxed", ["true", "false"])
def test_an_earlier_commit_is_tested_with_its_own_code_and_the_users_dependencies(shop, sandboxed):
    shop.atlas("config", "set", "--local", "sandbox.enabled", sandboxed)
    commit = shop.commit({"src/shop/price.py": PRICE, "tests/test_price.py": TEST})
    shop.commit({"src/shop/price.py": "raise SystemExit\n"})
    shop.write({"tests/test_price.py": "half an edit"})
    before = shop.git("status", "--porcelain"), shop.git("worktree", "list")
    found = claims(shop.atlas("receipts", "--commit", "HEAD~1", "--json"))
    assert found["mutation_touched"]["status"] == found["lint_type_build"]["status"] == "pass"
    assert (shop.git("status", "--porcelain"), shop.git("worktree", "list")) == before
    assert records.attached_commits(shop.repo) == {commit}


def test_a_claim_is_reused_until_the_change_or_an_ignored_file_differs(shop):
    def checked(*options):
        asked = shop.atlas("receipts", "--only", "lint_type_build", "--json", *options, code=None)
        claim = claims(asked)["lint_type_build"]
        return claim["status"], "reused_from" in claim["evidence"]

    shop.atlas("config", "set", "--local", 'projects.".".commands.test', "grep 2 src/shop/g*.py")
    shop.write({"src/shop/price.py": PRICE})
    assert [checked(), checked(), checked("--no-cache")] == [
        ("pass", False),
        ("pass", True),
        ("pass", False),
    ]
    shop.write({"src/shop/generated.py": "RATE = 20\n"})
    assert checked() == ("pass", False)
    shop.write({"src/shop/price.py": PRICE + "\n"})
    assert checked() == ("pass", False)
    shop.write({".atlas/check.sh": "false\n"})
    assert checked() == ("pass", False)


def test_a_skip_for_want_of_benchmarks_does_not_outlast_their_arrival(shop):
    shop.write({"src/shop/price.py": PRICE})
    shop.atlas("receipts", "--only", "perf_smoke")
    shop.write({".atlas/perf.yaml": "benchmarks:\n  one:\n    command: ls\n"})
    assert "wait for `atlas approve`" in shop.atlas("receipts", "--only", "perf_smoke").out


def test_a_build_in_a_commits_checkout_writes_its_own_output(repository):
    commit = repository.commit({".gitignore": "dist/\n", "dist/out.js": "the user's"})
    with checked_out(repository.repo, commit) as worktree:
        (worktree.root / "dist/out.js").write_text("built")
    assert (repository.root / "dist/out.js").read_text() == "the user's"


def test_the_idle_daemon_makes_receipts_for_agents_commits_alone(repository):
    repository.commit({"notes.txt": "A person's own first line.\n"})
    Agent(repository).write("plan.txt", "The first line of an agent's plan.\n")
    by_agent = repository.commit()
    repository.commit({"plan.txt": "A person has replaced all of it.\n"})
    assert "is off" in repository.atlas("jobs", "run", "receipts").out
    repository.atlas("init", "--no-hooks", "--auto-receipts")
    pretend_jobs_ran(repository, days_ago=0)
    with open_ledger(repository.repo) as ledger:
        ledger.execute("UPDATE job_runs SET queued_at = queued_at - 120 WHERE name = 'receipts'")
    os.utime(repository.root / ".git/logs/HEAD", (time.time() - 90,) * 2)
    client.start(repository.repo)
    eventually(lambda: "1 receipt" in latest_run(repository.repo, "receipts", State.DONE).detail)
    assert records.attached_commits(repository.repo) == {by_agent}
    assert "0 receipts" in repository.atlas("jobs", "run", "receipts").out
