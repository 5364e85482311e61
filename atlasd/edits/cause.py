"""Who asks for a change, and what was said about it."""

import secrets
import time
from dataclasses import dataclass, field

from atlas_miners.likely_secrets import masked
from atlas_miners.provenance.edits import Author, Call
from atlas_store.database import Database

_REMARK_CHARACTERS = 300


def new_id() -> str:
    """A short id that is not a number, as a checkpoint's is."""
    return f"t{secrets.token_hex(4)}"


@dataclass(frozen=True)
class Cause:
    """The call that a change comes from."""

    tool: str
    session: str
    id: str = field(default_factory=new_id)
    step: int = 0
    """A rewind of the session goes by it."""
    model: str | None = None
    fingerprint: str | None = None
    agent: str = "atlas"
    plan: str = ""
    """What will change, what could break and how that is checked. Careful mode asks for it."""
    reasoning: str | None = None
    is_by_person: bool = False
    """Whether a person wrote all of it. It can be undone, and provenance hears nothing of it."""
    quoted: bytes = b""
    """Lines that a person wrote. Where the change holds one, that is not the agent's."""

    @property
    def call(self) -> Call:
        """As provenance knows it."""
        author = Author(self.agent, self.session, self.model, self.fingerprint)
        return Call(author, self.tool, self.id, self.plan or self.reasoning)


def keep_remark(ledger: Database, about: str, cause: Cause, text: str) -> None:
    """Keep the title of a turn or the reason for a rejection, until the session is forgotten."""
    words = " ".join(masked(text.encode(errors="replace").decode()).split())
    if words:
        row = (about, cause.agent, cause.session, time.time(), words[:_REMARK_CHARACTERS])
        ledger.execute("INSERT OR IGNORE INTO remarks VALUES (?, ?, ?, ?, ?)", row)
