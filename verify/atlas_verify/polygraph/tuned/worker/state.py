"""A digest of what tests leave behind in the project's modules: caches, registries, singletons.

Only through such state can a mutant reach a test that never runs its line. If the tests that do run
it leave the same digest with the mutant as without, the other tests cannot tell the difference.
Two digests that differ for no good reason cost time, never truth.
"""

from __future__ import annotations

import gc
import os
import re
import sys
import types
from collections.abc import Collection
from typing import Any

from .imports import is_project_file

_MAX_OBJECTS = 2_000_000
_ATOMS = frozenset({str, int, float, bool, bytes, complex, type(None)})
_BOOKKEEPING = frozenset(
    {"__builtins__", "__warningregistry__", "__loader__", "__spec__"}
    | {"__slotnames__", "tearDown_exceptions", "_classSetupFailed"}
)
"""What Python, `copy` and unittest write into modules and classes for themselves."""
_MACHINERY = ("_pytest", "pytest", "pluggy", "_abc", "unittest.runner", __name__.partition(".")[0])
_INERT = (
    types.ModuleType,
    types.CodeType,
    types.FrameType,
    types.TracebackType,
    types.GetSetDescriptorType,
    types.MemberDescriptorType,
)
_ADDRESS = re.compile(r"0x[0-9a-f]+")


def digest(root: str, mutated: Collection[types.CodeType], limit: int = _MAX_OBJECTS) -> int | None:
    """None if there is too much state to tell. `mutated` is code that no function should keep."""
    modules = {
        name: vars(module)
        for name, module in list(sys.modules.items())
        if type(module) is types.ModuleType
        and is_project_file(str(vars(module).get("__file__")), root)
    }
    queue: list[Any] = [
        {key: value for key, value in modules[name].items() if key not in _BOOKKEEPING}
        for name in sorted(modules)
    ]
    queue.append({k: v for k, v in os.environ.items() if k != "PYTEST_CURRENT_TEST"})
    marks: list[Any] = []
    seen = {id(namespace) for namespace in modules.values()}
    kept = set(map(id, mutated))
    for each in queue:
        kind = type(each)
        if kind in _ATOMS:
            marks.append(each if kind is str else (kind.__name__, repr(each)))
        elif id(each) not in seen:
            seen.add(id(each))
            if kind is types.FunctionType:
                marks.append(id(each.__code__) in kept)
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
        return [v for name, v in namespace.items() if name not in _BOOKKEEPING] if is_ours else []
    if issubclass(kind, _INERT) or str(kind.__module__).startswith(_MACHINERY):
        return []
    parts = gc.get_referents(each)
    if issubclass(kind, dict):
        return [*dict.keys(each), *parts]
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
