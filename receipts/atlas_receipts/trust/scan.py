"""Reading what each first-parent commit did to the lines that agents wrote."""

import json
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from atlas_miners.provenance.attribution import attribute, edits_of_file
from atlas_miners.provenance.contents import read_blobs
from atlas_miners.provenance.diff import added_lines
from atlas_miners.provenance.edits import Edit, count_edits, edits_of, first_head
from atlas_miners.provenance.marks import Mark, length, marks_of, sole_places
from atlas_store import git, objects
from atlas_store.database import Database
from atlas_store.ledger import open_ledger
from atlas_store.progress import Progress
from atlas_store.repo import Repo

_CACHE = "trust-scan-v1"
# A forge's merge of a revert has the revert's subject in its body.
_SAYS_REVERT = re.compile(r'\A(?i:revert)\b|^Revert "', re.MULTILINE)
_NAMES_REVERTED = re.compile(r"^This reverts commit ([0-9a-f]{40,64})", re.MULTILINE)


class FileFacts(NamedTuple):
    """What a commit did to one file. Counts are by edit, and of lines that occur once in it."""

    path: str
    names: list[str]
    """Every path that the file has had."""
    added: dict[str, int]
    lost: dict[str, int]
    altered: bool
    """Whether somebody changed what the agent wrote before it was merged."""
    restores: bool
    """Whether all that it adds is what the lost edits had taken out."""


class CommitFacts(NamedTuple):
    """One first-parent commit. Files with no recorded edit are left out."""

    id: str
    committed_at: int
    says_revert: bool
    reverts: list[str]
    """The commits that its message says it reverts."""
    files: list[FileFacts]


class _Diff(NamedTuple):
    old_path: str
    path: str
    old_blob: str
    blob: str
    is_new_name: bool


def scan(repo: Repo, tip: str, progress: Progress, *, afresh: bool) -> list[CommitFacts]:
    """The commits up to `tip` that can hold recorded lines, oldest first."""
    started = time.time()
    with open_ledger(repo) as ledger:
        if not (edits := count_edits(ledger, started)):
            return []
        older = [f"^{head}"] if (head := first_head(ledger)) else []
        walk = ("--first-parent", "--reverse", "--ignore-missing", tip, *older, "--")
        commits = repo.git("rev-list", *walk).decode().split()
        known = {} if afresh else _load(repo, ledger)
        scanner = _Scanner(repo, ledger, commits)
        facts: list[CommitFacts] = []
        try:
            for commit in commits:
                progress("Reading commits", len(facts), len(commits))
                facts.append(known.get(commit) or scanner.read(commit))
                scanner.names.update((file.path, file.names) for file in facts[-1].files)
        finally:  # What was read before a Ctrl-C is not read again.
            if any(each.id not in known for each in facts):
                objects.save(repo, _CACHE, "", json.dumps([started, edits, facts]).encode())
    return facts


def _load(repo: Repo, ledger: Database) -> dict[str, CommitFacts]:
    """The last scan, unless older edits have come into the ledger since, as an import brings."""
    try:
        started, edits, rows = json.loads(objects.load(repo, _CACHE, "") or b"")
    except ValueError:
        return {}
    if count_edits(ledger, started) != edits:
        return {}
    facts = map(CommitFacts._make, rows)
    return {each.id: each._replace(files=[*map(FileFacts._make, each.files)]) for each in facts}


class _Scanner:
    def __init__(self, repo: Repo, ledger: Database, commits: Sequence[str]) -> None:
        self.names: dict[str, list[str]] = {}
        self._repo = repo
        self._ledger = ledger
        self._order = {commit: rank for rank, commit in enumerate(commits)}
        self._edits: dict[str, list[Edit]] = {}

    def read(self, commit: str) -> CommitFacts:
        shown = self._repo.git("rev-list", "-1", "--format=%ct %P%n%B", commit, "--")
        _, header, message = shown.decode(errors="replace").split("\n", 2)
        committed_at, *parents = header.split()
        # What the first commit of a shallow clone changed is unknown.
        is_edge = not parents and self._repo.is_shallow
        files = [] if is_edge else list(self._read_files(commit, parents[:1]))
        says_revert = bool(_SAYS_REVERT.search(message))
        reverts = _NAMES_REVERTED.findall(message)
        return CommitFacts(commit, int(committed_at), says_revert, reverts, files)

    def _read_files(self, commit: str, parent: list[str]) -> Iterator[FileFacts]:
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
                yield _compare(diff.path, sorted(names), edits, before, after, gained)

    def _names_of(self, diff: _Diff) -> set[str]:
        return {diff.path, diff.old_path, *self.names.get(diff.old_path, ())}

    def _edits_under(self, names: set[str]) -> list[Edit]:
        for name in names - self._edits.keys():
            self._edits[name] = edits_of(self._ledger, name)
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
    return FileFacts(path, names, added, lost, bool(missing), restores)


def _count_by_edit(
    writers: Mapping[int, Edit], indexes: set[int], marks: Sequence[Mark]
) -> dict[str, int]:
    sole = sole_places(marks)
    counts: Counter[str] = Counter()
    for index in indexes & writers.keys():
        counts[writers[index].id] += marks[index] in sole
    return dict(counts)
