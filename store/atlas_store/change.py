"""The change that Polygraph tests and a receipt vouches for."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from atlas_store import git
from atlas_store.errors import AtlasError
from atlas_store.repo import PROJECT_FOLDER, Repo

_HUNK_HEADER = re.compile(rb"^@@ -\S+ \+(\d+).*\n", re.MULTILINE)
_OLD_HUNK_HEADER = re.compile(rb"^@@ -(\d+).*\n", re.MULTILINE)
_BINARY = re.compile(rb"^Binary files ", re.MULTILINE)
_RENAMES = ("-M", "-l1000")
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
    mode: str
    blob: str
    """Git's mode and id of the file after the change. Both are zeros if it was deleted."""
    old_blob: str
    changed_type: bool
    """Whether it became, or stopped being, a link or a submodule."""
    old_lines: frozenset[int] = frozenset()
    """The lines that were removed or altered, as numbered before the change."""

    @property
    def is_new_atlas_file(self) -> bool:
        """Such a file is no part of the change until it is tracked, and yet gets committed."""
        return self.old_path is None and self.path.startswith(f"{PROJECT_FOLDER}/")


@dataclass(frozen=True)
class Change:
    """What differs between a base commit and a tree."""

    base: str | None
    """None where there is no earlier commit, so that every file is new."""
    tree: str
    """The id of the tree after the change. For uncommitted work, git does not hold it."""
    diff_hash: str
    """`sha256:` and the digest of `git diff-tree -r -z --no-renames BASE TREE`."""
    patch_hash: str
    """A digest of the patch without its line numbers, which is the same on another base."""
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


def store_working_tree(repo: Repo) -> str:
    """`working_tree_id`, with the tree put among git's objects. The index is still not written."""
    with _scratch_git(repo) as env:
        return _write_working_tree(repo, {"GIT_INDEX_FILE": env["GIT_INDEX_FILE"]})


def staged_change(repo: Repo, index_file: Path | None = None) -> Change:
    """What a commit made now would change. `index_file` is the index that a hook was given."""
    with _scratch_git(repo, index_file) as env:
        return _compare(repo, repo.head(), repo.git("write-tree", env=env).decode().strip(), env)


def commit_change(repo: Repo, commit: str, base: str | None = None) -> Change:
    """The change from the commit `base`, by default the first parent, to a commit."""
    return _compare(repo, base or _parent(repo, commit), repo.tree_of(commit), {})


@contextmanager
def _scratch_git(repo: Repo, index_file: Path | None = None) -> Iterator[dict[str, str]]:
    """Variables that give git a copy of the index and a throwaway place for new objects."""
    with tempfile.TemporaryDirectory(prefix="atlas-change-") as name:
        folder = Path(name)
        (folder / "objects/info").mkdir(parents=True)
        (folder / "objects/info/alternates").write_bytes(os.fsencode(repo.common_dir / "objects"))
        index_file = index_file or repo.git_dir / "index"
        if index_file.exists():
            # The copy keeps the index's mtime, by which git knows which entries to distrust.
            shutil.copy2(index_file, folder / "index")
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
        return _parent(repo, head) if head and repo.tree_of(head) == tree else head
    return repo.merge_base(base, "HEAD")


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


def _compare(repo: Repo, base: str | None, tree: str, env: Mapping[str, str]) -> Change:
    sides = (base or repo.empty_tree(), tree)

    def diff(*options: str, paths: Sequence[str] = ()) -> bytes:
        fixed = ("-r", "--ignore-submodules=none")
        return repo.git("diff-tree", *fixed, *options, *sides, "--", *paths, env=env)

    entries = git.fields(diff("-z", *_RENAMES))
    patches = iter(_PATCH_HEADER.split(diff(*_RENAMES, "-U3", *git.PLAIN_DIFF))[1:])
    files, content = [], hashlib.sha256()
    for file in _changed_files(entries):
        if file.changed_type:
            next(patches)  # It is printed as a deletion and then a creation.
        patch = next(patches)
        if _BINARY.search(patch) and _has_diff_attribute(repo, file.path):
            # An attribute such as `*.py -diff` must not hide changed lines from every check.
            paths = [file.path, file.old_path or file.path]
            patch = diff(*_RENAMES, "-U3", "--text", *git.PLAIN_DIFF, paths=paths)
        new, old = _lines(patch, _HUNK_HEADER, b"+"), _lines(patch, _OLD_HUNK_HEADER, b"-")
        files.append(replace(file, lines=new, old_lines=old))
        if not file.is_new_atlas_file:
            content.update(_patch_content(file, patch))
    diff_hash = hashlib.sha256(diff("-z", "--no-renames")).hexdigest()
    return Change(base, tree, f"sha256:{diff_hash}", f"sha256:{content.hexdigest()}", tuple(files))


def _changed_files(entries: Sequence[str]) -> Iterator[ChangedFile]:
    """The files of `--raw -z` output, as yet without their lines."""
    words = iter(entries)
    for entry in words:
        _, mode, old_blob, blob, status = entry.split()
        old_path = path = next(words)
        if status.startswith("R"):
            path = next(words)
        yield ChangedFile(
            path,
            old_path=None if status == "A" else old_path,
            deleted=status == "D",
            lines=frozenset(),
            mode=mode,
            blob=blob,
            old_blob=old_blob,
            changed_type=status == "T",
        )


def _has_diff_attribute(repo: Repo, path: str) -> bool:
    return git.fields(repo.git("check-attr", "-z", "diff", "--", path))[2] != "unspecified"


def _lines(patch: bytes, header: re.Pattern[bytes], sign: bytes) -> frozenset[int]:
    """The numbers of one side's changed lines. `header` captures where that side starts."""
    parts = header.split(patch)
    lines: set[int] = set()
    for start, hunk in zip(parts[1::2], parts[2::2], strict=True):
        kept = (row for row in hunk.split(b"\n") if row.startswith((b" ", sign)))
        lines.update(line for line, row in enumerate(kept, int(start)) if row.startswith(sign))
    return frozenset(lines)


def _patch_content(file: ChangedFile, patch: bytes) -> bytes:
    """A patch with its context, but without the line numbers and blob ids that a rebase alters."""
    hunks = _HUNK_HEADER.split(patch)[2::2]
    body = b"@@\n".join(hunks) if hunks else file.blob.encode()
    names = os.fsencode(f"{file.old_path or ''}\0{file.path}\0{file.mode}\0")
    return names + hashlib.sha256(body).digest()
