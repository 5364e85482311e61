"""Which of a Python module's names are meant for users."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial

import griffe

from atlas_verify.api_surface.python.modules import Modules
from atlas_verify.api_surface.symbols import Kind, Members, Symbol

_PLUMBING = re.compile(r"(\w+\.)*(TypeVar|ParamSpec|TypeVarTuple|get_?[lL]ogger)\(")


def module_symbol(modules: Modules, path: str, names: Collection[str]) -> Symbol:
    """A module, with those of its members that have one of the names."""
    name = modules.layout.name(path)
    if not modules.reading(path):
        return Symbol(name, Kind.UNKNOWN, path)
    is_shim = name.endswith("compat") and not modules.exports(path)
    doubt = (
        "it is a compatibility module" if is_shim and not modules.side.audience.lists(path) else ""
    )
    return Symbol(
        name, Kind.MODULE, path, doubt=doubt, members=partial(_members, modules, path, names)
    )


def all_names(modules: Modules, path: str, met: Collection[str] = ()) -> set[str]:
    """Every name that a module binds or offers, also through wildcards."""
    names = {name for _, reading in modules.readings(path) for name in reading.shapes}
    for source in modules.wildcard_sources(path):
        if source.path and source.path not in met:
            names |= all_names(modules, source.path, {*met, path})
    return names


def _members(modules: Modules, path: str, names: Collection[str]) -> Members:
    exports, named = modules.exports(path), {}
    for name in sorted(filter(str.isidentifier, names)):
        is_listed = bool(exports and name in exports)
        # What the base offers is compared with whatever can still be imported.
        doubt = "" if is_listed else _exposure(modules, path, name, exports)
        if modules.side.is_base and doubt is None:
            continue
        symbol = modules.member(path, name)
        if symbol is None and is_listed and _doubt(modules, path, name):
            symbol = Symbol(name, Kind.UNKNOWN, path)
        if symbol and modules.side.is_base:
            named[name] = replace(symbol, doubt=doubt or symbol.doubt)
        elif symbol and not _is_only_for_types(modules, path, name):
            is_public = doubt is not None or not exports
            named[name] = replace(symbol, public=is_public, doubt="it can still be imported")
    return Members(named, doubt=lambda gone: _doubt(modules, path, gone.name))


def _exposure(modules: Modules, path: str, name: str, exports: set[str] | None) -> str | None:
    """None for a private name. For any other, the reason why it may be private, if any."""
    if exports or (name.startswith("_") and name != "__version__"):
        return None
    imported = False
    for each, reading in modules.readings(path):
        member = reading.module.members.get(name)
        if name in reading.lazy.names or (not member and name in reading.shapes):
            return ""
        if isinstance(member, griffe.Alias):
            if (doubt := _import_exposure(modules, each, member)) is not None:
                return doubt
            imported = True
            continue
        if member and (not member.runtime or _PLUMBING.match(str(getattr(member, "value", "")))):
            return None
        if member:
            is_plain = isinstance(member, griffe.Attribute) and name.islower()
            is_variable = is_plain and not isinstance(
                getattr(member, "value", None), griffe.ExprName
            )
            return (
                "it is a variable that no `__all__` lists"
                if is_variable and _reads(modules, each, name)
                else ""
            )
    is_starred = not imported and "__init__." in path and name in all_names(modules, path)
    return "" if is_starred else None


def _import_exposure(modules: Modules, path: str, alias: griffe.Alias) -> str | None:
    """An import is a re-export if it says `as` its own name, or is a package's own."""
    if re.search(rf"\b({alias.name})\s+as\s+\1\b".encode(), modules.side.read(path)):
        return ""
    is_facade = "__init__." in path or modules.side.audience.lists(path)
    if not is_facade or not alias.runtime:
        return None
    found = modules.resolve(path, alias.target_path)
    if not found or not found.path or found.kind is Kind.MODULE:
        return None
    return "it may be imported only to be used" if _reads(modules, path, alias.name) else ""


def _reads(modules: Modules, path: str, name: str) -> bool:
    reading = modules.reading(path)
    return bool(reading and reading.uses(name))


def _is_only_for_types(modules: Modules, path: str, name: str) -> bool:
    """Whether a definition has given way to an import under `if TYPE_CHECKING`."""
    reading, before = modules.reading(path), Modules(modules.side.other).reading(path)
    if not reading or not before or "__getattr__" in reading.module.members:
        return False
    old, new = before.module.members.get(name), reading.module.members.get(name)
    return bool(
        old and not old.is_alias and old.runtime and new and new.is_alias and not new.runtime
    )


def _doubt(modules: Modules, path: str, name: str) -> str:
    """Why a module may have a name that none of its statements binds."""
    for _, reading in modules.readings(path):
        is_spelled = re.search(rf"""['"]{name}['"]""".encode(), modules.side.read(path))
        is_tabled = is_spelled and "__getattr__" in reading.module.members
        if reading.lazy.is_open or is_tabled:
            return "the module makes names as it runs"
    if any(not modules.reading(source.path) for source in modules.wildcard_sources(path)):
        return "a wildcard import may still bring it"
    return ""
