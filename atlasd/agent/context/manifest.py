"""The record of what a context held. Its hash goes into provenance."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from atlas_store import objects
from atlas_store.repo import Repo
from atlasd.agent.context.pieces import Piece

_VERSION = 1
_OBJECTS = f"context-manifests-v{_VERSION}"


@dataclass(frozen=True)
class Entry:
    """One piece, by its place and the hash of its text."""

    kind: str
    path: str | None
    start_line: int | None
    end_line: int | None
    sha256: str
    tokens: int


@dataclass(frozen=True)
class Manifest:
    """Equal contexts have equal manifests, in any clone and at any time."""

    entries: tuple[Entry, ...]

    @classmethod
    def of(cls, pieces: Iterable[Piece]) -> "Manifest":
        return cls(tuple(map(_entry, pieces)))

    @property
    def hash(self) -> str:
        return hashlib.sha256(self._canonical()).hexdigest()

    def save(self, repo: Repo) -> None:
        """Keep it under its hash."""
        objects.save(repo, _OBJECTS, self.hash, self._canonical())

    def _canonical(self) -> bytes:
        document = {"version": _VERSION, **asdict(self)}
        return json.dumps(document, sort_keys=True, separators=(",", ":")).encode()


def load_manifest(repo: Repo, digest: str) -> Manifest | None:
    """The manifest with this hash, unless it has been pruned or was made in another clone."""
    stored = objects.load(repo, _OBJECTS, digest)
    if stored is None or hashlib.sha256(stored).hexdigest() != digest:
        return None
    return Manifest(tuple(Entry(**each) for each in json.loads(stored)["entries"]))


def _entry(piece: Piece) -> Entry:
    digest = hashlib.sha256(piece.text.encode()).hexdigest()
    return Entry(piece.kind, piece.path, piece.start_line, piece.end_line, digest, piece.tokens)
