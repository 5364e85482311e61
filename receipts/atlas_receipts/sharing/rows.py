"""Reading the records that may be shared from the ledger, and adding a teammate's to it."""

import json
import time
from collections.abc import Collection, Iterator

from atlas_receipts import records
from atlas_receipts.envelope import Envelope, NotAReceiptError
from atlas_receipts.records import Record
from atlas_receipts.sharing.bundles import COLUMNS, BadBundleError, Row
from atlas_receipts.sharing.channel import Entry
from atlas_receipts.verification import check_statement
from atlas_store.database import Database

_MERGED = "signer = '' AND session NOT IN (SELECT value FROM json_each(:aside))"
_OWN = {
    "edits": _MERGED,
    # A session that edited nothing is nobody else's business.
    "turns": f"(agent, session) IN (SELECT agent, session FROM edits WHERE {_MERGED})",
}
# A turn is shared again when it has gone on. Its totals only grow.
_LATER_TURN = """
ON CONFLICT DO UPDATE SET input_tokens = excluded.input_tokens,
    cached_tokens = excluded.cached_tokens, output_tokens = excluded.output_tokens,
    cost_usd = coalesce(excluded.cost_usd, cost_usd), skill = coalesce(excluded.skill, skill)
WHERE (coalesce(excluded.output_tokens, -1), coalesce(excluded.cost_usd, -1))
    > (coalesce(output_tokens, -1), coalesce(cost_usd, -1))
"""


def own_rows(ledger: Database, key_ids: Collection[str], aside: Collection[str]) -> Iterator[Row]:
    """The edits recorded here with their turns, and the receipts that these keys signed.

    The sessions that are `aside` wait until they are merged, as a push cannot be taken back.
    """
    values = {"aside": json.dumps(list(aside))}
    for table, condition in _OWN.items():
        query = f"SELECT {', '.join(COLUMNS[table])} FROM {table} WHERE {condition}"
        yield from (Row(table, found) for found in ledger.each(query, values))
    shared = set()
    for receipt_id, envelope in ledger.each("SELECT id, envelope FROM receipts"):
        row, signatures = Row("receipts", (envelope,)), Envelope.from_bytes(envelope).signatures
        if row.fits and any(each.key_id in key_ids for each in signatures):
            shared.add(receipt_id)
            yield row
    links = ledger.each("SELECT commit_id, receipt_id FROM receipt_commits")
    yield from (Row("receipt_commits", link) for link in links if link[1] in shared)


def pulled_bundles(ledger: Database) -> set[tuple[str, bool]]:
    """Each bundle that has been taken in, and whether its key was trusted then."""
    found = ledger.rows("SELECT id, trusted FROM shared_bundles")
    return {(bundle, bool(trusted)) for bundle, trusted in found}


def strangers_bytes(ledger: Database) -> int:
    """How much was taken from keys that have not become trusted since."""
    query = (
        "SELECT total(size) FROM shared_bundles "
        "WHERE id NOT IN (SELECT id FROM shared_bundles WHERE trusted)"
    )
    return int(ledger.value(query))


def note_pulled(ledger: Database, entry: Entry, *, trusted: bool) -> None:
    """Record that a bundle need not be read again."""
    row = (entry.blob, trusted, entry.key_id, entry.size, time.time())
    ledger.execute("INSERT OR IGNORE INTO shared_bundles VALUES (?, ?, ?, ?, ?)", row)


def add_row(ledger: Database, row: Row, key_id: str) -> bool:
    """Add a record that a key has signed. Returns whether it was new."""
    values = row.named
    if row.table == "receipts":
        return records.insert(ledger, _receipt(values["envelope"]))
    if row.table == "edits":
        if ledger.value("SELECT 1 FROM edits WHERE id = ? AND signer = ''", (values["id"],)):
            return False
        values["signer"] = key_id
    slots = ", ".join(f":{name}" for name in values)
    conflict = _LATER_TURN if row.table == "turns" else "ON CONFLICT DO NOTHING"
    statement = f"INSERT INTO {row.table} ({', '.join(values)}) VALUES ({slots}) {conflict}"
    return bool(ledger.execute(statement, values))


def _receipt(envelope: bytes) -> Record:
    """Only its form is checked here. Whether its key counts is decided whenever it is read."""
    try:
        record = Record(Envelope.from_bytes(envelope))
        check_statement(record.envelope.payload)
    except NotAReceiptError as error:
        raise BadBundleError(f"it holds a bad receipt: {error}") from None
    return record
