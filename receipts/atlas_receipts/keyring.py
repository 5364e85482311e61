"""Whose signatures count.

The user trusts their own keys and those that they have added. The repository trusts the keys under
`.atlas/keys/`, but never as the change under examination has them: it cannot vouch for itself.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from atlas_receipts.keys import MAX_KEY_BYTES, PublicKey, SigningKey, existing_key
from atlas_store import git
from atlas_store.errors import UsageError
from atlas_store.files import atlas_home, home_folder, write_atomically
from atlas_store.repo import PROJECT_FOLDER, Repo

_NAME = re.compile(r"\w[\w.@-]{0,63}")
_SHORTEST_ID = 8


class Source(StrEnum):
    """Why a key is known."""

    OWN = "own"
    USER = "user"
    REPO = "repo"
    GIVEN = "given"


@dataclass(frozen=True)
class KnownKey:
    """A public key with its standing."""

    key: PublicKey
    name: str
    source: Source

    @property
    def revoked(self) -> bool:
        """Whether the user has withdrawn their trust, which outweighs any source."""
        return _revocation(self.key).exists()


def known_keys(repo: Repo | None, commits: Sequence[str]) -> list[KnownKey]:
    """The user's keys, and the repository's that every one of `commits` holds."""
    known = [KnownKey(own.public, "you", Source.OWN)] if (own := existing_key()) else []
    for path in sorted((atlas_home() / "keys" / "trusted").glob("*.pem")):
        known.append(KnownKey(PublicKey.from_file(path), path.stem, Source.USER))
    if repo and commits:
        first, *others = (list(_committed(repo, commit)) for commit in dict.fromkeys(commits))
        ids = [{each.key.id for each in held} for held in others]
        known += [each for each in first if all(each.key.id in held for held in ids)]
    return known


def trust_key(key: PublicKey, name: str, repo: Repo | None = None) -> Path:
    """Add a key to the user's, or to a repository's. Returns its file."""
    if not _NAME.fullmatch(name):
        raise UsageError(
            f"{name!r} cannot be a key's name.",
            "Pass --name with up to 64 letters, digits, dots, dashes or @.",
        )
    file = f"{name}.pem"
    path = repo.project_path("keys", file) if repo else home_folder("keys/trusted") / file
    if path.exists() and PublicKey.from_file(path).id != key.id:
        raise UsageError(f"{path} holds another key.", "Pass --name with a name of its own.")
    write_atomically(path, key.pem)
    _revocation(key).unlink(missing_ok=True)
    return path


def revoke_key(known: Sequence[KnownKey], wanted: str) -> KnownKey:
    """Stop trusting the key that has this name, or whose id starts this way."""
    by_id = len(wanted) >= _SHORTEST_ID
    fits = [k for k in known if k.name == wanted or (by_id and k.key.id.startswith(wanted.lower()))]
    if len({each.key.id for each in fits}) != 1:
        raise UsageError(
            f"{'Several keys fit' if fits else 'No known key fits'} {wanted!r}.",
            f"Give a name, or at least {_SHORTEST_ID} digits of an id, from `atlas keys list`.",
        )
    if any(each.source is Source.OWN and each.key.id == fits[0].key.id for each in known):
        raise UsageError("That is the key that you sign with.", "Run `atlas keys rotate` first.")
    home_folder("keys/revoked")
    _revocation(fits[0].key).touch()
    return fits[0]


def rotate_key() -> tuple[PublicKey | None, PublicKey]:
    """Sign with a new key from now on. The old one stays trusted, so its receipts still verify."""
    old, new = existing_key(), SigningKey.generate()
    if old:
        trust_key(old.public, f"retired-{old.public.id[:_SHORTEST_ID]}")
    new.save()
    return old.public if old else None, new.public


def _revocation(key: PublicKey) -> Path:
    return atlas_home() / "keys" / "revoked" / key.id


def _committed(repo: Repo, commit: str) -> Iterator[KnownKey]:
    for path in git.fields(
        repo.git("ls-tree", "-z", "--name-only", commit, f"{PROJECT_FOLDER}/keys/")
    ):
        if path.endswith(".pem"):
            with suppress(UsageError):  # A file that is no key vouches for nothing.
                key = PublicKey.from_pem(repo.read_at(commit, path, MAX_KEY_BYTES), path)
                yield KnownKey(key, Path(path).stem, Source.REPO)
