"""Collecting a file's definitions and scopes from captures, in the order of the source."""

from tree_sitter import Node

from atlas_miners.syntax import imports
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
    Symbol,
    checksum,
    join,
    overload,
)
from atlas_miners.syntax.headings import Headings, arity
from atlas_miners.syntax.languages import Language
from atlas_miners.syntax.naming import Naming
from atlas_miners.syntax.references import References
from atlas_miners.syntax.scopes import Captures, Lexicon, Scope

MAX_DEPTH = 60
"""Scopes that are nested deeper count as siblings of the one at this depth."""

# Plain strings: they are stored, and an enum's members are slow to reach.
_FUNCTION, _METHOD, _MODULE = Kind.FUNCTION.value, Kind.METHOD.value, Kind.MODULE.value
_VARIABLE, _FIELD = Kind.VARIABLE.value, Kind.FIELD.value


class FactsBuilder:
    """Has a method for each leading capture that is no reference; `extraction` lists them."""

    def __init__(self, source: bytes, language: Language) -> None:
        self._source = source
        self._language = language
        self._chains = Chains(source, language)
        self._headings = Headings(source, language)
        self._naming = Naming(language, self._chains)
        self.current = Scope(None, "", len(source) + 1)
        self._timeline = [(0, self.current)]
        self._namespaces = [self.current]
        self._symbols: list[Symbol] = []
        self._kinds: dict[str, str] = {}
        self._values: list[tuple[str, Chain, Scope]] = []
        self._imports: list[tuple[Chain, Scope, int, bool]] = []
        self._bases: list[tuple[Chain, Scope, Node]] = []
        self._rebound: list[tuple[str, Captures, Scope]] = []
        self._named: set[int] = set()
        """The end of each name that is already accounted for."""
        self._deferred_until = 0
        self._package = ""

    def leave(self, position: int) -> None:
        """Close the scopes that end before a position."""
        scope = self.current
        while position >= scope.end and scope.parent:
            self._timeline.append((scope.end, scope.parent))
            scope = scope.parent
        self.current = scope

    def define(self, node: Node, captures: Captures, kind: str) -> None:
        named = captures["name"][0]
        start, end = named.byte_range
        if end in self._named or start == end:
            return
        self._named.add(end)
        name, outer = self._source[start:end].decode(errors="replace"), self.current
        if kind == _VARIABLE:
            # In `a = b = 1`, `b` is no part of `a`.
            if outer.kind in VALUES and outer.end == node.end_byte and outer.parent:
                outer = self.current = outer.parent
            outer.bindings.setdefault(name, []).append((captures, outer))
            if outer.namespace is not outer or self._is_import(captures):
                return
            kind = _FIELD if outer.is_class else kind
        owner: Chain = ()
        if "owner" in captures or kind == _METHOD or not name.isidentifier():
            owner, name = self._naming.owner_and_name(outer, named, captures, kind)
        if kind == _FUNCTION and (outer.is_class or owner) and owner != (EXPORTS,):
            kind = _METHOD
        if not owner and kind not in VALUES and (kind != _METHOD or outer.is_class):
            outer.defined.add(name)
        key, qualified = self._naming.place(outer, owner, name, captures, len(self._timeline))
        if self._kinds.setdefault(key, kind) in VALUES:
            self._kinds[key] = kind
        first, line, last, signature = self._headings.of(node, named)
        count = None
        if "parameters" in captures:
            count = arity(captures["parameters"][0])
            self._kinds[overload(key, count)] = kind
        self._symbols.append(
            Symbol(
                name,
                qualified,
                kind,
                first,
                line,
                last,
                outer.symbol,
                signature,
                checksum(key),
                count,
            )
        )
        self._enter_definition(node, key, kind, owner)

    def scope(self, node: Node, captures: Captures) -> None:
        outer = self.current
        if "owner" in captures:
            owner = self._chains.of(captures["owner"][0])
            inner = self._enter(node, join(outer.key, owner[-1]))
            if owner[-1] != UNSEEN:
                inner.qualified = join(outer.qualified, owner[-1])
            inner.namespace, inner.is_class, inner.owner = inner, True, (owner, outer)
        elif node.end_byte < outer.end or not outer.in_function or outer.namespace is outer:
            self._enter(node, join(outer.key, f"<{len(self._timeline)}>")).in_function = True

    def unbound(self, node: Node, captures: Captures) -> None:
        self.scope(node, captures)
        if self.current.kind != _METHOD and self.current.parent:
            self.current.owner = ((UNSEEN,), self.current.parent)

    def deferred(self, node: Node, _: Captures) -> None:
        self._deferred_until = max(self._deferred_until, node.end_byte)

    def package(self, node: Node, _: Captures) -> None:
        self._package = self._chains.text(node)

    def load(self, node: Node, captures: Captures) -> None:
        self._import(imports.from_module(node, captures, self._chains), node)

    def path(self, node: Node, captures: Captures) -> None:
        self._import(imports.from_path(node, captures, self._chains), node)

    def export(self, node: Node, captures: Captures) -> None:
        name = self._chains.of(node)[-1]
        value = self._chains.of(captures["value"][0]) if "value" in captures else (name,)
        key = EXPORTS if "whole" in captures else join(EXPORTS, name)
        self._values.append(
            (key, value, self.current if "value" in captures else self._namespaces[0])
        )

    def local(self, node: Node, captures: Captures) -> None:
        start, end = node.byte_range
        if end not in self._named:
            self._named.add(end)
            name, scope = self._source[start:end].decode(errors="replace"), self.current
            home = self._shadow(name, node, captures) if self._language.shadows else scope
            home.bindings.setdefault(name, []).append((captures, scope))

    def rebind(self, node: Node, captures: Captures) -> None:
        self._rebound.append((self._chains.text(node), captures, self.current))

    def field(self, node: Node, captures: Captures) -> None:
        if (owner := self.current.namespace).is_class:
            owner.bindings.setdefault(self._chains.text(node), []).append((captures, self.current))

    def base(self, node: Node, _: Captures) -> None:
        inner = self.current
        if inner.parent and inner.is_class:
            chain = self._chains.of(node)
            self._named.add(node.end_byte)
            self._bases.append((chain, inner, node))
            self._values.append((join(inner.key, INHERITED), chain, inner.parent))

    def returns(self, node: Node, _: Captures) -> None:
        if self.current.kind in (_FUNCTION, _METHOD):
            returned = self._chains.of_type(node)
            self._values.append((join(self.current.key, CALL), returned, self.current))

    def finish(self, references: dict[str, list[Captures]], error_line: int | None) -> Facts:
        """Replace local names by their meanings, now that every binding is known."""
        self.leave(len(self._source))
        for name, captures, scope in self._rebound:
            # With no value it is Python's `global`, which matters only beside an assignment.
            if "value" in captures or name in scope.bindings:
                start = scope if "value" in captures else scope.parent or scope
                start.binder(name).bindings.setdefault(name, []).append((captures, scope))
        lexicon = Lexicon(self._language, self._chains)
        found = References(self._chains, lexicon, self._timeline, self._named)
        for chain, inner, node in self._bases:
            # The bases of a class are named from outside it, and belong to it.
            outside = Scope(inner.parent, inner.key, 0)
            outside.symbol = inner.symbol
            found.add(chain, outside, Link.EXTENDS.value, node)
        facts = Facts(
            self._symbols,
            Names(self._kinds, self._all_values(lexicon), self._package),
            found.collect(references),
            [
                (lexicon.expression(chain, scope), line, late)
                for chain, scope, line, late in self._imports
            ],
            error_line,
        )
        for scope in {scope for _, scope in self._timeline}:
            scope.release()
        return facts

    def _all_values(self, lexicon: Lexicon) -> dict[str, tuple[Expression, ...]]:
        values: dict[str, list[Expression]] = {}
        for scope in self._namespaces:
            for name, bindings in scope.bindings.items():
                # `f = wrap(f)` still leads to `f`, but a field may share a method's name.
                if name not in scope.defined or scope.is_class:
                    values.setdefault(join(scope.key, name), []).extend(lexicon.meanings(bindings))
        for key, chain, scope in self._values:
            values.setdefault(key, []).append(lexicon.expression(chain, scope))
        return {
            key: tuple(dict.fromkeys(meanings)) if len(meanings) > 1 else (meanings[0],)
            for key, meanings in values.items()
            if meanings[0][0] != OPAQUE[0] or len(meanings) > 1 or key not in self._kinds
        }

    def _is_import(self, captures: Captures) -> bool:
        if self._language.family != "javascript" or "value" not in captures:
            return False
        chain = self._chains.of(captures["value"][0])
        return chain[0] == LOADED and CALL not in chain

    def _enter(self, node: Node, key: str, kind: str = "") -> Scope:
        outer = self.current
        if outer.depth >= MAX_DEPTH and outer.parent:
            outer = outer.parent
        inner = self.current = Scope(outer, key, node.end_byte, kind)
        self._timeline.append((node.start_byte, inner))
        return inner

    def _shadow(self, name: str, node: Node, captures: Captures) -> Scope:
        """The scope of a new variable: the rest of its block, if it hides a name that is in use."""
        outer = self.current
        whole = captures.get("declaration", [node])[0]
        hides = outer.binder(name).in_function or (
            self._source.find(name.encode(), node.end_byte, whole.end_byte) >= 0
        )
        if hides and outer.in_function and outer.depth < MAX_DEPTH // 2:
            self.current = Scope(outer, outer.key, outer.end)
            self._timeline.append((max(whole.end_byte, self._timeline[-1][0]), self.current))
        return self.current

    def _enter_definition(self, node: Node, key: str, kind: str, owner: Chain) -> None:
        outer, inner = self.current, self._enter(node, key, kind)
        inner.symbol, inner.qualified = len(self._symbols) - 1, self._symbols[-1].qualified
        if kind in TYPES or kind == _MODULE:
            inner.namespace = inner
            inner.is_class = kind != _MODULE or self._language.implicit_receiver
            inner.owner = ((DEFINED_HERE, key), outer) if inner.is_class else None
            self._namespaces.append(inner)
        elif kind not in VALUES:
            inner.in_function = True
            if owner and owner[0] not in self._language.receivers:
                inner.owner = (owner, outer)
            elif kind == _METHOD and outer.kind in VALUES:
                inner.owner = ((DEFINED_HERE, outer.key), outer)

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
            scope.bindings.setdefault(found.name, []).append((found.bound, scope))
