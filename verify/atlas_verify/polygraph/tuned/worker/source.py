"""A mutated file: where its mutants lie, and its code with probes that mark what runs.

A probe is a statement that sets one byte of shared memory. Unlike a trace function it costs next to
nothing, it works in threads and forks, and no debugger or coverage tool displaces it.
"""

from __future__ import annotations

import ast
import bisect
import functools
import io
import itertools
import tokenize
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple

from .protocol import Site

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_BLOCKS = ("body", "orelse", "finalbody")
_BOM = b"\xef\xbb\xbf"


class Place(NamedTuple):
    """A mutant's span, with the functions and classes around it, outermost first."""

    start: int
    end: int
    scopes: list[Any]
    site: Site


class Source:
    """One file as it is with no mutant."""

    def __init__(
        self, filename: str, spans: list[tuple[int, int]], first_probe: int, hits_name: str
    ) -> None:
        self.filename = filename
        self.hits_name = hits_name
        """The name, among the builtins, of the memory that probes write."""
        with open(filename, "rb") as file:
            self.content = file.read()
        lines = self.content.splitlines(keepends=True)
        self.offsets = [0, *itertools.accumulate(map(len, lines))]
        self.encoding = tokenize.detect_encoding(io.BytesIO(self.content).readline)[0]
        self.loaded_probe = first_probe
        """Marks that another process has imported the file."""
        self._probes: dict[ast.stmt, int] = {}
        self._entries: dict[ast.stmt, int] = {}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(self.content, filename)
            self.places = [self._place(tree, start, end) for start, end in spans]
            self._insert_probes(tree)
            self.code: CodeType = compile(tree, filename, "exec", dont_inherit=True)

    @functools.cached_property
    def plain_code(self) -> CodeType:
        """The code without probes."""
        return self.compiled(self.content)

    def compiled(self, content: bytes) -> CodeType:
        """Some version of the file, with no word of its warnings."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return compile(content, self.filename, "exec", dont_inherit=True)

    @property
    def next_probe(self) -> int:
        """The first number that this file does not use."""
        return self.loaded_probe + 1 + len(self._probes) + len(self._entries)

    def _place(self, tree: ast.Module, start: int, end: int) -> Place:
        first, last = self._position(start), self._position(end)
        path: list[Any] = [tree]
        while inner := next((s for s in _children(path[-1]) if _holds(s, first, last)), None):
            path.append(inner)
        if len(path) > 2 and _is_docstring(path[-1], path[-2]):
            path.pop()
        statement = path[-1] if len(path) > 1 else tree.body[-1]
        around = [node for node in path[:-1] if isinstance(node, (*FUNCTIONS, ast.ClassDef))]
        # A class body looks names up in whatever its metaclass provides, so it gets no probe.
        probed = statement
        while around and isinstance(around[-1], ast.ClassDef):
            probed = around.pop()
        function = statement if isinstance(statement, FUNCTIONS) else around[-1] if around else None
        entry = self._entries.setdefault(function, self.next_probe) if function else -1
        if around and b"yield" in self.content[start:end]:
            # A `yield` makes a generator of its function even where the line does not run.
            probe = self._entries.setdefault(around[-1], self.next_probe)
        else:
            probe = self._probes.setdefault(probed, self.next_probe)
        names = [] if around else sorted({*_defined(statement), *_defined(probed)})
        owners = [node.name for node in path if isinstance(node, (*FUNCTIONS, ast.ClassDef))]
        return Place(start, end, around, Site(probe, entry, bool(around), names, owners))

    def _position(self, offset: int) -> tuple[int, int]:
        """An offset as `ast` counts: a line, and bytes of UTF-8 within it."""
        line = min(bisect.bisect_right(self.offsets, offset), len(self.offsets) - 1)
        before = self.content[self.offsets[line - 1] : offset].removeprefix(_BOM)
        return line, len(before.decode(self.encoding, "replace").encode())

    def _insert_probes(self, node: Any) -> None:
        for block in _blocks(node):
            probed: list[ast.stmt] = []
            for statement in block:
                self._insert_probes(statement)
                if statement in self._probes and not _must_lead(statement, node):
                    probed.append(self._probe(self._probes[statement], statement))
                probed.append(statement)
                if statement in self._probes and _must_lead(statement, node):
                    probed.append(self._probe(self._probes[statement], statement))
            block[:] = probed
        if isinstance(node, FUNCTIONS):
            entry = self._entries.setdefault(node, self.next_probe)
            node.body.insert(_is_docstring(node.body[0], node), self._probe(entry, node.body[0]))

    def _probe(self, number: int, beside: ast.stmt) -> ast.stmt:
        at: dict[str, Any] = {"lineno": beside.lineno, "col_offset": beside.col_offset}
        memory = ast.Name(self.hits_name, ast.Load(), **at)
        byte = ast.Subscript(memory, ast.Constant(number, **at), ast.Store(), **at)
        return ast.Assign([byte], ast.Constant(1, **at), **at)


def first_line(statement: Any) -> int:
    """Where a statement begins, its decorators included."""
    line: int = (getattr(statement, "decorator_list", None) or [statement])[0].lineno
    return line


def _blocks(node: Any) -> Iterator[list[ast.stmt]]:
    for holder in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
        yield from filter(None, (getattr(holder, name, None) for name in _BLOCKS))


def _children(node: Any) -> Iterator[ast.stmt]:
    return itertools.chain.from_iterable(_blocks(node))


def _holds(statement: Any, first: tuple[int, int], last: tuple[int, int]) -> bool:
    if last > (statement.end_lineno, statement.end_col_offset):
        return False
    return bool((first_line(statement), statement.col_offset) <= first)


def _is_docstring(statement: ast.stmt, parent: Any) -> bool:
    return (
        isinstance(parent, (*FUNCTIONS, ast.ClassDef, ast.Module))
        and statement is parent.body[0]
        and isinstance(statement, ast.Expr)
        and isinstance(statement.value, ast.Constant)
        and isinstance(statement.value.value, str)
    )


def _must_lead(statement: ast.stmt, parent: Any) -> bool:
    future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
    return future or _is_docstring(statement, parent)


def _defined(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
        yield statement.name
        return
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
