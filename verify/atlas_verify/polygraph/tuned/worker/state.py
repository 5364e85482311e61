"""A digest of what tests leave behind in the project's modules: caches, registries, singletons.

Through such state a mutant can reach a test that never runs its line. If the tests that do run it
leave the same digest with the mutant as without, they have left the other tests nothing to see.
Two digests that differ for no good reason cost time, never truth.
"""

from __future__ import annotations

import gc
import io
import os
import re
import types
from collections.abc import Callable, Collection
from contextvars import ContextVar
from typing import Any

from .imports import project_modules

_MAX_OBJECTS = 2_000_000
_ATOMS = frozenset({str, int, float, bool, bytes, complex, type(None)})
_BOOKKEEPING = frozenset(
    {"__builtins__", "__warningregistry__", "__loader__", "__spec__"}
    | {"__slotnames__", "tearDown_exceptions", "_classSetupFailed"}
)
"""What Python, `copy` and unittest write into modules and classes for themselves."""
_MACHINERY = ("_pytest", "pytest", "pluggy", "_abc", "unittest.runner", __name__.partition(".")[0])
_INERT = (
    types.CodeType,
    types.FrameType,
    types.TracebackType,
    types.GetSetDescriptorType,
    types.MemberDescriptorType,
)
_INSIDES: dict[type, Callable[[Any], object]] = {
    int: lambda each: int.__format__(each, "x"),
    float: float.__repr__,
    str: str.__repr__,
    bytes: bytes.__repr__,
    io.StringIO: lambda each: each.closed or io.StringIO.getvalue(each),
    io.BytesIO: lambda each: each.closed or io.BytesIO.getvalue(each),
    ContextVar: lambda each: each.get(None),
}
"""What these types, and those derived from them, hold out of the garbage collector's sight."""
_WITH_INSIDES = tuple(_INSIDES)
_ADDRESS = re.compile(r"0x[0-9a-f]+")


def digest(root: str, mutated: Collection[types.CodeType], limit: int = _MAX_OBJECTS) -> int | None:
    """None if the state is too large or too odd. `mutated` is code that no function should keep."""
    try:
        return _digest(project_modules(root), mutated, limit)
    except Exception:  # It would end the trial, and pass for the mutant's doing.
        return None


def _digest(
    modules: dict[str, dict[str, Any]], mutated: Collection[types.CodeType], limit: int
) -> int | None:
    queue: list[Any] = [
        {key: value for key, value in modules[name].items() if key not in _BOOKKEEPING}
        for name in sorted(modules)
    ]
    queue.append({k: v for k, v in os.environ.items() if k != "PYTEST_CURRENT_TEST"})
    marks: list[Any] = []
    seen = {id(modules[name]): place for place, name in enumerate(sorted(modules))}
    kept = set(map(id, mutated))
    for each in queue:
        kind = type(each)
        if kind in _ATOMS:
            marks.append(each if kind is str else (hex if kind is int else repr)(each).encode())
        elif id(each) in seen:
            marks.append(seen[id(each)])
        else:
            seen[id(each)] = len(seen)
            if kind is types.FunctionType:
                marks += (each.__qualname__, id(each.__code__) in kept)
                queue += (each.__defaults__, each.__kwdefaults__, each.__closure__)
                queue += each.__dict__.values()
                continue
            parts = _parts(each, kind, modules)
            marks += (kind.__name__, len(parts))
            queue += parts
            if len(queue) > limit:
                return None
    return hash(tuple(marks))


def _parts(each: Any, kind: type, modules: Collection[str]) -> list[Any]:
    if kind is dict:
        return [*each, *each.values()]
    if issubclass(kind, type):
        namespace = type.__dict__["__dict__"].__get__(each)
        is_ours = str(namespace.get("__module__")) in modules
        values = [v for name, v in namespace.items() if name not in _BOOKKEEPING] if is_ours else []
        return [type.__repr__(each), *values]
    if issubclass(kind, types.ModuleType):
        return [vars(each).get("__name__")] if kind is types.ModuleType else []
    if issubclass(kind, _INERT) or str(kind.__module__).startswith(_MACHINERY):
        return []
    parts = gc.get_referents(each)
    if issubclass(kind, dict):
        return [*dict.keys(each), *parts]
    if issubclass(kind, _WITH_INSIDES):
        return [*(read(each) for base, read in _INSIDES.items() if issubclass(kind, base)), *parts]
    if kind.__module__ == "builtins" and hasattr(kind, "__length_hint__"):
        return [each.__length_hint__(), *parts]
    if all(part is kind for part in parts) and kind.__module__ not in modules:
        return [_content(each)]
    return parts


def _content(each: Any) -> bytes | str:
    """What an object of an extension holds: an array's bytes, or a date's text."""
    try:
        return bytes(memoryview(each))
    except (TypeError, ValueError, BufferError):
        pass
    try:
        return _ADDRESS.sub("", repr(each))
    except Exception:
        return ""
