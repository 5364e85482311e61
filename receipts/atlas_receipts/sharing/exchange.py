"""`share push` and `share pull`."""

import hashlib
import random
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field

from atlas_miners.provenance.aside import sessions_aside
from atlas_receipts.keyring import KnownKey, Source, known_keys
from atlas_receipts.keys import SigningKey
from atlas_receipts.sharing import rows
from atlas_receipts.sharing.bundles import (
    MAX_BUNDLE_BYTES,
    BadBundleError,
    Row,
    open_bundle,
    sign_bundles,
)
from atlas_receipts.sharing.channel import Channel, Entry
from atlas_receipts.sharing.signers import team_keys
from atlas_store.database import Database
from atlas_store.errors import AtlasError
from atlas_store.ledger import has_ledger, open_ledger
from atlas_store.locks import holding
from atlas_store.progress import Progress
from atlas_store.repo import Repo

MAX_PULL_BYTES = 500_000_000
"""One pull reads no more. The next goes on from there."""
MAX_STRANGER_BYTES = 20_000_000
"""All that a ledger ever takes from unknown keys."""
_ATTEMPTS = 12
_LOCK_SECONDS = 120


@dataclass(frozen=True)
class Pushed:
    """What a push sent, or would send."""

    remote: str
    key: str
    team_trusts_key: bool
    """Whether the key is in `.atlas/keys/` on the default branch."""
    records: dict[str, int]
    """How many of each kind."""


@dataclass
class Pulled:
    """What a pull brought, and what it left."""

    remote: str
    records: Counter[str] = field(default_factory=Counter)
    """How many of each kind were new."""
    signers: list[str] = field(default_factory=list)
    """The names of the trusted keys whose bundles were read."""
    unknown_keys: list[str] = field(default_factory=list)
    revoked_keys: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    """Why, by bundle."""
    waiting: int = 0
    """How many bundles were past a limit."""


def push(
    repo: Repo, remote: str | None, key: SigningKey, progress: Progress, *, dry_run: bool = False
) -> Pushed:
    """Sign and send the records that the remote lacks."""
    channel, mine = Channel.to(repo, remote), key.public.id
    with _alone(repo, progress):
        progress("Fetching", 0, 0)
        parent = channel.fetch()
        new = _unshared(channel, parent, mine, progress) if has_ledger(repo) else []
        if new and not dry_run:
            progress("Signing", 0, 0)
            blobs = {
                f"v1/{mine}/{hashlib.sha256(bundle).hexdigest()}.json": channel.store(bundle)
                for bundle in sign_bundles(new, key)
            }
            _publish(channel, parent, blobs, progress)
    is_teams = any(k.source is Source.REPO and k.key.id == mine for k in team_keys(repo))
    return Pushed(channel.remote, mine, is_teams, dict(Counter(row.table for row in new)))


def pull(repo: Repo, remote: str | None, progress: Progress) -> Pulled:
    """Add shared records to the ledger. Each bundle comes in whole or not at all."""
    channel = Channel.to(repo, remote)
    keys = {each.key.id: each for each in reversed(team_keys(repo))}
    with _alone(repo, progress):
        progress("Fetching", 0, 0)
        entries = channel.entries(channel.fetch())
        with open_ledger(repo) as ledger:
            intake = _Intake(channel, ledger, keys)
            # Trusted keys first, so that strangers cannot use up a pull.
            for done, entry in enumerate(sorted(entries, key=lambda e: e.key_id not in keys)):
                progress("Reading shared records", done, len(entries))
                intake.offer(entry)
    return intake.result


def _alone(repo: Repo, progress: Progress) -> AbstractContextManager[object]:
    """Two fetches of one clone would fight over its copy of the ref."""
    repo.state_dir.mkdir(exist_ok=True)
    return holding(repo.state_dir / "share.lock", "the shared records", _LOCK_SECONDS, progress)


def _unshared(channel: Channel, commit: str | None, key_id: str, progress: Progress) -> list[Row]:
    """The remote is asked, and not a note of past pushes: its ref may have been deleted since."""
    shared: set[bytes] = set()
    own = [entry for entry in channel.entries(commit) if entry.key_id == key_id]
    for done, entry in enumerate(own):
        progress("Reading what you have shared", done, len(own))
        with suppress(BadBundleError):
            shared.update(row.digest for row in _rows_of(channel, entry))
    retired = (each.key.id for each in known_keys(None, ()) if each.name.startswith("retired-"))
    with open_ledger(channel.repo) as ledger:
        found = rows.own_rows(ledger, {key_id, *retired}, sessions_aside(channel.repo, ledger))
        return [row for row in found if row.digest not in shared]


def _publish(
    channel: Channel, parent: str | None, blobs: Mapping[str, str], progress: Progress
) -> None:
    for attempt in range(_ATTEMPTS):
        progress("Pushing", 0, 0)
        if channel.publish(parent, blobs):
            return
        time.sleep(random.uniform(0, 0.2 * attempt))
        parent = channel.fetch()
    raise AtlasError(
        f"Others pushed records to {channel.remote} first, {_ATTEMPTS} times in a row.",
        "Nothing was lost. Run `atlas share push` again.",
    )


def _rows_of(channel: Channel, entry: Entry) -> list[Row]:
    if entry.size > MAX_BUNDLE_BYTES:
        raise BadBundleError(f"it is over {MAX_BUNDLE_BYTES:,} bytes, the limit")
    return open_bundle(channel.read(entry), entry.key_id)


class _Intake:
    """Of an unknown key only the edits come in, which `why` marks and which earn nothing."""

    def __init__(self, channel: Channel, ledger: Database, keys: Mapping[str, KnownKey]) -> None:
        self.result = Pulled(channel.remote)
        self._channel, self._ledger, self._keys = channel, ledger, keys
        self._pulled = rows.pulled_bundles(ledger)
        self._room = MAX_PULL_BYTES
        self._strangers_room = MAX_STRANGER_BYTES - rows.strangers_bytes(ledger)

    def offer(self, entry: Entry) -> None:
        key = self._keys.get(entry.key_id)
        if key and key.revoked:
            _add_once(self.result.revoked_keys, key.name)
            return
        if not key:
            _add_once(self.result.unknown_keys, entry.key_id)
        if (entry.blob, True) in self._pulled or (entry.blob, bool(key)) in self._pulled:
            return
        if self._room <= 0 or (not key and entry.size > self._strangers_room):
            self.result.waiting += 1
            return
        self._strangers_room -= 0 if key else entry.size
        try:
            self._take(entry, _rows_of(self._channel, entry), key)
        except BadBundleError as error:
            self.result.refused[entry.name] = str(error)

    def _take(self, entry: Entry, found: Sequence[Row], key: KnownKey | None) -> None:
        self._room -= entry.size
        wanted = (row for row in found if key or row.table == "edits")
        with self._ledger.transaction():
            new = [row.table for row in wanted if rows.add_row(self._ledger, row, entry.key_id)]
            rows.note_pulled(self._ledger, entry, trusted=bool(key))
        self.result.records.update(new)
        if key:
            _add_once(self.result.signers, key.name)


def _add_once(names: list[str], name: str) -> None:
    if name not in names:
        names.append(name)
