"""Following Python names through imports, wildcards and stubs, to their definitions."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from posixpath import dirname, join

import griffe

from atlas_verify.api_surface.python.classes import ASSIGNED, Lineage
from atlas_verify.api_surface.python.functions import function_symbol
from atlas_verify.api_surface.python.layout import SUFFIXES, Layout, stem_of
from atlas_verify.api_surface.python.reading import HERE, Reading, read
from atlas_verify.api_surface.sides import Side
from atlas_verify.api_surface.symbols import Kind, Symbol

_LITERALS = re.compile(r"""[-\d'"]|(True|False|None)$""")


class Modules:
    """The Python code of one side."""

    def __init__(self, side: Side) -> None:
        self.side = side
        self.layout = Layout(side)
        self.classes: dict[object, griffe.Class] = {}
        """Each class that was met, by the identity of its symbol."""
        self._following: set[tuple[str, str]] = set()

    @cached_property
    def library(self) -> list[str]:
        """The files that are library code."""
        return list(filter(self.layout.is_shipped, self.side.under("", SUFFIXES)))

    def reading(self, path: str) -> Reading | None:
        """A file, unless it is absent or does not parse."""
        return self.side.parse(path, read)

    def readings(self, path: str) -> list[tuple[str, Reading]]:
        """A module's source, and the stub beside it."""
        return [(each, found) for each in (path, f"{path}i") if (found := self.reading(each))]

    def member(self, path: str, name: str) -> Symbol | None:
        """What `from MODULE import name` gives."""
        if path in self.side.blobs and not self.reading(path):
            return Symbol(name, Kind.UNKNOWN, path)
        found = None
        if (path, name) not in self._following:
            self._following.add((path, name))
            found = self._bound(path, name)
            self._following.remove((path, name))
        inner = join(dirname(path), name)
        if found is None and "__init__." in path and self._is_module(inner):
            return Symbol(name, Kind.MODULE, self.layout.at(inner) or "")
        return found

    def resolve(self, path: str, target: str) -> Symbol | None:
        """What a dotted name means in a file. It is None only if it is surely missing."""
        first, *rest = target.split(".")
        if first == HERE:
            return self._attributes(Symbol("", Kind.MODULE, path), rest)
        if level := re.fullmatch(r"<(\d+)>", first):
            return self._descend("/".join(path.split("/")[: -int(level[1])]), rest)
        parts = [first, *rest]
        for length in range(1, len(parts) + 1):
            if module := self.layout.find(".".join(parts[:length]), path):
                return self._descend(stem_of(module), parts[length:])
        return Symbol(parts[-1], Kind.UNKNOWN, "")

    def defined(self, path: str, owner: griffe.Object, name: str) -> Symbol | None:
        """What a module or a class of a file binds to a name."""
        reading, member = self.reading(path), owner.members.get(name)
        assert reading is not None
        variants = reading.variants.get(f"{owner.path}.{name}")
        if isinstance(member, griffe.Alias):
            found = self.resolve(path, member.target_path)
            is_foreign = found and not found.path
            return (
                Symbol(name, Kind.UNKNOWN, path, member.alias_lineno or 1) if is_foreign else found
            )
        if isinstance(member, griffe.Class):
            members = lambda: Lineage(self, path, member).members()  # noqa: E731
            symbol = Symbol(name, Kind.CLASS, path, self.line_of(member), members=members)
            self.classes[symbol.identity] = member
            return symbol
        if variants and not (member and "property" in member.labels):
            return function_symbol(variants, path)
        return self._value(path, owner, member) if member else None

    def line_of(self, cls: griffe.Class) -> int:
        """The line of a class's name."""
        return (cls.decorators[-1].endlineno or 0) + 1 if cls.decorators else cls.lineno or 1

    def exports(self, path: str, met: Collection[str] = ()) -> set[str] | None:
        """A module's `__all__`, if it has one that can be read."""
        listed = next((r.module.exports for _, r in self.readings(path) if r.module.exports), None)
        if not listed or path in met:
            return None
        names = {each for each in listed if isinstance(each, str)}
        for each in listed:
            if isinstance(each, griffe.ExprName):
                source = self.resolve(path, each.canonical_path.removesuffix(".__all__"))
                if source and source.path and source.path != path:
                    names |= self.exports(source.path, {*met, path}) or set()
        return names

    def wildcard_sources(self, path: str) -> Iterator[Symbol]:
        """The modules from which a file imports `*`."""
        for _, reading in self.readings(path):
            yield from filter(None, (self.resolve(path, each) for each in reading.wildcards))

    def _bound(self, path: str, name: str) -> Symbol | None:
        readings = self.readings(path)
        found = [s for each, r in readings if (s := self.defined(each, r.module, name))]
        if found:
            # A stub tells more than an assignment or an import from compiled code does.
            return min(found, key=lambda each: each.kind in (Kind.VALUE, Kind.UNKNOWN))
        for source in self.wildcard_sources(path):
            listed = self.exports(source.path)
            is_offered = name in listed if listed else not name.startswith("_")
            if source.path and is_offered and (symbol := self.member(source.path, name)):
                return symbol
        is_lazy = any(name in reading.lazy.names for _, reading in readings)
        return Symbol(name, Kind.UNKNOWN, path) if is_lazy else None

    def _descend(self, stem: str, names: list[str]) -> Symbol | None:
        """Go down through packages for as long as the names are those of modules."""
        while names and self._is_module(join(stem, names[0])):
            stem, names = join(stem, names[0]), names[1:]
        module = Symbol(stem.rpartition("/")[2], Kind.MODULE, self.layout.at(stem) or "")
        found = self._attributes(module, names) if module.path or not names else None
        was_source = names and Layout(self.side.other).at(join(stem, names[0]))
        # A module that neither side has is compiled, or is written by the build.
        if found is None and len(names) > 1 and not was_source:
            return Symbol(names[-1], Kind.UNKNOWN, "")
        return found

    def _is_module(self, stem: str) -> bool:
        return bool(self.layout.at(stem)) or stem in self.side.folders

    def _attributes(self, symbol: Symbol, names: list[str]) -> Symbol | None:
        for name in names:
            if symbol.kind is not Kind.MODULE or not symbol.path:
                owner = self.classes.get(symbol.identity)
                inner = owner and name in owner.members and self._guarded(symbol.path, owner, name)
                symbol = inner or Symbol(name, Kind.UNKNOWN, "")
            elif found := self.member(symbol.path, name):
                symbol = found
            else:
                return None
        return symbol

    def _guarded(self, path: str, owner: griffe.Class, name: str) -> Symbol | None:
        key = (path, f"{owner.path}.{name}")
        if key in self._following:
            return None
        self._following.add(key)
        found = self.defined(path, owner, name)
        self._following.remove(key)
        return found

    def _value(self, path: str, owner: griffe.Object, member: griffe.Object) -> Symbol:
        symbol = Symbol(member.name, Kind.VALUE, path, member.lineno or 1)
        if "property" in member.labels:
            is_writable = member.labels & {"writable", "cached", "instance-attribute"}
            marks = frozenset({"writable"} if is_writable else ())
            return replace(symbol, kind=Kind.PROPERTY, marks=marks)
        value = getattr(member, "value", None)
        if owner.is_class and member.labels == {"instance-attribute"} and value is not None:
            return replace(symbol, doubt="it is only assigned in `__init__`")
        if isinstance(value, griffe.ExprName | griffe.ExprAttribute):
            found = self.resolve(path, value.canonical_path)
            if found and found.kind in (Kind.CLASS, Kind.FUNCTION):
                return found
        text = "" if value is None else str(value)
        marks = frozenset({ASSIGNED} if text else ())
        return replace(symbol, value=text if _LITERALS.match(text) else "", marks=marks)
