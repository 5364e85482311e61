"""The DSSE envelope around a receipt: github.com/secure-systems-lab/dsse."""

import base64
import json
from dataclasses import dataclass

PAYLOAD_TYPE = "application/vnd.in-toto+json"
MAX_ENVELOPE_BYTES = 20_000_000
MAX_SIGNATURES = 16


class NotAReceiptError(ValueError):
    """Says what a file is instead."""


@dataclass(frozen=True)
class Signature:
    """A signature, and the id of the key that it claims to be from, which proves nothing."""

    key_id: str
    value: bytes


@dataclass(frozen=True)
class Envelope:
    """A payload with its signatures."""

    payload: bytes
    signatures: tuple[Signature, ...] = ()

    @property
    def signed_bytes(self) -> bytes:
        """What a signature covers: DSSE's pre-authentication encoding."""
        kind = PAYLOAD_TYPE.encode()
        return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(self.payload), self.payload)

    def to_bytes(self) -> bytes:
        """The envelope as a JSON file."""
        document = {
            "payloadType": PAYLOAD_TYPE,
            "payload": base64.b64encode(self.payload).decode(),
            "signatures": [
                {"keyid": each.key_id, "sig": base64.b64encode(each.value).decode()}
                for each in self.signatures
            ],
        }
        return json.dumps(document, indent=2).encode() + b"\n"

    @classmethod
    def from_bytes(cls, content: bytes) -> "Envelope":
        """Read an envelope, or raise `NotAReceiptError`."""
        if len(content) > MAX_ENVELOPE_BYTES:
            raise NotAReceiptError(f"it is over {MAX_ENVELOPE_BYTES:,} bytes, the limit")
        try:
            document = json.loads(content)
        except (ValueError, RecursionError):
            raise NotAReceiptError("it is not JSON, or it was cut short") from None
        try:
            kind, payload = document["payloadType"], _decode(document["payload"])
            signatures = tuple(
                Signature(str(each.get("keyid", "")), _decode(each["sig"]))
                for each in document["signatures"]
            )
        except (AttributeError, KeyError, TypeError, ValueError):
            raise NotAReceiptError("it is JSON, but no whole DSSE envelope") from None
        if kind != PAYLOAD_TYPE:
            raise NotAReceiptError("it is a DSSE envelope, but holds no in-toto statement")
        if len(signatures) > MAX_SIGNATURES:
            raise NotAReceiptError(f"it has over {MAX_SIGNATURES} signatures, the limit")
        return cls(payload, signatures)


def _decode(text: str) -> bytes:
    """DSSE allows the standard and the URL-safe alphabet."""
    return base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)
