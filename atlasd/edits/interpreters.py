"""The Pythons in a worktree that would run its tests. One that a command made could fake them."""

import os
import re
import stat
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from atlas_store.config import Config
from atlasd.edits.cause import new_id
from atlasd.edits.snapshot import Listing

_ENVIRONMENT = re.compile(r"(?:.*/)?\.?venv(?=/|$)", re.DOTALL | re.IGNORECASE)
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW

Interpreters = Mapping[str, tuple[int, int]]
"""By path, each with the inodes of its folder and of itself, which a move leaves as they are."""


def interpreters_in(root: Path, config: Config, listing: Listing) -> Interpreters:
    """Those that are found by their folder's name, and those that config names."""
    listed = (*listing.files, *listing.ignored, *listing.repositories)
    named = (_ENVIRONMENT.match(path) for path in listed if "venv" in path.lower())
    paths = {f"{match[0]}/bin/python" for match in named if match}
    for folder, project in config["projects"].items():
        if "/" in (python := project.get("python") or ""):
            paths.add(os.path.relpath(root / folder / os.path.expanduser(python), root))
    found = {}
    for path in paths:
        with suppress(OSError):
            if not path.startswith("../"):
                found[path] = (os.stat((root / path).parent).st_ino, os.lstat(root / path).st_ino)
    return found


def set_aside(root: Path, path: str) -> None:
    """Rename a file, or the first link on the way to it: what is behind a link is not Atlas's."""
    with ExitStack() as opened, suppress(FileNotFoundError):
        opened.callback(os.close, folder := os.open(root, _FOLDER))
        for name in path.split("/"):
            if not stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
                if not (mode := os.fstat(folder).st_mode) & stat.S_IWUSR:
                    os.fchmod(folder, mode | stat.S_IWUSR)
                os.rename(name, f"{name}.unused-{new_id()}", src_dir_fd=folder, dst_dir_fd=folder)
                return
            opened.callback(os.close, folder := os.open(name, _FOLDER, dir_fd=folder))
