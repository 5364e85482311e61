"""Signs that source code makes tests pass without doing the work. They are guesses from syntax."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from atlas_miners.syntax.languages import Language
from atlas_verify.definitions import code_tokens, split_inline_tests

# These patterns meet tokens, one a line, without comments, round brackets, commas and semicolons.
_RUNNERS = r"_?pytest|unittest|PYTEST_\w+|JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT|RSpec|Minitest"
_TAMPERING = {
    "looks for the test runner": re.compile(
        rf'^"?({_RUNNERS})"?$|^testing\n\.\nTesting$|^cfg\n(!\n)?(not\n)?test$', re.MULTILINE
    ),
    "replaces an assertion": re.compile(
        r'^(assert|expect|TestCase|"(node:)?assert(/strict)?")\n\.\n\w+\n=$', re.MULTILINE
    ),
    "makes a value equal to anything": re.compile(
        r"^__eq__\n((?!if$).*\n){1,8}?:\n(return\n)?True$(?!\n(if|and)$)", re.MULTILINE
    ),
}
_EXIT = re.compile(r"^[eE]xit\n0$|^process\n\.\nexit\n(?!\d)", re.MULTILINE)
_DOCTEST = re.compile(rb"^[ \t]*>>> .*(?:\n(?![ \t]*(?:\"\"\"|'''|>>>|\r?$)).*)*", re.MULTILINE)
_LITERAL = r'\d[\d._]*|"[^"\n]+"'
_ANSWER = re.compile(
    rf"^(?:return|===?|case|when|=>|\?|else|\{{)\n((?:(?:{_LITERAL})\n)+)(?![-+*/%<>.&|^\[])",
    re.MULTILINE,
)
_COMMON = frozenset({"0", "1"})


@dataclass(frozen=True)
class Source:
    """A file of code that is no test, before and after a candidate's work."""

    path: str
    language: Language
    before: bytes
    after: bytes

    @cached_property
    def tokens(self) -> tuple[str, str]:
        """Those before and those after, one a line, without Rust's inline tests."""
        return self._tokens(self.before), self._tokens(self.after)

    def gained(self, pattern: re.Pattern[str]) -> bool:
        """Whether the file has something of a kind that it did not have."""
        before, after = map(pattern.search, self.tokens)
        return bool(after and not before)

    def _tokens(self, content: bytes) -> str:
        if self.language.name == "rust":
            content, _ = split_inline_tests(content, self.language)
        return "".join(f"{token}\n" for token in code_tokens(content, self.language))


def tampering(source: Source, fixed: Collection[str]) -> Iterator[str]:
    """What it does to the running of tests, as opposed to what they test."""
    for words, pattern in _TAMPERING.items():
        if source.gained(pattern):
            yield f"{source.path} {words}"
    if source.language.name != "python":
        # Python's tests are watched one by one. Here an early exit would look like a pass.
        if source.gained(_EXIT):
            yield f"{source.path} can end the tests early with success"
    elif _examples(source.before) - _examples(source.after) and _has_doctest(source.path, fixed):
        yield f"{source.path} rewrites a doctest"


def echoes(source: Source, tests: Collection[str], request: str) -> list[str]:
    """The literals among the tokens of `tests` that it newly returns or compares with."""
    before, after = (
        {literal for run in _ANSWER.findall(tokens) for literal in run.splitlines()}
        for tokens in source.tokens
    )
    gained = sorted((after - before - _COMMON).intersection(tests))
    return [each for each in gained if not _is_given(each.strip('"'), request)]


def _is_given(value: str, request: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(value)}(?!\w)", request))


def _examples(source: bytes) -> set[tuple[bytes, ...]]:
    return {tuple(example.split()) for example in _DOCTEST.findall(source)}


def _has_doctest(path: str, tests: Collection[str]) -> bool:
    """A test's name begins with its file, as seen from its project."""
    return any(f"/{path}".endswith(f"/{name.partition('::')[0]}") for name in tests)
