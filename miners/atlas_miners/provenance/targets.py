"""Reading what `atlas why` is asked about: a file, a line, a range or a symbol."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from atlas_miners.provenance.contents import MAX_FILE_BYTES, read_file
from atlas_miners.provenance.marks import split_lines
from atlas_store.errors import UsageError
from atlas_store.repo import Repo

_RANGE = re.compile(r"(.+):([0-9]{1,12})(?:-([0-9]{1,12}))?", re.DOTALL)
_WITH_COLUMN = re.compile(r"(.+):([0-9]{1,12})():[0-9]+:?", re.DOTALL)
"""As compilers and editors print a place."""
_SYMBOL = re.compile(r"[^/\d\s-][^/\s]*")
_FORMS = "PATH, PATH:LINE, PATH:LINE-LINE, PATH:SYMBOL or SYMBOL"

FindSymbol = Callable[[str, str | None], tuple[str, int, int]]
"""From a name, and the path of its file if that is given, to its path and first and last line."""


class Target(NamedTuple):
    """Lines of a working file."""

    path: str
    content: bytes
    lines: range


def resolve(repo: Repo, typed: str, find_symbol: FindSymbol | None) -> Target:
    """A file of that very name wins over every other reading."""
    name, asked = (typed, None) if _exists(repo, typed) else _locate(repo, typed, find_symbol)
    path, content = _read(repo, name)
    count = len(split_lines(content))
    return Target(path, content, _checked(path, *asked, count) if asked else range(1, count + 1))


def _locate(
    repo: Repo, typed: str, find_symbol: FindSymbol | None
) -> tuple[str, tuple[int, int] | None]:
    ranged = _RANGE.fullmatch(typed)
    if not ranged or not _exists(repo, ranged[1]):
        ranged = _WITH_COLUMN.fullmatch(typed) or ranged
    if ranged:
        return ranged[1], (int(ranged[2]), int(ranged[3] or ranged[2]))
    file, _, symbol = typed.partition(":")
    within, symbol = (file, symbol.lstrip(":")) if _exists(repo, file) else (None, typed)
    if not find_symbol or not _SYMBOL.fullmatch(symbol):
        return typed, None
    path, first, last = find_symbol(symbol, within and _read(repo, within)[0])
    return str(repo.root / path), (first, last)


def _exists(repo: Repo, typed: str) -> bool:
    return bool(typed) and (os.path.lexists(typed) or os.path.lexists(repo.root / typed))


def _read(repo: Repo, typed: str) -> tuple[str, bytes]:
    path = repo.relative(typed)
    if os.path.islink(repo.root / path):
        path = repo.relative(os.path.realpath(repo.root / path))
    if os.path.isdir(repo.root / path):
        raise UsageError(f"{typed} is a folder.", "Name a file in it, or add --summary.")
    if not os.path.exists(repo.root / path):
        raise UsageError(f"There is no file {typed} in the working tree.", f"Give {_FORMS}.")
    if (content := read_file(repo.root / path)) is None:
        raise UsageError(
            f"{path} is binary, unreadable or larger than {MAX_FILE_BYTES:,} bytes.",
            "Atlas attributes lines of text. `git log` shows who committed this file.",
        )
    return path, content


def _checked(path: str, first: int, last: int, count: int) -> range:
    if not 1 <= first <= last:
        raise UsageError(
            f"{first}-{last} is no range of lines." if first else "There is no line 0.",
            "Lines count from 1, and a range names its lower end first.",
        )
    if first > count:
        raise UsageError(
            f"{path} has no line {first}: it has {count:,}.",
            "Name a line of the file as it is now.",
        )
    return range(first, min(last, count) + 1)
