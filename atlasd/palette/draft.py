"""What `git commit` is about to commit, worked out without touching git's own index."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from atlas_store import git
from atlas_store.errors import UsageError
from atlas_store.repo import Repo


@contextmanager
def drafted(repo: Repo, paths: Sequence[str], *, everything: bool) -> Iterator[Path]:
    """An index that holds what is staged, or what `git commit -a` or `git commit PATH` takes."""
    with tempfile.TemporaryDirectory(prefix="atlas-draft-") as folder:
        index = Path(folder, "index")
        env = {"GIT_INDEX_FILE": str(index)}
        if (repo.git_dir / "index").exists():
            shutil.copy2(repo.git_dir / "index", index)
        if paths:
            _take_only(repo, paths, env)
        elif everything:
            repo.git("add", "--update", env=env)
        if unmerged := git.fields(repo.git("ls-files", "-z", "--unmerged", env=env)):
            path = unmerged[0].partition("\t")[2]
            raise UsageError(f"{path} still has a conflict.", "Resolve it, then `git add` it.")
        yield index


def draft_commit(repo: Repo, index: Path) -> str:
    """A commit of the index on top of HEAD. No branch holds it, so git will prune it."""
    tree = repo.git("write-tree", env={"GIT_INDEX_FILE": str(index)}).decode().strip()
    return commit_tree(repo, tree, repo.head())


def commit_tree(repo: Repo, tree: str, parent: str | None, subject: str = "Draft") -> str:
    """A draft commit of a tree, which needs no identity of the user's."""
    nobody = ("-c", "user.name=Atlas", "-c", "user.email=atlas@localhost")
    parents = ("-p", parent) if parent else ()
    made = repo.git(*nobody, "commit-tree", "--no-gpg-sign", "-m", subject, *parents, tree)
    return made.decode().strip()


def _take_only(repo: Repo, paths: Sequence[str], env: dict[str, str]) -> None:
    base = repo.head() or repo.empty_tree()
    names = git.fields(repo.git("ls-files", "-z", f"--with-tree={base}", "--", *paths))
    for path in paths:
        if path != "." and not any(f"{name}/".startswith(f"{path}/") for name in names):
            raise UsageError(
                f"Git tracks nothing at {path}.",
                "`git add` a new file first. A message goes after -m.",
            )
    repo.git("read-tree", "--reset", "-i", base, env=env)
    update = ("--add", "--remove", "--replace", "--ignore-skip-worktree-entries", "-z", "--stdin")
    listed = os.fsencode("".join(f"{name}\0" for name in names))
    repo.git("update-index", *update, stdin=listed, env=env)
