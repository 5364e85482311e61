"""What the words of a request say about how to judge it. They are read as English."""

import posixpath
import re
from collections.abc import Collection

_WANTS_GREEN = re.compile(
    r"\b(fail\w*|broken|red)\s+(\w+\s+)?(tests?|specs?|suite|ci)\b"
    r"|\b(tests?|specs?|suite|pytest|ci)\s+(\w+\s+)?(pass\w*|green|fail\w*|red|broken)\b"
    r"|\bfix\s+((the|this|that|all|my|our)\s+)*(tests?|specs?|suite|ci)\b",
    re.IGNORECASE,
)
_WANTS_ALL = re.compile(
    r"\b(the|all|make|get)\s+(tests|specs|(test\s+)?suite|pytest|ci)\s+(to\s+)?(pass\w*|green)\b"
    r"|\bfix\s+((all|the|failing|broken)\s+)*tests\W*$",
    re.IGNORECASE,
)
_NOT_FOR_CODE = re.compile(
    r"\W*(document|(add|write)\s+(\w+\s+){0,2}?(?<!and\s)(?<!with\s)tests?(?=\s+(for|of|to|that)\b)"
    r"|(add|write|update|improve|fix)\s+(\w+\s+)?"
    r"(docs|documentation|docstrings?|readme|changelog))\b",
    re.IGNORECASE,
)


def unmet_by(
    request: str, failing: Collection[str], *, fixes_any: bool, passes_any: bool
) -> tuple[str, ...]:
    """The tests that still fail and were to be fixed. Many a suite has others that always fail.

    They are those that the request names, else all of them if it asks for that. So they are too
    where a candidate fixed none, if the request speaks of failing tests or no test passes at all.
    """
    words = set(re.findall(r"\w+", request))
    named = [name for name in failing if words & _names_of(name)]
    needs_one = _WANTS_GREEN.search(request) or not passes_any
    needs_all = _WANTS_ALL.search(request) or (needs_one and not fixes_any)
    return tuple(named or (failing if needs_all else ()))


def calls_for_code(request: str) -> bool:
    """False if it begins by asking for tests or for docs."""
    return not _NOT_FOR_CODE.match(request)


def names_file(request: str, path: str) -> bool:
    """Whether it has the file's name, with or without its folder."""
    return bool(re.search(rf"(?<![\w.-]){re.escape(posixpath.basename(path))}(?!\w)", request))


def _names_of(test: str) -> set[str]:
    """Its function, class and file, as far as they cannot be taken for ordinary words."""
    words = re.findall(r"\w+", test.partition("[")[0])
    return {word for word in words if re.match(r"test_|Test[A-Z]|\w+_(test|spec)$", word)}
