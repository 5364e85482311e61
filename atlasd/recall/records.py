"""The ledger's `recalls` table, and the files that go with a recall."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from atlas_store.errors import AtlasError, UsageError
from atlas_store.formats import refuse_newer
from atlas_store.ledger import ledger_rows, open_ledger
from atlas_store.locks import Lock, is_locked
from atlas_store.repo import Repo
from atlasd.models.spend import spending
from atlasd.models.usage import Usage
from atlasd.recall.campaign import Campaign, State

FORMAT = 1
_LOCK_SECONDS = 1
"""A reader holds the lock for an instant, to learn whether the recall runs."""


def save(repo: Repo, campaign: Campaign) -> Campaign:
    """Keep a recall as it now stands, all or nothing."""
    row = (campaign.id, campaign.created_at, FORMAT, json.dumps(asdict(campaign)))
    with open_ledger(repo) as ledger, ledger.transaction():
        ledger.execute("INSERT OR REPLACE INTO recalls VALUES (?, ?, ?, ?)", row)
    return campaign


def recalls(repo: Repo, only: str | None = None) -> list[Campaign]:
    """Every recall, or the one with an id, newest first. One whose process died is stopped."""
    rows = ledger_rows(
        repo,
        "SELECT format, campaign FROM recalls "
        "WHERE :id IS NULL OR id = :id COLLATE NOCASE ORDER BY created_at DESC",
        {"id": only and only.encode(errors="replace").decode()},
    )
    refuse_newer("A recall", max((row[0] for row in rows), default=0), FORMAT)
    return [_as_it_is(repo, Campaign.from_json(json.loads(text))) for _, text in rows]


def find(repo: Repo, typed: str | None) -> Campaign:
    """The recall with an id, or else the newest."""
    if found := recalls(repo, typed):
        return found[0]
    cause = "There has been no recall." if typed is None else f"There is no recall {typed}."
    raise UsageError(
        cause, "`atlas recall list` lists them; `atlas recall --model NAME` begins one."
    )


def spent(repo: Repo, campaign: Campaign) -> Usage:
    """What a recall has used, over all its runs."""
    rows = (row for session in campaign.sessions for row in spending(repo, session=session))
    return sum((row.usage for row in rows), Usage())


def folder_of(repo: Repo, recall: str) -> Path:
    """Where a recall's notice, patches and receipts are."""
    return repo.state_dir / "recalls" / recall


@contextmanager
def held(repo: Repo, recall: str) -> Iterator[None]:
    """Be the only process that changes a recall."""
    folder_of(repo, recall).mkdir(parents=True, exist_ok=True)
    lock = Lock(folder_of(repo, recall) / "lock")
    if not lock.acquire(_LOCK_SECONDS):
        fix = f"Follow it with `atlas recall status {recall}`."
        raise AtlasError(f"Another process is running {recall}.", fix)
    try:
        yield
    finally:
        lock.release()


def _as_it_is(repo: Repo, campaign: Campaign) -> Campaign:
    if campaign.state is State.RUNNING and not is_locked(folder_of(repo, campaign.id) / "lock"):
        return replace(campaign, state=State.STOPPED, note="Its process ended before it was done.")
    return campaign
