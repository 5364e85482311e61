"""The files of a worktree as the resolver sees them.

Every question is noted as a checksum. A file's edges depend on nothing but its own facts and the
answers to its questions, so they need working out again only when one of those answers changes.
"""

import sys
import zlib
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any, TypeVar

from atlas_miners.syntax.facts import Expression, Names

T = TypeVar("T")
U = TypeVar("U")

MAX_DEPTH = 40
"""How many aliases, bases and imports may stand between a reference and its definition."""

_IN_PROGRESS = (None, (), MAX_DEPTH + 1)


class Workspace:
    """Answers questions about files. A folder's path ends in a slash."""

    def __init__(
        self,
        paths: Collection[str],
        names_of: Callable[[str], Names],
        definers_of: Callable[[str], list[str]],
    ) -> None:
        self.asked: list[int] = []
        self._paths = paths
        self._names_of = names_of
        self._definers_of = definers_of
        self._memory: dict[Hashable, tuple[Any, tuple[int, ...], int]] = {}
        self._depth = 0
        self._cuts = 0
        self._deepest = 0

    def has(self, path: str) -> bool:
        """Whether a file or a folder exists."""
        self.asked.append(_question("has", path))
        return path in (self._folders if path.endswith("/") else self._paths)

    def named(self, name: str) -> list[str]:
        """The files, or the folders, whose path ends in this name."""
        self.asked.append(_question("named", name))
        return self._by_name.get(name, [])

    def entry(self, path: str, key: str) -> tuple[str | None, tuple[Expression, ...]]:
        """What kind of definition a key is in a file, if any, and what is assigned to it."""
        self.asked.append(_question(path, key))
        names = self._names_of(path)
        return names.kinds.get(key), names.values.get(key, ())

    def header(self, path: str) -> str:
        """The package that a file declares, or the text of a manifest. Empty if there is none."""
        self.asked.append(_question("header", path))
        return self._names_of(path).header

    def definers(self, key: str, under: str = "") -> list[str]:
        """The files in or below a folder that define a key, in order."""
        self.asked.append(_question("definers", key))
        paths = self._definers_of(key)
        return paths[bisect(paths, under) : bisect(paths, under + chr(sys.maxunicode))]

    def remember(self, work: Callable[..., T], *given: Hashable, if_circular: U) -> T | U:
        """Do `work` once for these arguments, and note its questions each time it is wanted.

        An answer that was cut short depends on where the search began, so it is not kept:
        otherwise edges would depend on the order in which files are resolved.
        """
        key, depth = (work, given), self._depth
        answer: T
        kept = self._memory.get(key)
        if kept is not None and (reach := depth + kept[2]) <= MAX_DEPTH:
            answer = kept[0]
            self.asked += kept[1]
            if reach > self._deepest:
                self._deepest = reach
            return answer
        if kept is _IN_PROGRESS or depth >= MAX_DEPTH:
            self._cuts += 1
            return if_circular
        start, cuts, deepest = len(self.asked), self._cuts, self._deepest
        self._memory[key] = _IN_PROGRESS
        self._depth = self._deepest = depth + 1
        answer = work(*given)
        self._depth = depth
        self.asked[start:] = questions = tuple(set(self.asked[start:]))
        if self._cuts == cuts:
            self._memory[key] = (answer, questions, self._deepest - depth)
        else:
            del self._memory[key]
        if deepest > self._deepest:
            self._deepest = deepest
        return answer

    @cached_property
    def _folders(self) -> set[str]:
        return _folders_of(self._paths)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted([*self._paths, *self._folders]):
            found[_last_name(path)].append(path)
        return found


def changed_by_paths(before: Collection[str], after: Collection[str]) -> Iterator[int]:
    """The questions whose answers change when files come and go."""
    if files := set(before) ^ set(after):
        for path in files | (_folders_of(before) ^ _folders_of(after)):
            yield _question("has", path)
            yield _question("named", _last_name(path))


def changed_by_edit(path: str, before: Names, after: Names) -> Iterator[int]:
    """The questions whose answers change with the content of one file."""
    if before.header != after.header:
        yield _question("header", path)
    for key, _ in before.values.items() ^ after.values.items():
        yield _question(path, key)
    for key, _ in before.kinds.items() ^ after.kinds.items():
        yield _question(path, key)
        yield _question("definers", key)


def folder_of(path: str) -> str:
    """The folder that holds a file or a folder. The root is empty."""
    return path[: path.rfind("/", 0, -1) + 1]


def folders_above(path: str) -> Iterator[str]:
    """The folders that hold a path, from the nearest to the root."""
    while path:
        path = folder_of(path)
        yield path


def _question(subject: str, detail: str) -> int:
    # Two questions with one checksum cost some needless work, and never a wrong answer.
    return zlib.crc32(f"{subject}\0{detail}".encode())


def _last_name(path: str) -> str:
    return path[len(folder_of(path)) :]


def _folders_of(paths: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for path in paths:
        while (path := folder_of(path)) and path not in found:
            found.add(path)
    return found
