"""Whether a file is a receipt, a trusted key signed it, and it is about a given commit."""

import json
from dataclasses import dataclass
from pathlib import Path

from atlas_receipts.attachment import match_commit
from atlas_receipts.envelope import MAX_ENVELOPE_BYTES, Envelope, NotAReceiptError
from atlas_receipts.keyring import KnownKey, Source, known_keys
from atlas_receipts.keys import PublicKey
from atlas_receipts.matching import Match
from atlas_receipts.receipt import PREDICATE_TYPE, KeySource, Receipt
from atlas_receipts.records import Record
from atlas_store.branches import default_branch
from atlas_store.repo import Repo
from atlas_store.resources import read_schema


@dataclass(frozen=True)
class Verification:
    """The answer to `atlas receipts verify`."""

    valid: bool
    reason: str
    fix: str = ""
    record: Record | None = None
    signer: KnownKey | None = None
    """Both are given only for a valid receipt."""
    match: Match | None = None


@dataclass(frozen=True)
class Demands:
    """What a receipt is held against."""

    repo: Repo | None
    keys_from: str | None
    """The commit whose `.atlas/keys/` counts."""
    only_key: PublicKey | None = None
    """A key to trust in place of all others."""
    commit: str | None = None


def usual_demands(repo: Repo) -> Demands:
    """The user's keys count, and those on the default branch."""
    branch = default_branch(repo)
    return Demands(repo, branch.tip if branch else None)


def verify_file(path: Path, demands: Demands) -> Verification:
    """Whether the file is an unaltered receipt from a trusted key, and meets the demands."""
    try:
        record = Record(read_envelope(path))
        check_statement(record.envelope.payload)
    except NotAReceiptError as error:
        return Verification(False, f"this is no receipt: {error}", "Name a file that Atlas signed.")
    return verify_record(record, demands)


def verify_record(record: Record, demands: Demands) -> Verification:
    """`verify_file`, for a receipt that has been read."""
    keys = _keys(record.receipt, demands)
    signer = next((each for each in keys if each.key.has_signed(record.envelope)), None)
    if signer is None:
        return _unsigned(record, keys)
    if signer.revoked:
        fix = "Have the change checked again with `atlas receipts`."
        return Verification(False, f"you have revoked its key, {signer.name}", fix)
    fit = None
    if demands.repo and demands.commit:
        fit = match_commit(demands.repo, record.receipt, demands.commit)
        if fit is None:
            reason = f"its signature holds, but it is not about commit {demands.commit[:10]}"
            return Verification(False, reason, "`atlas receipts --commit REV` makes one that is.")
    return Verification(
        True, f"signed by {signer.name} ({signer.key.short_id})", "", record, signer, fit
    )


def read_envelope(path: Path) -> Envelope:
    """The envelope in a file, or `NotAReceiptError`."""
    with path.open("rb") as file:
        return Envelope.from_bytes(file.read(MAX_ENVELOPE_BYTES + 1))


def check_statement(payload: bytes) -> None:
    """Raise `NotAReceiptError` unless the payload is a receipt's statement."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    try:
        statement = json.loads(payload)
        kind = str(statement["predicateType"])
    except (ValueError, RecursionError, KeyError, TypeError):
        raise NotAReceiptError("its payload is no in-toto statement") from None
    if kind != PREDICATE_TYPE:
        newer = kind.startswith(PREDICATE_TYPE.rpartition(":")[0])
        what = "needs a newer Atlas" if newer else "is an attestation of another kind"
        raise NotAReceiptError(f"it {what} ({kind[:80]})")
    validator = Draft202012Validator(read_schema("receipt.schema.json"))
    if error := best_match(validator.iter_errors(statement)):
        raise NotAReceiptError(f"its statement does not fit the schema at {error.json_path[:80]}")
    try:
        receipt = Receipt.from_payload(payload)
    except ValueError:
        raise NotAReceiptError("its date is no date") from None
    # Other tools go by the subject, and must not be told about another change than Atlas is.
    if statement["subject"] != receipt.to_statement()["subject"]:
        raise NotAReceiptError("its subject is not the change that it describes")


def _keys(receipt: Receipt, demands: Demands) -> list[KnownKey]:
    if demands.only_key:
        return [KnownKey(demands.only_key, "the given key", Source.GIVEN)]
    if demands.repo is None or demands.keys_from is None:
        return known_keys(None, ())
    # A key that the change itself brought is on the branch once that is merged, but not before it.
    before = filter(None, (receipt.base, demands.commit and f"{demands.commit}~1"))
    present = filter(None, map(demands.repo.find_commit, before))
    return known_keys(demands.repo, [demands.keys_from, *present])


def _unsigned(record: Record, keys: list[KnownKey]) -> Verification:
    if {each.key.id for each in keys} & {each.key_id for each in record.envelope.signatures}:
        return Verification(False, "it was altered after it was signed", "Do not rely on it.")
    if record.receipt.key_source is KeySource.THROWAWAY:
        fix = "Have it made where ATLAS_SIGNING_KEY is set."
        return Verification(False, "it says that it was signed with a throwaway key", fix)
    fix = "Get the signer's public key, and pass it as --key or add it with `atlas keys trust`."
    return Verification(False, "no key that you trust has signed it", fix)
