"""The ledger's `edits` table."""

import hashlib
import json
import os
import time
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from atlas_miners.provenance.diff import lost_marks
from atlas_miners.provenance.hunks import pack_hunks, unpack_hunks
from atlas_miners.provenance.marks import Mark, length, pack, sole_places, unpack
from atlas_store.database import Database

FORMAT = 1
"""The version of marks and hunks. Rows of another version are kept, and not read."""
_SKETCH_LINES = 12
_ID_DIGITS = 24
_MOVE_SECONDS = 1800


@dataclass(frozen=True)
class Author:
    """One model in one session of one agent."""

    agent: str
    session: str
    model: str | None = None
    fingerprint: str | None = None


@dataclass(frozen=True)
class Call:
    """One use of a tool. `id` is the agent's own, and the same before and after the tool ran."""

    author: Author
    tool: str
    id: str
    reasoning: str | None = None
    """What the model said or thought just before it. An excerpt is kept, redacted."""


class Rewrite(NamedTuple):
    """What a call did to one file."""

    path: str
    before: Sequence[Mark]
    after: Sequence[Mark]
    written: Collection[int]
    """The indexes in `after` of the lines that are the agent's own."""


class Edit(NamedTuple):
    """A recorded `Rewrite`."""

    id: str
    recorded_at: float
    author: Author
    path: str
    head: str | None
    hunks: bytes
    removed: bytes
    call: str
    signer: str
    """The id of the key under which it was shared. It is empty for one that was recorded here."""

    def is_vouched(self, trusted: Container[str]) -> bool:
        """Whether it was recorded here, or shared under one of these keys."""
        return not self.signer or self.signer in trusted

    def written_marks(self) -> set[Mark]:
        """The lines that it wrote, but for blank ones."""
        lines = (line for hunk in unpack_hunks(self.hunks) for line in hunk)
        return {line.mark for line in lines if line.written and length(line.mark)}

    def removed_marks(self) -> set[Mark]:
        """The lines that it took out."""
        return set(unpack(self.removed))


def append_edits(
    ledger: Database,
    call: Call,
    head: str | None,
    rewrites: Iterable[Rewrite],
    at: float | None = None,
) -> dict[str, str]:
    """Record what a call did, once, and return each edit's id by its path."""
    at = time.time() if at is None else at
    rows = {each.path: row for each in rewrites if (row := _row(call, head, each, at))}
    with ledger.transaction():
        ledger.execute_many(
            "INSERT OR IGNORE INTO edits (id, recorded_at, agent, session, model, fingerprint, "
            "tool, call, path, head, format, hunks, removed, sketch, longest) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            rows.values(),
        )
    return {path: str(row[0]) for path, row in rows.items()}


def edits_of(ledger: Database, path: str, since: float = 0) -> list[Edit]:
    """The edits that were made under this path."""
    rows = ledger.rows(
        "SELECT id, recorded_at, agent, session, model, fingerprint, head, hunks, removed, call, "
        "signer FROM edits WHERE path = ? AND recorded_at >= ? AND format = ?",
        (os.fsencode(path), since, FORMAT),
    )
    return [Edit(row[0], row[1], Author(*row[2:6]), path, *row[6:]) for row in rows]


def paths_of_similar_files(ledger: Database, marks: Sequence[Mark]) -> set[str]:
    """The paths under which an agent edited a file of which at least half is in this one."""
    present = set(marks)
    rows = ledger.each(
        "SELECT DISTINCT path, sketch FROM edits "
        "WHERE longest IN (SELECT value FROM json_each(?)) AND format = ?",
        (json.dumps(list(sole_places(marks))), FORMAT),
    )
    return {
        os.fsdecode(path)
        for path, packed in rows
        if 2 * len(present.intersection(sketch := unpack(packed))) >= max(len(sketch), 3)
    }


def removals_elsewhere(ledger: Database, edits: Sequence[Edit]) -> Iterator[tuple[str, set[Mark]]]:
    """What the sessions of these edits, at about the same time, took out of each other file."""
    paths = {edit.path for edit in edits}
    times: dict[tuple[str, str], list[float]] = {}
    for edit in edits:
        times.setdefault((edit.author.session, edit.signer), []).append(edit.recorded_at)
    for whose, own in times.items():
        during = (min(own) - _MOVE_SECONDS, max(own) + _MOVE_SECONDS)
        for path, removed in ledger.rows(
            "SELECT path, removed FROM edits WHERE session = ? AND signer = ? "
            "AND path != ? AND recorded_at BETWEEN ? AND ? AND format = ? AND length(removed) > 0",
            (*whose, os.fsencode(edits[0].path), *during, FORMAT),
        ):
            if (name := os.fsdecode(path)) not in paths:
                yield name, set(unpack(removed))


def wrote_any(
    ledger: Database, path: str, marks: Collection[Mark], trusted: Container[str]
) -> bool:
    """Whether one of these lines is the longest that some vouched edit wrote under this path."""
    rows = ledger.rows(
        "SELECT DISTINCT signer FROM edits INDEXED BY edits_by_longest "
        "WHERE longest IN (SELECT value FROM json_each(?)) AND path = ? AND format = ?",
        (json.dumps(list(marks)), os.fsencode(path), FORMAT),
    )
    return any(not signer or signer in trusted for (signer,) in rows)


def count_edits(ledger: Database, until: float) -> int:
    """How many edits were recorded up to a time."""
    count: int = ledger.value("SELECT count(*) FROM edits WHERE recorded_at <= ?", (until,))
    return count


def first_head(ledger: Database, signers: Collection[str]) -> str | None:
    """The commit on which their first edit was made. No line of theirs is in it or before it."""
    head: str | None = ledger.value(
        "SELECT head FROM edits WHERE signer IN (SELECT value FROM json_each(?)) "
        "ORDER BY recorded_at LIMIT 1",
        (json.dumps(list(signers)),),
    )
    return head


def _row(call: Call, head: str | None, rewrite: Rewrite, at: float) -> tuple[object, ...] | None:
    removed = sorted(lost_marks(rewrite.before, rewrite.after))
    if not rewrite.written and not removed:
        return None
    hunks = pack_hunks(rewrite.after, rewrite.written)
    sole = sole_places(rewrite.after)
    own = [line for line, index in sole.items() if index in rewrite.written]
    author, path = call.author, os.fsencode(rewrite.path)
    key = json.dumps([author.agent, author.session, call.id, rewrite.path]).encode() + hunks
    return (
        hashlib.sha256(key).hexdigest()[:_ID_DIGITS],
        at,
        *(author.agent, author.session, author.model, author.fingerprint),
        *(call.tool, call.id, path, head, FORMAT, hunks, pack(removed)),
        # A mark starts with its hash, so the lowest marks are a fair sample.
        pack(sorted(sole)[:_SKETCH_LINES]),
        max(own, key=length, default=None),
    )
