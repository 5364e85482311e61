"""The items of a Rust crate as symbols."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

from atlas_verify.api_surface.declared import anonymous, gathered, once, signature_of
from atlas_verify.api_surface.outline import Declaration
from atlas_verify.api_surface.rust.crate import Crate, Item, Module, is_public
from atlas_verify.api_surface.sides import Side
from atlas_verify.api_surface.symbols import REQUIRED, SEALED, Kind, Members, Symbol

_KINDS = {
    "struct": Kind.CLASS,
    "enum": Kind.CLASS,
    "variant": Kind.CLASS,
    "trait": Kind.INTERFACE,
    "alias": Kind.ALIAS,
    "function": Kind.FUNCTION,
    "field": Kind.VALUE,
    "value": Kind.VALUE,
}
_BY_MACRO = "a macro or a glob may still supply it"
_FREE_TO_DROP = {"Sealed", "Drop"}


class Library:
    """What other crates can name in one."""

    def __init__(self, side: Side, root: str) -> None:
        self._side = side
        self._crate = Crate(side, root)

    def symbol(self, name: str = "", module: Module | None = None, line: int = 1) -> Symbol:
        """A module, by default the crate's root."""
        module = module or self._crate.root
        kind = Kind.MODULE if module.is_read else Kind.UNKNOWN
        members = once(partial(self._module_members, module))
        return Symbol(name, kind, module.path, line, members=members)

    def _module_members(self, module: Module) -> Members:
        crate, named = self._crate, []
        for name in sorted(crate.names(module)):
            shown = crate.lookup(module, name, public=True)
            items = shown or module.items.get(name, [])
            has_module = any(each.module for each in items)
            for item in items:
                # A function may bear the name of the module that defines it.
                key = f"{name}()" if has_module and not item.module else name
                public = bool(shown) and self._is_admitted(module, item)
                named.append((key, replace(self._item(item), public=public)))
        for item in crate.macros if module is crate.root else ():
            found = item.declaration
            if "macro_export" in _attributes(found) and "hidden" not in found.marks:
                symbol = Symbol(found["name"], Kind.UNKNOWN, item.home.path, found.line)
                named.append((f"{found['name']}!", symbol))
        return Members(
            gathered(named),
            doubt=lambda gone: _BY_MACRO if crate.may_hide(module, gone.name) else "",
        )

    def _is_admitted(self, module: Module, item: Item) -> bool:
        """The way to a listed module may lead through ones that are not listed."""
        audience = self._side.audience
        if not self._side.is_base:
            return True
        if item.module:
            return not audience.hides(item.module.path)
        return audience.admits(module.path, by_convention=True)

    def _item(self, item: Item) -> Symbol:
        found = item.declaration
        if item.module:
            return self.symbol(
                found["name"], item.module, 1 if "inline" not in found.marks else found.line
            )
        symbol = self._declared(item.home, found, (), "")
        return replace(symbol, members=once(partial(self._type_members, item)))

    def _declared(
        self, home: Module, found: Declaration, generics: Sequence[str], owner: str
    ) -> Symbol:
        spell = partial(_spelled, generics=[*generics, *found.all("generic")], owner=owner)
        marks = set(found.all("modifier")) | found.marks & {REQUIRED}
        if "non_exhaustive" in _attributes(found) or _is_sealed(found):
            marks.add(SEALED)
        kind = _KINDS.get(found.role, Kind.UNKNOWN)
        symbol = Symbol(found["name"], kind, home.path, found.line, marks=frozenset(marks))
        if kind is Kind.FUNCTION:
            signature = signature_of(found, spell)
            return replace(
                symbol, signatures=(replace(signature, returns=signature.returns or "()"),)
            )
        return replace(symbol, type=spell(found["type"]), value=found["value"])

    def _type_members(self, item: Item) -> Members:
        found, name = item.declaration, item.declaration["name"]
        named = list(self._parts(item.home, found, found.all("generic"), name))
        bases = set(
            re.findall(
                r"(\w+)\s*[,)]", "".join(re.findall(r"derive(\([^)]*\))", _attributes(found)))
            )
        )
        for impl in self._impls.get(id(found), ()):
            block = impl.declaration
            if not block["base"]:
                named += self._parts(impl.home, block, block.all("generic"), name)
            elif self._is_public_trait(impl):
                bases.add(_path(block["base"])[-1])

        def doubt(gone: Symbol) -> str:
            wanted = (name, gone.name) if gone.kind is Kind.INTERFACE else (gone.name,)
            texts = [
                *item.home.invocations,
                *(
                    e.text
                    for i in self._impls.get(id(found), ())
                    for e in i.declaration.of("invocation")
                ),
            ]
            is_made = any(re.search(rf"\b{re.escape(w)}\b", text) for w in wanted for text in texts)
            return _BY_MACRO if is_made or gone.name in self._blanket_traits else ""

        return Members(gathered(named), frozenset(bases - _FREE_TO_DROP), doubt)

    def _parts(
        self, home: Module, owner: Declaration, generics: Sequence[str], name: str
    ) -> Iterator[tuple[str, Symbol]]:
        """Fields, variants and associated items."""
        for place, each in enumerate(owner.of(*_KINDS)):
            symbol = self._declared(home, each, generics, name)
            is_implied = owner.role in ("enum", "variant", "trait") and "hidden" not in each.marks
            marks = symbol.marks | ({REQUIRED} if each.role in ("field", "variant") else set())
            public = (is_implied or is_public(each)) and "hidden" not in owner.marks
            members = Members(dict(self._parts(home, each, generics, name)))
            key = each["name"] or str(place)
            yield (
                key,
                replace(
                    symbol,
                    name=key,
                    public=public,
                    marks=marks if public else frozenset(),
                    members=partial(replace, members),
                ),
            )

    def _is_public_trait(self, impl: Item) -> bool:
        traits = self._crate.resolve(impl.home, _path(impl.declaration["base"]))
        return all(not each.declaration.role or is_public(each.declaration) for each in traits)

    @cached_property
    def _impls(self) -> dict[int, list[Item]]:
        """The `impl` blocks of each type, by the identity of its declaration."""
        impls = defaultdict(list)
        for impl in self._crate.impls:
            for owner in self._crate.resolve(impl.home, _path(impl.declaration["owner"])):
                if owner.declaration.role:
                    impls[id(owner.declaration)].append(impl)
        return impls

    @cached_property
    def _blanket_traits(self) -> set[str]:
        blocks = (each.declaration for each in self._crate.impls)
        return {_path(each["base"])[-1] for each in blocks if each["owner"] in each.all("generic")}


def _is_sealed(found: Declaration) -> bool:
    """A private field bars a struct literal, and a private supertrait bars an `impl`."""
    if found.role == "struct":
        return not all("pub" in each.marks for each in found.of("field"))
    return any(re.search("seal|private", each, re.IGNORECASE) for each in found.all("base"))


def _attributes(found: Declaration) -> str:
    return "".join(found.all("attribute"))


def _path(type_text: str) -> tuple[str, ...]:
    return tuple(type_text.partition("<")[0].strip(": ").split("::"))


def _spelled(type_text: str, generics: Sequence[str], owner: str) -> str:
    """A type without the paths that lead to it, and with its own type as `Self`."""
    plain = re.sub(r"(::)?\b[a-z_]\w*::|<[, ]*>|^mut |(?<=<), ", "", type_text)
    if owner:
        plain = re.sub(rf"\b{owner}\b(<[_, ]*>|(?!<))", "Self", anonymous(plain, generics))
    return anonymous(plain, generics)
