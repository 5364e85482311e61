"""Receipts with chosen claims, for tests of what happens after the checking."""

import json
from datetime import UTC, datetime

from atlas_receipts import records
from atlas_receipts.claim import Claim, Status
from atlas_receipts.keys import own_key
from atlas_receipts.matching import file_ids
from atlas_receipts.receipt import KeySource, Receipt
from atlas_store.change import working_change

PASSING = tuple(
    Claim(name, Status.PASS, "held") for name in ("lint_type_build", "mutation_touched")
)
FAILING = (PASSING[0], Claim("mutation_touched", Status.FAIL, "a mutant survived"))


def signed(repository, claims=PASSING, *, key=None, base=None):
    """Keep a receipt of the working change, and return its file."""
    change = working_change(repository.repo, base)
    ids = (change.base, change.tree, change.diff_hash, change.patch_hash, file_ids(change))
    receipt = Receipt("0", datetime.now(UTC), *ids, claims, KeySource.USER, ())
    record = records.Record((key or own_key()).sign(json.dumps(receipt.to_statement()).encode()))
    records.keep(repository.repo, record)
    return records.write_file(repository.repo, record)
