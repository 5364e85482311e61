"""A signed warning about a model, which another repository can turn into a proposal."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from atlas_miners.likely_secrets import find_secrets
from atlas_receipts.keyring import KnownKey
from atlas_receipts.keys import SigningKey
from atlas_receipts.statements import Kind
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlas_store.words import iso, utc_day
from atlasd.recall.campaign import Campaign, Selection
from atlasd.recall.proposals import propose

MAX_CHARACTERS = 2000
_YEARS = range(1970, 3000)


@dataclass(frozen=True)
class Advisory:
    """It names no paths, which mean nothing elsewhere, and holds no code."""

    selection: Selection
    summary: str
    issued_at: float


def _read(predicate: Mapping[str, Any]) -> Advisory:
    since, skill = predicate["since"], predicate["skill"]
    selection = Selection(
        _text(predicate["model"]),
        None if since is None else _moment(since),
        skill=None if skill is None else _text(skill),
    )
    return Advisory(selection, _text(predicate["summary"]), _moment(predicate["issued_at"]))


def _text(value: str) -> str:
    if len(value) > MAX_CHARACTERS or not value.encode().strip():
        raise ValueError(value)
    return " ".join(value.split())


def _moment(value: str) -> float:
    if (moment := datetime.fromisoformat(value)).tzinfo is None or moment.year not in _YEARS:
        raise ValueError(value)
    return moment.timestamp()


ADVISORY = Kind(
    "urn:atlas:advisory:v1",
    "advisory",
    "Ask for a new one, made with `atlas recall advise`.",
    _read,
)


def signed_advisory(selection: Selection, summary: str, key: SigningKey) -> bytes:
    """The file of an advisory."""
    predicate = {
        "model": selection.model,
        "since": None if selection.since is None else iso(selection.since),
        "skill": selection.skill,
        "summary": summary,
        "issued_at": iso(time.time()),
    }
    try:
        _read(predicate)
    except ValueError:
        limit = f"1 to {MAX_CHARACTERS:,} characters of UTF-8"
        raise UsageError(f"An advisory's texts must be {limit}.", "Reword it.") from None
    if find_secrets(summary):
        raise UsageError("The summary holds what looks like a secret.", "Take that out.")
    return ADVISORY.signed({selection.model: selection.model}, predicate, key)


def import_advisory(repo: Repo, path: Path, trusted: Sequence[KnownKey]) -> Campaign:
    """The proposal of an advisory. To import it again makes no second one."""
    signer, advisory = ADVISORY.opened(path, trusted)
    by = f"{signer.name} ({signer.key.short_id})"
    reason = f"Advisory of {utc_day(advisory.issued_at)} by {by}: {advisory.summary}"
    occasion = f"{signer.key.id} {advisory.issued_at} {advisory.summary}"
    return propose(repo, advisory.selection, "advisory", occasion, reason)
