"""A bundle: some records of one signer, as a signed in-toto statement. No I/O.

Only the columns named in `COLUMNS` ever leave a ledger or enter one, and none holds a prompt
or reasoning.
"""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from atlas_receipts.envelope import MAX_ENVELOPE_BYTES, Envelope, NotAReceiptError
from atlas_receipts.keys import PublicKey, SigningKey
from atlas_receipts.receipt import STATEMENT_TYPE
from atlas_store.errors import UsageError

PREDICATE_TYPE = "urn:atlas:records:v1"
MAX_BUNDLE_BYTES = MAX_ENVELOPE_BYTES
MAX_RECORD_BYTES = MAX_BUNDLE_BYTES // 2
"""Base64 makes a record larger twice over."""
_FULL_BYTES = 2_000_000
_LARGEST_INTEGER = 2**63 - 1

_NUMBER, _TEXT, _BYTES = (int, float), (str,), (bytes,)
_ANY_COUNT, _ANY_NUMBER, _ANY_TEXT = (int, type(None)), (*_NUMBER, type(None)), (str, type(None))
COLUMNS: dict[str, dict[str, tuple[type, ...]]] = {
    "edits": {
        **dict.fromkeys(("id", "agent", "session", "tool", "call"), _TEXT),
        **dict.fromkeys(("model", "fingerprint", "head"), _ANY_TEXT),
        **dict.fromkeys(("path", "hunks", "removed", "sketch"), _BYTES),
        "recorded_at": _NUMBER,
        "format": (int,),
        "longest": _ANY_COUNT,
    },
    "turns": {
        **dict.fromkeys(("agent", "session", "id"), _TEXT),
        **dict.fromkeys(("input_tokens", "cached_tokens", "output_tokens"), _ANY_COUNT),
        **dict.fromkeys(("skill", "codemod", "context"), _ANY_TEXT),
        "started_at": _NUMBER,
        "cost_usd": _ANY_NUMBER,
    },
    "receipts": {"envelope": _BYTES},
    "receipt_commits": {"commit_id": _TEXT, "receipt_id": _TEXT},
}


class BadBundleError(ValueError):
    """Says what is wrong with it."""


class Row(NamedTuple):
    """A record, with its values in the order of `COLUMNS`."""

    table: str
    values: tuple[Any, ...]

    @property
    def named(self) -> dict[str, Any]:
        """Its values by column."""
        return dict(zip(COLUMNS[self.table], self.values, strict=True))

    @property
    def fits(self) -> bool:
        """Whether a bundle can hold it."""
        return sum(len(v) for v in self.values if isinstance(v, bytes)) <= MAX_RECORD_BYTES

    @property
    def digest(self) -> bytes:
        """The same for the same record in any clone."""
        return hashlib.sha256(_dumps(self).encode()).digest()


def sign_bundles(rows: Iterable[Row], key: SigningKey) -> Iterator[bytes]:
    """DSSE envelopes that hold these rows, a few megabytes each."""
    batch: list[str] = []
    size = 0
    for line in map(_dumps, rows):
        if batch and size + len(line) > _FULL_BYTES:
            yield _signed(batch, key)
            batch, size = [], 0
        batch.append(line)
        size += len(line)
    if batch:
        yield _signed(batch, key)


def open_bundle(content: bytes, key_id: str) -> list[Row]:
    """The rows of a bundle that this key signed. Kinds that a newer Atlas added are left out."""
    try:
        envelope = Envelope.from_bytes(content)
        statement = json.loads(envelope.payload, parse_constant=_refuse)
        if statement["predicateType"] != PREDICATE_TYPE:
            raise BadBundleError("it is of another kind, or needs a newer Atlas")
        key = PublicKey.from_pem(str(statement["predicate"]["key"]).encode(), "Its key")
        if key.id != key_id or not key.has_signed(envelope):
            raise BadBundleError("it was altered, or not signed by the key that it stands under")
        records = statement["predicate"]["records"]
        return [_row(record) for record in records if record["kind"] in COLUMNS]
    except (BadBundleError, NotAReceiptError) as error:
        raise BadBundleError(str(error)) from None
    except (ValueError, KeyError, TypeError, RecursionError, UsageError):
        raise BadBundleError("its records are malformed") from None


def _signed(lines: list[str], key: SigningKey) -> bytes:
    digest = hashlib.sha256("\n".join(lines).encode()).hexdigest()
    statement = {
        "_type": STATEMENT_TYPE,
        "subject": [{"name": "records", "digest": {"sha256": digest}}],
        "predicateType": PREDICATE_TYPE,
        "predicate": {"key": key.public.pem.decode(), "records": [*map(json.loads, lines)]},
    }
    return key.sign(json.dumps(statement, separators=(",", ":")).encode()).to_bytes()


def _dumps(row: Row) -> str:
    record = {"kind": row.table, **row.named}
    return json.dumps(record, sort_keys=True, default=lambda raw: base64.b64encode(raw).decode())


def _row(record: dict[str, Any]) -> Row:
    columns = COLUMNS[record["kind"]]
    row = Row(record["kind"], tuple(_value(record[name], kinds) for name, kinds in columns.items()))
    # Marks take eight bytes each.
    if row.table == "edits" and any(len(row.named[n]) % 8 for n in ("hunks", "removed", "sketch")):
        raise ValueError
    return row


def _value(value: Any, kinds: tuple[type, ...]) -> Any:
    if kinds is _BYTES:
        return base64.b64decode(value, validate=True)
    if type(value) not in kinds or (
        isinstance(value, int | float) and abs(value) > _LARGEST_INTEGER
    ):
        raise ValueError
    return value.encode().decode() if isinstance(value, str) else value  # No lone surrogate.


def _refuse(constant: str) -> None:
    raise ValueError(constant)
