"""The commits that a recall works on. None of this touches the user's files, index or HEAD."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from difflib import SequenceMatcher

from atlas_miners.provenance.marks import split_lines
from atlas_store import git
from atlas_store.change import Change, commit_change, store_working_tree
from atlas_store.config import Layer
from atlas_store.config.layers import config_files
from atlas_store.errors import AtlasError
from atlas_store.repo import Repo
from atlas_verify.commit_checkout import checked_out
from atlasd.recall.campaign import Recalled

_BY_ATLAS = {
    f"GIT_{who}_{part}": value
    for who in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Atlas"), ("EMAIL", "atlas@localhost"))
}
_SNAPSHOTS = "refs/atlas-recalls"


def take_snapshot(repo: Repo, recall: str, head: str, tree: str) -> str:
    """A commit of the working tree, which must still be `tree`."""
    if store_working_tree(repo) != tree:
        raise AtlasError("Files have changed since the preview.", "Run the command again.")
    is_clean = repo.tree_of(head) == tree
    snapshot = head if is_clean else commit_of(repo, tree, head, f"Uncommitted work at {recall}")
    keep_snapshot(repo, recall, snapshot)
    return snapshot


def keep_snapshot(repo: Repo, recall: str, snapshot: str) -> None:
    """A ref keeps it from `git gc`."""
    repo.git(*git.NO_HOOKS, "update-ref", f"{_SNAPSHOTS}/{recall}", snapshot)


def drop_snapshot(repo: Repo, recall: str) -> None:
    """Let git collect it."""
    repo.git(*git.NO_HOOKS, "update-ref", "-d", f"{_SNAPSHOTS}/{recall}")


def commit_of(repo: Repo, tree: str, parent: str, message: str) -> str:
    """A commit that no branch holds yet."""
    stdin = os.fsencode(f"{message}\n")
    return repo.git("commit-tree", "-p", parent, tree, stdin=stdin, env=_BY_ATLAS).decode().strip()


def make_branch(repo: Repo, branch: str, commit: str) -> None:
    """A branch that exists is left as it is: a person may have worked on it."""
    if repo.find_commit(f"refs/heads/{branch}") is None:
        repo.git(
            *git.NO_HOOKS, "update-ref", "-m", "atlas recall", f"refs/heads/{branch}", commit, ""
        )


@contextmanager
def worktree_of(repo: Repo, commit: str) -> Iterator[Repo]:
    """A throw-away checkout, with the config that git ignores. Any other would join a repair."""
    seen = {repo.root / path for path in repo.files()}
    with checked_out(repo, commit) as worktree:
        for layer, _, path in config_files(repo):
            if layer is Layer.REPO and path.is_file() and path not in seen:
                copy = worktree.project_path(path.name)
                if not copy.exists():
                    copy.parent.mkdir(exist_ok=True)
                    shutil.copy(path, copy)
        yield worktree


def as_change(repo: Repo, commit: str, hunks: Sequence[Recalled]) -> Change:
    """The change that adds these hunks, and nothing else, to the commit without them."""
    with tempfile.TemporaryDirectory(prefix="atlas-recall-") as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        repo.git(*git.NO_HOOKS, "read-tree", commit, env=env)
        for path, numbers in _lines_by_path(hunks).items():
            lines = enumerate(repo.read_at(commit, path).split(b"\n"), 1)
            rest = b"\n".join(text for number, text in lines if number not in numbers)
            blob = repo.git("hash-object", "-w", "--stdin", stdin=rest).decode().strip()
            repo.git(*git.NO_HOOKS, "update-index", "--cacheinfo", "100644", blob, path, env=env)
        tree = repo.git(*git.NO_HOOKS, "write-tree", env=env).decode().strip()
    base = commit_of(repo, tree, commit, "Take the recalled lines out")
    return narrowed(commit_change(repo, commit, base), hunks)


def narrowed(change: Change, hunks: Sequence[Recalled]) -> Change:
    """A change with just the lines of these hunks. Among equal lines, a diff may pick others."""
    lines = _lines_by_path(hunks)
    files = (replace(f, lines=frozenset(lines[f.path])) for f in change.files if f.path in lines)
    return replace(change, files=tuple(files))


def moved(repo: Repo, hunk: Recalled, before: str, after: str) -> Recalled | None:
    """A hunk of one commit in another, with the lines that replaced it. None if it is gone."""
    old, new = (split_lines(repo.read_at(commit, hunk.path)) for commit in (before, after))
    found: list[int] = []
    for kind, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "equal":
            found += [n + first - start for n in hunk.lines if start < n <= end]
        elif start < hunk.end_line and end >= hunk.start_line:
            found += range(first + 1, last + 1)
    return replace(hunk, start_line=found[0], end_line=found[-1]) if found else None


def _lines_by_path(hunks: Iterable[Recalled]) -> dict[str, set[int]]:
    lines = defaultdict[str, set[int]](set)
    for hunk in hunks:
        lines[hunk.path].update(hunk.lines)
    return dict(lines)
