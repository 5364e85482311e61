"""Recording edits whose text before and after is known: Atlas's own, and those of a transcript."""

import os
import time
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from hashlib import sha256
from typing import NamedTuple

from atlas_miners.provenance.contents import is_attributable, read_blobs
from atlas_miners.provenance.diff import added_lines, lost_marks
from atlas_miners.provenance.edits import Call, Rewrite, append_edits
from atlas_miners.provenance.exemplars import keep_text
from atlas_miners.provenance.marks import Mark, marks_of
from atlas_miners.provenance.sessions import forgotten_at, keep_reasoning
from atlas_store import git
from atlas_store.database import Database
from atlas_store.errors import GitError
from atlas_store.ledger import open_ledger
from atlas_store.repo import Repo

CODEMOD_TOOL = "codemod"


class FileEdit(NamedTuple):
    """One file, by its path from the root. A file that does not exist is empty."""

    path: str
    before: bytes
    after: bytes


class PastEdit(NamedTuple):
    """An edit that a transcript tells of, and its time in seconds since the epoch."""

    call: Call
    at: float
    file: FileEdit


def record_edits(
    repo: Repo, call: Call, files: Sequence[FileEdit], quoted: bytes = b""
) -> dict[str, str]:
    """Record what one call has just done, and return the id of each file's edit by its path.

    Ignored, binary and very large files have none, nor has one in which no line is new or gone.
    The lines of `quoted` are a person's, and are never the caller's.
    """
    fit = recordable(repo, [file.path for file in files])
    files = [file for file in files if file.path in fit and _is_text(file)]
    if not files:
        return {}
    head = repo.head()
    blobs = read_blobs(repo, (f"{head}:{file.path}" for file in files if head))
    # A line that left one file and came into another was moved.
    marks = cache(marks_of)
    lost = {file.path: lost_marks(marks(file.before), marks(file.after)) for file in files}
    moved = {line for lines in lost.values() for line in lines}.union(marks(quoted))
    rewrites = [_rewrite(file, blobs.get(f"{head}:{file.path}"), moved, marks) for file in files]
    texts = {file.path: _keep_texts(repo, call, file) for file in files}
    with open_ledger(repo) as ledger:
        return write_down(ledger, call, head, rewrites, texts)


def record_past_edits(repo: Repo, edits: Sequence[PastEdit]) -> int:
    """Record the edits of one transcript, but for calls that are known already. Count them."""
    fit = recordable(repo, {edit.file.path for edit in edits})
    with open_ledger(repo) as ledger:
        new = [e for e in edits if e.file.path in fit and _is_text(e.file) and _is_new(ledger, e)]
        names = _committed_names(repo, new)
        blobs, count = read_blobs(repo, filter(None, names)), 0
        for (call, at, file), name in zip(new, names, strict=True):
            is_forgotten = at <= (forgotten_at(ledger, call.author.agent, call.author.session) or 0)
            texts = {} if is_forgotten else {file.path: _keep_texts(repo, call, file)}
            # Which commit was checked out then is only a guess, and is not stored.
            rewrite = _rewrite(file, blobs.get(name), ())
            count += len(write_down(ledger, call, None, [rewrite], texts, at=at))
    return count


def write_down(
    ledger: Database,
    call: Call,
    head: str | None,
    rewrites: Iterable[Rewrite],
    texts: Mapping[str, tuple[str, str]],
    *,
    at: float | None = None,
) -> dict[str, str]:
    """Append a call's edits with its reasoning, and the hashes of their `texts` as exemplars."""
    at = time.time() if at is None else at
    with ledger.transaction():
        if ids := append_edits(ledger, call, head, rewrites, at):
            keep_reasoning(ledger, call, at)
            ledger.execute_many(
                "INSERT OR IGNORE INTO exemplars VALUES (?, ?, ?)",
                [(ids[path], *texts[path]) for path in ids.keys() & texts.keys()],
            )
    return ids


def recordable(repo: Repo, paths: Collection[str]) -> set[str]:
    """Those of the paths, which need not exist, that git does not ignore."""
    if not paths:
        return set()
    # `check-ignore` takes no pathspec magic, and `./` keeps a leading colon from being any.
    asked = b"".join(os.fsencode(f"./{path}\0") for path in paths)
    options = ("--no-literal-pathspecs", "check-ignore", "-z", "--stdin")
    try:
        ignored = git.fields(repo.git(*options, stdin=asked, ok=(0, 1)))
    except GitError:  # It stops at a path in a submodule or behind a link, which is none of ours.
        return {path for path in paths if len(paths) > 1 and recordable(repo, [path])}
    return set(paths) - {path.removeprefix("./") for path in ignored}


def _is_text(file: FileEdit) -> bool:
    return is_attributable(file.before) and is_attributable(file.after)


def _keep_texts(repo: Repo, call: Call, file: FileEdit) -> tuple[str, str]:
    if call.tool == CODEMOD_TOOL:  # Nothing is to be learned from what a codemod wrote.
        return sha256(file.before).hexdigest(), sha256(file.after).hexdigest()
    before, after = (keep_text(repo, call.author, file.path, t) for t in (file.before, file.after))
    return before, after


def _rewrite(
    file: FileEdit,
    committed: bytes | None,
    moved: Collection[Mark],
    marks: Callable[[bytes], list[Mark]] = marks_of,
) -> Rewrite:
    before, after = marks(file.before), marks(file.after)
    # To put back what was committed is to undo, not to write.
    foreign = lost_marks(marks(committed or b""), before).union(moved)
    written = {index for index in added_lines(before, after) if after[index] not in foreign}
    return Rewrite(file.path, before, after, written)


def _is_new(ledger: Database, edit: PastEdit) -> bool:
    author = edit.call.author
    return not ledger.value(
        "SELECT 1 FROM edits WHERE session = ? AND agent = ? AND call = ? AND path = ? "
        "AND signer = ''",
        (author.session, author.agent, edit.call.id, os.fsencode(edit.file.path)),
    )


def _committed_names(repo: Repo, edits: Sequence[PastEdit]) -> list[str]:
    """`COMMIT:PATH` for each edit, in the last commit before it. Empty if there is none."""
    if not edits:
        return []
    walk = ("--first-parent", "--timestamp", "--ignore-missing", "HEAD", "--")
    rows = map(str.split, repo.git("rev-list", *walk).decode().splitlines())
    commits = sorted((int(seconds), commit) for seconds, commit in rows)
    ranks = [bisect_right(commits, edit.at - 1, key=lambda each: each[0]) for edit in edits]
    return [
        f"{commits[rank - 1][1]}:{edit.file.path}" if rank else ""
        for edit, rank in zip(edits, ranks, strict=True)
    ]
