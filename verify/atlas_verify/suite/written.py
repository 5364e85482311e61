"""What a change did to the tests, judged by their syntax on both sides."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from difflib import SequenceMatcher

from atlas_miners.roles import is_runnable_test, is_test
from atlas_miners.syntax.languages import language_of
from atlas_store.change import Change, ChangedFile
from atlas_store.repo import Repo
from atlas_verify.definitions import Definition, find_definitions
from atlas_verify.suite.results import TestResult

_MAX_FILE_BYTES = 2_000_000
_SAME_TEST = 0.85
"""How alike two tests of different names must be, to count as one that was renamed and edited."""
_MAX_COMPARISONS = 10_000
_DATA = re.compile(r"(^|/)(fixtures|testdata|__fixtures__|node_modules|vendor)/")
_TABLE = re.compile(r"for|each|forEach|case|test_case|\w+Source")


@dataclass(frozen=True, eq=False)
class Placed:
    """A test in its file. A renamed file has its new path on both sides."""

    path: str
    test: Definition


@dataclass(frozen=True)
class WrittenTest:
    """A test that the change added, edited, renamed or moved."""

    path: str
    test: Definition
    before: Definition | None

    @property
    def name(self) -> str:
        return self.test.name

    @property
    def is_new(self) -> bool:
        return self.before is None

    @property
    def is_edited(self) -> bool:
        """Whether it is an old test that now does something else."""
        return self.before is not None and _content(self.before) != _content(self.test)

    @property
    def gained_cases(self) -> bool:
        """Whether a test that goes through a table has only grown, and not by assertions."""
        if not self.before or not self.is_edited or self.before.assertions != self.test.assertions:
            return False
        words = iter(_content(self.test))
        has_grown = all(word in words for word in _content(self.before))
        return has_grown and any(map(_TABLE.fullmatch, self.test.tokens))

    def covers(self, result: TestResult) -> bool:
        """Whether a Python test's result is of this function, in any class and with any case."""
        if self.name not in result.name:
            return False
        if result.path == self.path and result.line in self.test.lines:
            return True
        # A decorator can hide where the function is.
        file, *names = result.name.partition("[")[0].split("::")
        return names == [*self.test.groups, self.name] and f"/{self.path}".endswith(f"/{file}")


@dataclass(frozen=True)
class TestEdits:
    """All that a change did to tests."""

    __test__ = False

    written: tuple[WrittenTest, ...]
    deleted: tuple[Placed, ...]
    reshaped: frozenset[str]
    """The test files, and data, of which more changed than whole tests and imports."""


def find_test_edits(repo: Repo, change: Change) -> TestEdits:
    """Pair the tests of the changed files with those that the base has there."""
    old: list[Placed] = []
    new: list[Placed] = []
    reshaped = set()
    for file in change.files:
        (before, old_rest), (after, new_rest) = _both_sides(repo, change, file)
        old += [Placed(file.path, test) for test in before]
        new += [Placed(file.path, test) for test in after]
        if is_test(file.path) and (old_rest != new_rest or not language_of(file.path)):
            reshaped.add(file.path)
    pairs = _pair(old, new)
    renamed = {file.path for file in change.files if file.path != file.old_path}
    written = [
        WrittenTest(each.path, each.test, pairs[each].test if each in pairs else None)
        for each in new
        if each not in pairs or each.path in renamed or _identity(each) != _identity(pairs[each])
    ]
    paired = set(pairs.values())
    deleted = tuple(each for each in old if each not in paired)
    return TestEdits(tuple(written), deleted, frozenset(reshaped))


def _both_sides(
    repo: Repo, change: Change, file: ChangedFile
) -> list[tuple[list[Definition], list[str]]]:
    def read(path: str | None, load: Callable[[str], bytes]) -> tuple[list[Definition], list[str]]:
        language = language_of(path) if path else None
        if not path or not language or _DATA.search(path) or file.mode[:2] in ("12", "16"):
            return [], []
        if not (is_test(path) or is_runnable_test(path) or language.name == "rust"):
            return [], []
        source = load(path)
        return find_definitions(source, language) if len(source) <= _MAX_FILE_BYTES else ([], [])

    return [
        read(file.old_path, lambda path: repo.read_at(change.base or "", path)),
        read(None if file.deleted else file.path, lambda path: (repo.root / path).read_bytes()),
    ]


def _content(test: Definition) -> tuple[str, ...]:
    return test.tokens + test.context


def _identity(each: Placed) -> Hashable:
    return each.path, each.test.groups, each.test.name, _content(each.test), each.test.skips


# From the surest sign that two tests are the same one to the weakest.
_KEYS: tuple[Callable[[Placed], Hashable], ...] = (
    _identity,
    lambda each: (each.test.name, each.test.tokens),
    lambda each: (each.path, each.test.groups, each.test.name),
    lambda each: each.test.tokens,
    lambda each: each.test.name,
)


def _pair(old: list[Placed], new: list[Placed]) -> dict[Placed, Placed]:
    """For each test of the change that the base has too, the base's."""
    pairs: dict[Placed, Placed] = {}
    for key in _KEYS:
        waiting: dict[Hashable, deque[Placed]] = defaultdict(deque)
        for each in old:
            waiting[key(each)].append(each)
        for each in new:
            if each not in pairs and (namesakes := waiting[key(each)]):
                pairs[each] = namesakes.popleft()
        old = [each for left in waiting.values() for each in left]
    unpaired = [each for each in new if each not in pairs]
    for each in unpaired if len(unpaired) * len(old) <= _MAX_COMPARISONS else ():
        likeness = {other: _likeness(other.test, each.test) for other in old}
        if old and max(likeness.values()) >= _SAME_TEST:
            pairs[each] = max(old, key=likeness.__getitem__)
            old.remove(pairs[each])
    return pairs


def _likeness(one: Definition, other: Definition) -> float:
    matcher = SequenceMatcher(None, one.tokens, other.tokens)
    return matcher.ratio() if matcher.quick_ratio() >= _SAME_TEST else 0
