"""What the result of running a project's code depends on, besides the files that git knows.

Those things are too many to hash, so they are told by size and time of change.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from atlas_store import git
from atlas_store.config import Config
from atlas_store.repo import PROJECT_FOLDER, Repo
from atlas_verify.sandbox import Grants

LITTER = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".coverage"}
    | {".git", PROJECT_FOLDER, ".DS_Store", ".idea", ".tox", ".nox", "target", ".cache", ".vite"}
)
"""What runs leave behind, and no result depends on."""
_MAX_ENTRIES = 2000
"""How much of one ignored folder is looked at, nearest first. An install shows near the top."""


def conditions(repo: Repo, config: Config) -> list[object]:
    """The place, the sandbox, the environment and the ignored files, as JSON values."""
    return [
        str(repo.root),
        config["sandbox"],
        Grants.of(config, repo.root).environment(offline=False),
        [(name, stamp(name)) for name in _unknown_to_git(repo)],
        _unwatched(repo),
    ]


def installed_with(python: Path) -> list[str]:
    """Stamps that change when a package is added to or taken from an interpreter."""
    prefixes = (python.parent.parent, Path.home() / ".local", Path("/usr/local"))
    folders = (found for prefix in prefixes for found in prefix.glob("lib/*/*-packages"))
    return [str(python), *(stamp(str(path)) for path in (python, *sorted(folders)))]


def program_stamp(command: str) -> str:
    """The stamp of the program that a shell command starts with."""
    return stamp(shutil.which(command.strip().partition(" ")[0]) or "")


def stamp(name: str) -> str:
    """Size and time of change. It is empty if there is no such file."""
    try:
        found = os.stat(name)
    except OSError:
        return ""
    return f"{found.st_size} {found.st_mtime_ns}"


def entries(top: str) -> Iterator[str]:
    """The files at or under a path, and in place of the deeper ones, their folders."""
    waiting = [top]
    for name in waiting:
        if len(waiting) > _MAX_ENTRIES or os.path.islink(name) or not os.path.isdir(name):
            yield name
            continue
        with suppress(OSError):
            waiting += [f"{name}/{inner}" for inner in sorted(set(os.listdir(name)) - LITTER)]


def _unknown_to_git(repo: Repo) -> Iterator[str]:
    """Ignored files, and the files of submodules, whose edits do not change the tree's id."""
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = git.fields(repo.git("ls-files", *options))
    nested = [path for path in repo.files() if os.path.isdir(f"{repo.root}/{path}")]
    for path in sorted({path.rstrip("/") for path in ignored + nested}):
        if LITTER.isdisjoint(path.split("/")):
            yield from entries(f"{repo.root}/{path}")


def _unwatched(repo: Repo) -> list[tuple[str, str]]:
    """Tracked files that can change while the tree's id does not.

    Git does not look at one that is `assume-unchanged` or `skip-worktree`, nor behind a link.
    """
    rows = (row.split("\t", 1) for row in git.fields(repo.git("ls-files", "-z", "-v", "--stage")))
    return [
        (path, stamp(f"{repo.root}/{path}"))
        for facts, path in rows
        if not facts.startswith("H 100")  # An ordinary entry, with the mode of a plain file.
        and os.path.isfile(f"{repo.root}/{path}")
    ]
