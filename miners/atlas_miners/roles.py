"""What a file is for, judged by its path."""

import re

_TEST = re.compile(
    r"""(^|/)(tests?|testing|spec|__tests__|testdata)/
      | (^|/)(test_[^/]*|tests|conftest)\.py$
      | _(test|spec)\.(py|go|rb)$
      | \.(test|spec)\.[cm]?[jt]sx?$
      | Tests?\.java$""",
    re.VERBOSE,
)


def is_test(path: str) -> bool:
    """Whether a file holds tests, or what only tests use."""
    return _TEST.search(path) is not None
