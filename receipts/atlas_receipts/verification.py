"""Whether a file is a receipt, and whether a trusted key signed it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from atlas_receipts.envelope import MAX_ENVELOPE_BYTES, Envelope, NotAReceiptError
from atlas_receipts.keys import PublicKey, existing_key
from atlas_receipts.receipt import PREDICATE_TYPE, Receipt
from atlas_receipts.records import Record
from atlas_store.repo import Repo
from atlas_store.resources import read_schema


def read_envelope(path: Path) -> Envelope:
    """The envelope in a file, or `NotAReceiptError`."""
    with path.open("rb") as file:
        return Envelope.from_bytes(file.read(MAX_ENVELOPE_BYTES + 1))


def check_statement(payload: bytes) -> None:
    """Raise `NotAReceiptError` unless the payload is a receipt's statement."""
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
        Receipt.from_payload(payload)
    except ValueError:
        raise NotAReceiptError("its date is no date") from None


def trusted_signer(repo: Repo, record: Record) -> PublicKey | None:
    """The trusted key that signed a receipt, if one did."""
    own = existing_key()
    return own.public if own and own.public.has_signed(record.envelope) else None


@dataclass(frozen=True)
class Verification:
    """The answer to `atlas receipts verify`."""

    valid: bool
    reason: str
    record: Record | None = None
    """Given only once its signature has held."""


def verify_file(path: Path, keys: Sequence[PublicKey]) -> Verification:
    """Whether the file is a receipt that one of `keys` signed, and that is unaltered since."""
    try:
        envelope = read_envelope(path)
        signer = next((key for key in keys if key.has_signed(envelope)), None)
        if signer is None and {key.id for key in keys} & {s.key_id for s in envelope.signatures}:
            return Verification(False, "it was altered after it was signed")
        check_statement(envelope.payload)
    except NotAReceiptError as error:
        return Verification(False, f"this is no receipt: {error}")
    if signer is None:
        return Verification(False, "no key that you trust has signed it")
    return Verification(True, f"signed by key {signer.id[:16]}", Record(envelope))
