"""The copies that exist. One is listed before any of it is made, and until all of it is gone.

Each is a locked worktree of git in `$ATLAS_HOME/copies/`. It shares the repository's ledger, index
and approvals, and a ref keeps the state that it began from out of the reach of `git gc`.
"""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from atlas_miners.scars.stored import stored_path
from atlas_store import git
from atlas_store.change import store_working_tree
from atlas_store.errors import AtlasError
from atlas_store.files import write_atomically
from atlas_store.formats import refuse_newer
from atlas_store.ledger import open_ledger
from atlas_store.locks import is_locked
from atlas_store.repo import Repo
from atlas_verify.throwaway import remove

FORMAT = 1
_FILE = "copy.json"
_ONLY_HERE = """
SELECT session FROM checkpoints WHERE worktree = :name
EXCEPT SELECT session FROM checkpoints WHERE worktree != :name
"""


@dataclass(frozen=True)
class Work:
    """What was done in a copy, as the ids of two trees."""

    before: str
    after: str
    paths: tuple[str, ...]
    diff: str


@dataclass(frozen=True)
class Copy:
    """A worktree as it was at one moment, and what has been done to it since."""

    id: str
    purpose: str
    created_at: float
    root: Path
    origin: Repo
    """The worktree from which it was looked up or made."""

    @cached_property
    def repo(self) -> Repo:
        """What to hand to the agent."""
        if not self.is_whole:
            cause = f"The copy {self.root} is gone, or was never finished."
            raise AtlasError(cause, f"Remove what is left with `atlas task discard {self.id}`.")
        if _serves_another_clone(self):
            raise AtlasError(f"{self.root} belongs to another clone.", "Run the command there.")
        if not _linked_to(self).exists():  # The repository has been moved.
            self.origin.git("worktree", "repair", str(self.root))
        return Repo.discover(self.root)

    @property
    def git_dir(self) -> Path:
        """Where git keeps its HEAD and its index."""
        return self.origin.common_dir / "worktrees" / self.root.name

    @property
    def is_whole(self) -> bool:
        """Whether it was finished, and is still there."""
        return (self.root / ".git").exists() and bool(self.origin.find_commit(self.reference))

    @property
    def reference(self) -> str:
        """The ref of a commit with the files that it began from."""
        return f"refs/atlas/copies/{self.id}"

    @property
    def lock_path(self) -> Path:
        """Held by whoever works in the copy, lands it or removes it."""
        return _folder(self.origin) / self.id / "lock"

    @property
    def is_in_use(self) -> bool:
        """Whether some process holds it."""
        return is_locked(self.lock_path)

    @property
    def taken_flag(self) -> Path:
        """Exists once its work has been landed, or saved as a patch for a person to apply."""
        return self.lock_path.with_name("taken")

    @property
    def is_taken(self) -> bool:
        """Whether its work may live on without it: that way, or in a commit made there."""
        head = self.origin.find_commit(f"worktrees/{self.root.name}/HEAD")
        if not head or not self.origin.find_commit(self.reference):
            return self.taken_flag.exists()
        commits = self.origin.git("rev-list", "-1", head, f"^{self.reference}")
        return bool(commits) or self.taken_flag.exists()

    def work(self) -> Work:
        """What differs from the beginning, committed or not. What git ignores is no part of it."""
        repo = self.repo
        before = repo.tree_of(self.reference)
        after = store_working_tree(repo)
        names = repo.git("diff-tree", "-r", "-z", "--name-only", "--no-renames", before, after)
        return Work(before, after, tuple(git.fields(names)), diff_between(repo, before, after))

    def reset(self, present: str, tree: str) -> None:
        """Make its files those of `tree`.

        The index is filled from the `present` tree first, so that git also removes new files.
        """
        self.repo.git(*git.NO_HOOKS, "read-tree", present)
        self.repo.git(*git.NO_HOOKS, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree)


def diff_between(repo: Repo, before: str, after: str) -> str:
    """The patch between two trees, to be read."""
    patch = repo.git("diff-tree", "-p", "-M", *git.PLAIN_DIFF, before, after)
    return patch.decode(errors="replace")


def register(copy: Copy) -> None:
    """Put a copy on the list."""
    facts = {"purpose": copy.purpose, "created_at": copy.created_at, "root": str(copy.root)}
    write_record(copy.lock_path.with_name(_FILE), facts)


def all_copies(repo: Repo) -> list[Copy]:
    """The repository's copies, oldest first."""
    records = {path.parent.name: read_record(path) for path in _folder(repo).glob(f"*/{_FILE}")}
    copies = [
        Copy(name, facts["purpose"], facts["created_at"], Path(facts["root"]), repo)
        for name, facts in records.items()
        if facts
    ]
    return sorted(copies, key=lambda copy: copy.created_at)


def remove_copy(copy: Copy, *, disown: bool = False) -> None:
    """Remove all of a copy. Each step can be done again, so a run that was cut short is mended.

    With `disown`, provenance forgets the edits that were made in it. They would else claim the
    same lines in another's work, and count as exemplars.
    """
    repo, git_dir = copy.origin, copy.git_dir
    if disown:
        _disown(repo, git_dir.name)
    # First, as without it the files that are left cannot be taken for work that deleted the rest.
    repo.git(*git.NO_HOOKS, "update-ref", "-d", copy.reference)
    if not _serves_another_clone(copy):
        remove(copy.root)
    for path in (git_dir, stored_path(Repo(copy.root, git_dir, repo.common_dir))):
        remove(path)
    remove(copy.lock_path.parent)


def write_record(path: Path, facts: dict[str, Any]) -> None:
    """Keep facts as JSON that only the user can read."""
    write_atomically(path, json.dumps({"format": FORMAT, **facts}).encode(), mode=0o600)


def read_record(path: Path) -> dict[str, Any] | None:
    """What `write_record` kept, or None if it is gone or damaged. A newer format is refused."""
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        facts = dict(json.loads(path.read_bytes()))
        refuse_newer(path, facts.pop("format"), FORMAT)
        return facts
    return None


def _folder(repo: Repo) -> Path:
    return repo.state_dir / "copies"


def _linked_to(copy: Copy) -> Path:
    """The git directory that the copy names."""
    link = os.fsdecode((copy.root / ".git").read_bytes())
    return (copy.root / link.removeprefix("gitdir: ").removesuffix("\n")).resolve()


def _serves_another_clone(copy: Copy) -> bool:
    """A repository that was duplicated with `cp` lists the copies of the first."""
    named = _linked_to(copy) if (copy.root / ".git").is_file() else copy.git_dir
    return named.exists() and named != copy.git_dir


def _disown(repo: Repo, worktree: str) -> None:
    edits = f"FROM edits WHERE agent = 'atlas' AND signer = '' AND session IN ({_ONLY_HERE})"
    with open_ledger(repo) as ledger, ledger.transaction():
        here = {"name": worktree}
        ledger.execute(f"DELETE FROM exemplars WHERE edit_id IN (SELECT id {edits})", here)
        ledger.execute(f"DELETE {edits}", here)
