"""Which commits have a receipt that counts toward trust."""

import json
from collections.abc import Collection

from atlas_receipts import records
from atlas_receipts.attachment import attach_receipt
from atlas_store import objects
from atlas_store.change import commit_change
from atlas_store.errors import AtlasError
from atlas_store.repo import Repo

_PATCH_CACHE = ("patch-hashes-v1", "by commit")


def passing_commits(repo: Repo, commits: Collection[str]) -> set[str]:
    """Those of the commits whose receipt is passing, and signed by a trusted key."""
    if not (receipted := records.patch_hashes(repo)):
        return set()
    from atlas_receipts.verification import usual_demands, verify_record

    # No hook runs for a commit that a forge made, so each is looked for by its patch.
    for commit, patch_hash in _patch_hashes(repo, commits).items():
        if patch_hash in receipted:
            newest = records.with_patch(repo, patch_hash)[0]
            if newest not in records.attached_to(repo, commit):
                attach_receipt(repo, commit)
    demands = usual_demands(repo)
    passing = set()
    for commit in records.attached_commits(repo).intersection(commits):
        record, *rivals = records.attached_to(repo, commit)
        if rivals and (found := attach_receipt(repo, commit)):
            record = found.record
        if record.receipt.is_passing and verify_record(record, demands).valid:
            passing.add(commit)
    return passing


def _patch_hashes(repo: Repo, commits: Collection[str]) -> dict[str, str]:
    known: dict[str, str] = json.loads(objects.load(repo, *_PATCH_CACHE) or b"{}")
    missing = [commit for commit in commits if commit not in known]
    for commit in missing:
        try:
            known[commit] = commit_change(repo, commit).patch_hash
        except AtlasError:
            continue  # The edge of a shallow clone.
    if missing:
        objects.save(repo, *_PATCH_CACHE, json.dumps(known).encode())
    return {commit: known[commit] for commit in commits if commit in known}
