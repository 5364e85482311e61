"""The one reading of the path patterns in config files."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

ROOT = "./"
"""The files that are in no folder."""


def covers(pattern: str, path: str) -> bool:
    """Whether a pattern names a path or a folder above it. A `*` also matches `/`."""
    if pattern == ROOT:
        return path == ROOT or "/" not in path
    name = bare(pattern)
    forms = (name, name.removeprefix("**/"))
    return f"{path}/".startswith(f"{name}/") or any(
        fnmatchcase(f"{path}/", f"{form}/*") for form in forms
    )


def any_covers(patterns: Iterable[str], path: str) -> bool:
    """Whether one of some patterns `covers` a path."""
    return any(covers(pattern, path) for pattern in patterns)


def bare(pattern: str) -> str:
    """Without a `./` or `/` before it, and a `/` after it."""
    return pattern.removeprefix("./").strip("/")
