"""Ruby's API: constants, and the methods that are not private, however many files open a class."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

from atlas_verify.api_surface.audience import is_sideline
from atlas_verify.api_surface.declared import inheriting, once
from atlas_verify.api_surface.outline import Declaration, altered, outline
from atlas_verify.api_surface.ruby.table import STATIC, Table, is_understood
from atlas_verify.api_surface.sides import Side
from atlas_verify.api_surface.symbols import Kind, Members, Pair, Symbol

_NO_LIBRARY = re.compile(r"(^|/)(bin|exe|config|db|features)/|(^|/)extconf\.rb$")
_LIBRARY_FOLDERS = re.compile(r"(^|(?<=/))lib/.*/")
_DYNAMIC = re.compile(rb"\b(define_(singleton_)?method|(class|module)_eval)\b")


def may_hold_api(side: Side, path: str) -> bool:
    """Below `lib/`, a folder's name is that of a module, and says nothing of its purpose."""
    outer = _LIBRARY_FOLDERS.sub("lib/", path)
    return not (is_sideline(outer) or _NO_LIBRARY.search(outer) or "/internal/" in path)


def pairs(old: Side, new: Side, changed: Sequence[str]) -> Iterator[Pair]:
    """Each class or module that a changed file opens, where it says something else now."""
    before, after = _Program(old), _Program(new)
    for path in altered(old, new, changed):
        if path in new.unread or not old.audience.admits(path, by_convention=True):
            continue
        now = after.openings(path)
        for name, bodies in before.openings(path).items():
            if _own(bodies) == _own(now.get(name, [])) or before.is_hidden(name, path):
                continue
            outer = name.rpartition(".")[0]
            if (symbol := before.scope(name)) and (not outer or after.scope(outer)):
                yield name, symbol, after.scope(name)


def _own(bodies: list[Declaration]) -> list[Declaration]:
    return [replace(b, inner=[each for each in b.inner if each.role != "scope"]) for b in bodies]


class _Program:
    def __init__(self, side: Side) -> None:
        self._side = side
        self._scopes: dict[str, Symbol | None] = {}

    def openings(self, path: str) -> dict[str, list[Declaration]]:
        """The bodies of a file's classes and modules, by their full names."""
        found: dict[str, list[Declaration]] = {}
        pending = [("", outline(self._side, path) or Declaration())]
        for name, body in pending:
            found.setdefault(name, []).append(body)
            pending += [(_within(name, each["name"]), each) for each in body.of("scope")]
        return found

    def is_hidden(self, name: str, path: str) -> bool:
        """Whether a scope, or one around it, is marked as no API."""
        openings, parts = self.openings(path), name.split(".")
        return any(
            "hidden" in body.marks
            or part in _private_constants(openings.get(".".join(parts[:depth]), []))
            for depth, part in enumerate(parts)
            for body in openings.get(".".join(parts[: depth + 1]), [])
        )

    def scope(self, name: str) -> Symbol | None:
        """A class or module, with all that any file adds to it."""
        if name not in self._scopes:
            self._scopes[name] = self._find(name)
        return self._scopes[name]

    def _find(self, name: str) -> Symbol | None:
        outer, _, last = name.rpartition(".")
        word = re.escape(os.fsencode(last))
        opens = re.compile(
            rb"(class|module)\s+[\w:]*\b%s\b|\b%s\s*=" % (word, word) if last else rb"\ndef |\A"
        )
        paths = [path for path in self._library if opens.search(self._side.read(path))]
        bodies = [(path, body) for path in paths for body in self.openings(path).get(name, ())]
        if any(path in self._side.unread and self._side.differs(path) for path in paths):
            return Symbol(last, Kind.UNKNOWN, paths[0])
        if bodies:
            path, first = bodies[0]
            members = once(partial(self._members, name, bodies))
            return Symbol(last, Kind.CLASS, path, first.line, members=members)
        for path in paths:
            for body in self.openings(path).get(outer, ()):
                if any(each["name"] == last for each in body.of("constant")):
                    return Symbol(last, Kind.UNKNOWN, path)
        return None

    def _members(self, name: str, bodies: list[tuple[str, Declaration]]) -> Members:
        table = Table()
        for path, body in bodies:
            table.read(path, body, "")
        bases = {}
        for written, prefix in table.ancestors:
            base = self._resolve(name, written)
            members = base.members() if base and base.kind is Kind.CLASS else None
            bases[written.rpartition("::")[2]] = members and _prefixed(members, prefix)
        merged = inheriting(table.named, bases)
        sources = [self._side.read(path) for path, _ in bodies]

        def doubt(gone: Symbol) -> str:
            if gone.name[0].isupper() and self.scope(_within(name, gone.name)):
                return "it is now a class or a module"
            if "method_missing" in merged.named and gone.kind is Kind.FUNCTION:
                return "`method_missing` may still serve it"
            if _may_be_made(gone.name, [body for _, body in bodies], sources):
                return "it may be defined as the class is loaded"
            return merged.doubt(gone)

        return replace(merged, doubt=doubt)

    def _resolve(self, scope: str, written: str) -> Symbol | None:
        parts = scope.split(".")
        names = (_within(".".join(parts[:n]), written) for n in range(len(parts), -1, -1))
        return next(filter(None, (self.scope(each) for each in names if each != scope)), None)

    @cached_property
    def _library(self) -> list[str]:
        side = self._side
        files = sorted(side.under("", (".rb",)))
        return [path for path in files if may_hold_api(side, path) or side.audience.lists(path)]


def _may_be_made(name: str, bodies: list[Declaration], sources: list[bytes]) -> bool:
    """Whether a name is handed to a macro such as `delegate`, or listed where code writes code."""
    word = name.removeprefix(STATIC).rstrip("=")
    bodies = bodies + [each for body in bodies for each in body.of("singleton")]
    calls = (each for body in bodies for each in body.of("call") if not is_understood(each))
    listed = re.compile(rb"(%%[wi].[^\n]*\b|[:'\"])%s(?!\w)" % re.escape(word.encode()))
    return any(re.search(rf"\b{re.escape(word)}(?!\w)", call.text) for call in calls) or any(
        _DYNAMIC.search(source) and listed.search(source) for source in sources
    )


def _prefixed(members: Members, prefix: str) -> Members:
    return replace(members, named={prefix + name: each for name, each in members.named.items()})


def _private_constants(bodies: list[Declaration]) -> list[str]:
    calls = (
        each for body in bodies for each in body.of("call") if each["name"] == "private_constant"
    )
    return [name.lstrip(":") for call in calls for name in call.all("argument")]


def _within(scope: str, written: str) -> str:
    name = written.replace("::", ".")
    return name[1:] if name.startswith(".") else f"{scope}.{name}".lstrip(".")
