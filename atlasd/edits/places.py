"""Confinement: which file a path means, and whether it may be read or written."""

import os
import re
import unicodedata
from pathlib import Path

from atlas_store.errors import UsageError
from atlas_store.files import atlas_home
from atlas_store.repo import PROJECT_FOLDER, Repo
from atlasd.edits.permission import RefusedError

_MAX_PATH_CHARACTERS = 4000
# macOS ignores these characters in a name. Windows, under WSL, ignores a stream and the dots and
# spaces at the end, and knows a short name.
_IGNORED = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]|[. ]*(:.*)?$")
_GIT_NAMES = {".git", "git~1"}
_PROJECT_NAMES = {PROJECT_FOLDER, "atlas~1"}


def is_passable(text: str) -> bool:
    """Whether the operating system can be given it, as a path or an argument."""
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeEncodeError:
        return False


def readable_path(repo: Repo, typed: str) -> str:
    """The real path from the root, with every link followed. The root itself is `.`."""
    if not is_passable(typed) or len(typed) > _MAX_PATH_CHARACTERS:
        raise UsageError(f"{typed[:80]!r} is no path.", "Name a file of the repository.")
    real = Path(os.path.realpath(repo.root / os.path.expanduser(typed)))
    if not real.is_relative_to(repo.root):
        raise RefusedError(
            f"{typed} is, or links to, a place outside the workspace.",
            f"Name a path under {repo.root}, or relative to it.",
        )
    path = _as_spelled_on_disk(repo.root, real.relative_to(repo.root))
    if _is_private(repo, path):
        raise RefusedError(
            f"{typed} is among git's or Atlas's own files.", "Ask git or Atlas instead."
        )
    return path


def writable_path(repo: Repo, typed: str) -> str:
    """The same, for a path that may be changed."""
    path = readable_path(repo, typed)
    if is_project_file(path):
        raise RefusedError(
            f"{typed} is in {PROJECT_FOLDER}/, where policy and config are.",
            "Only a person changes those files: say what should change.",
        )
    folders = (repo.root / path).parents[: path.count("/")]
    if any(is_environment(folder) for folder in folders):
        raise RefusedError(
            f"{typed} is in a virtual environment, on which the proof of a change relies.",
            "Change the project's own code, or say what to install.",
        )
    return path


def is_project_file(path: str) -> bool:
    """Whether a real path is in `.atlas/`, which no mode and no approval lets be written."""
    return _plain_name(path.partition("/")[0]) in _PROJECT_NAMES


def is_environment(folder: Path) -> bool:
    """Whether it is a Python environment. To patch pytest there would show in no diff."""
    is_marked = folder.name in (".venv", "venv") or os.path.exists(folder / "pyvenv.cfg")
    return is_marked and os.path.lexists(folder / "bin/python")


def is_memory(path: str) -> bool:
    """Whether it is an ATLAS.md, which every later run obeys. A person accepts each change."""
    return _plain_name(path.rpartition("/")[2]) == "atlas.md"


def _plain_name(name: str) -> str:
    """A name as the most forgiving file system compares it."""
    return _IGNORED.sub("", _folded(name))


def _is_private(repo: Repo, path: str) -> bool:
    """A git directory or `$ATLAS_HOME` can lie in the worktree under any name."""
    own = (Path(os.path.realpath(each)) for each in (repo.common_dir, atlas_home()))
    return any(_plain_name(name) in _GIT_NAMES for name in path.split("/")) or any(
        folder.is_relative_to(repo.root) and (repo.root / path).is_relative_to(folder)
        for folder in own
    )


def _as_spelled_on_disk(root: Path, path: Path) -> str:
    """Another letter case would slip past a path's tier on macOS, and clash there if committed."""
    place = root
    for name in path.parts:
        entries = os.listdir(place) if place.is_dir() else []
        twins = [] if name in entries else [e for e in entries if _folded(e) == _folded(name)]
        if twins and not os.path.lexists(place / name):
            raise RefusedError(
                f"{path} clashes with {(place / twins[0]).relative_to(root)}, "
                "whose name some systems cannot tell from it.",
                "Spell it in the same letter case, or choose another name.",
            )
        place /= twins[0] if twins else name
    return place.relative_to(root).as_posix()


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
