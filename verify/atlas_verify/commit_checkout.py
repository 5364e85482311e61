"""A throw-away worktree of a commit, which borrows what git ignores from the user's.

Git is not told of it, so not even a killed run leaves a trace in the repository.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from atlas_store import git
from atlas_store.files import atlas_home
from atlas_store.repo import BorrowingRepo, Repo
from atlas_verify.conditions import LITTER
from atlas_verify.scratch import is_small
from atlas_verify.throwaway import throwaway_folder

_MAX_COPIED_BYTES = 1_000_000
_SUBMODULE = "160000 commit "


@contextmanager
def checked_out(repo: Repo, commit: str) -> Iterator[Repo]:
    """The commit's files, with the dependencies that are installed in `repo`."""
    with throwaway_folder() as folder:
        # The second's name is the worktree's in the index, so no other may have it.
        root, git_dir = folder / "tree" / repo.root.name, folder / folder.parent.name
        root.mkdir(parents=True)
        git_dir.mkdir()
        (git_dir / "HEAD").write_text(f"{commit}\n")
        (git_dir / "commondir").write_bytes(os.fsencode(repo.common_dir))
        (root / ".git").write_bytes(b"gitdir: " + os.fsencode(git_dir))
        own = Repo(root, git_dir, repo.common_dir)
        own.git("read-tree", "--reset", "-u", "--no-recurse-submodules", commit)
        yield BorrowingRepo(root, git_dir, repo.common_dir, repo.root, borrow(repo, own, commit))


def borrow(lender: Repo, own: Repo, commit: str) -> tuple[Path, ...]:
    """Give a checkout of `commit` what git does not bring. Returns what it only links to."""
    home = atlas_home().resolve()
    wanted = (p for p in ignored_in_both(lender, own) if not home.is_relative_to(lender.root / p))
    lent = [path for path in wanted if lend(lender.root / path, own.root / path)]
    for path in _same_submodules(lender, commit):
        _link_contents(lender.root / path, own.root / path)
        lent.append(path)
    return tuple(lender.root / path for path in lent)


def ignored_in_both(lender: Repo, borrower: Repo) -> list[str]:
    """What the lender has that both ignore, so that it is no part of the borrower's change."""
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    found = [
        path
        for path in git.fields(lender.git("ls-files", *options))
        if LITTER.isdisjoint(path.split("/"))
        and not os.path.lexists(place := borrower.root / path)
        and place.parent.is_dir()
        and place.parent.resolve() == place.parent
    ]
    asked = os.fsencode("".join(f"./{path}\0" for path in found))
    # `check-ignore` refuses the literal pathspecs that every other call uses.
    question = ("--no-literal-pathspecs", "check-ignore", "-z", "--stdin")
    agreed = borrower.git(*question, stdin=asked, ok=(0, 1))
    both = {path.removeprefix("./") for path in git.fields(agreed)}
    # A virtual environment may ignore itself.
    return [path for path in found if path in both or _ignores_all(lender.root / path)]


def _ignores_all(folder: Path) -> bool:
    rules = folder / ".gitignore"
    return rules.is_file() and b"*" in rules.read_bytes().split()


def lend(source: Path, target: Path) -> bool:
    """Copy what is small, as a build must write it, and link to the rest. Returns if it linked."""
    with suppress(FileNotFoundError, PermissionError, shutil.Error):
        if source.is_symlink():
            target.symlink_to(source.resolve())
        elif source.is_dir() and not holds_dependencies(source) and is_small(source):
            shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(*LITTER))
            return False
        elif source.is_dir():
            _link_contents(source, target)
        elif source.is_file() and source.stat().st_size <= _MAX_COPIED_BYTES:
            shutil.copy2(source, target)
            return False
        else:
            target.symlink_to(source)
    return True


def holds_dependencies(folder: Path) -> bool:
    """Whether a folder is a virtual environment or a `node_modules`."""
    return folder.name == "node_modules" or (folder / "pyvenv.cfg").exists()


def _link_contents(source: Path, target: Path) -> None:
    """A real folder, as `name/` in `.gitignore` matches no link.

    A link in it is copied, so one to a package of the workspace leads into the checkout.
    """
    target.mkdir(exist_ok=True)
    for name in set(os.listdir(source)) - LITTER:
        if (source / name).is_symlink() or name == ".gitignore":
            shutil.copy2(source / name, target / name, follow_symlinks=False)
        elif name.startswith("@") and (source / name).is_dir():
            _link_contents(source / name, target / name)
        else:
            (target / name).symlink_to(source / name)


def _same_submodules(repo: Repo, commit: str) -> Iterator[str]:
    """The submodules that the user has checked out at the very commit that is wanted."""
    for row in git.fields(repo.git("ls-tree", "-r", "-z", commit)):
        if row.startswith(_SUBMODULE):
            wanted, path = row.removeprefix(_SUBMODULE).split("\t", 1)
            folder = repo.root / path
            if (folder / ".git").exists() and Repo.discover(folder).head() == wanted:
                yield path
