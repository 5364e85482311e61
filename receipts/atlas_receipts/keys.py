"""The ed25519 keys that sign and verify receipts. No other module imports cryptography."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from atlas_receipts.envelope import Envelope, Signature
from atlas_store.errors import UsageError
from atlas_store.files import atlas_home, home_folder, write_atomically
from atlas_store.locks import holding

MAX_KEY_BYTES = 10_000
_LOCK_SECONDS = 10


@dataclass(frozen=True)
class PublicKey:
    """A key that can verify."""

    key: Ed25519PublicKey

    @classmethod
    def from_pem(cls, content: bytes, source: str) -> "PublicKey":
        """Read an SPKI PEM. `source` names it in an error."""
        try:
            key = serialization.load_pem_public_key(content.decode("utf-8-sig").encode())
        except (ValueError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PublicKey):
            raise UsageError(
                f"{source} is not an ed25519 public key in PEM form.",
                "Use what `atlas keys export` prints on the signer's machine.",
            )
        return cls(key)

    @classmethod
    def from_file(cls, path: Path) -> "PublicKey":
        """Read a PEM file."""
        with path.open("rb") as file:
            return cls.from_pem(file.read(MAX_KEY_BYTES), str(path))

    @property
    def id(self) -> str:
        """The SHA-256 of the key's SPKI DER form, in hex."""
        return hashlib.sha256(self._encoded(serialization.Encoding.DER)).hexdigest()

    @property
    def short_id(self) -> str:
        """The id as it is shown."""
        return self.id[:16]

    @property
    def pem(self) -> bytes:
        """The key as SPKI PEM."""
        return self._encoded(serialization.Encoding.PEM)

    def has_signed(self, envelope: Envelope) -> bool:
        """Whether one of the envelope's signatures is by this key, over this very payload."""
        for signature in envelope.signatures:
            try:
                self.key.verify(signature.value, envelope.signed_bytes)
            except InvalidSignature:
                continue
            return True
        return False

    def _encoded(self, encoding: serialization.Encoding) -> bytes:
        return self.key.public_bytes(encoding, serialization.PublicFormat.SubjectPublicKeyInfo)


@dataclass(frozen=True)
class SigningKey:
    """A key that can sign."""

    key: Ed25519PrivateKey

    @classmethod
    def generate(cls) -> "SigningKey":
        """A new key, which is not saved."""
        return cls(Ed25519PrivateKey.generate())

    @classmethod
    def from_pem(cls, content: bytes, source: str, fix: str) -> "SigningKey":
        """Read an unencrypted PKCS #8 PEM. `source` and `fix` make the error."""
        try:
            key = serialization.load_pem_private_key(content, password=None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise UsageError(
                f"{source} is not an unencrypted ed25519 private key in PEM form.", fix
            )
        return cls(key)

    @property
    def public(self) -> PublicKey:
        """The half that verifies."""
        return PublicKey(self.key.public_key())

    def sign(self, payload: bytes) -> Envelope:
        """An envelope that holds `payload` and this key's signature."""
        value = self.key.sign(Envelope(payload).signed_bytes)
        return Envelope(payload, (Signature(self.public.id, value),))

    def save(self) -> None:
        """Make this the user's signing key."""
        pem = self.key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        home_folder("keys")
        write_atomically(key_path(), pem, mode=0o600)


def key_path() -> Path:
    """Where the user's private key is."""
    return atlas_home() / "keys" / "signing.pem"


def existing_key() -> SigningKey | None:
    """The user's signing key, if one has been made."""
    if not os.path.lexists(key_path()):
        return None
    fix = "Restore it from a backup, or move it aside to have a new one made."
    return SigningKey.from_pem(key_path().read_bytes(), str(key_path()), fix)


def own_key() -> SigningKey:
    """The user's signing key, made at the first need."""
    if key := existing_key():
        return key
    with holding(home_folder("keys") / "lock", "the signing key", _LOCK_SECONDS):
        if (key := existing_key()) is None:
            key = SigningKey.generate()
            key.save()
        return key
