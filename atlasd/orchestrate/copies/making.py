"""Making a copy in which the project's tests, config and dependencies work."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from atlas_store import git
from atlas_store.change import store_working_tree
from atlas_store.errors import UsageError
from atlas_store.files import home_folder, write_atomically
from atlas_store.locks import Lock, holding
from atlas_store.repo import COPY_LOCK, LOANS_FILE, PROJECT_FOLDER, Repo
from atlas_verify.commit_checkout import borrow
from atlas_verify.dependencies import refuse_unignored_dependencies
from atlasd.edits.snapshot import MAX_BYTES, MAX_FILES
from atlasd.orchestrate.copies.registry import Copy, register, remove_copy

_NAME_CHARACTERS = 40
_WAIT_SECONDS = 60
_NOBODY = ("-c", "user.name=Atlas", "-c", "user.email=atlas@localhost")


@contextmanager
def isolated_copy(repo: Repo, purpose: str) -> Iterator[Copy]:
    """A copy that goes when the block ends. Its edits are disowned, unless it was landed."""
    with make_copy(repo, purpose) as copy:
        try:
            yield copy
        finally:
            remove_copy(copy, disown=not copy.is_taken)


@contextmanager
def make_copy(repo: Repo, purpose: str) -> Iterator[Copy]:
    """A copy of the worktree as it is now, which is held during the block and outlasts it.

    `purpose` is shown by `atlas task list`. It cannot be forgotten, so it holds no request's text.
    """
    head, key = repo.commit("HEAD"), os.urandom(4).hex()
    refuse_unignored_dependencies(repo)
    _check_size(repo)
    # Git keeps such a name as it is for the worktree, by which checkpoints and the index go.
    name = re.sub(r"[^A-Za-z0-9]+", "-", f"{repo.root.name[:_NAME_CHARACTERS]}-{key}").strip("-")
    copy = Copy(key, purpose, time.time(), home_folder("copies").resolve() / name, repo)
    copy.lock_path.parent.mkdir(parents=True)
    lock = Lock(copy.lock_path)
    try:
        lock.acquire(_WAIT_SECONDS)
        try:
            register(copy)
            _fill(copy, head)
        except BaseException:
            remove_copy(copy)
            raise
        yield copy
    finally:
        lock.release()


def snapshot_of(repo: Repo, head: str, tree: str) -> str:
    """A commit of a tree on top of `head`, or that itself if it has the tree."""
    if repo.tree_of(head) == tree:
        return head
    options = ("--no-gpg-sign", "-p", head, "-m", "What an isolated copy began from")
    return repo.git(*_NOBODY, "commit-tree", *options, tree).decode().strip()


def _check_size(repo: Repo) -> None:
    """What is uncommitted goes through git's object store, where a data set has no place."""
    listed = repo.git("ls-files", "-z", "--modified", "--others", "--exclude-standard")
    paths, size = git.fields(listed), 0
    for path in paths[:MAX_FILES]:
        with suppress(OSError):
            size += os.lstat(repo.root / path).st_size
    if len(paths) > MAX_FILES or size > MAX_BYTES:
        raise UsageError(
            f"More than {MAX_FILES:,} files or {MAX_BYTES:,} bytes are uncommitted, "
            "which is the limit for a copy.",
            "Commit them, or have git ignore them: `git status` shows them.",
        )


def _fill(copy: Copy, head: str) -> None:
    """Uncommitted work is uncommitted there too, so a receipt made there fits it here."""
    repo, root = copy.origin, copy.root
    base = snapshot_of(repo, head, store_working_tree(repo))
    # Git fails on meeting a worktree that another `git worktree add` has half made.
    with holding(repo.state_dir / "copies.lock", "the worktrees", _WAIT_SECONDS):
        repo.git(*git.NO_HOOKS, "worktree", "add", "--detach", "--no-checkout", str(root), head)
        repo.git("worktree", "lock", "--reason", COPY_LOCK, str(root))
    own = Repo.discover(root)
    own.git(*git.NO_HOOKS, "read-tree", "--reset", "-u", "--no-recurse-submodules", base)
    _bring_settings(repo, own)
    loans = (repo.root, *borrow(repo, own, base))
    write_atomically(own.git_dir / LOANS_FILE, b"".join(os.fsencode(p) + b"\0" for p in loans))
    repo.git(*git.NO_HOOKS, "update-ref", copy.reference, base)


def _bring_settings(repo: Repo, own: Repo) -> None:
    """Config, policy and skills apply whether or not git tracks them."""
    for path in git.fields(repo.git("ls-files", "-z", "--others", "--", PROJECT_FOLDER)):
        if not path.startswith(f"{PROJECT_FOLDER}/receipts/") and not path.endswith("/"):
            (own.root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(repo.root / path, own.root / path, follow_symlinks=False)
