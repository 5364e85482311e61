"""A repository of its own for one commit: nothing later is in it, not even as a loose object."""

from collections.abc import Callable, Sequence
from pathlib import Path

from atlas_miners.roles import is_test
from atlas_store import git
from atlas_store.repo import Repo

_NO_LFS = {"GIT_LFS_SKIP_SMUDGE": "1"}
"""The copy has no remote to fetch large files from."""
_SNAPSHOTS = (".snap", ".ambr")


def isolate(source: Path, commit: str, folder: Path, depth: int | None = None) -> Repo:
    """Make `folder` a repository that holds a commit of `source`, and `depth` of its history."""
    folder.mkdir(parents=True, exist_ok=True)
    hashing = git.run(source, "rev-parse", "--show-object-format").decode().strip()
    # The user's template could bring hooks.
    git.run(folder, "init", "-q", "--template=", "-b", "main", f"--object-format={hashing}")
    options = ("-q", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--keep")
    reach = f"--depth={depth}" if depth else "--update-shallow"
    git.run(folder, "fetch", *options, reach, str(source.resolve()), commit)
    git.run(folder, *git.NO_HOOKS, "reset", "-q", "--hard", commit, env=_NO_LFS)
    return Repo.discover(folder)


def is_deciding(path: str) -> bool:
    """Whether a file belongs to the tests, and so to the judge rather than to the entrant."""
    return is_test(path) or path.endswith(_SNAPSHOTS)


def is_solving(path: str) -> bool:
    """Whether a file may be part of a solution."""
    return not is_deciding(path)


def changed_paths(repo: Repo, *sides: str) -> list[str]:
    """The paths that differ between two sides, given as to `git diff`."""
    return git.fields(repo.git("diff", "-z", "--name-only", "--no-renames", *sides, "--"))


def patch_between(repo: Repo, sides: Sequence[str], wanted: Callable[[str], bool]) -> bytes:
    """The patch of the wanted paths, which `git apply` takes."""
    paths = list(filter(wanted, changed_paths(repo, *sides)))
    options = (*git.PLAIN_DIFF, "--binary", "--no-renames", "--unified=3", "--submodule=short")
    return repo.git("diff", *options, *sides, "--", *paths) if paths else b""


def work_done(copy: Repo, base: str, wanted: Callable[[str], bool] = bool) -> bytes:
    """The patch from `base` to a copy's files, committed or not."""
    copy.git("add", "--all", "--ignore-errors", ok=(0, 1))
    return patch_between(copy, ("--cached", base), wanted)
