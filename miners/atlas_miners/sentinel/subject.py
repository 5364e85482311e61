"""The change that the Sentinel looks at: what is staged, or a commit."""

import os
import re
import time
from dataclasses import dataclass, replace
from pathlib import Path

from atlas_miners import patches
from atlas_miners.patches import FilePatch, parse_patch
from atlas_miners.sentinel.window import Shipped, says_revert
from atlas_store import git
from atlas_store.repo import Repo

_PERSON = re.compile(r"([^<>\n]*?) *<([^>\n]*)>")
_AUTHOR_VARIABLES = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL")


@dataclass(frozen=True)
class Subject:
    """A change with its author and its time."""

    repo: Repo
    commit: str | None
    """None for the staged change."""
    parents: tuple[str, ...]
    name: str
    email: str
    time: float
    is_revert: bool
    """Whether it says that it is one, so that its author knows what it undoes."""
    index_file: Path | None = None
    replayed: str | None = None
    """The commit at whose conflict a rebase or a cherry-pick has stopped."""

    @classmethod
    def staged(cls, repo: Repo, index_file: Path | None = None) -> "Subject":
        """What a commit made now would hold. `index_file` is the index that a hook was given."""
        merging = repo.git_dir / "MERGE_HEAD"
        others = merging.read_text().split() if merging.exists() else []
        parents = (head, *others) if (head := repo.head()) else ()
        # Git tells a hook of `--author` in these.
        given = {name: os.environ[name] for name in _AUTHOR_VARIABLES if name in os.environ}
        name, email = _mapped(repo, repo.git("var", "GIT_AUTHOR_IDENT", ok=(0, 128), env=given))
        is_revert = (repo.git_dir / "REVERT_HEAD").exists()
        now, replayed = time.time(), _replayed(repo)
        return cls(repo, None, parents, name, email, now, is_revert, index_file, replayed)

    @classmethod
    def committed(cls, repo: Repo, revision: str) -> "Subject":
        """A commit, as of its own date and author."""
        commit = repo.commit(revision)
        shown = repo.git("log", "-1", "--format=%P%x00%aN%x00%aE%x00%ct%x00%B", commit, "--")
        parents, name, email, when, message = shown.decode(errors="replace").split("\0", 4)
        return cls(
            repo, commit, tuple(parents.split()), name, email, int(when), says_revert(message)
        )

    def told(self, author: str | None, message: str) -> "Subject":
        """The same change, as `git commit --author AUTHOR -m MESSAGE` would record it."""
        name, email = self.name, self.email
        if author and _PERSON.match(author):
            name, email = _mapped(self.repo, os.fsencode(author))
        is_revert = self.is_revert or says_revert(message)
        return replace(self, name=name, email=email, is_revert=is_revert)

    def patch_from(self, parent: str) -> list[FilePatch]:
        """What it changes in one of its parents."""
        if self.commit:
            return patches.patch_between(self.repo, parent, self.commit)
        shown = (*patches.RENAMES, *patches.OPTIONS, parent)
        env = {"GIT_INDEX_FILE": str(self.index_file)} if self.index_file else {}
        return parse_patch(
            self.repo.git("diff-index", "--cached", *shown, "--", env=git.OFFLINE | env)
        )

    def wrote(self, commit: Shipped) -> bool:
        """Whether a commit is the author's own work. Many have several addresses and one name."""
        pairs = ((self.email, commit.email), (self.name, commit.name))
        return any(mine and mine.casefold() == theirs.casefold() for mine, theirs in pairs)


def _replayed(repo: Repo) -> str | None:
    marks = {path.name for path in repo.git_dir.iterdir()}
    # Git can leave REBASE_HEAD behind, and also sets it at an `edit`, where it writes `amend`.
    if marks & {"rebase-merge", "rebase-apply"} and "REBASE_HEAD" in marks:
        is_edit = (repo.git_dir / "rebase-merge/amend").exists()
        return None if is_edit else repo.find_commit("REBASE_HEAD")
    return repo.find_commit("CHERRY_PICK_HEAD") if "CHERRY_PICK_HEAD" in marks else None


def _mapped(repo: Repo, identity: bytes) -> tuple[str, str]:
    """The name and the address that `.mailmap` gives to a text that starts `NAME <ADDRESS>`."""
    if not identity:
        return "", ""
    mapped = repo.git("check-mailmap", "--stdin", stdin=identity.partition(b">")[0] + b">\n")
    name, email = _PERSON.findall(mapped.decode(errors="replace"))[0]
    return name, email
