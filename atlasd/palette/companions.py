"""The files that nearly always change with a file, and that a commit leaves out."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from atlas_miners.history import BULK_FILES, History, Renames, change_set, query_history
from atlas_store import git
from atlas_store.branches import default_branch
from atlas_store.change import Change
from atlas_store.progress import Progress
from atlas_store.repo import Repo

LATEST_COMMITS = 20
"""Habits change, so only so many of a file's commits count."""
MIN_COMMITS = 8
MIN_SHARE = 0.9


class Companion(NamedTuple):
    """A file that was in `together` of the latest `commits` of the file `of`."""

    path: str
    of: str
    together: int
    commits: int


def usual_companions(path: str, commits: Sequence[Collection[str]]) -> list[Companion]:
    """Those of a file, given the files of each of its latest commits."""
    counts = Counter(other for files in commits for other in files if other != path)
    return [
        Companion(other, path, together, len(commits))
        for other, together in sorted(counts.items())
        if together >= max(MIN_COMMITS, MIN_SHARE * len(commits))
    ]


def missing_companions(repo: Repo, change: Change, progress: Progress) -> list[Companion]:
    """The usual companions that neither the change nor an earlier commit of its branch touched."""
    edited = [file.path for file in change.files if file.old_path == file.path and not file.deleted]
    if not edited or len(change.files) > BULK_FILES:
        return []
    present = set(git.fields(repo.git("ls-files", "-z")))

    def ask(history: History) -> list[Companion]:
        renames = Renames(history, present)
        return [
            companion
            for path in edited
            for companion in usual_companions(
                path, list(islice(_commits_of(history, renames, path), LATEST_COMMITS))
            )
        ]

    untouched = present - {file.path for file in change.files}
    found = {
        each.path: each for each in query_history(repo, ask, progress) if each.path in untouched
    }
    done = _changed_on_branch(repo) if found else set()
    return [each for each in found.values() if each.path not in done]


def _commits_of(history: History, renames: Renames, path: str) -> Iterator[frozenset[str]]:
    for touch in renames.touches(path):
        files = change_set(history, renames, touch.position, touch.commit_id).paths
        if len(files) <= BULK_FILES:
            yield files


def _changed_on_branch(repo: Repo) -> set[str]:
    default = default_branch(repo)
    base = default and repo.git("merge-base", default.tip, "HEAD", ok=(0, 1)).decode().strip()
    if not base:
        return set()
    return set(git.fields(repo.git("diff-tree", "-r", "-z", "--name-only", base, "HEAD", "--")))
