"""Describing a value in a way that can be compared with one from another process."""

from __future__ import annotations

import dataclasses
import enum
import inspect
import io
import re
import sys
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from hashlib import sha256
from itertools import islice
from types import SimpleNamespace
from typing import Any

from .terms import COLLECTIONS, NONE, UNSEEN, Term, is_project_file, scalar

MAX_YIELDED = 200

_MAX_DEPTH = 8
_OBJECT_DEPTH = 3
"""What a step into an object takes of that depth."""
_MAX_NODES = 3000
_MAX_CHARACTERS = 2000
_MAX_BITS = 1000
_ADDRESS = re.compile(r"(?<= )0x[0-9a-fA-F]{8,}|(?<= id=')\d+(?=')")


class Observer:
    """Looks at values as their users can or, if `raw`, at all their state without running code."""

    def __init__(self, root: str, *, raw: bool = False) -> None:
        self._root = root
        self._raw = raw
        self._nodes = 0

    def see(self, value: Any, depth: int = _MAX_DEPTH) -> Term:
        """The term of a value. What lies too deep or comes too late is `unseen`."""
        self._nodes += 1
        if depth < 0 or self._nodes > _MAX_NODES:
            return UNSEEN
        if value is None or isinstance(value, (enum.Enum, int, float, str, bytes, Decimal)):
            return self._scalar(value)
        if isinstance(value, dict):
            return self._mapping(value, depth)
        if isinstance(value, (*COLLECTIONS.values(), deque)):
            return self._collection(value, depth)
        if isinstance(value, (io.StringIO, io.BytesIO)) and not value.closed:
            return Term("object", type(value).__name__, (self._field("text", value.getvalue(), 1),))
        return self._other(value, depth)

    def _scalar(self, value: Any) -> Term:
        if value is None:
            return NONE
        if isinstance(value, enum.Enum):
            plain = [self.see(value.value)] if isinstance(value, (int, str)) else []
            return Term("member", f"{type(value).__name__}.{value.name}", tuple(plain))
        if isinstance(value, Decimal):
            return Term("text", f"Decimal('{value.normalize() + 0:f}')")
        if isinstance(value, str):
            return Term("str", self._text(str.__str__(value)))
        if isinstance(value, bytes):
            return Term("bytes", self._text(value.decode("latin-1")))
        if isinstance(value, float):
            return scalar(float(value))
        if value.bit_length() > _MAX_BITS:
            return Term("text", self._text(hex(value)))
        return scalar(value if isinstance(value, bool) else int(value))

    def _text(self, text: str) -> str:
        text = _ADDRESS.sub("0x...", text).replace(self._root, ".")
        if len(text) <= _MAX_CHARACTERS:
            return text
        digest = sha256(text.encode(errors="replace")).hexdigest()[:12]
        return f"{text[:_MAX_CHARACTERS]}... ({digest})"

    def _mapping(self, value: Mapping[Any, Any], depth: int) -> Term:
        if len(value) > _MAX_NODES:
            return Term("text", f"<{len(value)} entries>")
        keys = [(self.see(key, depth - 1), each) for key, each in list(value.items())]
        keys = keys if self._raw else sorted(keys, key=lambda entry: _order(entry[0]))
        pairs = (Term("pair", None, (key, self.see(each, depth - 1))) for key, each in keys)
        return Term("dict", None, tuple(pairs))

    def _collection(self, value: Any, depth: int) -> Term:
        if len(value) > _MAX_NODES:
            return Term("text", f"<{len(value)} items>")
        parts = [self.see(each, depth - 1) for each in list(value)]
        if isinstance(value, (set, frozenset)):
            return Term("set", None, tuple(sorted(parts, key=_order)))
        return Term("tuple" if isinstance(value, tuple) else "list", None, tuple(parts))

    def _other(self, value: Any, depth: int) -> Term:
        kind = type(value)
        if isinstance(value, (type, BaseException)):
            return Term("text", value.__name__ if isinstance(value, type) else f"{kind.__name__}()")
        if inspect.isroutine(value):
            return Term("text", "<function>")
        if isinstance(value, Iterator) and not isinstance(value, io.IOBase) and not self._raw:
            with suppress(Exception):
                items = list(islice(value, MAX_YIELDED))
                return Term("iterator", None, self._collection(items, depth).parts)
            return UNSEEN
        if self._is_ours(kind) or dataclasses.is_dataclass(kind) or kind is SimpleNamespace:
            return self._object(value, depth - _OBJECT_DEPTH)
        return self._shown(value)

    def _shown(self, value: Any) -> Term:
        try:
            return Term("text", self._text(repr(value)))
        except Exception:
            return UNSEEN

    def _is_ours(self, kind: type) -> bool:
        modules = (sys.modules.get(base.__module__) for base in kind.__mro__)
        return any(is_project_file(getattr(m, "__file__", None), self._root) for m in modules)

    def _object(self, value: Any, depth: int) -> Term:
        kind = type(value)
        if depth < 0:
            return UNSEEN
        fields = []
        for name in self._attribute_names(value):
            with suppress(Exception):
                fields.append(self._field(name, getattr(value, name), depth))
        if isinstance(value, Collection) and not self._raw:
            with suppress(Exception):
                items = dict(value) if isinstance(value, Mapping) else list(value)
                fields.append(self._field("contents", items, depth))
        if not fields and not self._raw and any("__repr__" in vars(b) for b in kind.__mro__[:-1]):
            return self._shown(value)
        return Term("object", kind.__name__, tuple(fields))

    def _attribute_names(self, value: Any) -> list[str]:
        names = set(getattr(value, "__dict__", ()))
        for base in type(value).__mro__[:-1]:
            for name, member in vars(base).items():
                is_computed = isinstance(member, (property, cached_property)) and not self._raw
                if is_computed or inspect.ismemberdescriptor(member):
                    names.add(name)
        return sorted(name for name in names if self._raw or not name.startswith("_"))

    def _field(self, name: str, value: Any, depth: int) -> Term:
        return Term("keyword", name, (self.see(value, depth),))


def _order(term: Term) -> tuple[float, str]:
    """Equal numbers sort alike, whatever their types."""
    return (term.atom, "") if term.kind in ("bool", "int", "float") else (0, repr(term))
