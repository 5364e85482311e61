"""The changed lines that a run of the tests never came to."""

import ast
import warnings
from collections.abc import Collection, Iterator
from itertools import groupby

from atlas_verify.suite.observer.probes import statements

_NEVER_TRUE_IN_TESTS = ("TYPE_CHECKING", "__name__ == '__main__'")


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
