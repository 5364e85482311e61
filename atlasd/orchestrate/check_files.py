"""The files with which an agent could make a check pass without doing the work."""

import re

from atlas_miners.roles import is_test

_SETTINGS = re.compile(
    r"""(^|/)( (conftest|noxfile|sitecustomize|usercustomize|pytest|unittest)\.py
             | [^/]*\.(dist|egg)-info/entry_points\.txt | run[-_]?tests?\.\w+ | \.npmrc
             | (pyproject|\.?pytest|\.?ruff|Cargo)\.toml | (\.?pytest|tox|\.?mypy)\.ini
             | setup\.cfg | \.flake8 | \.coveragerc | \.?pylintrc | pyrightconfig\.json
             | package\.json | tsconfig[^/]*\.json | \.(mocha|eslint|babel)rc[^/]* | \.eslintignore
             | (jest|vitest|vite|karma|playwright|ava|eslint|babel)\.(conf|setup)[^/]*
             | \.rspec | \.rubocop\.yml | Rakefile | (GNUm|M|m)akefile | [Jj]ustfile
             | pom\.xml | build\.gradle(\.kts)? | \.golangci\.\w+ | \.cargo/config[^/]* )$""",
    re.VERBOSE,
)
# What runners also collect or compare with, beyond the names that `is_test` is sure of.
_MORE_TESTS = re.compile(
    r"""(^|/)(test|test-[^/]*|[^/]*[-_]test|setupTests)\.[cm]?[jt]sx?$
      | (^|/)(test|test(utils?|helpers?|lib))\.py$
      | (^|/)__snapshots__/ | \.(snap|ambr|golden)$""",
    re.VERBOSE,
)


def sets_checks(path: str) -> bool:
    """Whether a file says which tests and checks run, and how."""
    return bool(_SETTINGS.search(path))


def holds_expectations(path: str) -> bool:
    """Whether a file is a test, or what tests compare with."""
    return is_test(path) or bool(_MORE_TESTS.search(path))
