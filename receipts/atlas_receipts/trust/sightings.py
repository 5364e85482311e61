"""The ledger's `trust_caps` table: when landmines were seen to cap each scope."""

import os
from collections import defaultdict
from collections.abc import Mapping

from atlas_receipts.trust.judging import Sighting
from atlas_store.ledger import ledger_rows, open_ledger
from atlas_store.repo import Repo


def sightings_until(repo: Repo, moment: float) -> dict[str, list[Sighting]]:
    """By scope, oldest first."""
    found: dict[str, list[Sighting]] = defaultdict(list)
    query = "SELECT scope, seen_at, reason FROM trust_caps WHERE seen_at <= ? ORDER BY seen_at"
    for scope, at, reason in ledger_rows(repo, query, (moment,)):
        found[os.fsdecode(scope)].append(Sighting(at, reason))
    return found


def note_sightings(repo: Repo, sightings: Mapping[str, Sighting]) -> None:
    """Append these, by scope."""
    rows = [
        (os.fsencode(scope), at, reason and reason.encode(errors="replace").decode())
        for scope, (at, reason) in sightings.items()
    ]
    if rows:
        with open_ledger(repo) as ledger, ledger.transaction():
            ledger.execute_many("INSERT OR IGNORE INTO trust_caps VALUES (?, ?, ?)", rows)
