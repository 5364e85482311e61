"""The normalised shapes of recorded edits. Each is parsed once, and never in a hook."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass

from atlas_miners.codemods.edits import Edit, Revision, edits_in
from atlas_miners.codemods.learning import whole_edits
from atlas_miners.codemods.runs import TOOL
from atlas_miners.provenance.edits import Author
from atlas_miners.provenance.exemplars import Exemplar
from atlas_miners.provenance.marks import Mark, length, marks_of
from atlas_miners.syntax.languages import language_of
from atlas_store.database import Row
from atlas_store.ledger import open_ledger
from atlas_store.progress import Progress, silent
from atlas_store.repo import Repo

FORMAT = 1
MAX_READ = 2_000
"""So many exemplars are parsed in one go, the latest first."""
MAX_SHAPES = 100_000
"""Only so many of the latest are searched for patterns."""
_MAX_PER_EXEMPLAR = 50
_BATCH = 100
_HIDDEN = "[hidden]"
_WORD = re.compile(r"[^\W\d]\w*")
_COLUMNS = (
    "id, recorded_at, agent, session, model, fingerprint, tool, path, head, before_hash, after_hash"
)
_EXEMPLARS = "edits JOIN exemplars ON exemplars.edit_id = id AND signer = ''"


@dataclass(frozen=True)
class Witness:
    """Two lines by which a later version of the file shows what became of an edit.

    A rank tells a line from its twins: the third `pass` is there if the file has three.
    """

    wrote: Mark | None
    wrote_rank: int
    took: Mark | None
    took_rank: int

    def stands_in(self, lines: Mapping[Mark, int]) -> bool:
        """Whether a file, given as the count of each line, has the edit."""
        if self.wrote is not None:
            return lines.get(self.wrote, 0) >= self.wrote_rank
        return bool(lines) and not self.is_undone_in(lines)

    def is_undone_in(self, lines: Mapping[Mark, int]) -> bool:
        """Whether it has the code that the edit replaced."""
        return self.took is not None and lines.get(self.took, 0) >= self.took_rank


@dataclass(frozen=True)
class Shaped:
    """One statement that a recorded edit changed."""

    exemplar: Exemplar
    start: int
    line: int
    shape: str
    gist: str
    """Edits of one pattern may differ in shape, but share this."""
    witness: Witness

    @property
    def place(self) -> str:
        return f"{self.exemplar.path}:{self.line}"

    @property
    def session(self) -> tuple[str, str]:
        return self.exemplar.author.agent, self.exemplar.author.session


def read_shapes(repo: Repo, progress: Progress = silent) -> tuple[int, int]:
    """Keep the shapes of new exemplars. Returns how many were read, and how many are left."""
    with open_ledger(repo) as ledger:
        unread = ledger.rows(
            f"SELECT {_COLUMNS} FROM {_EXEMPLARS} WHERE tool != ? AND id NOT IN "
            "(SELECT edit_id FROM shaped_exemplars WHERE format = ?) ORDER BY recorded_at DESC",
            (TOOL, FORMAT),
        )
        due = [_exemplar(row) for row in unread[:MAX_READ]]
        for done in range(0, len(due), _BATCH):
            progress("Reading recorded edits", done, len(due))
            batch = due[done : done + _BATCH]
            rows: list[tuple[object, ...]] = []
            for each in batch:
                with suppress(RecursionError):  # Code nested so deep must not stop every run.
                    rows += [(each.edit_id, FORMAT, *row) for row in _rows(repo, each)]
            with ledger.transaction():
                insert = f"INSERT OR IGNORE INTO exemplar_shapes VALUES (?{', ?' * 9})"
                ledger.execute_many(insert, rows)
                insert = "INSERT OR IGNORE INTO shaped_exemplars VALUES (?, ?)"
                ledger.execute_many(insert, [(each.edit_id, FORMAT) for each in batch])
    return len(due), len(unread) - len(due)


def shapes(repo: Repo) -> list[Shaped]:
    """Those that have been read, the latest first."""
    with open_ledger(repo) as ledger:
        rows = ledger.each(
            f"SELECT {_COLUMNS}, start, line, shape, gist, wrote, wrote_rank, took, took_rank "
            f"FROM {_EXEMPLARS} JOIN exemplar_shapes AS shapes ON shapes.edit_id = id "
            "WHERE shapes.format = ? ORDER BY recorded_at DESC, id, start LIMIT ?",
            (FORMAT, MAX_SHAPES),
        )
        return [Shaped(_exemplar(r), r[11], r[12], r[13], r[14], Witness(*r[15:])) for r in rows]


def edits_of(repo: Repo, exemplar: Exemplar) -> list[Edit]:
    """The edits in an exemplar. There are none once its text is pruned or forgotten."""
    texts = exemplar.texts(repo) if language_of(exemplar.path) else None
    if not texts or not all(texts):
        return []
    return edits_in(Revision.of(exemplar.path, *texts, exemplar.edit_id))


def changed_words(edit: Edit) -> tuple[list[str], list[str]]:
    """The names that an edit brings and those that it takes away, in the order of the code."""
    old, new = (_WORD.findall(" ".join(side.tokens)) for side in (edit.before, edit.after))
    brought, taken = set(new) - set(old), set(old) - set(new)
    return sorted(brought, key=new.index), sorted(taken, key=old.index)


def _exemplar(row: Row) -> Exemplar:
    return Exemplar(row[0], row[1], Author(*row[2:6]), row[6], os.fsdecode(row[7]), *row[8:11])


def _rows(repo: Repo, exemplar: Exemplar) -> Iterator[tuple[object, ...]]:
    whole = sorted(whole_edits(edits_of(repo, exemplar)), key=lambda edit: edit.before.start)
    if not whole:
        return
    revision = whole[0].revision
    old, new = _Side(revision.before), _Side(revision.after)
    written, taken = Counter[Mark | None](), Counter[Mark | None]()
    for edit in whole[:_MAX_PER_EXEMPLAR]:
        took = old.own_line(edit.before.start, edit.before.end, new)
        wrote = new.own_line(edit.after.start, edit.after.end, old) if edit.after.tokens else None
        # Marks ignore layout and quotes, so a formatter's work has neither line.
        if (took or wrote) and _HIDDEN not in edit.before.text + edit.after.text:
            written[wrote] += 1
            ranks = old.counts[wrote or 0] + written[wrote], old.counts[took or 0] - taken[took]
            taken[took] += 1
            witness = Witness(wrote, ranks[0], took, ranks[1])
            yield edit.before.start, edit.line, *_hashes(edit), *astuple(witness)


class _Side:
    def __init__(self, text: str) -> None:
        self.text, self.marks = text, marks_of(text.encode())
        self.counts = Counter(self.marks)

    def own_line(self, start: int, end: int, other: "_Side") -> Mark | None:
        """The longest line of a stretch, among those of which the other side has fewer."""
        first, last = (self.text.count("\n", 0, at) for at in (start, end))
        own = (m for m in self.marks[first : last + 1] if self.counts[m] > other.counts[m])
        return max(filter(length, own), key=length, default=None)


def _hashes(edit: Edit) -> tuple[str, str]:
    brought, taken = map(sorted, changed_words(edit))
    gist = ["+", *brought] if brought else ["-", *taken] if taken else [edit.shape]
    family = edit.language.family
    return _hash(f"{family} {edit.shape}"), _hash(" ".join([family, *gist]))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
