"""Making a receipt: check each claim, sign the result and keep it."""

import importlib
import json
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from atlas_receipts import records
from atlas_receipts.claim import Claim, Status
from atlas_receipts.inquiry import Inquiry
from atlas_receipts.matching import file_ids
from atlas_receipts.receipt import Receipt
from atlas_receipts.records import Record
from atlas_receipts.redaction import redacted, secrets_in
from atlas_receipts.reuse import Reuse
from atlas_receipts.signers import Signer, check_hidden_from_tests
from atlas_receipts.verification import check_statement
from atlas_store.change import Change, working_tree_id
from atlas_store.errors import AtlasError, UsageError
from atlas_verify.dependencies import refuse_unignored_dependencies

CLAIMS = (
    "api_surface",
    "tests_added",
    "lint_type_build",
    "mutation_touched",
    "callsite_behavior",
    "perf_smoke",
    "context_provenance",
)
"""Every receipt has all of them, in this order."""

_RESTING_ON_TESTS = {"tests_added", "lint_type_build", "callsite_behavior"}
_COSTLY = {*_RESTING_ON_TESTS, "perf_smoke"}
"""Those that are reused. Polygraph has a cache of its own."""
_PROVENANCE = "context_provenance"
_ERROR = "error"


def issue_receipt(inquiry: Inquiry, only: Collection[str], signer: Signer, version: str) -> Record:
    """Check the claims named in `only`, sign them as Atlas `version`, and append the receipt."""
    check_hidden_from_tests(signer, inquiry.config)
    refuse_unignored_dependencies(inquiry.repo)
    reuse = Reuse(inquiry, version)
    claims = [_check(name, inquiry, only, reuse) for name in CLAIMS]
    change = inquiry.change
    if working_tree_id(inquiry.repo) != change.tree:
        raise AtlasError(
            "Files changed while they were being checked, so nothing was signed.",
            "Run `atlas receipts` again once the edits are done.",
        )
    secrets = secrets_in(os.environ, inquiry.config["sandbox"]["variables"])
    claims = [_without_secrets(claim, secrets) for claim in claims]
    for claim in claims:
        if claim.name in _COSTLY and claim.name in only and _ERROR not in claim.facts:
            reuse.remember(claim)
    record = sign_claims(
        change, claims, signer, version, inquiry.accepted, partial=not set(only) >= set(CLAIMS)
    )
    records.keep(inquiry.repo, record)
    return record


def sign_with_provenance(inquiry: Inquiry, record: Record, signer: Signer) -> None:
    """Sign and append a receipt again, for edits that were recorded only once they were proved.

    Nothing is signed unless it is of this very change, and an agent is now recorded for that.
    """
    receipt, change = record.receipt, inquiry.change
    if (receipt.base, receipt.tree) != (change.base, change.tree):
        return
    claim = _check(_PROVENANCE, inquiry, CLAIMS, Reuse(inquiry, receipt.atlas_version))
    if claim.status is not Status.PASS:
        return
    claim = _without_secrets(claim, secrets_in(os.environ, inquiry.config["sandbox"]["variables"]))
    claims = [claim if each.name == _PROVENANCE else each for each in receipt.claims]
    renewed = sign_claims(
        change, claims, signer, receipt.atlas_version, receipt.accepted, partial=receipt.partial
    )
    records.keep(inquiry.repo, renewed)


def sign_claims(
    change: Change,
    claims: Sequence[Claim],
    signer: Signer,
    version: str,
    accepted: tuple[str, ...] = (),
    *,
    partial: bool,
) -> Record:
    """A receipt that is not kept yet. The claims are all of `CLAIMS`, and hold no secret."""
    if claims[CLAIMS.index("mutation_touched")].status is Status.FAIL:
        claims = [_weakened(claim) for claim in claims]
    receipt = Receipt(
        version,
        datetime.now(UTC),
        change.base,
        change.tree,
        change.diff_hash,
        change.patch_hash,
        file_ids(change),
        tuple(claims),
        signer.source,
        accepted,
        partial=partial,
    )
    payload = json.dumps(receipt.to_statement()).encode()
    check_statement(payload)
    return Record(signer.key.sign(payload))


def _check(name: str, inquiry: Inquiry, only: Collection[str], reuse: Reuse) -> Claim:
    if name not in only:
        return Claim(name, Status.SKIPPED, "not asked for")
    if not inquiry.change.files:
        return Claim(name, Status.SKIPPED, "nothing has changed")
    if name in _COSTLY and (earlier := reuse.recall(name)):
        return earlier
    try:
        claim: Claim = importlib.import_module(f"atlas_receipts.claims.{name}").check(inquiry)
    except UsageError:
        raise
    except AtlasError as error:
        reason = f"could not check: {error.cause} {error.fix}"
        return Claim(name, Status.SKIPPED, reason, facts={_ERROR: error.cause})
    return claim


def _without_secrets(claim: Claim, secrets: Mapping[str, str]) -> Claim:
    findings = tuple(
        replace(
            each, message=redacted(each.message, secrets), detail=redacted(each.detail, secrets)
        )
        for each in claim.findings
    )
    reason, facts = redacted([claim.reason, claim.facts], secrets)
    return replace(claim, reason=reason, findings=findings, facts=facts)


def _weakened(claim: Claim) -> Claim:
    if claim.name not in _RESTING_ON_TESTS or claim.status is not Status.PASS:
        return claim
    reason = f"{claim.reason}; but the tests would not notice a bug in this change"
    return replace(claim, status=Status.ORACLE_WEAK, reason=reason)
