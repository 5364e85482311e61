"""Go's API: the capitalised names of each package that is not `main` or under `internal/`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from posixpath import dirname

from atlas_verify.api_surface.audience import is_sideline
from atlas_verify.api_surface.declared import anonymous, gathered, inheriting, once, signature_of
from atlas_verify.api_surface.outline import Declaration, altered, outline
from atlas_verify.api_surface.sides import Side
from atlas_verify.api_surface.symbols import REQUIRED, SEALED, Kind, Members, Pair, Symbol

_PRIVATE = re.compile(r"(^|/)(internal/|_)")
_PROGRAM = re.compile(rb"^package main\b", re.MULTILINE)


def may_hold_api(side: Side, path: str) -> bool:
    """Whether another module can import the package of a file."""
    return not (is_sideline(path) or _PRIVATE.search(path) or _PROGRAM.search(side.read(path)))


def pairs(old: Side, new: Side, changed: Sequence[str]) -> Iterator[Pair]:
    """Each changed package as a whole, so that a move between its files is no difference."""
    for folder in sorted({dirname(path) for path in altered(old, new, changed)}):
        before, after = _Package(old, folder).symbol(), _Package(new, folder).symbol()
        if before and any(each.public for each in before.members().named.values()):
            yield folder or before.name, before, after


class _Package:
    def __init__(self, side: Side, folder: str) -> None:
        self._side = side
        self._paths = [
            path
            for path in sorted(side.folders.get(folder, ()))
            if path.endswith(".go") and (may_hold_api(side, path) or side.audience.lists(path))
        ]
        files = [(path, file) for path in self._paths if (file := outline(side, path))]
        self._declared = [(path, each) for path, file in files for each in file.inner]
        self._named = gathered(
            named
            for path, each in self._declared
            if not each["owner"]
            for named in self._symbols(path, each)
        )

    def symbol(self) -> Symbol | None:
        if not self._paths:
            return None
        name = next((each["name"] for _, each in self._declared if each.role == "package"), "")
        is_whole = not any(path in self._side.unread for path in self._paths)
        members = Members(self._named)
        kind = Kind.MODULE if is_whole else Kind.UNKNOWN
        return Symbol(name, kind, self._paths[0], type=name, members=lambda: members)

    def _symbols(
        self, path: str, found: Declaration, generics: Sequence[str] = ()
    ) -> Iterator[tuple[str, Symbol]]:
        generics = [*generics, *found.all("generic"), *re.findall(r"\w+", found["owner"])[1:]]
        spell = partial(_spelled, generics=generics)
        is_admitted = not self._side.is_base or self._side.audience.admits(path, by_convention=True)
        for name in found.all("name") if found.role != "package" else ():
            public = name[0].isupper() and is_admitted
            symbol = Symbol(name, Kind.VALUE, path, found.line, public, type=spell(found["type"]))
            if found.role == "function":
                yield name, _function(symbol, found, generics)
            elif found.role == "type":
                yield name, self._type(symbol, found)
            elif found.role == "alias":
                members = once(partial(self._members_of, found["type"]))
                yield name, replace(symbol, kind=Kind.ALIAS, members=members)
            else:
                kind = Kind.UNKNOWN if "forwarded" in found.marks else Kind.VALUE
                yield name, replace(symbol, kind=kind, value=found["value"])

    def _type(self, symbol: Symbol, found: Declaration) -> Symbol:
        is_interface = "interface" in found.marks
        is_sealed = is_interface and any(
            not each["name"][0].isupper() for each in found.of("function")
        )
        return replace(
            symbol,
            kind=Kind.INTERFACE if is_interface else Kind.CLASS,
            marks=frozenset({SEALED} if is_sealed or not is_interface else ()),
            members=once(partial(self._members, symbol, found)),
        )

    def _members(self, owner: Symbol, found: Declaration) -> Members:
        inner = [(owner.path, each) for each in found.inner]
        methods = [
            (p, each) for p, each in self._declared if _base_name(each["owner"]) == owner.name
        ]
        generics = found.all("generic")
        own = gathered(
            named for p, each in inner + methods for named in self._symbols(p, each, generics)
        )
        if "interface" in found.marks:
            own = {name: replace(each, marks=frozenset({REQUIRED})) for name, each in own.items()}
        embedded = {}
        for each in found.of("field"):
            if not each["name"] and (name := _base_name(each["type"])):
                embedded[name] = self._named[name].members() if name in self._named else None
                if "struct" in found.marks:
                    field = name.rpartition(".")[2]
                    own[field] = Symbol(
                        field, Kind.VALUE, owner.path, each.line, field[0].isupper()
                    )
        return replace(inheriting(own, embedded), bases=frozenset())

    def _members_of(self, target: str) -> Members:
        found = self._named.get(_base_name(target))
        return found.members() if found else Members(doubt=lambda gone: "it is now an alias")


def _function(symbol: Symbol, found: Declaration, generics: Sequence[str]) -> Symbol:
    spell = partial(_spelled, generics=generics)
    results = [each for each in found.inner if "result" in each.marks]
    given = replace(found, inner=[each for each in found.inner if "result" not in each.marks])
    types = [each["type"] for each in results for _ in each.all("name") or "_"] or found.all("type")
    signature = replace(signature_of(given, spell), returns=spell(", ".join(types)) or "nothing")
    marks = frozenset({"bound to a pointer"} if found["owner"].startswith("*") else ())
    return replace(symbol, kind=Kind.FUNCTION, type="", signatures=(signature,), marks=marks)


def _spelled(type_text: str, generics: Sequence[str]) -> str:
    return anonymous(re.sub(r"interface ?\{\}", "any", type_text), generics)


def _base_name(type_text: str) -> str:
    """`Stack` for `*Stack[T]`."""
    return type_text.lstrip("*( ").partition("[")[0]
