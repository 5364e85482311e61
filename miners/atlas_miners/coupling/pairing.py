"""Pairing a test with its source, by their names."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable

from atlas_miners.roles import is_test
from atlas_miners.syntax.languages import language_of

_TEST_AFFIX = re.compile(r"^tests?_|^Test(?=[A-Z])|[._-](tests?|spec)$|(?<=[a-z0-9])(Tests?|IT)$")
_NAMED_BY_FOLDER = frozenset({"__init__", "index", "mod", "tests", "test", "lib"})
_NEUTRAL_FOLDERS = frozenset(
    {"src", "lib", "main", "test", "tests", "testing", "spec", "__tests__"}
)
_MAX_TIED = 3
"""A name that fits more files than this equally well pairs with none."""


class Pairing:
    """The tests and the sources of a worktree, by what they are named after."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._named: dict[tuple[str, str], list[str]] = defaultdict(list)
        for path in paths:
            if subject := _subject(path):
                self._named[subject].append(path)

    def partners(self, path: str) -> set[str]:
        """The tests named after a source, or the source that a test is named after."""
        subject = _subject(path)
        namesakes = self._named.get(subject, []) if subject else []
        sources = [each for each in namesakes if not is_test(each)]
        if is_test(path):
            return _nearest(path, sources)
        return {each for each in namesakes if is_test(each) and path in _nearest(each, sources)}


def _subject(path: str) -> tuple[str, str] | None:
    if not (language := language_of(path)):
        return None
    folder, name = posixpath.split(posixpath.splitext(path)[0])
    if name in _NAMED_BY_FOLDER:
        name = next((part for part in folder.split("/")[::-1] if part not in _NEUTRAL_FOLDERS), "")
    name = re.sub(r"[_.-]", "", _TEST_AFFIX.sub("", name)).lower()
    return (language.family, name) if name else None


def _nearest(test: str, sources: list[str]) -> set[str]:
    """Those whose folders have most in common with the test's."""
    own = _folders(test)
    closeness = {each: (len(own & _folders(each)), -len(own ^ _folders(each))) for each in sources}
    best = max(closeness.values(), default=None)
    nearest = {each for each in sources if closeness[each] == best}
    return nearest if len(nearest) <= _MAX_TIED else set()


def _folders(path: str) -> set[str]:
    return {_TEST_AFFIX.sub("", part) for part in path.split("/")[:-1]} - _NEUTRAL_FOLDERS
