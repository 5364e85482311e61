"""An agent and a person at work, on days of the tests' choosing."""

import json
from datetime import UTC, datetime, timedelta

from atlas_receipts import records
from atlas_receipts.claim import Claim, Status
from atlas_receipts.issuing import CLAIMS
from atlas_receipts.keys import own_key
from atlas_receipts.matching import file_ids
from atlas_receipts.receipt import KeySource, Receipt
from atlas_receipts.trust.gathering import gather
from atlas_receipts.trust.judging import judge
from atlas_receipts.trust.rules import Policy
from atlas_receipts.trust.tiers import Earned, trust_branch
from atlas_store.change import working_change
from atlas_store.progress import silent
from tests.builder import Repository
from tests.outside_agent import Agent, function, functions

SHOP = "src/api/shop.py"


def day(number):
    return datetime(2026, 1, 1, 12, tzinfo=UTC) + timedelta(days=number)


class Team:
    """An agent and a person at work on one file."""

    def __init__(self, repository, start=None):
        self.repository, self.agent = repository, Agent(repository)
        self.start = start or day(0)
        if not repository.repo.head():
            self.commit(0, {SHOP: functions("first", "last")})

    def commit(self, on, files=None, message="Change"):
        date = (self.start + timedelta(days=on)).isoformat(timespec="seconds")
        return self.repository.commit(files, message, date=date)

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
        statuses = {"lint_type_build": Status.PASS, "mutation_touched": mutation}
        claims = tuple(Claim(name, statuses.get(name, Status.SKIPPED), "staged") for name in CLAIMS)
        hashes = (change.base, change.tree, change.diff_hash, change.patch_hash)
        receipt = Receipt(
            "0", datetime.now(UTC), *hashes, file_ids(change), claims, KeySource.USER, ()
        )
        envelope = own_key().sign(json.dumps(receipt.to_statement()).encode())
        records.keep(self.repository.repo, records.Record(envelope))


def record_of(repository, on=99, afresh=False):
    """The changes, proven changes, clean changes and reverts of the shop's scope."""
    repo, policy = repository.repo, Policy(**repository.config["trust"])
    changes, _ = gather(repo, trust_branch(repo, policy).tip, policy, silent, afresh=afresh)
    own = changes.get("src/api/", ())
    scope = judge("src/api/", own, Earned("T1", 0), (), policy, day(on).timestamp())
    return scope.changes, scope.proven, scope.clean, scope.reverts


def add_origin(repository):
    """An empty bare repository beside this one, as its `origin`."""
    server = repository.root.with_name("server.git")
    repository.git("init", "-q", "--bare", "-b", "main", server)
    repository.git("remote", "add", "origin", server)
    return Repository(server)
