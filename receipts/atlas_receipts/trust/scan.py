"""Reading what each first-parent commit did to the lines that agents wrote."""

import json
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from atlas_miners.mainline.landings import Landing, Part
from atlas_miners.provenance.aside import sessions_aside
from atlas_miners.provenance.attribution import attribute, edits_of_file
from atlas_miners.provenance.contents import read_blobs
from atlas_miners.provenance.diff import added_lines
from atlas_miners.provenance.edits import Edit, count_edits, edits_of, first_head
from atlas_miners.provenance.hunks import marks_in
from atlas_miners.provenance.marks import Mark, length, marks_of, sole_places
from atlas_miners.provenance.relayout import former_lines
from atlas_receipts.sharing.signers import trusted_signers
from atlas_receipts.trust.rules import DAY
from atlas_store import git, objects
from atlas_store.database import Database
from atlas_store.ledger import has_ledger, open_ledger
from atlas_store.progress import Progress
from atlas_store.repo import Repo

_CACHE = "trust-scan-v3"
_STATEMENT_LINES = 12


class FileFacts(NamedTuple):
    """What a commit did to one file. Counts are by edit, and of lines that occur once in it."""

    path: str
    names: list[str]
    """Every path that the file has had."""
    agents: list[str]
    added: dict[str, int]
    lost: dict[str, int]
    altered: bool
    """Whether somebody changed what the agent wrote before it was merged."""
    restores: bool
    """Whether all that it adds is what the lost edits had taken out."""


class _Diff(NamedTuple):
    old_path: str
    path: str
    old_blob: str
    blob: str
    is_new_name: bool


def scan(
    repo: Repo, row: Sequence[Landing], progress: Progress, *, afresh: bool
) -> dict[str, list[FileFacts]]:
    """By commit, the files with a recorded edit.

    One shared under an untrusted key is none, and nor is one of a task that is not merged.
    """
    if not has_ledger(repo):
        return {}
    started, signers = time.time(), {"", *trusted_signers(repo)}
    with open_ledger(repo) as ledger:
        if not (edits := count_edits(ledger, started)):
            return {}
        commits = _since_first_edit(repo, ledger, [landing.commit for landing in row], signers)
        key, aside = " ".join(sorted(signers)), sessions_aside(repo, ledger)
        known = {} if afresh else _load(repo, ledger, key, aside)
        scanner = _Scanner(repo, ledger, commits, signers, aside)
        unread = sum(commit.id not in known for commit in commits)
        facts: dict[str, list[FileFacts]] = {}
        done = 0
        try:
            for commit in commits:
                if commit.id not in known:
                    progress("Following agents' lines", done, unread)
                    known[commit.id] = scanner.read(commit)
                    done += 1
                facts[commit.id] = known[commit.id]
                scanner.names.update((file.path, file.names) for file in facts[commit.id])
        finally:  # What was read before a Ctrl-C is not read again.
            if done:
                stored = json.dumps([started, edits, sorted(aside), facts])
                objects.save(repo, _CACHE, key, stored.encode())
    return facts


def _since_first_edit(
    repo: Repo, ledger: Database, commits: Sequence[Part], signers: Collection[str]
) -> Sequence[Part]:
    """Those that can hold a recorded line."""
    if commits and (head := first_head(ledger, signers)) and repo.find_commit(head):
        newer = repo.git("rev-list", "--first-parent", commits[-1].id, f"^{head}", "--").split()
        return commits[max(len(commits) - len(newer), 0) :]
    # A transcript names no commit, and a teammate's may never have been pushed. Clocks differ.
    first = bisect_left(commits, True, key=lambda each: count_edits(ledger, each.at + DAY) > 0)
    return commits[first:]


def _load(repo: Repo, ledger: Database, key: str, aside: set[str]) -> dict[str, list[FileFacts]]:
    """The last scan, unless older edits have come to count since, by a pull or a task's merge."""
    try:
        started, edits, left_out, facts = json.loads(objects.load(repo, _CACHE, key) or b"")
    except ValueError:
        return {}
    if count_edits(ledger, started) != edits or not aside.issuperset(left_out):
        return {}
    return {commit: [*map(FileFacts._make, files)] for commit, files in facts.items()}


class _Scanner:
    def __init__(
        self,
        repo: Repo,
        ledger: Database,
        commits: Sequence[Part],
        signers: Collection[str],
        aside: Collection[str],
    ) -> None:
        self.names: dict[str, list[str]] = {}
        self._repo = repo
        self._ledger = ledger
        self._signers = signers
        self._aside = aside
        self._order = {commit.id: rank for rank, commit in enumerate(commits)}
        self._edits: dict[str, list[Edit]] = {}

    def read(self, commit: Part) -> list[FileFacts]:
        # What the first commit of a shallow clone changed is unknown.
        is_edge = not commit.parents and self._repo.is_shallow
        return [] if is_edge else list(self._read_files(commit.id, commit.parents[:1]))

    def _read_files(self, commit: str, parent: Sequence[str]) -> Iterator[FileFacts]:
        options = ("-r", "-z", "-M", "--root", "--no-commit-id")
        raw = git.fields(self._repo.git("diff-tree", *options, *parent, commit, "--"))
        diffs = [d for d in _diffs(raw) if d.is_new_name or self._edits_under(self._names_of(d))]
        blobs = read_blobs(self._repo, (b for diff in diffs for b in (diff.old_blob, diff.blob)))
        marks = {name: marks_of(content or b"") for name, content in blobs.items()}
        gained = {line for d in diffs for line in set(marks[d.blob]) - set(marks[d.old_blob])}
        for diff in diffs:
            names, before, after = self._names_of(diff), marks[diff.old_blob], marks[diff.blob]
            if diff.is_new_name:
                found = edits_of_file(self._ledger, names, after, partial(self._holds, commit))
                names |= {edit.path for edit in found}
            if edits := self._edits_under(names):
                # An edit that was made on top of this commit cannot be in it.
                rank = self._order[commit]
                edits = [edit for edit in edits if self._order.get(edit.head or "", -1) < rank]
                known = marks_in(edit.hunks for edit in edits)
                starts = {*_near_changes(before, after), *_near_changes(after, before)} - known
                before = _unwrapped(blobs[diff.old_blob], before, known, starts)
                after = _unwrapped(blobs[diff.blob], after, known, starts)
                yield _compare(diff.path, sorted(names), edits, before, after, gained)

    def _names_of(self, diff: _Diff) -> set[str]:
        return {diff.path, diff.old_path, *self.names.get(diff.old_path, ())}

    def _edits_under(self, names: set[str]) -> list[Edit]:
        for name in names - self._edits.keys():
            found = (e for e in edits_of(self._ledger, name) if e.author.session not in self._aside)
            self._edits[name] = [edit for edit in found if edit.signer in self._signers]
        return [edit for name in names for edit in self._edits[name]]

    def _holds(self, commit: str, path: str) -> bool:
        return bool(self._repo.git("ls-tree", commit, "--", path))


def _diffs(fields: Iterable[str]) -> Iterator[_Diff]:
    """Parse `--raw -z` output. The blob of a side that does not exist reads as empty."""
    words = iter(fields)
    for header in words:
        *_, old_blob, blob, status = header.split()
        old_path = next(words)
        path = next(words) if status.startswith("R") else old_path
        yield _Diff(old_path, path, old_blob, blob, status[0] in "AR")


def _near_changes(lines: Sequence[Mark], others: Sequence[Mark]) -> Iterator[Mark]:
    """The lines at which a statement that differs from `others` may start."""
    for index in added_lines(others, lines):
        yield from lines[max(index - _STATEMENT_LINES, 0) : index + 1]


def _unwrapped(
    content: bytes | None, marks: list[Mark], known: set[Mark], starts: set[Mark]
) -> list[Mark]:
    """A file's lines as the edits knew them, so that a formatter's wrapping is no rework."""
    settled = {index for index, line in enumerate(marks) if line not in starts}
    return [piece.mark for piece in former_lines(content or b"", marks, known, settled)]


def _compare(
    path: str,
    names: list[str],
    edits: Sequence[Edit],
    before: Sequence[Mark],
    after: Sequence[Mark],
    gained_by_commit: set[Mark],
) -> FileFacts:
    new = {index for index in added_lines(before, after) if length(after[index])}
    # A line that turns up in another file of the commit was moved, not lost.
    gone = {index for index in added_lines(after, before) if length(before[index])}
    gone = {index for index in gone if before[index] not in gained_by_commit}
    added = _count_by_edit(attribute(edits, after), new, after) if new else {}
    lost = _count_by_edit(attribute(edits, before), gone, before) if gone else {}
    missing = {m for edit in edits if edit.id in added for m in edit.written_marks()} - set(after)
    if missing:
        missing.difference_update(*(edit.removed_marks() for edit in edits))
    replaced = {line for edit in edits if edit.id in lost for line in edit.removed_marks()}
    restores = replaced.issuperset(after[index] for index in new)
    agents = sorted({edit.author.agent for edit in edits if edit.id in added})
    return FileFacts(path, names, agents, added, lost, bool(missing), restores)


def _count_by_edit(
    writers: Mapping[int, Edit], indexes: set[int], marks: Sequence[Mark]
) -> dict[str, int]:
    sole = sole_places(marks)
    counts: Counter[str] = Counter()
    for index in indexes & writers.keys():
        counts[writers[index].id] += marks[index] in sole
    return dict(counts)
