"""The text of a file before and after each recorded edit, from which codemods are learned."""

import hashlib
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from atlas_miners.provenance.edits import Author
from atlas_miners.provenance.redaction import redacted
from atlas_miners.provenance.sessions import session_key
from atlas_store import objects
from atlas_store.database import Database
from atlas_store.repo import Repo

MAX_TEXT_BYTES = 200_000
"""Of a larger file only the hash is kept: to search it for secrets takes too long for a hook."""
# What these hold is secret whatever its shape.
_MADE_FOR_SECRETS = re.compile(
    r"(?i)(?:^|/)(?:\.env[^/]*|\.(?:netrc|npmrc|pypirc|pgpass|htpasswd)|id_[a-z0-9]+"
    r"|(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini))?|[^/]*\.(?:env|pem|key|tfvars))$"
)
_SETTINGS = (".yaml", ".yml", ".ini", ".cfg", ".cnf", ".conf", ".properties", ".xml", ".md", ".txt")


class Exemplar(NamedTuple):
    """One recorded edit. The hashes are SHA-256 of the file; one that is missing is empty."""

    edit_id: str
    recorded_at: float
    author: Author
    tool: str
    path: str
    head: str | None
    before_hash: str
    after_hash: str

    def texts(self, repo: Repo) -> tuple[bytes, bytes] | None:
        """The file before and after. None once it is pruned or forgotten, or if it was not kept."""
        kind = texts_kind(self.author.agent, self.author.session)
        before, after = (objects.load(repo, kind, h) for h in (self.before_hash, self.after_hash))
        return None if before is None or after is None else (before, after)


def exemplars(ledger: Database, since: float = 0) -> Iterator[Exemplar]:
    """Those of the edits that were recorded here since a time, oldest first."""
    for row in ledger.each(
        "SELECT id, recorded_at, agent, session, model, fingerprint, tool, path, head, "
        "before_hash, after_hash FROM edits JOIN exemplars ON edit_id = id "
        "WHERE recorded_at >= ? AND signer = '' ORDER BY recorded_at, id",
        (since,),
    ):
        yield Exemplar(row[0], row[1], Author(*row[2:6]), row[6], os.fsdecode(row[7]), *row[8:])


def keep_text(repo: Repo, author: Author, path: str, content: bytes) -> str:
    """Save a file's text, with likely secrets hidden, and return its hash."""
    kind, digest = texts_kind(author.agent, author.session), hashlib.sha256(content).hexdigest()
    is_fit = len(content) <= MAX_TEXT_BYTES and not _MADE_FOR_SECRETS.search(path)
    # An edit mostly starts from the text that the last one left, which is not searched again.
    if is_fit and objects.load(repo, kind, digest) is None:
        safe = redacted(content.decode("latin-1"), is_settings=path.lower().endswith(_SETTINGS))
        objects.save(repo, kind, digest, safe.encode("latin-1"))
    return digest


def texts_kind(agent: str, session: str) -> str:
    """Each session has a folder of `objects/` to itself, so that it can be forgotten whole."""
    return f"exemplars-v1-{session_key(agent, session)}"
