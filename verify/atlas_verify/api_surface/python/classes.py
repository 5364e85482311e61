"""What a Python class holds, with all that it inherits."""

import importlib
from dataclasses import replace
from typing import TYPE_CHECKING

import griffe

from atlas_verify.api_surface.python.functions import is_record, record_signature
from atlas_verify.api_surface.python.reading import HERE
from atlas_verify.api_surface.symbols import Kind, Members, Signature, Symbol

if TYPE_CHECKING:
    from atlas_verify.api_surface.python.modules import Modules

ASSIGNED = "assigned"
"""The mark of an attribute with a value, which may override that of a base."""

# The only modules that are imported to see what their classes hold.
_INSPECTED = ("builtins", "abc", "collections", "collections.abc", "enum", "io", "typing")
_MACHINERY = {
    *("__slots__", "__del__", "__getattr__", "__getstate__", "__setstate__", "__post_init__"),
    *("__set_name__", "__class_getitem__", "__copy__", "__deepcopy__", "__nonzero__"),
    *("__unicode__", "__bool__", *dir(object)),
} - {"__init__"}
_PLAIN_BASES = {"object", "Generic", "Protocol", "ABC"}


class Lineage:
    """A class and its ancestors, the nearest first."""

    def __init__(self, modules: "Modules", path: str, cls: griffe.Class) -> None:
        self._modules = modules
        self._own: list[tuple[str, griffe.Class]] = []
        self._standard: list[type] = []
        self._foreign: list[str] = []
        self._add(path, cls, ())

    def members(self) -> Members:
        """Its attributes, its constructor and its bases."""
        named: dict[str, Symbol] = {}
        for path, cls in reversed(self._own):
            named |= self._declared(path, cls, named)
        if "__init__" not in named and "__new__" in named:
            named["__init__"] = replace(named["__new__"], public=True)
        elif "__init__" not in named and not self._foreign and not self._standard_bases():
            named["__init__"] = self._constructor(*self._own[0], Signature())
        bases = {cls.name for _, cls in self._own[1:]} | self._standard_bases()
        bases |= {name.rpartition(".")[2] for name in self._foreign}
        return Members(named, frozenset(b for b in bases if not b.startswith("_")), self._doubt)

    def _add(self, path: str, cls: griffe.Class, heirs: tuple[griffe.Class, ...]) -> None:
        # As in Python's own order, a base that is shared comes after all of its heirs.
        self._own = [each for each in self._own if each[1] is not cls] + [(path, cls)]
        for base in cls.bases:
            target = base if isinstance(base, str) else base.canonical_path
            found = self._modules.resolve(path, target if "." in target else f"{HERE}.{target}")
            parent = found and self._modules.classes.get(found.identity)
            if found and parent and not any(parent is each for each in (*heirs, cls)):
                self._add(found.path, parent, (*heirs, cls))
            elif standard := _standard_class(target):
                self._standard.append(standard)
            else:
                self._foreign.append(target)

    def _declared(
        self, path: str, cls: griffe.Class, inherited: dict[str, Symbol]
    ) -> dict[str, Symbol]:
        named = {}
        for name in dict.fromkeys([*cls.members, *cls.overloads]):
            symbol = self._modules.defined(path, cls, name)
            if symbol and not (symbol.doubt and symbol.kind is Kind.VALUE and name in inherited):
                is_special = name.endswith("__") and symbol.kind is Kind.FUNCTION
                public = (is_special and name not in _MACHINERY) or not name.startswith("_")
                named[name] = replace(symbol, public=public, owner=cls.name)
        if is_record(cls) and "__init__" not in named:
            ancestors = Lineage(self._modules, path, cls)._own
            records = [each for _, each in reversed(ancestors) if is_record(each)]
            named["__init__"] = self._constructor(path, cls, record_signature(records))
        return named

    def _constructor(self, path: str, cls: griffe.Class, signature: Signature) -> Symbol:
        line = self._modules.line_of(cls)
        return Symbol("__init__", Kind.FUNCTION, path, line, signatures=(signature,))

    def _standard_bases(self) -> set[str]:
        return {each.__name__ for base in self._standard for each in base.__mro__} - _PLAIN_BASES

    def _doubt(self, gone: Symbol) -> str:
        if any(
            hasattr(base, gone.name) for base in self._standard if base.__name__ not in _PLAIN_BASES
        ):
            return "the standard library's is still inherited"
        if any("__getattr__" in cls.members for _, cls in self._own):
            return "`__getattr__` may still serve it"
        if self._foreign and (gone.kind is not Kind.VALUE or ASSIGNED in gone.marks):
            return f"`{self._foreign[0].rpartition('.')[2]}` may still provide it"
        return ""


def _standard_class(target: str) -> type | None:
    module, _, name = target.replace("typing_extensions", "typing").rpartition(".")
    if (module or "builtins") not in _INSPECTED:
        return None
    found = getattr(importlib.import_module(module or "builtins"), name, None)
    found = {"NamedTuple": tuple, "TypedDict": dict}.get(name) or getattr(
        found, "__origin__", found
    )
    return found if isinstance(found, type) else None
