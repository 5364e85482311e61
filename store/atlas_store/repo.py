"""A worktree of a git repository, and where Atlas keeps what it knows about it."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from atlas_store import git
from atlas_store.errors import GitError, UsageError

PROJECT_FOLDER = ".atlas"
"""Reviewable files in the worktree. They may be committed, and are therefore untrusted."""
LOANS_FILE = "atlas-loans-v1"
"""In the git directory of an isolated copy: its lender and what it borrows, each ended by NUL."""
COPY_LOCK = "an isolated copy, see `atlas task list`"
"""The reason that git gives for keeping such a worktree."""
_UNSHALLOW = "This clone is shallow: fetch the rest with `git fetch --unshallow`."


@dataclass(frozen=True)
class Repo:
    """One worktree. Linked worktrees share `common_dir`, and so share Atlas's state."""

    root: Path
    git_dir: Path
    common_dir: Path

    @classmethod
    def discover(cls, folder: Path | None = None) -> "Repo":
        """The worktree that holds `folder`, by default the current one."""
        folder = folder or Path.cwd()
        questions = ("--show-toplevel", "--git-dir", "--git-common-dir")
        try:
            answer = git.run(folder, "rev-parse", "--path-format=absolute", *questions)
        except GitError as error:
            if "not a git repository" in error.cause:
                raise UsageError(
                    f"{folder} is not in a git repository.",
                    "Change into a repository, or start one here with `git init`.",
                ) from None
            if "must be run in a work tree" in error.cause:
                raise UsageError(
                    f"{folder} is in a git directory, not in a working tree.",
                    "Change into a checkout of the repository.",
                ) from None
            raise
        paths = os.fsdecode(answer).split("\n")[:-1]
        if len(paths) != len(questions):
            needed = ".".join(map(str, git.MINIMUM_VERSION))
            raise GitError(
                f"git did not say where the repository of {folder} is.",
                f"Use git {needed} or later, and a path with no line break in it.",
            )
        root, git_dir, common_dir = map(Path, paths)
        if git_dir != common_dir and (git_dir / LOANS_FILE).exists():
            lender, *borrowed = map(Path, git.fields((git_dir / LOANS_FILE).read_bytes()))
            return BorrowingRepo(root, git_dir, common_dir, lender, tuple(borrowed))
        return cls(root, git_dir, common_dir)

    @property
    def state_dir(self) -> Path:
        """Atlas's own folder, out of the reach of `git clean` and of any commit."""
        return self.common_dir / "atlas"

    @property
    def worktree_name(self) -> str:
        """Git's name for this linked worktree, or `.` for the main one. It survives a move."""
        return "." if self.git_dir == self.common_dir else self.git_dir.name

    @property
    def is_shallow(self) -> bool:
        """Whether the history is cut off."""
        return (self.common_dir / "shallow").exists()

    def project_path(self, *parts: str) -> Path:
        """A path under `.atlas/`, refused if a link, which a clone can bring, leads elsewhere."""
        path = self.root.joinpath(PROJECT_FOLDER, *parts)
        if os.path.realpath(path) != str(path):
            raise UsageError(
                f"{path.relative_to(self.root)} is, or lies behind, a symbolic link.",
                f"Atlas follows no link in {PROJECT_FOLDER}/. Put the real file or folder there.",
            )
        return path

    def git(
        self,
        *args: str,
        stdin: bytes = b"",
        ok: Collection[int] = (0,),
        env: Mapping[str, str] | None = None,
    ) -> bytes:
        """Run git at the root of the worktree."""
        return git.run(self.root, *args, stdin=stdin, ok=ok, env=env)

    def find_commit(self, revision: str) -> str | None:
        """The full id of the commit that `revision` names, if it names one."""
        asked = ("--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return self.git("rev-parse", *asked, ok=(0, 1, 128)).decode().strip() or None

    def commit(self, revision: str) -> str:
        """The full id of the commit that the user called `revision`."""
        if found := self.find_commit(revision):
            return found
        if self.head() is None:
            raise UsageError("This repository has no commit yet.", "Make a first commit.")
        fix = _UNSHALLOW if self.is_shallow else "Name a branch, tag or commit that git knows."
        raise UsageError(f"There is no commit called {revision!r}.", fix)

    def head(self) -> str | None:
        """The commit that is checked out, or None before the first one."""
        return self.find_commit("HEAD")

    def merge_base(self, base: str, tip: str) -> str:
        """The commit at which `tip` left the history of what the user called `base`."""
        if shared := self.git("merge-base", self.commit(base), self.commit(tip), ok=(0, 1)):
            return shared.decode().strip()
        fix = _UNSHALLOW if self.is_shallow else "Name a base that this branch grew from."
        raise UsageError(f"{base} and {tip} share no history.", fix)

    def is_ancestor(self, earlier: str, later: str) -> bool:
        """Whether one commit id is the other, or is in its history."""
        return not self.git("rev-list", "-1", earlier, f"^{later}", "--")

    def tree_of(self, commit: str) -> str:
        """The id of a commit's tree."""
        return self.git("rev-parse", f"{commit}^{{tree}}").decode().strip()

    def has_tree(self, tree: str) -> bool:
        """Whether git still has it. One that no commit holds may be pruned after two weeks."""
        return bool(self.git("rev-parse", "--quiet", "--verify", f"{tree}^{{tree}}", ok=(0, 1)))

    def empty_tree(self) -> str:
        """The id of the empty tree in this repository's hash function."""
        return self.git("hash-object", "-t", "tree", "--stdin").decode().strip()

    def read_at(self, commit: str, path: str, max_bytes: int | None = None) -> bytes:
        """A file as a commit has it. One that is absent, or over `max_bytes`, reads as empty."""
        entry = self.git("ls-tree", "-z", "--long", commit, "--", path).partition(b"\t")[0].split()
        if entry[1:2] != [b"blob"] or (max_bytes is not None and int(entry[3]) > max_bytes):
            return b""
        return self.git("cat-file", "blob", entry[2].decode())

    def files(self) -> list[str]:
        """Every tracked path, present or not, and every untracked one that git does not ignore."""
        listed = self.git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return sorted(set(git.fields(listed)))

    def worktrees(self) -> list[Path]:
        """The roots of this worktree and of the user's others that still exist."""
        listed = os.fsdecode(self.git("worktree", "list", "--porcelain"))
        entries = (entry.split("\n") for entry in listed.split("\n\n") if entry)
        own = (rows[0] for rows in entries if f"locked {COPY_LOCK}" not in rows)
        roots = [Path(row.removeprefix("worktree ")) for row in own]
        return sorted({self.root, *(root for root in roots if (root / ".git").exists())})

    @property
    def main_root(self) -> Path:
        """The root of the clone's first worktree, or this one's if git's folder lies elsewhere."""
        return self.common_dir.parent if self.common_dir.name == ".git" else self.root

    def relative(self, path: str | Path) -> str:
        """A path as the user typed it, from the current folder, made relative to the root.

        A path that exists only from the root is taken from there, as Atlas prints paths that way.
        """
        full = Path(os.path.abspath(path))
        if not os.path.lexists(full) and os.path.lexists(self.root / path):
            full = Path(os.path.abspath(self.root / path))
        for candidate in (Path(os.path.realpath(full.parent), full.name), full.resolve()):
            if candidate.is_relative_to(self.root):
                return candidate.relative_to(self.root).as_posix()
        raise UsageError(f"{path} is outside this repository.", f"Name a path under {self.root}.")


@dataclass(frozen=True)
class BorrowingRepo(Repo):
    """A throw-away worktree that links to the dependencies installed in another."""

    lender: Path
    """The other's root, which is where editable installs point."""
    borrowed: tuple[Path, ...]
    hidden: tuple[Path, ...] = ()
    """What its code must not see, even beneath a folder of the system such as `/opt`."""
