"""Lexical scopes, and turning a chain into an expression that no longer needs them."""

from tree_sitter import Node

from atlas_miners.syntax.chains import (
    DEFINED_HERE,
    GLOBAL,
    LOADED,
    MAX_STEPS,
    MEMBER,
    UNSEEN,
    Chain,
    Chains,
)
from atlas_miners.syntax.facts import DEFINED, FREE, MODULE, OPAQUE, Expression, Kind, join
from atlas_miners.syntax.languages import Language

Captures = dict[str, list[Node]]
Binding = tuple[Captures | Chain, "Scope"]
"""An assignment that has not been read yet, or an import, and the scope in which to read it."""

_MAX_ALIASES = 20
_METHOD = Kind.METHOD.value
_ORIGINS = {
    UNSEEN: OPAQUE,
    LOADED: (MODULE,),
    DEFINED_HERE: (DEFINED,),
    MEMBER: (FREE,),
    GLOBAL: (FREE, ""),
}
_EMPTY = {("None",), ("null",), ("nil",), ("undefined",)}


class Scope:
    """The file, a class, a module, a function or a block."""

    def __init__(self, parent: "Scope | None", key: str, end: int, kind: str = "") -> None:
        self.parent = parent
        self.key = key
        self.end = end
        self.kind = kind
        self.is_class = False
        self.defined: set[str] = set()
        self.bindings: dict[str, list[Binding]] = {}
        self.heads: dict[str, Expression] = {}
        self.depth: int = parent.depth + 1 if parent else 0
        self.in_function: bool = parent.in_function if parent else False
        self.qualified: str = parent.qualified if parent else ""
        self.symbol: int | None = parent.symbol if parent else None
        """The place of the innermost symbol that holds it."""
        self.namespace: Scope = parent.namespace if parent else self
        """The innermost class or module, or the file."""
        self.owner: tuple[Chain, Scope] | None = parent.owner if parent else None
        """What `self` is an instance of, and the scope in which to read that."""

    def binder(self, name: str) -> "Scope":
        """The innermost scope that binds a name, or else the file."""
        scope = self
        while scope.parent and name not in scope.bindings and name not in scope.defined:
            scope = scope.parent
        return scope

    def release(self) -> None:
        """Break its cycles, so that the tree is freed at once and its memory is used again."""
        del self.bindings, self.namespace, self.owner


class Lexicon:
    """Says what names mean, once all the scopes of a file are known."""

    def __init__(self, language: Language, chains: Chains) -> None:
        self._chains = chains
        self._receivers = language.receivers
        self._implicit = language.implicit_receiver
        self._shadows = language.shadows
        self._aliases = 0

    def expression(self, chain: Chain, scope: Scope) -> Expression:
        """What a chain means in a scope."""
        name = chain[0]
        head = scope.heads.get(name)
        if head is None:
            # A name that is defined in terms of itself meets this, and stays opaque.
            scope.heads[name] = OPAQUE
            head = scope.heads[name] = self._head(name, scope)
        return head + chain[1:]

    def meanings(self, bindings: list[Binding]) -> list[Expression]:
        """All that a name is bound to. A declared type overrules a mere assignment."""
        chains = self._chains
        declared, assigned = [], []
        for bound, scope in bindings:
            if isinstance(bound, tuple):
                assigned.append(self.expression(bound, scope))
            elif "type" in bound:
                declared.append(self.expression(chains.of_type(bound["type"][0]), scope))
            elif "value" not in bound:
                assigned.append(OPAQUE)
            # An empty value has no members, so it says nothing of what a call can reach.
            elif (chain := chains.of(bound["value"][0])) not in _EMPTY:
                if "member" in bound:
                    chain += (chains.text(bound["member"][0]),)
                assigned.append(self.expression(chain, scope))
        if self._shadows:
            declared += assigned
        return declared or assigned or [OPAQUE]

    def _head(self, name: str, start: Scope) -> Expression:
        if name in _ORIGINS:
            return (FREE, start.namespace.key) if name == MEMBER else _ORIGINS[name]
        if name in self._receivers and start.owner and _is_receiver(name, start):
            return self.expression(*start.owner) + self._receivers[name]
        scope = start
        while scope.parent:
            if name in scope.bindings or name in scope.defined:
                if scope.namespace is not scope:
                    if scope is start:
                        return self._local(name, scope)
                    return self.expression((name,), scope)
                if not scope.is_class or (start is scope and not self._implicit):
                    return (DEFINED, scope.key, name)
            scope = scope.parent
        namespace = start.namespace
        while namespace.is_class and namespace.parent and not self._implicit:
            namespace = namespace.parent.namespace
        return (namespace is scope and _imported(name, scope)) or (FREE, namespace.key, name)

    def _local(self, name: str, scope: Scope) -> Expression:
        if name in scope.defined:
            return (DEFINED, join(scope.key, name))
        if self._aliases > _MAX_ALIASES:
            return OPAQUE
        self._aliases += 1
        meanings = self.meanings(scope.bindings[name])
        self._aliases -= 1
        first = meanings[0]
        if meanings.count(first) < len(meanings) or len(first) > MAX_STEPS or first[0] == OPAQUE[0]:
            return OPAQUE
        return first


def _is_receiver(name: str, start: Scope) -> bool:
    """Whether `self` or `cls` is a keyword or a method's first parameter, and no other variable."""
    scope = start.binder(name)
    if scope.namespace is scope or (bound := scope.bindings.get(name)) is None:
        return True
    return scope.kind == _METHOD and len(bound) == 1 and next(iter(scope.bindings)) == name


def _imported(name: str, file: Scope) -> Expression | None:
    """What a name stands for, if one import alone binds it. Other files then share its answer."""
    bound = file.bindings.get(name)
    if bound and len(bound) == 1 and name not in file.defined:
        chain = bound[0][0]
        if isinstance(chain, tuple) and chain[0] == LOADED:
            return (MODULE, *chain[1:])
    return None
