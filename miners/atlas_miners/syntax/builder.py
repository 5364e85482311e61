"""Collecting a file's facts from captures, which arrive in the order of the source."""

from tree_sitter import Node

from atlas_miners.syntax import headings, imports
from atlas_miners.syntax.chains import DEFINED_HERE, LOADED, UNSEEN, Chain, Chains
from atlas_miners.syntax.facts import (
    CALL,
    EXPORTS,
    INHERITED,
    OPAQUE,
    TYPES,
    VALUES,
    Expression,
    Facts,
    Kind,
    Link,
    Names,
    Reference,
    Sites,
    Symbol,
    checksum,
    join,
)
from atlas_miners.syntax.languages import Language
from atlas_miners.syntax.scopes import Lexicon, Rank, Scope

Captures = dict[str, list[Node]]

MAX_DEPTH = 60
"""Scopes that are nested deeper count as a part of the one at this depth."""

_EMPTY = {("None",), ("null",), ("nil",), ("undefined",)}
_CALLS, _USES, _EXTENDS, _OVERRIDES = (link.value for link in Link)


class FactsBuilder:
    """Has a method for each leading capture of a query; `extraction` lists them."""

    def __init__(self, source: bytes, language: Language) -> None:
        self._source = source
        self._language = language
        self._chains = Chains(source, language)
        self._file = self.current = Scope(None, "", len(source) + 1)
        self._namespaces = [self._file]
        self._symbols: list[Symbol] = []
        self._kinds: dict[str, str] = {}
        self._values: list[tuple[str, Chain, Scope]] = []
        self._references: dict[tuple[Chain, Scope, int, int | None], Node] = {}
        self._imports: list[tuple[Chain, Scope, int, bool]] = []
        self._methods: list[tuple[str, Scope, Scope, Node]] = []
        self._bases: dict[Scope, list[Chain]] = {}
        self._named: set[int] = set()
        """The end of each name that is already accounted for."""
        self._deferred_until = 0
        self._package = ""

    def leave(self, position: int) -> None:
        """Close the scopes that end before a position."""
        while self.current.parent and position >= self.current.end:
            self.current = self.current.parent

    def define(self, node: Node, captures: Captures) -> None:
        named = captures["name"][0]
        if not self._claim(named):
            return
        kind = next(name for name in captures if name.startswith("define."))[len("define.") :]
        outer = self.current
        if kind in VALUES and (outer.namespace is not outer or self._is_import(captures)):
            self._bind(outer, self._chains.text(named), captures)
            return
        *owner, name = self._name(named)
        if "owner" in captures:
            owner = list(self._chains.of(captures["owner"][0]))
        key, qualified = self._place(name, owner)
        if kind == Kind.FUNCTION and (outer.is_class or owner) and owner != [EXPORTS]:
            kind = Kind.METHOD.value
        elif kind == Kind.VARIABLE and outer.is_class:
            kind = Kind.FIELD.value
        self._kinds.setdefault(key, kind)
        self._symbols.append(self._symbol(node, captures, name, qualified, kind, key))
        if kind in VALUES:
            self._bind(outer, name, captures)
        elif not owner:
            outer.bind(name, Rank.DEFINED, (), outer)
        self._enter_definition(node, kind, key, owner)
        if kind == Kind.METHOD:
            self._methods.append((name, outer, self.current, named))

    def scope(self, node: Node, captures: Captures) -> None:
        outer = self.current
        if "owner" not in captures:
            if node.end_byte < outer.end or outer.namespace is outer:
                self._enter(node, join(outer.key, f"<{node.start_byte}>")).in_function = True
            return
        owner = self._chains.of(captures["owner"][0])
        inner = self._enter(node, join(outer.key, owner[-1]))
        inner.qualified = join(outer.qualified, owner[-1]).removeprefix(UNSEEN)
        inner.namespace, inner.is_class, inner.owner = inner, True, (owner, outer)

    def unbound(self, node: Node, captures: Captures) -> None:
        outer = self.current
        self.scope(node, captures)
        if self.current is not outer:
            self.current.owner = ((UNSEEN,), outer)

    def deferred(self, node: Node, _: Captures) -> None:
        self._deferred_until = max(self._deferred_until, node.end_byte)

    def package(self, node: Node, _: Captures) -> None:
        self._package = self._chains.text(node)

    def load(self, node: Node, captures: Captures) -> None:
        self._import(imports.from_module(node, captures, self._chains), node)

    def path(self, node: Node, captures: Captures) -> None:
        self._import(imports.from_path(node, captures, self._chains), node)

    def export(self, node: Node, captures: Captures) -> None:
        name = self._chains.text(node)
        key = EXPORTS if name in ("=", EXPORTS) else join(EXPORTS, name)
        value = self._chains.of(captures["value"][0]) if "value" in captures else (name,)
        self._values.append((key, value, self.current))

    def local(self, node: Node, captures: Captures) -> None:
        if self._claim(node):
            self._bind(self.current, self._chains.text(node), captures)

    def field(self, node: Node, captures: Captures) -> None:
        if self.current.namespace.is_class:
            self._bind(self.current.namespace, self._chains.text(node), captures)

    def base(self, node: Node, _: Captures) -> None:
        inner = self.current
        if inner.parent and inner.is_class:
            chain = self._chains.of(node)
            self._named.add(node.end_byte)
            self._bases.setdefault(inner, []).append(chain)
            self._values.append((join(inner.key, INHERITED), chain, inner.parent))
            self._references.setdefault((chain, inner, _EXTENDS, None), node)

    def returns(self, node: Node, _: Captures) -> None:
        if self.current.key in self._kinds:
            returned = self._chains.of_type(node)
            self._values.append((join(self.current.key, CALL), returned, self.current))

    def call(self, node: Node, captures: Captures) -> None:
        chain = self._chains.of(node)
        arity = None
        if len(captures) > 1:
            # Where the grammar has no node for the callee, the whole call is captured.
            if "name" in captures:
                chain, node = chain[:-1] or (UNSEEN,), captures["name"][0]
            if "arguments" in captures:
                arity = headings.arity(captures["arguments"][0])
        if self._claim(node):
            self._references.setdefault((chain, self.current, _CALLS, arity), node)

    def use(self, node: Node, _: Captures) -> None:
        if node.end_byte not in self._named:
            self._references.setdefault((self._chains.of(node), self.current, _USES, None), node)

    def finish(self, error_line: int | None) -> Facts:
        """Replace local names by their meanings, now that every binding is known."""
        meaning = Lexicon(self._language).expression
        for scope in self._namespaces:
            for name, (rank, chains) in scope.bindings.items():
                if rank is not Rank.DEFINED:
                    self._values += [(join(scope.key, name), *each) for each in chains]
        values: dict[str, dict[Expression, None]] = {}
        for key, chain, scope in self._values:
            values.setdefault(key, {})[meaning(chain, scope)] = None
        for name, outer, inner, node in self._methods:
            for base in self._bases.get(outer, ()):
                self._references[(*base, name), inner, _OVERRIDES, None] = node
        references: dict[Reference, Sites] = {}
        for (chain, scope, link, arity), node in self._references.items():
            expression = meaning(chain, _reading_scope(scope, link))
            if expression[0] == OPAQUE[0]:
                if link != _CALLS or len(chain) == 1 or chain[-1] == CALL:
                    continue
                expression = (*OPAQUE, chain[-1])
            sites = references.setdefault((expression, link, arity), {})
            sites.setdefault(scope.symbol, node.end_point[0] + 1)
        names = Names(self._kinds, {key: tuple(v) for key, v in values.items()}, self._package)
        loaded = [(meaning(chain, scope), line, late) for chain, scope, line, late in self._imports]
        return Facts(self._symbols, names, references, loaded, error_line)

    def _claim(self, name: Node) -> bool:
        end = name.end_byte
        if end in self._named or name.is_missing:
            return False
        self._named.add(end)
        return True

    def _name(self, node: Node) -> Chain:
        chain = self._chains.of(node)
        return (self._chains.text(node).strip("\"':"),) if chain[0] == UNSEEN else chain

    def _is_import(self, captures: Captures) -> bool:
        return "value" in captures and (
            (chain := self._chains.of(captures["value"][0]))[0] == LOADED and CALL not in chain
        )

    def _place(self, name: str, owner: list[str]) -> tuple[str, str]:
        """The key of a definition, and its name as it is shown."""
        home = self.current
        if owner and owner[0] in self._language.receivers:
            home, owner = home.namespace if home.namespace.is_class else home, owner[1:]
        elif owner and not self._language.implicit_receiver:
            home = home.binder(owner[0])
        path = ".".join([*owner, name])
        shown = path.removeprefix(f"{EXPORTS}.").removeprefix(f"{UNSEEN}.")
        return join(home.key, path), join(home.qualified, shown)

    def _symbol(
        self, node: Node, captures: Captures, name: str, qualified: str, kind: str, key: str
    ) -> Symbol:
        return Symbol(
            name,
            qualified,
            kind,
            headings.first_line(node, self._source, self._language),
            captures["name"][0].start_point[0] + 1,
            headings.last_line(node),
            self.current.symbol,
            headings.signature(node, captures["name"][0], self._source),
            checksum(key),
            headings.arity(captures["parameters"][0]) if "parameters" in captures else None,
        )

    def _enter(self, node: Node, key: str) -> Scope:
        outer = self.current
        if outer.depth >= MAX_DEPTH and outer.parent:
            outer = outer.parent
        self.current = Scope(outer, key, node.end_byte)
        return self.current

    def _enter_definition(self, node: Node, kind: str, key: str, owner: list[str]) -> None:
        outer, inner = self.current, self._enter(node, key)
        inner.symbol, inner.qualified = len(self._symbols) - 1, self._symbols[-1].qualified
        if kind in TYPES or kind == Kind.MODULE:
            inner.namespace = inner
            inner.is_class = kind in TYPES or self._language.implicit_receiver
            inner.owner = ((DEFINED_HERE, key), outer) if inner.is_class else None
            self._namespaces.append(inner)
        elif kind not in VALUES:
            inner.in_function = True
            if owner and owner[0] not in self._language.receivers:
                inner.owner = (tuple(owner), outer)
            elif kind == Kind.FUNCTION and self._kinds.get(outer.key) == Kind.VARIABLE:
                inner.owner = ((DEFINED_HERE, outer.key), outer)

    def _bind(self, scope: Scope, name: str, captures: Captures) -> None:
        if "type" in captures:
            declared = self._chains.of_type(captures["type"][0])
            scope.bind(name, Rank.DECLARED, declared, self.current)
            return
        chain = self._chains.of(captures["value"][0]) if "value" in captures else (UNSEEN,)
        if "member" in captures:
            chain += (self._chains.text(captures["member"][0]),)
        # An empty value has no members, so it says nothing about what a call through it reaches.
        if chain in _EMPTY:
            scope.bind(name, Rank.EMPTY, (UNSEEN,), self.current)
        else:
            scope.bind(name, Rank.ASSIGNED, chain, self.current)

    def _import(self, found: imports.Import, node: Node) -> None:
        scope = self.current
        late = scope.in_function or node.start_byte < self._deferred_until
        self._imports.append((found.loaded, scope, node.start_point[0] + 1, late))
        self._named.update(found.name_ends)
        if found.exported:
            self._values.append((join(EXPORTS, found.name), found.bound, scope))
        elif found.name == INHERITED:
            self._values.append((join(scope.namespace.key, INHERITED), found.bound, scope))
        elif found.name:
            scope.bind(found.name, Rank.ASSIGNED, found.bound, scope)


def _reading_scope(scope: Scope, link: int) -> Scope:
    """The bases of a class are named from outside it."""
    if link < _EXTENDS:
        return scope
    return scope.namespace.parent or scope
