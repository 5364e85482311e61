"""The modules of a Rust crate, and what each name in them leads to."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from posixpath import dirname, join, normpath
from typing import NamedTuple

from atlas_verify.api_surface.outline import Declaration, outline, outline_of_fragment
from atlas_verify.api_surface.sides import Side

_USE_TOKENS = re.compile(r"(?:r#)?\w+|[{},*]")
_PATH_ATTRIBUTE = re.compile(r'#\[path\s*=\s*"([^"]+)"')
_MAX_DEPTH = 30


class Import(NamedTuple):
    """One leaf of a `use`. The name of a glob is `*`."""

    name: str
    path: tuple[str, ...]
    declaration: Declaration


@dataclass(eq=False)
class Module:
    """A module, be it a file or a block."""

    path: str
    parent: "Module | None"
    is_read: bool = True
    items: dict[str, list["Item"]] = field(default_factory=lambda: defaultdict(list))
    imports: list[Import] = field(default_factory=list)
    invocations: list[str] = field(default_factory=list)
    """The text of each call of a macro, which may define anything that it names."""


@dataclass(frozen=True, eq=False)
class Item:
    """A declaration in its module. One with no role is of another crate, or made by a macro."""

    home: Module
    declaration: Declaration
    module: Module | None = None
    """What it holds, if it is a module."""


class Crate:
    """A library, read from its root file."""

    def __init__(self, side: Side, root: str) -> None:
        self._side = side
        self.impls: list[Item] = []
        self.macros: list[Item] = []
        self._following: set[tuple[Module, str]] = set()
        self.root = self._file(root, dirname(root), None, 0)

    def lookup(self, module: Module, name: str, *, public: bool = False) -> list[Item]:
        """What a name means in a module, or with `public` what it means to other crates."""
        if (module, name) in self._following:
            return []
        self._following.add((module, name))
        visible = [each for each in module.imports if not public or is_public(each.declaration)]
        found = [
            each for each in module.items.get(name, ()) if not public or is_public(each.declaration)
        ]
        for each in visible:
            if each.name == name:
                found += self.resolve(module, each.path, each.declaration)
        for source in () if found else self._globbed(module, visible):
            found += self.lookup(source, name, public=public)
        self._following.remove((module, name))
        return found

    def names(self, module: Module, met: tuple[Module, ...] = ()) -> set[str]:
        """Each name that a module declares or re-exports."""
        visible = [each for each in module.imports if is_public(each.declaration)]
        names = {*module.items, *(each.name for each in visible)} - {"*", "_"}
        for source in self._globbed(module, visible):
            names |= set() if source in met else self.names(source, (*met, module))
        return names

    def may_hide(self, module: Module, name: str, met: tuple[Module, ...] = ()) -> bool:
        """Whether a macro, an unread file or a glob of another crate may supply a name."""
        if not module.is_read or any(
            re.search(rf"\b{re.escape(name)}\b", t) for t in module.invocations
        ):
            return True
        globs = [
            each for each in module.imports if each.name == "*" and is_public(each.declaration)
        ]
        sources = [item.module for each in globs for item in self.resolve(module, each.path)]
        return any(
            not s or (s not in met and self.may_hide(s, name, (*met, module))) for s in sources
        )

    def resolve(
        self, start: Module, path: tuple[str, ...], use: Declaration | None = None
    ) -> list[Item]:
        """What a path means in a module."""
        unknown = [Item(start, Declaration(line=use.line if use else 1))]
        found = [Item(start, Declaration(), start)]
        for place, name in enumerate(path):
            module = next((each.module for each in found if each.module), None)
            if module is None:
                return unknown
            if name in ("crate", "self", "super"):
                target = {"crate": self.root, "self": module, "super": module.parent}[name]
                found = [Item(start, Declaration(), target)]
            elif (
                place == 0 and any(each.module for each in module.items.get(name, ())) and path[1:]
            ):
                found = module.items[name]
            elif not (found := self.lookup(module, name)):
                return unknown if place == 0 or self._is_made(module, name) else []
        return found

    def _is_made(self, module: Module, name: str) -> bool:
        is_macro = any(each.declaration["name"] == name for each in self.macros)
        return is_macro or bool(module.invocations) or self.may_hide(module, name)

    def _globbed(self, module: Module, imports: list[Import]) -> list[Module]:
        if (module, "*") in self._following:
            return []
        self._following.add((module, "*"))
        found = [
            item for each in imports if each.name == "*" for item in self.resolve(module, each.path)
        ]
        self._following.remove((module, "*"))
        return [each.module for each in found if each.module]

    def _file(self, path: str, folder: str, parent: Module | None, depth: int) -> Module:
        file = outline(self._side, path) if depth < _MAX_DEPTH else None
        module = Module(path, parent, is_read=file is not None)
        self._fill(module, file or Declaration(), folder, depth)
        return module

    def _fill(self, module: Module, body: Declaration, folder: str, depth: int) -> None:
        for each in body.inner:
            if any(re.match(r"#\[cfg\((all\()?test\b", text) for text in each.all("attribute")):
                continue
            if each.role == "use":
                module.imports += [Import(*leaf, each) for leaf in _leaves(each["tree"])]
            elif each.role == "invocation":
                module.invocations.append(each.text)
                # Many macros only pass on the items that they are given, as `cfg_rt! { … }` does.
                if inner := outline_of_fragment(each["tokens"][1:-1], module.path, each.line):
                    self._fill(module, _as_expanded(inner, each), folder, depth)
            elif each.role in ("impl", "macro"):
                (self.impls if each.role == "impl" else self.macros).append(Item(module, each))
            else:
                held = (
                    self._module(module, each, folder, depth + 1) if each.role == "module" else None
                )
                module.items[each["name"]].append(Item(module, each, held))

    def _module(self, parent: Module, found: Declaration, folder: str, depth: int) -> Module:
        inner = join(folder, found["name"].removeprefix("r#"))
        if "inline" in found.marks:
            self._fill(module := Module(parent.path, parent), found, inner, depth)
            return module
        if given := _PATH_ATTRIBUTE.search("".join(found.all("attribute"))):
            path = normpath(join(dirname(parent.path), given[1]))
            return self._file(path if path.endswith(".rs") else "", dirname(path), parent, depth)
        path = f"{inner}.rs" if f"{inner}.rs" in self._side.blobs else f"{inner}/mod.rs"
        return self._file(path, inner, parent, depth)


def is_public(found: Declaration) -> bool:
    """Whether it is `pub`, and not `#[doc(hidden)]`."""
    return "pub" in found.marks and "hidden" not in found.marks


def _as_expanded(given: Declaration, invocation: Declaration) -> Declaration:
    """A macro that is no `cfg_…` may alter the types that it is given, so only their names hold."""
    if invocation.text.startswith("cfg_"):
        return given
    types = ("struct", "enum")
    inner = [replace(e, role="made", inner=[]) if e.role in types else e for e in given.inner]
    return replace(given, inner=inner)


def _leaves(tree: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The names that a `use` binds, each with its path."""
    prefixes: list[tuple[str, ...]] = [()]
    words: list[str] = []
    for token in [*_USE_TOKENS.findall(re.sub(r"//.*", "", tree)), ","]:
        if token == "{":
            prefixes.append((*prefixes[-1], *words))
        elif token not in ",}":
            words.append(token)
            continue
        elif words:
            path = (*prefixes[-1], *(words[:-2] if "as" in words else words))
            path = path[:-1] if path[1:] and path[-1] in ("self", "*") else path
            yield (path[-1] if words == ["self"] else words[-1]), path
        words = []
        if token == "}" and prefixes[1:]:
            prefixes.pop()
