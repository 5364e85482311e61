"""What a file is for, judged by its path."""

import re

_TEST = re.compile(
    r"""(^|/)(tests?|testing|spec|e2e|__(tests|fixtures|mocks)__|testdata|test_helpers)/
      | (^|/)(test_[^/]*|tests|conftest)\.py$
      | _(test|spec)\.(py|go|rb)$
      | \.(test|test-d|spec)\.[cm]?[jt]sx?$
      | Tests?\.java$
      | (^|/)tests\.rs$""",
    re.VERBOSE,
)
_RUNNABLE = re.compile(
    r"""(^|/)(test_[^/]*|tests)\.py$
      | _(test|spec)\.(py|go|rb)$
      | (^|/)test/(.*/)?test_[^/]*\.rb$
      | \.(test|spec)\.[cm]?[jt]sx?$
      | (^|/)(tests?|__tests__)/.*\.[cm]?[jt]sx?$
      | (Tests?|IT)\.java$
      | (^|/)test/(.*/)?Test[^/]*\.java$
      | (^|/)(tests/[^/]*|tests/[^/]*/main|src/(.*/)?tests(/.*)?)\.rs$""",
    re.VERBOSE,
)
_SUPPORT = re.compile(
    r"(^|/)(fixtures|testdata|__(fixtures|mocks)__|tests?/(support|helpers))/"
    r"|(^|/)test_helper\.rb$"
)
_BOOKKEEPING = re.compile(
    r"""(^|/)(change(log|s)|history|news|release[-_]?notes|authors|contributors)(\.(md|rst|txt))?$
      | (^|/)(\.?changelog(\.d)?|\.changeset|newsfragments)/
      | [.-]lock(\.json|\.yaml)?$
      | (^|/)go\.sum$""",
    re.VERBOSE | re.IGNORECASE,
)


def is_bookkeeping(path: str) -> bool:
    """Whether a file only records other changes, as a changelog or a lock file does."""
    return _BOOKKEEPING.search(path) is not None


def is_test(path: str) -> bool:
    """Whether a file holds tests, or what only tests use."""
    return _TEST.search(path) is not None


def is_runnable_test(path: str) -> bool:
    """Whether a test runner would collect a file, unlike a fixture or a helper."""
    return _RUNNABLE.search(path) is not None and _SUPPORT.search(path) is None
