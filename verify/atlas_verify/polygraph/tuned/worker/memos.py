"""Which tests fill a `functools` cache of the project's, and which are served from it.

A test that is served never runs the cached function, so no probe marks it. Nor does a digest show
the entry, once the cache has been cleared or has dropped it.
"""

from __future__ import annotations

import functools
import sys
from typing import Any

from .imports import project_modules

_MEMO = type(functools.cache(len))


class Memos:
    """The cached functions and methods of the modules that are imported."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._modules = 0
        self._memos: dict[str, Any] = {}
        self._counts: dict[str, tuple[int, int]] = {}
        self.take()

    def take(self) -> tuple[list[str], list[str]]:
        """Names for the caches that were filled, and for those that were used, since last time."""
        if self._modules != len(sys.modules):
            self._modules = len(sys.modules)
            self._find()
        filled, used = [], []
        for name, memo in self._memos.items():
            hits, misses = self._counts.get(name, (0, 0))
            now = self._counts[name] = _MEMO.cache_info(memo)[:2]
            if now != (hits, misses):
                used.append(name)
            if now[1] not in (0, misses) or (now[1] and now[0] < hits):
                filled.append(name)
        return filled, used

    def _find(self) -> None:
        for namespace in project_modules(self._root).values():
            values = list(namespace.values())
            for kind in [each for each in values if issubclass(type(each), type)]:
                values += vars(kind).values()
            for each in values:
                inner = each.__func__ if type(each) in (staticmethod, classmethod) else each
                if type(inner) is _MEMO:
                    self._memos[f"cache {id(inner)}"] = inner
