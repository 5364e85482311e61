"""Pickling what tests pass, with the lambdas, locks and sentinels that `pickle` gets wrong."""

from __future__ import annotations

import builtins
import io
import marshal
import pickle
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from functools import lru_cache, reduce
from inspect import getattr_static
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from .terms import look_up

_MAX_BYTES = 60_000
_LOCKS = {type(threading.Lock()): "threading:Lock", type(threading.RLock()): "threading:RLock"}


class Pickler(pickle.Pickler):
    """Keeps a local function by its code, and an object that means only itself by its name."""

    def __init__(self) -> None:
        self.buffer = _Buffer()
        self.named: set[Any] = set()
        """The classes that it names, with their bases, and the functions."""
        super().__init__(self.buffer, protocol=4)

    def reducer_override(self, thing: Any) -> Any:
        kind = type(thing)
        if issubclass(kind, type):
            self.named.update(thing.__mro__)
        elif kind is FunctionType:
            if not is_importable(thing):
                return _by_value(thing)
            self.named.add(thing)
        elif kind is ModuleType:
            return look_up, (thing.__name__,)
        elif kind in _LOCKS:
            return _make, (_LOCKS[kind],)
        elif issubclass(kind, Enum) and thing.name in kind.__members__:
            return getattr, (kind, thing.name)  # Its value may be a sentinel with no name.
        elif name := sentinel_name(thing):
            return look_up, (name,)
        return NotImplemented


class _Buffer(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + len(data) > _MAX_BYTES:
            raise pickle.PicklingError("too large")
        return super().write(data)


def is_importable(thing: Any) -> bool:
    """Whether the name of a class or a function leads to it. No descriptor is run to find out."""
    with suppress(AttributeError, KeyError):
        found = reduce(getattr_static, thing.__qualname__.split("."), sys.modules[thing.__module__])
        return found is thing
    return False


def sentinel_name(thing: object) -> str | None:
    """The global name of an object that has no state, so that a copy would not be the same."""
    return _sentinels(len(sys.modules)).get(id(thing)) if _is_stateless(thing) else None


def _is_stateless(thing: object) -> bool:
    kind = type(thing)
    if kind is object:
        return True
    return kind.__base__ is object and kind.__dictoffset__ != 0 and not _attributes(thing)


def _attributes(thing: object) -> Any:
    try:
        return object.__getattribute__(thing, "__dict__")
    except AttributeError:
        return True


@lru_cache(maxsize=1)
def _sentinels(modules_loaded: int) -> dict[int, str]:
    found: dict[int, str] = {}
    for module, contents in list(sys.modules.items()):
        for name, value in list(vars(contents).items()) if type(contents) is ModuleType else ():
            if issubclass(type(value), type) and vars(value).get("__module__") == module:
                members = vars(value).items()
                found.update(
                    {id(v): f"{module}:{name}.{k}" for k, v in members if type(v) is object}
                )
            elif type(value) is not FunctionType and _is_stateless(value):
                found.setdefault(id(value), f"{module}:{name}")
    return found


def _by_value(function: FunctionType) -> tuple[Any, ...]:
    """The rest is set once the function exists, as its closure may hold the function itself."""
    code, scope = function.__code__, function.__globals__
    state = (
        {name: scope[name] for name in ("__name__", "__package__", *_names(code)) if name in scope},
        [cell.cell_contents for cell in function.__closure__ or ()],
        {name: getattr(function, name) for name in ("__defaults__", "__kwdefaults__", "__dict__")},
    )
    return _function, (marshal.dumps(code),), state, None, None, _fill


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _make(name: str) -> Any:
    return look_up(name)()


def _function(marshalled: bytes) -> FunctionType:
    code = marshal.loads(marshalled)
    cells = tuple(CellType() for _ in code.co_freevars)
    return FunctionType(code, {"__builtins__": builtins}, None, None, cells)


def _fill(function: FunctionType, state: tuple[Any, ...]) -> None:
    scope, contents, attributes = state
    function.__globals__.update(scope)
    for index, cell in enumerate(function.__closure__ or ()):
        cell.cell_contents = contents[index]
    for name, value in attributes.items():
        setattr(function, name, value)
