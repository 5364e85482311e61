"""Telling an endless loop from a slow one, without waiting for the time limit.

A `while` loop never ends if it comes back to its top with everything that it can see unchanged,
and has called nothing on the way that looks outside the process. Where any of that is in doubt,
there is no proof, and the time limit decides.
"""

from __future__ import annotations

import collections
import dis
import gc
import inspect
import signal
import sys
import threading
import types
from collections.abc import Callable, Container
from typing import Any

_MAX_LINES = 3000
_MAX_OBJECTS = 20_000
_MAX_SNAPSHOTS = 4
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_ITERATING = {"FOR_ITER", "GET_ANEXT"}
_BACK = "JUMP_BACKWARD"
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8

_ATOMS = (str, int, float, bool, bytes, type(None))
_CONTAINERS = (dict, list, tuple, set, frozenset, collections.OrderedDict, collections.deque)
_WRAPPERS = (object, types.MethodType, types.CellType, property, staticmethod, classmethod)
_TRANSPARENT = frozenset(_CONTAINERS + _WRAPPERS)
"""Types that keep nothing but their references."""
_STATELESS = {
    *("getset_descriptor", "member_descriptor", "wrapper_descriptor", "method_descriptor"),
    *("_abc_data", "_tuplegetter", "GenericAlias", "NotImplementedType", "Pattern", "module"),
}
_PURE_MODULES = {"builtins", "math", "_operator", "_heapq", "_bisect", "_collections", "_abc"}
_IMPURE_BUILTINS = {"open", "input", "print", "id", "eval", "exec", "globals", "__import__"}


def examine(frame: types.FrameType | None, conclude: Callable[[bool], None]) -> None:
    """Follow the running code for a moment, then tell `conclude` whether it will never end."""
    may_be_woken = threading.active_count() > 1 or signal.getitimer(signal.ITIMER_REAL)[0]
    if may_be_woken or sys.gettrace() or sys.getprofile():
        conclude(False)
    else:
        _Prover(frame, conclude)


class _Prover:
    def __init__(self, frame: types.FrameType | None, conclude: Callable[[bool], None]) -> None:
        self._conclude = conclude
        self._lines = self._tries = 0
        self._last: dict[types.FrameType, int] = {}
        self._namespaces: dict[types.CodeType, dict[str, Any]] = {}
        self._top: tuple[types.FrameType, int] | None = None
        self._snapshots: list[list[Any]] = []
        while frame:
            self._last[frame], frame.f_trace = -1, self._trace
            frame = frame.f_back
        sys.settrace(self._trace)
        sys.setprofile(self._profile)

    def _trace(self, frame: types.FrameType, event: str, _: object) -> Any:
        self._namespaces[frame.f_code] = frame.f_globals
        self._lines += 1
        if event == "line" and frame in self._last:
            before, self._last[frame] = self._last[frame], frame.f_lasti
            if frame.f_lasti <= before and self._repeats(frame, before):
                return self._finish(endless=True)
        return self._finish(endless=False) if self._lines > _MAX_LINES else self._trace

    def _profile(self, frame: types.FrameType, event: str, called: object) -> None:
        if event == "c_call" and not _is_pure(called):
            self._snapshots.clear()

    def _repeats(self, frame: types.FrameType, before: int) -> bool:
        if self._top != (frame, frame.f_lasti):
            self._top, self._snapshots = (frame, frame.f_lasti), []
            self._tries = _MAX_SNAPSHOTS if _is_while_loop(frame, before) else 0
        self._tries -= 1
        if self._tries < 0:
            return False
        seen = [dict(frame.f_locals), *self._globals()]
        if (snapshot := _snapshot(seen, self._namespaces)) is None:
            return False
        self._snapshots.append(snapshot)
        return snapshot in self._snapshots[:-1]

    def _globals(self) -> list[Any]:
        found = []
        for code, namespace in self._namespaces.items():
            named = [namespace[name] for name in code.co_names if name in namespace]
            modules = [vars(each) for each in named if isinstance(each, types.ModuleType)]
            found += named + [m[name] for m in modules for name in code.co_names if name in m]
        return found

    def _finish(self, *, endless: bool) -> None:
        sys.setprofile(None)
        sys.settrace(None)
        for frame in self._last:
            frame.f_trace = None
        self._last.clear()
        self._conclude(endless)


def _is_while_loop(frame: types.FrameType, end: int) -> bool:
    """The iterator of a `for` loop, and the consumer of a generator, are out of sight."""
    code, start = list(dis.get_instructions(frame.f_code)), frame.f_lasti
    # Since Python 3.13, a loop on one line is seen at its jump back, and not where that leads.
    start = next((i.argval for i in code if i.offset == start and i.opname == _BACK), start)
    body = (i for i in code if start <= i.offset <= end)
    return not frame.f_code.co_flags & _RESUMABLE and _ITERATING.isdisjoint(i.opname for i in body)


def _is_pure(function: Any) -> bool:
    owner = getattr(function, "__self__", None)
    if isinstance(owner, types.ModuleType):
        return owner.__name__ in _PURE_MODULES and function.__name__ not in _IMPURE_BUILTINS
    return owner is not None and (isinstance(owner, _ATOMS + _CONTAINERS) or owner in _TRANSPARENT)


def _snapshot(queue: list[Any], running: Container[types.CodeType]) -> list[Any] | None:
    """All that these objects hold, or None if some of it cannot be seen."""
    marks: list[Any] = []
    seen: dict[int, int] = {}
    for each in queue:
        if type(each) in _ATOMS:
            marks.append((type(each), each))
        elif id(each) in seen:
            marks.append(seen[id(each)])
        elif (parts := _parts(each, running)) is None or len(queue) > _MAX_OBJECTS:
            return None
        else:
            seen[id(each)] = len(marks)
            marks.append((id(type(each)), len(parts) if parts else -id(each)))
            queue += parts
    return marks


def _parts(each: Any, running: Container[types.CodeType]) -> list[Any] | None:
    kind = type(each)
    if kind is types.FunctionType:
        # A function that the loop never calls cannot use what it holds, such as a clock.
        held = [each.__defaults__, each.__closure__] if each.__code__ in running else []
        return [id(each.__code__), *held, *vars(each).values()]
    if kind is types.BuiltinFunctionType:
        # Called from C, as by `map`, it would raise no event.
        return [each.__self__, each.__name__] if _is_pure(each) else None
    if issubclass(kind, type):
        return [*vars(each).values(), *each.__bases__] if _is_python_class(each) else []
    if kind.__name__ in _STATELESS:
        return []
    if all(base in _TRANSPARENT or _is_python_class(base) for base in kind.__mro__):
        return [*(dict.keys(each) if issubclass(kind, dict) else ()), *gc.get_referents(each)]
    return None


def _is_python_class(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    return kind.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE and file.endswith(".py")
