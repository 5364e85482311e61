"""Putting a call before each changed statement. Unlike a tracer, it slows no other code down, and
leaves the project's own coverage tool working.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator, Mapping

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def with_probes(
    source: bytes,
    filename: str,
    path: str,
    lines: Collection[int],
    recorded: Mapping[str, Collection[int]],
) -> ast.Module:
    """A module that reports the statements on `lines`, and the first one of each function."""
    tree, changed = ast.parse(source, filename), set(lines)
    for owner, block in list(_blocks(tree)):
        runnable = [each for each in block if _runs(each)]
        probed: list[ast.stmt] = []
        for statement in block:
            is_entry = isinstance(owner, _FUNCTIONS) and runnable[:1] == [statement]
            if is_entry and (line := getattr(owner, "lineno", 0)) in recorded.get(path, ()):
                probed.append(_call(statement, "__atlas_enter__", path, line))
            if is_entry or (_runs(statement) and changed.intersection(_own_lines(statement))):
                probed.append(_call(statement, "__atlas_reach__", (path, statement.lineno)))
            probed.append(statement)
        block[:] = probed
    return tree


def statements(tree: ast.AST) -> Iterator[tuple[ast.stmt, range]]:
    """Each statement that does something, with its lines less those of the blocks in it."""
    for _, block in _blocks(tree):
        yield from ((each, _own_lines(each)) for each in block if _runs(each))


def _blocks(tree: ast.AST) -> Iterator[tuple[ast.AST, list[ast.stmt]]]:
    for node in ast.walk(tree):
        for name in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, name, None), list):
                yield node, block


def _runs(statement: ast.stmt) -> bool:
    """Nothing may be put before a docstring or an import from `__future__`."""
    if isinstance(statement, ast.Expr):
        return not isinstance(statement.value, ast.Constant)
    return getattr(statement, "module", None) != "__future__"


def _own_lines(statement: ast.stmt) -> range:
    decorators = getattr(statement, "decorator_list", ())
    first = min(node.lineno for node in (statement, *decorators))
    if isinstance(body := getattr(statement, "body", None), list):
        return range(first, max(body[0].lineno, statement.lineno + 1))
    last = getattr(statement, "subject", statement).end_lineno or first
    return range(first, last + 1)


def _call(before: ast.stmt, name: str, *arguments: object) -> ast.stmt:
    call = ast.parse(f"{name}{arguments!r}")
    for node in ast.walk(call):
        ast.copy_location(node, before)
    return call.body[0]
