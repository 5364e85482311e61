"""Signed files other than receipts: in-toto statements in DSSE envelopes, with the signer's key."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from atlas_receipts.envelope import MAX_ENVELOPE_BYTES, Envelope, NotAReceiptError
from atlas_receipts.keyring import KnownKey
from atlas_receipts.keys import PublicKey, SigningKey
from atlas_receipts.receipt import STATEMENT_TYPE
from atlas_store.errors import UsageError

T = TypeVar("T")


@dataclass(frozen=True)
class Kind(Generic[T]):
    """One kind of signed file."""

    predicate_type: str
    """It ends in the version of the format."""
    noun: str
    fix: str
    """What to do about a file that is unfit."""
    read: Callable[[Mapping[str, Any]], T]
    """What a predicate says. It raises as it likes on one that is malformed."""

    def signed(
        self, subjects: Mapping[str, str], predicate: Mapping[str, Any], key: SigningKey
    ) -> bytes:
        """The file. `subjects` are texts by name."""
        statement = {
            "_type": STATEMENT_TYPE,
            "subject": [
                {"name": name, "digest": {"sha256": hashlib.sha256(text.encode()).hexdigest()}}
                for name, text in subjects.items()
            ],
            "predicateType": self.predicate_type,
            "predicate": {"key": key.public.pem.decode(), **predicate},
        }
        return key.sign(json.dumps(statement).encode()).to_bytes()

    def opened(self, path: Path, trusted: Sequence[KnownKey]) -> tuple[KnownKey, T]:
        """The signer and the content of a file that is whole, and signed by a trusted key."""
        with path.open("rb") as file:
            envelope, key, content = self._parsed(file.read(MAX_ENVELOPE_BYTES + 1), path)
        if not key.has_signed(envelope):
            raise UsageError(f"{path} was altered after it was signed.", self.fix)
        signer = next((each for each in trusted if each.key.id == key.id), None)
        if signer is None or signer.revoked:
            raise UsageError(
                f"{path} is signed by the {'revoked' if signer else 'unknown'} key {key.short_id}.",
                "Get the signer's `atlas keys export`. Pass it as --key, or to `atlas keys trust`.",
            )
        return signer, content

    def _parsed(self, content: bytes, path: Path) -> tuple[Envelope, PublicKey, T]:
        try:
            envelope = Envelope.from_bytes(content)
            statement = json.loads(envelope.payload)
            if statement["predicateType"] == self.predicate_type:
                predicate = statement["predicate"]
                key = PublicKey.from_pem(predicate["key"].encode(), "Its key")
                return envelope, key, self.read(predicate)
            why = "it holds something else, or needs a newer Atlas"
        except NotAReceiptError as error:
            why = str(error)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError, UsageError):
            why = "its statement is malformed"
        raise UsageError(f"{path} is no {self.noun}: {why}.", self.fix)
