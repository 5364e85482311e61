"""Reading signatures and annotations into shapes, from which Atlas draws arguments.

A shape is a term without values. It may also be a `union`, `tuples` of any length, `any`,
`unannotated`, or `opaque` for a type of which no instance can be made. A signature is a `call`
whose arguments are `required`, `optional`, `required keyword`, `optional keyword`, `rest` or
`keywords`, each with its name, its shape and any default.
"""

from __future__ import annotations

import ast
import builtins
import collections.abc as abc
import enum
import inspect
import sys
import typing
from collections import ChainMap
from contextlib import suppress
from typing import Any

from .recording import term_of
from .terms import NONE, SCALARS, Term, call, is_project_file, name_of, scalar

ANY, OPAQUE, UNANNOTATED = Term("any"), Term("opaque"), Term("unannotated")

_MAX_DEPTH = 10
_OPTIONAL_DEPTH = 3
"""A class that lies deeper is made from its required arguments alone."""
_MAX_METHODS = 30
_STEPS = ("__setitem__", "__getitem__", "__call__")
_KINDS: dict[Any, str] = {
    **dict.fromkeys((list, abc.Sequence, abc.MutableSequence, abc.Collection), "list"),
    **dict.fromkeys((set, abc.Set, abc.MutableSet), "set"),
    abc.Iterable: "list",
    abc.Iterator: "iterator",
    frozenset: "frozenset",
}
_SAMPLES: dict[str, list[tuple[Any, ...]]] = {
    "decimal:Decimal": [(text,) for text in ("0", "1", "-1", "0.5", "2.675", "19.99", "100")],
    "fractions:Fraction": [(0,), (1,), (-1, 2), (7, 3)],
    "datetime:date": [(2024, 1, 1), (2024, 2, 29), (2024, 3, 2), (2023, 12, 31), (1999, 6, 15)],
    "datetime:datetime": [(2024, 1, 1), (2024, 2, 29, 12, 30), (2023, 12, 31, 23, 59, 59)],
    "datetime:timedelta": [(0,), (0, 1), (0, 3600), (1,), (-1,), (30, 90)],
    "pathlib:Path": [("a",), ("a/b.txt",), ("a/b.tar.gz",), (".a",)],
    "pathlib:PurePosixPath": [("a",), ("/a/b.txt",), ("a/b.tar.gz",), (".a",)],
    "io:StringIO": [("",), ("a\nb\n",)],
    "io:BytesIO": [(b"",), (b"a\nb\n",)],
}


class Shapes:
    """Reads the annotations of one project."""

    def __init__(self, root: str) -> None:
        self._root = root

    def signature(self, function: Any, callee: Term, skip: int = 0, depth: int = 0) -> Term:
        """How to call a function or a class. `skip` leaves out `self`."""
        parameters = list(inspect.signature(function).parameters.values())[skip:]
        has_rest = any(each.kind is each.VAR_POSITIONAL for each in parameters)
        scope = _scope(function)
        parts = []
        for each in parameters:
            default = [] if each.default is each.empty else [term_of(each.default)]
            is_spared = default and depth > _OPTIONAL_DEPTH
            shape = OPAQUE if is_spared else self._parameter(each, scope, depth)
            parts.append(Term(_role(each, has_rest), each.name, (shape, *default)))
        return call(callee, *parts)

    def methods(self, owner: type, receiver: Term) -> list[Term]:
        """The signatures of the public methods of a class."""
        found = []
        for name in [name for name in dir(owner) if name[0] != "_" or name in _STEPS]:
            method = inspect.getattr_static(owner, name, None)
            if inspect.isfunction(method):
                found.append(self.signature(method, Term("attribute", name, (receiver,)), 1, 2))
        return found[:_MAX_METHODS]

    def _parameter(self, parameter: inspect.Parameter, scope: Any, depth: int) -> Term:
        default = parameter.default
        if parameter.annotation is not parameter.empty:
            return self._shape(parameter.annotation, scope, depth)
        if type(default) in (bool, int, float, str, bytes):
            return Term(type(default).__name__)
        return UNANNOTATED

    def _shape(self, hint: Any, scope: Any, depth: int) -> Term:
        if depth > _MAX_DEPTH:
            return OPAQUE
        hint = getattr(hint, "__forward_arg__", hint)
        if isinstance(hint, str):
            return self._written(hint, scope, depth)
        if hint is None or hint is type(None):
            return NONE
        if isinstance(hint, typing.TypeVar):
            allowed = hint.__constraints__[:1] or (hint.__bound__ or Any,)
            return self._shape(allowed[0], scope, depth + 1)
        for alias in ("__supertype__", "__value__"):
            if hasattr(hint, alias):
                return self._shape(getattr(hint, alias), scope, depth + 1)
        if hint in (Any, object, abc.Hashable):
            return ANY
        return self._generic(typing.get_origin(hint) or hint, typing.get_args(hint), scope, depth)

    def _written(self, text: str, scope: Any, depth: int) -> Term:
        """A union is split first: one of its names may exist only for a type checker."""
        try:
            tree = ast.parse(text.strip(), mode="eval").body
            if isinstance(tree, ast.BinOp):
                sides = (tree.left, tree.right)
                return _union([self._written(ast.unparse(s), scope, depth) for s in sides])
            return self._shape(eval(text.strip(), {}, scope), scope, depth + 1)
        except Exception:
            return OPAQUE

    def _generic(self, origin: Any, args: tuple[Any, ...], scope: Any, depth: int) -> Term:
        def shapes(hints: Any) -> tuple[Term, ...]:
            return tuple(self._shape(each, scope, depth + 1) for each in hints)

        if origin is typing.Union or getattr(origin, "__name__", "") == "UnionType":
            return _union([self._shape(each, scope, depth) for each in args])
        if origin is typing.Literal:
            return Term("choice", None, tuple(map(_constant, args)))
        if origin is typing.Annotated:
            # What stands beside the type narrows it, as `Gt(0)` does, in ways unknown here.
            return shapes(args[:1])[0] if all(isinstance(a, str) for a in args[1:]) else OPAQUE
        if origin in _KINDS:
            return Term(_KINDS[origin], None, shapes(args or [Any]))
        if origin in (dict, abc.Mapping, abc.MutableMapping):
            return Term("dict", None, shapes(args or [str, Any]))
        if origin is tuple:
            is_fixed = args and args[-1] is not ...
            parts = shapes(args if is_fixed else args[:1] or [Any])
            return Term("tuple" if is_fixed else "tuples", None, parts)
        if origin is abc.Callable:
            return Term("function", None, shapes(args[-1:] or [Any]))
        return self._class(origin, depth) if isinstance(origin, type) else OPAQUE

    def _class(self, kind: Any, depth: int) -> Term:
        if kind in SCALARS:
            return Term(kind.__name__)
        if issubclass(kind, enum.Enum):
            return Term("choice", None, tuple(map(_constant, kind)))
        name = f"{kind.__module__.lstrip('_').partition('.')[0]}:{kind.__name__}"
        if name in _SAMPLES:
            made = (call(name, *map(scalar, sample)) for sample in _SAMPLES[name])
            return Term("choice", None, tuple(made))
        if hasattr(kind, "__total__"):
            fields = kind.__annotations__.items()
            pairs = [(scalar(n), self._shape(h, _scope(kind), depth + 1)) for n, h in fields]
            return Term("record", None, tuple(Term("pair", None, pair) for pair in pairs))
        file = getattr(sys.modules.get(kind.__module__), "__file__", None)
        is_concrete = not inspect.isabstract(kind) and not getattr(kind, "_is_protocol", False)
        if is_concrete and is_project_file(file, self._root):
            with suppress(ValueError, TypeError):
                return self.signature(kind, name_of(kind), depth=depth + 2)
        return OPAQUE


def _role(parameter: inspect.Parameter, has_rest: bool) -> str:
    """An optional argument is passed by keyword, so one that cannot be is always given."""
    is_optional = parameter.default is not parameter.empty
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return "rest" if parameter.kind is parameter.VAR_POSITIONAL else "keywords"
    if parameter.kind is parameter.KEYWORD_ONLY:
        return "optional keyword" if is_optional else "required keyword"
    by_name = parameter.kind is parameter.POSITIONAL_OR_KEYWORD and not has_rest
    return "optional" if is_optional and by_name else "required"


def _scope(function: Any) -> Any:
    """Where the names in annotations are looked up."""
    inner = inspect.unwrap(function.__init__ if issubclass(type(function), type) else function)
    module = sys.modules.get(getattr(function, "__module__", ""), builtins)
    scopes = (getattr(inner, "__globals__", {}), vars(module), vars(builtins), vars(typing))
    return ChainMap(*scopes)


def _union(options: list[Term]) -> Term:
    flat = [each for o in options for each in (o.parts if o.kind == "union" else [o])]
    return Term("union", None, tuple(flat))


def _constant(value: Any) -> Term:
    if isinstance(value, enum.Enum):
        return Term("name", f"{name_of(type(value)).atom}.{value.name}")
    return scalar(value)
