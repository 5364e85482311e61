"""Java's API: the public and protected members of public types, in packages that are exported."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from posixpath import basename, dirname

from atlas_verify.api_surface.audience import is_sideline
from atlas_verify.api_surface.declared import anonymous, gathered, inheriting, once, signature_of
from atlas_verify.api_surface.outline import Declaration, altered, outline
from atlas_verify.api_surface.sides import Side
from atlas_verify.api_surface.symbols import (
    REQUIRED,
    SEALED,
    Kind,
    Members,
    Pair,
    Signature,
    Symbol,
)

_PRIVATE = re.compile(r"(^|/)(internal|impl)/|-info\.java$")
# The folders of a package, as in `com/example/tools`, say nothing of what the code is for.
_PACKAGE_FOLDERS = re.compile(r"(^|(?<=/))(java|com|org|net|io)/.*/")
_UNPUBLISHED = re.compile(
    rb"<maven\.deploy\.skip>\s*true|maven-deploy-plugin<(?:(?!</plugin>).)*<skip>true", re.DOTALL
)
_OF_EVERY_OBJECT = {"toString", "equals", "hashCode"}
_CONSTRUCTOR = "constructor"


def may_hold_api(side: Side, path: str) -> bool:
    """Whether a file is published, and in a package that its module exports."""
    if _PRIVATE.search(path) or is_sideline(_PACKAGE_FOLDERS.sub("", path)):
        return False
    if (build := side.nearest(path, "pom.xml")) and _UNPUBLISHED.search(side.read(build)):
        return False
    if module := side.nearest(path, "module-info.java"):
        package = dirname(path).removeprefix(dirname(module)).strip("/").replace("/", ".")
        return bool(re.search(rf"exports\s+{re.escape(package)}\s*;".encode(), side.read(module)))
    return True


def pairs(old: Side, new: Side, changed: Sequence[str]) -> Iterator[Pair]:
    """The types of the changed files, and the public heirs of those that are not public."""
    paths = altered(old, new, changed)
    before, after = _Types(old), _Types(new)
    paths += [heir for path in paths for heir in before.heirs(path) if heir not in paths]
    moved = {name: symbol for path in paths for name, symbol in after.of(path).items()}
    for path in paths:
        if old.audience.admits(path, by_convention=True) and path not in new.unread:
            for name, symbol in before.of(path).items():
                if symbol.public:
                    yield name, symbol, after.of(path).get(name) or moved.get(name)


class _Types:
    def __init__(self, side: Side) -> None:
        self._side = side
        self._files: dict[str, dict[str, Symbol]] = {}

    def of(self, path: str) -> dict[str, Symbol]:
        """The top-level types of a file, by their full names."""
        if path not in self._files:
            file = outline(self._side, path) or Declaration()
            prefix = "".join(f"{each['name']}." for each in file.of("package"))
            types = file.of("class")
            self._files[path] = {prefix + t["name"]: self._type(path, t, (file,)) for t in types}
        return self._files[path]

    def heirs(self, path: str) -> list[str]:
        """The files that may show the members of a package-private type."""
        hidden = [each.name for each in self.of(path).values() if not each.public]
        beside = [
            each for each in self._side.folders.get(dirname(path), ()) if each.endswith(".java")
        ]
        return [p for p in beside if any(self._side.mentions(p, f"extends {n}") for n in hidden)]

    def _type(self, path: str, found: Declaration, outer: tuple[Declaration, ...]) -> Symbol:
        words = _words(found)
        can_build = not found.of("constructor") or any(
            _words(each) & {"public", "protected"} for each in found.of("constructor")
        )
        is_open = can_build and not words & {"final", "sealed"}
        marks = {"extensible" if is_open else SEALED} | words & {"protected"}
        marks |= words & {"abstract"} if can_build else set()
        kind = Kind.INTERFACE if "interface" in words else Kind.CLASS
        members = once(partial(self._members, path, (*outer, found), is_open=is_open))
        public = _is_visible(found, outer[-1], is_open=True)
        return Symbol(
            found["name"], kind, path, found.line, public, marks=frozenset(marks), members=members
        )

    def _members(self, path: str, scopes: tuple[Declaration, ...], *, is_open: bool) -> Members:
        owner = scopes[-1]
        own = [(each["name"], self._type(path, each, scopes)) for each in owner.of("class")]
        for found in owner.of("function", "constructor", "field"):
            own += _members_of(path, found, scopes, is_open=is_open)
        own += _implied(path, owner)
        bases = {_simple(each): self._find(path, each, scopes) for each in owner.all("base")}
        inherited = {
            name: _inheritable(base.members()) if base else None for name, base in bases.items()
        }
        members = inheriting(gathered(own), inherited, overloads=True)
        hidden = {name for name, base in bases.items() if base and not base.public}
        # Without `@Override`, a method is taken to be the type's own.
        return Members(members.named, members.bases - hidden)

    def _find(self, path: str, written: str, scopes: tuple[Declaration, ...]) -> Symbol | None:
        name = _simple(written)
        for depth in range(len(scopes) - 1, 0, -1):
            for each in scopes[depth - 1].of("class"):
                if each["name"] == name and not any(each is scope for scope in scopes):
                    return self._type(path, each, scopes[:depth])
        imported = [each["name"] for each in scopes[0].of("import")]
        packages = [each["name"] for each in scopes[0].of("package")]
        wanted = [each for each in imported if each.endswith(f".{name}")] or [
            *(f"{package}.{name}" for package in packages + imported),
            written.partition("<")[0],
        ]
        files = (self.of(each) for each in self._by_name.get(f"{name}.java", ()))
        return next((file[each] for file in files for each in wanted if each in file), None)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._side.under("", (".java",)):
            paths[basename(path)].append(path)
        return paths


def _members_of(
    path: str, found: Declaration, scopes: tuple[Declaration, ...], *, is_open: bool
) -> Iterator[tuple[str, Symbol]]:
    owner, words = scopes[-1], _words(found)
    generics = [name for each in (*scopes, found) for name in each.all("generic")]
    spell = partial(_spelled, generics=generics)
    public = _is_visible(found, owner, is_open=is_open)
    marks = words & {"static", "protected"}
    if found.role == "field":
        for name in found.all("name"):
            kept = frozenset(marks | words & {"final"})
            yield (
                name,
                Symbol(
                    name,
                    Kind.VALUE,
                    path,
                    found.line,
                    public,
                    type=spell(found["type"]),
                    marks=kept,
                ),
            )
        return
    if is_open and "static" not in words:
        marks |= words & {"final"}
    is_override = "override" in words or found["name"] in _OF_EVERY_OBJECT
    is_abstract = "abstract" in words or ("interface" in owner.marks and "concrete" not in words)
    if is_abstract and not is_override:
        marks.add(REQUIRED)
    name = _CONSTRUCTOR if found.role == "constructor" else found["name"]
    doubt = "it overrides an inherited method" if is_override else ""
    signatures = (_signature(found, generics),)
    yield (
        name,
        Symbol(
            name, Kind.FUNCTION, path, found.line, public, doubt, signatures, marks=frozenset(marks)
        ),
    )


def _signature(found: Declaration, generics: Sequence[str]) -> Signature:
    signature = signature_of(found, partial(_spelled, generics=generics))
    parameters = (
        replace(each, type=each.type + ("[]" if "rest" in given.marks else given["dimensions"]))
        for each, given in zip(signature.parameters, found.of("parameter"), strict=True)
    )
    return replace(signature, parameters=tuple(parameters))


def _implied(path: str, owner: Declaration) -> Iterator[tuple[str, Symbol]]:
    """The constructor that a class is given, and a record's accessors."""
    function = Symbol(_CONSTRUCTOR, Kind.FUNCTION, path, owner.line)
    signature = _signature(owner, owner.all("generic"))
    is_given = "record" in owner.marks or not owner.of("constructor")
    if is_given and not owner.marks & {"interface", "enum"}:
        yield _CONSTRUCTOR, replace(function, signatures=(signature,))
    for each in signature.parameters:
        yield each.name, replace(function, name=each.name, signatures=(Signature((), each.type),))


def _inheritable(members: Members) -> Members:
    named = {
        name: replace(each, marks=each.marks - {REQUIRED})
        for name, each in members.named.items()
        if name != _CONSTRUCTOR
    }
    return replace(members, named=named)


def _is_visible(found: Declaration, owner: Declaration, *, is_open: bool) -> bool:
    words = _words(found)
    is_implied = "interface" in owner.marks and "private" not in words
    return is_implied or "public" in words or ("protected" in words and is_open)


def _words(found: Declaration) -> set[str]:
    return found.marks | set(found.all("modifier"))


def _spelled(type_text: str, generics: Sequence[str]) -> str:
    return anonymous(re.sub(r"\w+ ?\. ?", "", type_text), generics)


def _simple(written: str) -> str:
    return written.partition("<")[0].rpartition(".")[2].strip()
