"""The change that Polygraph tests and a receipt vouches for."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from atlas_store import git
from atlas_store.errors import AtlasError, UsageError
from atlas_store.repo import PROJECT_FOLDER, Repo

_HUNK = re.compile(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_PATCH_HEADER = re.compile(rb"^diff --git .*\n", re.MULTILINE)


@dataclass(frozen=True)
class ChangedFile:
    """One file of a change."""

    path: str
    old_path: str | None
    """Its path in the base: another one if it was renamed, None if it is new."""
    deleted: bool
    lines: frozenset[int]
    """The lines that were added or altered, as numbered after the change."""


@dataclass(frozen=True)
class Change:
    """What differs between a base commit and a tree."""

    base: str | None
    """None where there is no earlier commit, so that every file is new."""
    tree: str
    """The id of the tree after the change. For uncommitted work, git does not hold it."""
    diff_hash: str
    """`sha256:` and the digest of `git diff-tree -r -z --no-renames BASE TREE`."""
    files: tuple[ChangedFile, ...]


def working_change(repo: Repo, base: str | None = None) -> Change:
    """The change from the merge base of `base` and HEAD to the working tree, new files included.

    `base` defaults to HEAD, or to its parent when the tree is clean. Untracked files under
    `.atlas/` are no part of the change. Neither git's index nor its object store is written.
    """
    with _scratch_git(repo) as env:
        tree = _write_working_tree(repo, env)
        return _compare(repo, _choose_base(repo, base, tree), tree, env)


def working_tree_id(repo: Repo) -> str:
    """The `tree` that `working_change` would report now."""
    with _scratch_git(repo) as env:
        return _write_working_tree(repo, env)


def commit_change(repo: Repo, commit: str) -> Change:
    """The change that a commit made to its first parent."""
    return _compare(repo, _parent(repo, commit), _tree_of(repo, commit), {})


@contextmanager
def _scratch_git(repo: Repo) -> Iterator[dict[str, str]]:
    """Variables that give git a copy of the index and a throwaway place for new objects."""
    with tempfile.TemporaryDirectory(prefix="atlas-change-") as name:
        folder = Path(name)
        (folder / "objects/info").mkdir(parents=True)
        (folder / "objects/info/alternates").write_bytes(os.fsencode(repo.common_dir / "objects"))
        if (repo.git_dir / "index").exists():
            # The copy keeps the index's mtime, by which git knows which entries to distrust.
            shutil.copy2(repo.git_dir / "index", folder / "index")
        yield {
            "GIT_INDEX_FILE": str(folder / "index"),
            "GIT_OBJECT_DIRECTORY": str(folder / "objects"),
        }


def _write_working_tree(repo: Repo, env: Mapping[str, str]) -> str:
    listed = repo.git("ls-files", "-z", "--modified", env=env)
    untracked = repo.git("ls-files", "-z", "--others", "--exclude-standard", env=env)
    # A name that ends in a slash is a repository of its own, which this change does not hold.
    paths = git.fields(listed) + [
        path
        for path in git.fields(untracked)
        if not path.startswith(f"{PROJECT_FOLDER}/") and not path.endswith("/")
    ]
    names = b"".join(os.fsencode(path) + b"\0" for path in paths)
    update = ("--no-split-index", "--add", "--remove", "--replace", "-z", "--stdin")
    repo.git("update-index", *update, stdin=names, env=env)
    return repo.git("write-tree", env=env).decode().strip()


def _choose_base(repo: Repo, base: str | None, tree: str) -> str | None:
    head = repo.head()
    if base is None:
        return _parent(repo, head) if head and _tree_of(repo, head) == tree else head
    shared = repo.git("merge-base", repo.commit(base), repo.commit("HEAD"), ok=(0, 1))
    if not shared:
        fix = "Name a base that this branch grew from."
        if repo.is_shallow:
            fix = "This clone is shallow: fetch the rest with `git fetch --unshallow`."
        raise UsageError(f"{base} and HEAD share no history.", fix)
    return shared.decode().strip()


def _parent(repo: Repo, commit: str) -> str | None:
    """The first parent, or None for a root commit. The edge of a shallow clone is no root."""
    parent = repo.find_commit(f"{commit}~1")
    if parent is None and b"\nparent " in repo.git("cat-file", "commit", commit).split(b"\n\n")[0]:
        raise AtlasError(
            f"This clone is shallow and lacks the parent of {commit[:10]}, "
            "so what that commit changed is unknown.",
            "Fetch it with `git fetch --deepen=1`.",
        )
    return parent


def _tree_of(repo: Repo, commit: str) -> str:
    return repo.git("rev-parse", f"{commit}^{{tree}}").decode().strip()


def _compare(repo: Repo, base: str | None, tree: str, env: Mapping[str, str]) -> Change:
    sides = (base or repo.empty_tree(), tree)

    def diff(*options: str) -> bytes:
        return repo.git("diff-tree", "-r", "--ignore-submodules=none", *options, *sides, env=env)

    digest = hashlib.sha256(diff("-z", "--no-renames")).hexdigest()
    statuses = git.fields(diff("-z", "-M", "--name-status"))
    # `--text`, or an attribute such as `*.py -diff` would hide changed lines from every check.
    patches = _PATCH_HEADER.split(diff("-M", "-U0", "--text", *git.PLAIN_DIFF))[1:]
    return Change(base, tree, f"sha256:{digest}", tuple(_changed_files(statuses, patches)))


def _changed_files(statuses: Sequence[str], patches: Sequence[bytes]) -> Iterator[ChangedFile]:
    """Pair `--name-status` fields with patches, which come in the same order."""
    words, bodies = iter(statuses), iter(patches)
    for status in words:
        old_path = path = next(words)
        if status.startswith("R"):
            path = next(words)
        if status == "T":
            next(bodies)  # A change of type is printed as a deletion and then a creation.
        lines = frozenset(
            line
            for start, count in _HUNK.findall(next(bodies))
            for line in range(int(start), int(start) + int(count or 1))
        )
        yield ChangedFile(path, None if status == "A" else old_path, status == "D", lines)
