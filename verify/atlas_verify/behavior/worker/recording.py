"""Keeping a sample of the calls that the tests make to the changed functions."""

from __future__ import annotations

import dataclasses
import enum
import inspect
import json
import os
import reprlib
import sys
from base64 import b64encode
from collections import Counter
from hashlib import sha256
from types import BuiltinFunctionType, FrameType, FunctionType
from typing import Any

from .pickling import Pickler, is_importable, sentinel_name
from .terms import COLLECTIONS, FROM_A_TEST, SCALARS, Term, call, is_project_file, name_of, scalar

_CALLS_PER_TEST = 12
_FIRST_CALLS = 24
_THINNING = 1.2
"""After the first calls of a function, the gaps between those that are kept grow by this much."""
_INSPECTED_CALLS = 5000
_MAX_SORTS = 150
"""Among so many calls of a function, each new combination of types is kept, up to so many."""
_MAX_ITEMS = 50
_MAX_CHARACTERS = 2000
_MAX_DEPTH = 4
_SHOWN_ATTRIBUTES = 4


class Recording:
    """The calls of one process."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._heard: Counter[tuple[Any, ...]] = Counter()
        self._next: dict[tuple[str, int], float] = {}
        self._candidates: Counter[tuple[str, int]] = Counter()
        self._sorts: dict[tuple[str, int], set[tuple[Any, ...]]] = {}
        self._calls: list[Any] = []
        self._pickles: dict[str, Any] = {}
        self._search_path: dict[str, None] = {}

    def hear(self, path: str, line: int, frame: FrameType, test: str | None) -> None:
        """Keep this call, if it is due or has other types than those before it."""
        self._heard[path, line] += 1
        is_due = self._is_due(path, line, test)
        if not is_due and self._heard[path, line] > _INSPECTED_CALLS:
            return
        names = inspect.getargs(frame.f_code)
        given = frame.f_locals
        values = {n: given[n] for n in (*names.args, names.varargs, names.varkw) if n in given}
        sorts, sort = (
            self._sorts.setdefault((path, line), set()),
            tuple(map(_sort, values.values())),
        )
        if not is_due and (sort in sorts or len(sorts) >= _MAX_SORTS):
            return
        sorts.add(sort)
        self._calls.append([path, line, self._keep(values)])
        # The file's own name tells where the root is, which differs from one copy to the next.
        root = frame.f_code.co_filename.removesuffix(f"/{path}")
        inside = (entry for entry in sys.path if is_project_file(f"{entry}/", root))
        self._search_path.update(dict.fromkeys(os.path.relpath(each, root) for each in inside))

    def write(self) -> None:
        """Leave the calls for Atlas."""
        kept = {"calls": self._calls, "pickles": self._pickles, "path": list(self._search_path)}
        with open(os.path.join(self._folder, f"calls-{os.getpid()}.json"), "w") as file:
            json.dump(kept, file)

    def _is_due(self, path: str, line: int, test: str | None) -> bool:
        """Whether a call is kept however like the earlier ones it is."""
        self._heard[path, line, test] += 1
        if self._heard[path, line, test] > _CALLS_PER_TEST:
            return False
        count = self._candidates[path, line] = self._candidates[path, line] + 1
        if count > _FIRST_CALLS and count < self._next[path, line]:
            return False
        self._next[path, line] = count * _THINNING
        return True

    def _keep(self, values: dict[str, Any]) -> dict[str, Term]:
        """The terms of the arguments, without those that cannot be pickled."""
        try:
            return self._keep_together(values)
        except Exception:
            return self._keep_together({n: v for n, v in values.items() if _can_pickle(v)})

    def _keep_together(self, values: dict[str, Any]) -> dict[str, Term]:
        """One pickle for all, so that objects which refer to each other still do."""
        held: list[Any] = []
        terms = {name: _term(value, held, _MAX_DEPTH) for name, value in values.items()}
        if not held:
            return terms
        pickler = Pickler()
        pickler.dump(held)
        key = sha256(pickler.buffer.getvalue()).hexdigest()[:16]
        self._pickles[key] = {
            "data": b64encode(pickler.buffer.getvalue()).decode(),
            "names": sorted(name_of(each).atom for each in pickler.named),
        }
        return {name: _keyed(term, key) for name, term in terms.items()}


def term_of(value: Any) -> Term:
    """What a value would be recorded as, but for where its objects are held."""
    return _term(value, [], _MAX_DEPTH)


def _sort(value: Any) -> tuple[int, bool]:
    return id(type(value)), type(value) in (*SCALARS, list, tuple, dict) and not value


def _can_pickle(value: Any) -> bool:
    try:
        Pickler().dump(value)
    except Exception:
        return False
    return True


def _term(value: Any, held: list[Any], depth: int) -> Term:
    """Plain data is spelled out, so that it can be varied and shrunk. The rest is held."""
    kind = type(value)
    if kind in SCALARS and sys.getsizeof(value) < _MAX_CHARACTERS:
        return scalar(value)
    if issubclass(kind, enum.Enum) and value.name in kind.__members__ and is_importable(kind):
        return Term("name", f"{name_of(kind).atom}.{value.name}")
    if issubclass(kind, (type, FunctionType, BuiltinFunctionType)) and is_importable(value):
        return name_of(value)
    if name := sentinel_name(value):
        return Term("name", name)
    if depth and (spelled := _spelled_out(value, held, depth - 1)):
        return spelled
    held.append(value)
    return Term("held", f"{len(held) - 1}:{_label(value)}")


def _spelled_out(value: Any, held: list[Any], depth: int) -> Term | None:
    kind = type(value)
    if kind in COLLECTIONS.values() and len(value) <= _MAX_ITEMS:
        items = sorted(value, key=_label) if kind in (set, frozenset) else value
        return Term(kind.__name__, None, tuple(_term(each, held, depth) for each in items))
    if kind is dict and len(value) <= _MAX_ITEMS:
        pairs = [tuple(_term(each, held, depth) for each in pair) for pair in value.items()]
        return Term("dict", None, tuple(Term("pair", None, pair) for pair in pairs))
    if _is_only_its_fields(value):
        fields = {name: _term(each, held, depth) for name, each in vars(value).items()}
        return call(name_of(kind), *(Term("keyword", n, (term,)) for n, term in fields.items()))
    return None


def _is_only_its_fields(value: Any) -> bool:
    kind = type(value)
    if not dataclasses.is_dataclass(kind) or hasattr(kind, "__post_init__"):
        return False
    fields = {field.name for field in dataclasses.fields(kind) if field.init}
    return is_importable(kind) and fields == set(getattr(value, "__dict__", [None]))


def _label(value: Any) -> str:
    """How a reader will know the object. None of the project's code runs for it."""
    kind = type(value)
    if kind is FunctionType:
        return f"<function {value.__name__}>"
    if kind in SCALARS or kind.__module__ in ("datetime", "decimal", "fractions", "pathlib"):
        return reprlib.repr(value)
    state = object.__getattribute__(value, "__dict__") if kind.__dictoffset__ else {}
    shown = [f" {n}={reprlib.repr(v)}" for n, v in state.items() if type(v) in SCALARS and v]
    return f"<{kind.__name__}{''.join(shown[:_SHOWN_ATTRIBUTES])}{FROM_A_TEST}"


def _keyed(term: Term, key: str) -> Term:
    if term.kind == "held":
        return Term("held", f"{key}:{term.atom}")
    return Term(term.kind, term.atom, tuple(_keyed(part, key) for part in term.parts))
