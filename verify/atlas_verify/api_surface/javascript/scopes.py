"""What the names of a JavaScript or TypeScript module are bound to, and which it exports."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from posixpath import dirname, join, normpath

from atlas_verify.api_surface.declared import once
from atlas_verify.api_surface.javascript.packages import source_at
from atlas_verify.api_surface.javascript.values import HOLDERS, merged, symbol_of
from atlas_verify.api_surface.outline import Declaration, outline
from atlas_verify.api_surface.sides import Side
from atlas_verify.api_surface.symbols import Kind, Members, Symbol

_EXPORTS = "exports"


class Modules:
    """The modules of one side."""

    def __init__(self, side: Side) -> None:
        self.side = side
        self._symbols: dict[str, Symbol] = {}

    def symbol(self, path: str) -> Symbol:
        """A file, whose members are its exports."""
        if path not in self._symbols:
            file = outline(self.side, path)
            unknown = Symbol("", Kind.UNKNOWN, path)
            self._symbols[path] = Scope(self, path, file).symbol("") if file else unknown
        return self._symbols[path]

    def imported(self, path: str, spelled: str) -> Symbol | None:
        """The module that a file imports. It is None only if the change took it away."""
        target = normpath(join(dirname(path), spelled))
        if spelled.startswith(".") and (found := source_at(self.side, target)):
            return self.symbol(found)
        is_lost = (
            spelled.startswith(".") and not self.side.is_base and source_at(self.side.other, target)
        )
        return None if is_lost else Symbol(spelled, Kind.UNKNOWN, path)


class Scope:
    """The top level of a file or of a namespace."""

    def __init__(
        self, modules: Modules, path: str, body: Declaration, outer: "Scope | None" = None
    ) -> None:
        self.path = path
        self._modules, self._body, self._outer = modules, body, outer
        self._declared: dict[str, list[Declaration]] = defaultdict(list)
        self._imports: dict[str, tuple[Declaration, Declaration]] = {}
        self._chained: dict[str, set[str]] = defaultdict(set)
        """The names that one statement assigns together, as in `a = b = {}`."""
        self._assigned: dict[str, list[str]] = defaultdict(list)
        """The properties that are assigned to each name, as in `a.b = 1`."""
        self._symbols: dict[str, Symbol | None] = {}
        for statement in body.inner:
            for each in statement.inner if statement.role == "export" else [statement]:
                self._declare(each)

    def symbol(self, name: str) -> Symbol:
        """The scope as a module."""
        return Symbol(name, Kind.MODULE, self.path, self._body.line, members=once(self._exports))

    def nested(self, body: Declaration) -> "Scope":
        """A namespace in it."""
        return Scope(self._modules, self.path, body, self)

    def lookup(self, dotted: str) -> Symbol | None:
        """What a name such as `a.b` stands for. It is None only if it is surely missing."""
        dotted = dotted.removeprefix("module.")
        if dotted not in self._symbols:
            self._symbols[dotted] = Symbol(dotted, Kind.UNKNOWN, self.path)
            self._symbols[dotted] = self._find(dotted)
        return self._symbols[dotted]

    def required(self, spelled: str) -> Symbol | None:
        """What `require` returns."""
        module = self._modules.imported(self.path, spelled)
        whole = module and module.members().named.get("default")
        return replace(whole, members=module.members) if module and whole else module

    def _declare(self, found: Declaration) -> None:
        if found.role in ("import", "unpacking"):
            self._imports |= {e["alias"] or e["name"]: (found, e) for e in found.of("specifier")}
        elif found["name"] and found.role != "specifier":
            chain = [found]
            while chain[-1].role == "binding" and chain[-1].of("binding"):
                chain.append(chain[-1].of("binding")[0])
            names = {each["name"].removeprefix("module.") for each in chain}
            for name in names:
                self._declared[name].append(chain[-1])
                self._chained[name] |= names
                owner, _, last = name.rpartition(".")
                self._assigned[owner].append(last)

    def _find(self, dotted: str) -> Symbol | None:
        owner, _, last = dotted.rpartition(".")
        if dotted in self._imports:
            return self._specified(*self._imports[dotted])
        if dotted in self._declared:
            found = merged([symbol_of(self, each) for each in self._declared[dotted]])
            return found and replace(found, members=once(partial(self._attached, dotted, found)))
        if (
            owner
            and (holder := self.lookup(owner))
            and (member := holder.members().named.get(last))
        ):
            return member
        return self._outer.lookup(dotted) if self._outer else Symbol(last, Kind.UNKNOWN, self.path)

    def _attached(self, name: str, symbol: Symbol | None) -> Members:
        """Its own members, and what is assigned to it or to its prototype afterwards."""
        members = symbol.members() if symbol else Members()
        owners = {*self._chained.get(name, ()), name}
        owners |= {f"{owner}.prototype" for owner in owners}
        added = {}
        for owner in sorted(owners):
            for last in self._assigned.get(owner, ()):
                if last != "prototype" and (found := self.lookup(f"{owner}.{last}")):
                    added[last] = replace(found, public=found.public and not last.startswith("_"))
        return replace(
            members,
            named={**members.named, **added},
            doubt=lambda gone: members.doubt(gone) or self._made(gone),
        )

    def _made(self, gone: Symbol) -> str:
        source, name = self._modules.side.read(self.path), gone.name.rpartition(".")[2].encode()
        is_spelled = b"'%s'" % name in source or b'"%s"' % name in source
        is_dynamic = b"defineProperty" in source or b"] = " in source
        return "it may be defined as the module runs" if is_spelled and is_dynamic else ""

    def _specified(self, statement: Declaration, specifier: Declaration) -> Symbol | None:
        """What one name of an import, an export or an unpacking stands for."""
        name = "default" if "default" in specifier.marks else specifier["name"]
        if statement.role == "export" and not statement["source"]:
            return self.lookup(name)
        unknown = Symbol(name, Kind.UNKNOWN, self.path, specifier.line)
        module = self._modules.imported(self.path, statement["source"])
        if not module or not name:
            return module
        members = module.members()
        if found := members.named.get(name):
            return found
        # Only what was there before is known to be missing: the rest may be out of sight.
        is_lost = module.kind is Kind.MODULE and not self._modules.side.is_base
        return None if is_lost and not members.doubt(unknown) else unknown

    def _exports(self) -> Members:
        whole = self.lookup(_EXPORTS) if _EXPORTS in self._declared else None
        common = whole.members() if whole else self._attached(_EXPORTS, None)
        named = {key: replace(each, doubt="") for key, each in common.named.items()}
        if whole and whole.kind in (Kind.FUNCTION, Kind.CLASS):
            named["default"] = replace(whole, members=Members)
        elif whole and whole.kind is not Kind.MODULE and not named:
            common = Members(doubt=lambda gone: "the exports are computed")
        sources = [common]
        for statement in self._body.of("export"):
            if "star" in statement.marks:
                sources.append(self._starred(statement))
                named = dict(sources[-1].named) | named
            for key, symbol in self._exported(statement):
                doubt = "its name is private" if key.startswith("_") else symbol.doubt
                public = symbol.public and "hidden" not in statement.marks
                named[key] = replace(symbol, public=public, doubt=doubt)
        return Members(
            named, doubt=lambda gone: next(filter(None, (s.doubt(gone) for s in sources)), "")
        )

    def _starred(self, statement: Declaration) -> Members:
        module = self._modules.imported(self.path, statement["source"])
        if module and module.kind is Kind.UNKNOWN:
            return Members(doubt=lambda gone: f"`{statement['source']}` may still provide it")
        members = module.members() if module else Members()
        return replace(members, named={k: s for k, s in members.named.items() if k != "default"})

    def _exported(self, statement: Declaration) -> Iterator[tuple[str, Symbol]]:
        found: dict[str, Symbol | None] = {}
        if statement.marks & {"default", "whole"}:
            inner = next((each["name"] for each in statement.of(*HOLDERS) if each["name"]), "")
            found["default"] = self.lookup(inner) if inner else symbol_of(self, statement)
        for each in () if found else statement.inner:
            if each.role == "specifier":
                found[each["alias"] or each["name"]] = self._specified(statement, each)
            else:
                names = [inner["alias"] for inner in each.of("specifier")] or each.all("name")
                found |= {name: self.lookup(name) for name in names}
        return ((name, symbol) for name, symbol in found.items() if symbol)
