"""Storing the commits that the index lacks.

Git is read without the lease, which is taken for each batch only. So a long history holds up no
sync, and an interruption loses one batch at most.
"""

from collections.abc import Sequence
from functools import cache

from atlas_miners.history.lineage import lineage_name, move_tip, tip_of
from atlas_miners.history.log import Entry, list_commits, read_commits
from atlas_miners.history.view import View
from atlas_store.database import Database
from atlas_store.index import write_index
from atlas_store.progress import Progress
from atlas_store.repo import Repo

BATCH_COMMITS = 1000

_LABEL = "Reading the history"
_CLOCK = "SELECT clock FROM commits WHERE hash = ?"
_ADD_COMMIT = "INSERT INTO commits VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id"
_ADD_PATH = "INSERT INTO history_paths VALUES (NULL, ?) RETURNING id"


def has_view(db: Database, view: View) -> bool:
    """Whether the stored commits were read as git would show them now."""
    return bool(db.value("SELECT fingerprint FROM history_view") == view.fingerprint)


def update(repo: Repo, view: View, progress: Progress) -> None:
    """Store what HEAD reaches. It stops short if another process takes rows away meanwhile."""
    missing = _find_missing(repo, view, progress)
    for done in range(0, len(missing), BATCH_COMMITS):
        progress(_LABEL, done, len(missing))
        entries = read_commits(repo, view, missing[done : done + BATCH_COMMITS])
        with write_index(repo, progress) as db, db.transaction():
            if not (has_view(db, view) and _store(db, entries)):
                return
    with write_index(repo, progress) as db, db.transaction():
        if has_view(db, view) and (view.head is None or db.row(_CLOCK, (view.head,))):
            move_tip(db, lineage_name(repo), view.head)


def _find_missing(repo: Repo, view: View, progress: Progress) -> list[str]:
    with write_index(repo, progress) as db:
        if not has_view(db, view):
            _start_afresh(db, view)
        if view.head is None or db.row(_CLOCK, (view.head,)):
            return []
        progress(_LABEL, 0, 0)
        known = {tip_of(db, name)[0] for name in (".", lineage_name(repo))}
        listed = list_commits(repo, view.head, filter(None, known))
        return [commit for commit in listed if not db.row(_CLOCK, (commit,))]


def _start_afresh(db: Database, view: View) -> None:
    with db.transaction():
        for table in ("lineage", "commits", "history_paths", "history_view"):
            db.execute(f"DELETE FROM {table}")
        db.execute("INSERT INTO history_view VALUES (?)", (view.fingerprint,))


def _store(db: Database, entries: Sequence[Entry]) -> bool:
    """Whether every commit could be stored, which takes its parents being there."""

    @cache
    def path_id(path: str | None) -> int | None:
        if path is None:
            return None
        known = db.value("SELECT id FROM history_paths WHERE path = ?", (path,))
        return int(known or db.value(_ADD_PATH, (path,)))

    words, changes, whole = [], [], True
    for entry in entries:
        if db.row(_CLOCK, (entry.hash,)):
            continue
        clocks = [db.value(_CLOCK, (parent,)) for parent in entry.parents]
        if None in clocks:
            whole = False
            break
        commit_id = _add_commit(
            db, entry, max([entry.committed_at, *(each + 1 for each in clocks)])
        )
        subject, _, body = entry.message.partition("\n")
        words.append((commit_id, subject, body))
        changes += [
            (commit_id, path_id(change.path), change.status.value, path_id(change.old_path))
            for change in entry.changes
        ]
    db.execute_many("INSERT INTO commit_words (rowid, subject, body) VALUES (?, ?, ?)", words)
    # A name that is not UTF-8 is spelled with escapes, as another file may really be called.
    db.execute_many("INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?)", changes)
    return whole


def _add_commit(db: Database, entry: Entry, clock: int) -> int:
    author = (entry.author_name, entry.author_email)
    dates = (entry.authored_at, entry.committed_at)
    row = (entry.hash, " ".join(entry.parents), clock, *author, *dates, len(entry.changes))
    return int(db.value(_ADD_COMMIT, (*row, entry.message)))
