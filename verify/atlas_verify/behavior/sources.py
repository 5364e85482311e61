"""One version of a Python file, read for what its functions do and not for how they are written."""

import ast
import copy
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import decode_source
from typing import Any, NamedTuple

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef

_BLOCKS = ("body", "orelse", "handlers", "finalbody", "cases")
_INERT = (ast.Pass, ast.Global, ast.Nonlocal)
_NOT_COMPARED = {"overload", "deleter"}


class Key(NamedTuple):
    """What tells a function from the others of its file."""

    qualname: str
    is_setter: bool = False


@dataclass(frozen=True)
class Statement:
    """A statement without its blocks."""

    meaning: str
    """The same for two that differ only in layout and annotations."""
    lines: range
    node: ast.AST

    @property
    def names(self) -> set[str]:
        """The variables and attributes that it mentions."""
        return set(names_in(self.node))


@dataclass(frozen=True)
class Definition:
    """A function or a method, with the functions inside it."""

    nodes: tuple[FunctionNode, ...]
    """Several, if it is defined in both branches of an `if`."""
    text: str

    @cached_property
    def statements(self) -> list[Statement]:
        """All that it runs, its own `def` first."""
        return list(_statements(self.nodes, ""))

    @cached_property
    def names(self) -> set[str]:
        """The variables and attributes that it mentions."""
        return {name for statement in self.statements for name in statement.names}

    @property
    def body(self) -> set[int]:
        """The lines that only a call can run."""
        spans = (range(node.body[0].lineno, (node.end_lineno or 0) + 1) for node in self.nodes)
        return {line for span in spans for line in span}


class Source:
    """The functions of a file, and what its other names are bound to."""

    def __init__(self, content: bytes) -> None:
        self.definitions: dict[Key, Definition] = {}
        self.bindings: dict[str, list[ast.AST]] = {}
        """Of the module and of its classes."""
        self.classes: set[str] = set()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(content)
        self._lines = decode_source(content).split("\n")
        self._read(tree.body, "")

    def _read(self, block: Sequence[ast.AST], scope: str) -> None:
        for node in block:
            if isinstance(node, FunctionNode):
                self._define(node, scope)
            elif isinstance(node, ast.ClassDef):
                self.classes.add(node.name)
                self._read(node.body, f"{scope}{node.name}.")
            elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    for name in names_in(target):
                        self.bindings.setdefault(name, []).append(node.value)
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    origin = ast.Name(f"{node.module}.{alias.name}")
                    self.bindings.setdefault(alias.asname or alias.name, []).append(origin)
            else:
                self._read([each for name in _BLOCKS for each in getattr(node, name, ())], scope)

    def _define(self, node: FunctionNode, scope: str) -> None:
        decorators = {name for each in node.decorator_list for name in names_in(each)}
        if not decorators & _NOT_COMPARED:
            key = Key(scope + node.name, "setter" in decorators)
            first = min(each.lineno for each in (node, *node.decorator_list))
            text = "\n".join(self._lines[first - 1 : node.end_lineno])
            known = self.definitions.get(key, Definition((), ""))
            self.definitions[key] = Definition((*known.nodes, node), known.text + text)


def names_in(node: ast.AST) -> Iterator[str]:
    """The variables and attributes that some code mentions."""
    for each in ast.walk(node):
        if isinstance(each, ast.Name | ast.Attribute):
            yield each.id if isinstance(each, ast.Name) else each.attr


def _statements(block: Sequence[Any], place: str) -> Iterator[Statement]:
    for node in block:
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if (
            is_text
            or isinstance(node, _INERT)
            or (isinstance(node, ast.AnnAssign) and not node.value)
        ):
            continue
        head = _head(node)
        spans = [each for each in ast.walk(head) if each is not head and hasattr(each, "lineno")]
        first = getattr(node, "pattern", node).lineno
        last = max((getattr(each, "end_lineno", first) for each in spans), default=first)
        yield Statement(f"{place} {ast.dump(head)}", range(first, max(first, last) + 1), head)
        for name in _BLOCKS:
            yield from _statements(getattr(node, name, ()), f"{place}/{name}")


def _head(node: Any) -> ast.AST:
    """A statement without its blocks and its annotations."""
    if isinstance(node, ast.AnnAssign) and node.value:
        return ast.Assign([node.target], node.value)
    head = copy.copy(node)
    for name in _BLOCKS:
        if hasattr(head, name):
            setattr(head, name, [])
    if isinstance(head, FunctionNode):
        vars(head).update(returns=None, type_params=[], args=copy.deepcopy(head.args))
        for argument in ast.walk(head.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
    return head  # type: ignore[no-any-return]
