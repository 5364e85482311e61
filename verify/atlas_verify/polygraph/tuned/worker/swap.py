"""Putting a mutant into functions that already exist, by replacing their code."""

from __future__ import annotations
import __future__

import ast
import gc
import inspect
import warnings
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType
from typing import Any

from .source import FUNCTIONS, Place, Source, first_line

_FUTURE_FLAGS = __future__.annotations.compiler_flag
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

Swaps = list[tuple[FunctionType, CodeType]]


class UnswappableError(Exception):
    """This mutant can only be tried by importing the mutated file."""


class Swapper:
    """Knows the live functions of the mutated files: methods, closures and wrapped ones alike."""

    def __init__(self, sources: Iterable[Source]) -> None:
        self._sources = list(sources)
        self._probed = True
        self._live: dict[int, list[FunctionType]] = {
            id(code): [] for source in self._sources for code in nested_code(source.code)
        }
        for each in gc.get_objects():
            if type(each) is FunctionType and id(each.__code__) in self._live:
                self._live[id(each.__code__)].append(each)

    def set_probes(self, probed: bool) -> None:
        """Put the probes in or take them out. In a tight loop they double the time."""
        if probed != self._probed:
            self._probed = probed
            for source in self._sources:
                plain = nested_code(source.plain_code)
                for code in nested_code(source.code):
                    other = next(plain)
                    exchange([(each, code if probed else other) for each in self._live[id(code)]])

    def prepare(self, source: Source, place: Place, replacement: bytes) -> Swaps:
        """The new code for each live function that holds the mutant or makes one that does."""
        functions = [scope for scope in place.scopes if isinstance(scope, FUNCTIONS)]
        tree = _parse_outermost(source, place, functions[0], replacement)
        olds = [_find(source.code, function) for function in functions]
        news = _compile(tree, source, functions)
        if any(old.co_freevars != news[i].co_freevars for i, old in enumerate(olds)):
            _keep_free_variables(tree, olds)
            news = _compile(tree, source, functions)
        swaps = []
        for index, old in enumerate(olds):
            new = news[index]
            if new.co_freevars != old.co_freevars or (new.co_flags ^ old.co_flags) & _RESUMABLE:
                raise UnswappableError
            swaps += [(function, new) for function in self._live[id(old)]]
        return swaps


def exchange(swaps: Swaps) -> Swaps:
    """Make the swaps, and return those that undo them."""
    undoing = [(function, function.__code__) for function, _ in swaps]
    for function, code in swaps:
        function.__code__ = code
    return undoing


def _parse_outermost(source: Source, place: Place, function: Any, replacement: bytes) -> ast.Module:
    """The mutated function alone, on its own lines and in its classes. A file takes far longer."""
    line = first_line(function)
    start, end = source.offsets[line - 1], source.offsets[function.end_lineno]
    mutated = source.content[start : place.start] + replacement + source.content[place.end : end]
    indented = function.col_offset > 0
    text = "\n" * (line - 1 - indented) + "if 1:\n" * indented + mutated.decode(source.encoding)
    tree: ast.Module = _checked(text, source, ast.PyCF_ONLY_AST)
    for scope in reversed(place.scopes[: place.scopes.index(function)]):
        holder: Any = ast.parse(f"class {scope.name}: pass")
        holder.body[0].body = tree.body
        tree = holder
    return tree


def _compile(tree: ast.Module, source: Source, functions: list[Any]) -> list[CodeType]:
    code = _checked(tree, source, source.code.co_flags & _FUTURE_FLAGS)
    return [_find(code, function) for function in functions]


def _checked(what: Any, source: Source, flags: int) -> Any:
    """Compile. A warning is refused, as the project's own filters must decide what it means."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            return compile(what, source.filename, "exec", flags, dont_inherit=True)
        except (SyntaxError, ValueError):
            raise UnswappableError from None


def _keep_free_variables(tree: ast.Module, olds: list[CodeType]) -> None:
    """Name each old free variable in dead code, since a function's closure cannot change."""
    wanted = {(old.co_name, old.co_firstlineno): old.co_freevars for old in olds}
    for node in ast.walk(tree):
        if isinstance(node, FUNCTIONS) and (names := wanted.get((node.name, first_line(node)))):
            dead = ast.parse(f"if 0: {', '.join(names)}")
            node.body += ast.increment_lineno(dead, node.body[-1].lineno - 1).body


def _find(module: CodeType, function: Any) -> CodeType:
    key = (function.name, first_line(function))
    found = [code for code in nested_code(module) if (code.co_name, code.co_firstlineno) == key]
    if len(found) != 1:
        raise UnswappableError
    return found[0]


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """The code of every function, class and comprehension that some code defines."""
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield constant
            yield from nested_code(constant)
