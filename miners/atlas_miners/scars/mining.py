"""The commits of a stretch of history with their edits, which are read from git only once.

Git is read without the lease, which is taken for each batch. An interruption loses one at most.
"""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from atlas_miners import patches
from atlas_miners.history import History
from atlas_miners.patches import FilePatch
from atlas_miners.scars import merges
from atlas_miners.scars.edits import VERSION, Edit, edits_of
from atlas_miners.scars.sources import is_source
from atlas_store import git
from atlas_store.index import write_index
from atlas_store.progress import Progress
from atlas_store.repo import Repo

MAX_COMMITS = 30_000
"""Only so many of the latest commits are read."""

_BATCH_COMMITS = 250
_MAX_PATHSPECS = 500
_MAX_CHANGED_LINES = 20_000
"""A file of which one commit changes more is written by a tool. Its lines are not followed."""
_FORMAT = "--format=%x00%H"
# No line of a patch starts with a NUL.
_ENTRY = re.compile(rb"^\0([0-9a-f]{40,64})\n", re.MULTILINE)
_STEPS = """
SELECT hash, parents, author_name, author_email, committed_at, message, edits
FROM lineage CROSS JOIN commits ON commits.id = lineage.commit_id
LEFT JOIN line_edits ON line_edits.commit_id = commits.id AND version = ?
WHERE worktree = ? AND clock >= ? ORDER BY position DESC LIMIT ?
"""
_PATHS = """
SELECT path FROM commits CROSS JOIN changes ON commit_id = commits.id
CROSS JOIN history_paths ON history_paths.id IN (path_id, old_path_id) WHERE hash = ?
"""
_STORE = "INSERT OR REPLACE INTO line_edits SELECT id, ?, ? FROM commits WHERE hash = ?"


@dataclass(frozen=True, eq=False)
class Step:
    """A commit and its edits to source files. A merge has them against each of its parents."""

    commit: str
    parents: tuple[str, ...]
    author: tuple[str, str]
    """The name and address, before .mailmap."""
    time: int
    message: str
    edits: Sequence[Edit]

    @property
    def is_merge(self) -> bool:
        """Whether its edits only repeat those of other commits."""
        return len(self.parents) > 1


def mine(history: History, since: float, progress: Progress) -> list[Step]:
    """The commits from a moment on, latest first and before their parents."""
    steps, missing = {}, []
    asked = (VERSION, history.worktree, since, MAX_COMMITS)
    for commit, parents, name, email, time, message, stored in history.db.each(_STEPS, asked):
        edits = [*map(Edit._make, json.loads(stored or "[]"))]
        steps[commit] = Step(commit, tuple(parents.split()), (name, email), time, message, edits)
        if stored is None:
            missing.append(steps[commit])
    for done in range(0, len(missing), _BATCH_COMMITS):
        progress("Mining scars", done, len(missing))
        batch = missing[done : done + _BATCH_COMMITS]
        read = {commit: edits_of(patch) for commit, patch in _patches(history, batch)}
        rows = [(VERSION, _as_json(read.get(step.commit, [])), step.commit) for step in batch]
        with write_index(history.repo, progress) as db, db.transaction():
            db.execute_many(_STORE, rows)
        steps.update((commit, replace(steps[commit], edits=read[commit])) for commit in read)
    return list(steps.values())


def reached_from(steps: Sequence[Step], tip: str) -> list[Step]:
    """The steps that are a commit or its ancestors."""
    wanted = {tip}
    for step in steps:
        if step.commit in wanted:
            wanted.update(step.parents)
    return [step for step in steps if step.commit in wanted]


def _as_json(edits: list[Edit]) -> str:
    return json.dumps(edits, separators=(",", ":"))


def _patches(history: History, batch: Sequence[Step]) -> Iterator[tuple[str, list[FilePatch]]]:
    plain = {
        step.commit: [path for (path,) in history.db.rows(_PATHS, (step.commit,))]
        for step in batch
        if not step.is_merge
    }
    for commit, diff in _diffs(history.repo, plain, "--root"):
        yield commit, [*filter(_is_followed, patches.parse_patch(diff))]
    blended = _blended_paths(history.repo, [step.commit for step in batch if step.is_merge])
    for commit, diff in _diffs(history.repo, blended, *merges.OPTIONS):
        yield commit, [*filter(_is_followed, merges.parse_combined(diff))]


def _blended_paths(repo: Repo, commits: Collection[str]) -> dict[str, list[str]]:
    """For each merge, the files that are as none of its parents has them."""
    if not commits:
        return {}
    found: dict[str, list[str]] = {commit: [] for commit in commits}
    paths: list[str] = []
    for field in git.fields(_diff_tree(repo, commits, "-c", "-z", "--name-only")):
        paths = found.get(field, paths)
        paths.append(field)
    return found


def _diffs(repo: Repo, paths: dict[str, list[str]], *options: str) -> Iterator[tuple[str, bytes]]:
    """The diff of each commit that has a source file among its paths."""
    sources = {commit: [*filter(is_source, own)] for commit, own in paths.items()}
    if commits := [commit for commit, own in sources.items() if own]:
        named = {path for own in sources.values() for path in own}
        shown = (_FORMAT, "--full-index", *patches.RENAMES, *patches.OPTIONS, *options, "--")
        limits = sorted(named) if len(named) <= _MAX_PATHSPECS else []
        _, *parts = _ENTRY.split(_diff_tree(repo, commits, *shown, *limits))
        yield from zip(map(bytes.decode, parts[::2]), parts[1::2], strict=True)


def _diff_tree(repo: Repo, commits: Collection[str], *options: str) -> bytes:
    given = "".join(f"{commit}\n" for commit in commits).encode()
    return repo.git("diff-tree", "--stdin", "-r", *options, stdin=given, env=git.OFFLINE)


def _is_followed(file: FilePatch) -> bool:
    size = sum(len(hunk.removed) + len(hunk.added) for hunk in file.hunks)
    return is_source(file.path) and size <= _MAX_CHANGED_LINES
