"""Recording a shell command, by comparing the worktree before and after it.

A command can also fetch, restore, move, copy and reformat lines, and a person can save a file
while it runs. None of that is the agent's writing.
"""

import hashlib
import os
import time
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from atlas_miners.provenance import git_state
from atlas_miners.provenance.command_text import CommandText
from atlas_miners.provenance.contents import read_blobs, read_file
from atlas_miners.provenance.diff import added_lines, lost_marks
from atlas_miners.provenance.edits import Author, Call, Rewrite, edits_of
from atlas_miners.provenance.exemplars import keep_text
from atlas_miners.provenance.marks import Mark, length, marks_of, pack, unpack
from atlas_miners.provenance.pending import keep_note, take_note
from atlas_miners.provenance.recording import write_down
from atlas_miners.provenance.reformatting import outlines_of, reformatted
from atlas_store.ledger import open_ledger
from atlas_store.repo import Repo

MAX_FILES = 500
"""A command that changes more files than this is unpacking or generating, and is not recorded."""
MAX_NOTED_BYTES = 1_000_000
"""How much uncommitted text is noted before a command, the most recently changed files first."""

_LAST_TEXTS = Call(Author("", ""), "", "the texts of the last note")
_KERNEL_TICK_SECONDS = 0.02
"""How far the time that is put on a file can lag behind the clock."""
_COARSEST_CLOCK_SECONDS = 2
"""A file that is written twice within one tick of its disk's clock can keep its stamp."""


class _Text(NamedTuple):
    marks: list[Mark]
    outlines: list[Mark]

    @classmethod
    def of(cls, content: bytes) -> "_Text":
        return cls(marks_of(content), outlines_of(content))


class _Before(NamedTuple):
    time: float
    head: str | None
    index_stamp: list[int]
    reflog_size: int
    stashes: list[str]
    dirty: dict[str, str | None]
    stamps: dict[str, list[int]]
    texts: dict[str, Any]
    kept: dict[str, str]
    """The hashes of the uncommitted files that the command names, for their exemplars."""


def before_shell(repo: Repo, call: Call, command: str, folder: Path) -> None:
    """Note what git could not say afterwards: the files that differ from the commit."""
    started, status = time.time(), git_state.read_status(repo)
    stamps = {path: git_state.stamp(repo.root / path) for path in status.dirty}
    texts = _note_texts(repo, stamps, started)
    index, reflog = git_state.stamp(repo.git_dir / "index"), git_state.reflog_size(repo)
    stashes = git_state.stashes(repo)
    named = filter(CommandText(command, folder).may_write, texts) if texts else ()
    kept = {p: keep_text(repo, call.author, p, read_file(repo.root / p) or b"") for p in named}
    before = _Before(
        started, status.head, index, reflog, stashes, status.dirty, stamps, texts, kept
    )
    keep_note(repo, call, before._asdict())


def after_shell(
    repo: Repo, call: Call, command: str, folder: Path, doubted: Collection[str] = ()
) -> list[str]:
    """Record the lines that a command, which ran in `folder`, wrote. Returns their paths.

    In the `doubted` files another command may as well have written them, so they stay unknown.
    """
    if (note := take_note(repo, call)) is None:
        return []
    before = _Before(**note)
    commits = git_state.commits_made(repo, before.reflog_size)
    touched = _touched(repo, before, commits).difference(doubted)
    if not touched or len(touched) > MAX_FILES:
        return []
    text = CommandText(command, folder)
    named = text.named_files(repo.root)
    was = _texts_before(repo, before, touched | named)
    contents = {
        path: content
        for path in sorted(touched & was.keys())
        if (content := read_file(repo.root / path)) is not None
    }
    rewrites = _compare(was, contents, sources=named - touched)
    rewrites = [
        each
        for each in rewrites
        if text.may_write(each.path)
        # A file that git ignored until now looks new, however old it is.
        and (each.before or _changed_since(repo, each.path, before.time - _KERNEL_TICK_SECONDS))
    ]
    rewrites = _without_copies(repo, before, rewrites, contents)
    if text.brings_text:
        spelled = text.spelled_lines()
        rewrites = [_without(rewrite, set(rewrite.after) - spelled) for rewrite in rewrites]
    if text.uses_git or git_state.stamp(repo.git_dir / "index") != before.index_stamp:
        known = _known_to_git(repo, before, rewrites, commits)
        rewrites = [_without(rewrite, known) for rewrite in rewrites]
    with open_ledger(repo) as ledger:
        own = []
        for rewrite in rewrites:
            meanwhile = edits_of(ledger, rewrite.path, since=before.time)
            own.append(_without(rewrite, {m for edit in meanwhile for m in edit.written_marks()}))
        changed = {rewrite.path: contents[rewrite.path] for rewrite in own}
        texts = _keep_texts(repo, call, before, changed)
        return list(write_down(ledger, call, before.head, own, texts))


def _keep_texts(
    repo: Repo, call: Call, before: _Before, contents: Mapping[str, bytes]
) -> dict[str, tuple[str, str]]:
    """The hashes of each file's text before and after, where the first is known."""
    clean = {path: f"{before.head}:{path}" for path in contents.keys() - before.dirty.keys()}
    blobs = read_blobs(repo, clean.values()) if before.head else {}
    was = before.kept | {
        path: keep_text(repo, call.author, path, blobs.get(name) or b"")
        for path, name in clean.items()
    }
    return {
        path: (was[path], keep_text(repo, call.author, path, contents[path]))
        for path in contents.keys() & was.keys()
    }


def _note_texts(repo: Repo, stamps: Mapping[str, list[int]], now: float) -> dict[str, Any]:
    """The packed `_Text` of as many files as fit. One that has not changed is not read again."""
    earlier = take_note(repo, _LAST_TEXTS) or {}
    texts, settled, room = {}, {}, MAX_NOTED_BYTES
    for path in sorted(stamps, key=stamps.__getitem__, reverse=True):
        changed, size, _ = stamps[path] or (0, 0, 0)
        if size > room:
            continue
        if path in earlier and earlier[path][0] == stamps[path]:
            texts[path] = earlier[path][1]
        elif (content := read_file(repo.root / path)) is not None:
            texts[path] = [pack(marks).hex() for marks in _Text.of(content)]
        else:
            continue
        room -= size
        if now - changed / 1e9 > _COARSEST_CLOCK_SECONDS:
            settled[path] = [stamps[path], texts[path]]
    keep_note(repo, _LAST_TEXTS, settled)
    return texts


def _touched(repo: Repo, before: _Before, commits: list[str]) -> set[str]:
    """The files that changed and are not simply what a checkout gave. Conflicts are git's text."""
    status = git_state.read_status(repo)
    vanished = {path for path in before.dirty if not os.path.lexists(repo.root / path)}
    paths = status.dirty.keys() | git_state.paths_changed_by(repo, commits) | vanished
    return {
        path
        for path in paths - status.conflicted
        if git_state.stamp(repo.root / path) != before.stamps.get(path)
    }


def _texts_before(repo: Repo, before: _Before, paths: set[str]) -> dict[str, _Text]:
    """Those of the files whose earlier text is known."""
    texts = {
        path: _Text(*(list(unpack(bytes.fromhex(packed))) for packed in before.texts[path]))
        for path in paths & before.texts.keys()
    }
    clean = paths - before.dirty.keys()
    blobs = read_blobs(repo, [f"{before.head}:{path}" for path in clean if before.head])
    for path in clean:
        if (content := blobs.get(f"{before.head}:{path}", b"")) is not None:
            texts[path] = _Text.of(content)
    return texts


def _compare(
    was: Mapping[str, _Text], contents: Mapping[str, bytes], sources: set[str]
) -> list[Rewrite]:
    """What each file gained, but for what was reformatted or came from another file."""
    now = {path: marks_of(content) for path, content in contents.items()}
    lost = {path: lost_marks(was[path].marks, now[path]) for path in now}
    elsewhere = {line for lines in lost.values() for line in lines}
    elsewhere.update(line for path in sources & was.keys() for line in was[path].marks)
    rewrites = []
    for path, after in now.items():
        added = added_lines(was[path].marks, after)
        if lost[path]:
            added -= reformatted(contents[path], added, was[path].outlines)
        if after != was[path].marks:
            rewrites.append(_without(Rewrite(path, was[path].marks, after, added), elsewhere))
    return rewrites


def _changed_since(repo: Repo, path: str, moment: float) -> bool:
    stamp = git_state.stamp(repo.root / path)
    return not stamp or stamp[0] / 1e9 >= moment


def _without_copies(
    repo: Repo, before: _Before, rewrites: list[Rewrite], contents: Mapping[str, bytes]
) -> list[Rewrite]:
    """Leave out each new file that is the same as one that was there."""
    new = {rewrite.path: rewrite for rewrite in rewrites if rewrite.written and not rewrite.before}
    if not new:
        return rewrites
    committed = git_state.committed_blobs(repo, before.head)
    noted = {marks for marks, _ in before.texts.values()}
    copies = {
        path
        for path, rewrite in new.items()
        if pack(rewrite.after).hex() in noted or committed.intersection(_blob_ids(contents[path]))
    }
    return [rewrite for rewrite in rewrites if rewrite.path not in copies]


def _blob_ids(content: bytes) -> Iterator[str]:
    for algorithm in ("sha1", "sha256"):
        blob = b"blob %d\0%s" % (len(content), content)
        yield hashlib.new(algorithm, blob, usedforsecurity=False).hexdigest()


def _known_to_git(
    repo: Repo, before: _Before, rewrites: list[Rewrite], commits: list[str]
) -> set[Mark]:
    """The lines of these files that may have come from git."""
    if not (paths := [rewrite.path for rewrite in rewrites if rewrite.written]):
        return set()
    # To read the history of a partial clone is to fetch it, which no hook may do.
    if any(repo.common_dir.glob("objects/pack/*.promisor")):
        return {line for rewrite in rewrites for line in rewrite.after}
    staged = read_blobs(repo, filter(None, map(before.dirty.get, paths)))
    known = {line for content in staged.values() for line in marks_of(content or b"")}
    return known | git_state.lines_in_history(repo, paths, before.stashes, but=commits)


def _without(rewrite: Rewrite, foreign: Collection[Mark]) -> Rewrite:
    """The rewrite without foreign lines, or blank ones that lie next to none of its own."""
    after = rewrite.after
    own = {i for i in rewrite.written if length(after[i]) and after[i] not in foreign}
    for step in (1, -1):
        for index in sorted(rewrite.written)[::step]:
            if not length(after[index]) and index - step in own:
                own.add(index)
    return Rewrite(rewrite.path, rewrite.before, after, own)
