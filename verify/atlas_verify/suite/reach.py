"""The changed lines that a run of the tests never came to."""

import ast
import re
import warnings
from collections.abc import Collection, Iterator
from itertools import groupby

from atlas_store.change import ChangedFile
from atlas_verify.suite.observer.probes import statements
from atlas_verify.suite.results import SuiteRun

_CODE = re.compile(rb"\s*(?!//|/\*|\*)\S*\w")
_NEVER_TRUE_IN_TESTS = ("TYPE_CHECKING", "__name__ == '__main__'")


def find_unreached(run: SuiteRun, file: ChangedFile, source: bytes) -> list[range] | None:
    """The stretches of a file's changed lines that did not run. None if that is unknown."""
    if file.path in run.missed:
        return _stretches(source, sorted(file.lines & run.missed[file.path]))
    if not file.path.endswith(".py") or not run.is_measured or file.path in run.unprobed:
        return None
    return unreached_lines(source, file.lines, run.reached.get(file.path, ()))


def reaches_none(run: SuiteRun, file: ChangedFile, source: bytes) -> bool:
    """Whether Go's or Node's coverage shows that none of a file's changed code ran."""
    missed = run.missed.get(file.path, frozenset())
    return bool(file.lines & missed) and not _stretches(source, sorted(file.lines - missed))


def _stretches(source: bytes, missed: list[int]) -> list[range]:
    texts = dict(enumerate(source.split(b"\n"), 1))
    groups = groupby(enumerate(missed), lambda each: each[1] - each[0])
    coded = ([n for _, n in group if _CODE.match(texts.get(n, b""))] for _, group in groups)
    return [range(lines[0], lines[-1] + 1) for lines in coded if lines]


def unreached_lines(
    source: bytes, changed: Collection[int], reached: Collection[int]
) -> list[range]:
    """The stretches of changed Python statements that did not run. A bad file has none."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return []
    exempt = set(_exempt(tree))
    marked = sorted(
        (lines.start, lines.stop, statement.lineno not in reached)
        for statement, lines in statements(tree)
        if statement not in exempt and any(line in changed for line in lines)
    )
    stretches = (list(group) for missed, group in groupby(marked, lambda each: each[2]) if missed)
    return [part for stretch in stretches for part in _joined(stretch, changed)]


def _joined(stretch: list[tuple[int, int, bool]], changed: Collection[int]) -> Iterator[range]:
    """A stretch is broken where unchanged lines lie between its statements."""
    start, stop, _ = stretch[0]
    for first, end, _ in stretch[1:]:
        if not all(line in changed for line in range(stop, first)):
            yield range(start, stop)
            start = first
        stop = end
    yield range(start, stop)


def _exempt(tree: ast.AST) -> Iterator[ast.AST]:
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and ast.unparse(node.test).endswith(_NEVER_TRUE_IN_TESTS):
            yield from (inner for statement in node.body for inner in ast.walk(statement))
