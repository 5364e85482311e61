"""Lexical scopes, and turning a chain into an expression that no longer needs them."""

from enum import IntEnum, auto

from atlas_miners.syntax.chains import DEFINED_HERE, LOADED, MAX_STEPS, UNSEEN, Chain
from atlas_miners.syntax.facts import DEFINED, FREE, MODULE, OPAQUE, Expression, join
from atlas_miners.syntax.languages import Language

_MAX_ALIASES = 20


class Rank(IntEnum):
    """How a name is bound. Of several bindings in one scope, only those of the best rank count."""

    DEFINED = auto()
    DECLARED = auto()
    ASSIGNED = auto()
    EMPTY = auto()


class Scope:
    """The file, a class, a module, a function or a block."""

    def __init__(self, parent: "Scope | None", key: str, end: int) -> None:
        self.parent = parent
        self.key = key
        self.end = end
        self.depth: int = parent.depth + 1 if parent else 0
        self.qualified: str = parent.qualified if parent else ""
        self.symbol: int | None = parent.symbol if parent else None
        """The place of the innermost symbol that holds it."""
        self.namespace: Scope = parent.namespace if parent else self
        """The innermost class or module, or the file."""
        self.owner: tuple[Chain, Scope] | None = parent.owner if parent else None
        """What `self` is an instance of, and the scope in which to read that."""
        self.is_class = False
        self.in_function: bool = parent.in_function if parent else False
        self.bindings: dict[str, tuple[Rank, list[tuple[Chain, Scope]]]] = {}
        self.heads: dict[str, Expression] = {}

    def bind(self, name: str, rank: Rank, chain: Chain, read_in: "Scope") -> None:
        """Note that `name` stands for a chain."""
        known = self.bindings.get(name)
        if known is None or rank < known[0]:
            self.bindings[name] = (rank, [(chain, read_in)])
        elif rank == known[0]:
            known[1].append((chain, read_in))

    def binder(self, name: str) -> "Scope":
        """The innermost scope that binds a name, or else the file."""
        scope = self
        while scope.parent and name not in scope.bindings:
            scope = scope.parent
        return scope


class Lexicon:
    """Says what names mean, once all the scopes of a file are known."""

    def __init__(self, language: Language) -> None:
        self._receivers = language.receivers
        self._implicit = language.implicit_receiver
        self._classes_bind = language.name == "python"
        self._aliases = 0

    def expression(self, chain: Chain, scope: Scope) -> Expression:
        """What a chain means in a scope."""
        name = chain[0]
        if name == LOADED:
            return (MODULE, *chain[1:])
        if name == DEFINED_HERE:
            return (DEFINED, *chain[1:])
        head = scope.heads.get(name)
        if head is None:
            # A name that is defined in terms of itself meets this, and stays opaque.
            scope.heads[name] = OPAQUE
            head = scope.heads[name] = self._head(name, scope)
        return head + chain[1:]

    def _head(self, name: str, start: Scope) -> Expression:
        if name == UNSEEN:
            return OPAQUE
        if name in self._receivers and start.owner:
            return self.expression(*start.owner) + self._receivers[name]
        scope = start
        while scope.parent:
            if name in scope.bindings:
                if scope.namespace is not scope:
                    if scope is start:
                        return self._local(name, scope)
                    return self.expression((name,), scope)
                if not scope.is_class or (scope is start and self._classes_bind):
                    return (DEFINED, scope.key, name)
            scope = scope.parent
        namespace = start.namespace
        while namespace.parent and namespace.is_class and not self._implicit:
            namespace = namespace.parent.namespace
        return (FREE, namespace.key, name)

    def _local(self, name: str, scope: Scope) -> Expression:
        rank, chains = scope.bindings[name]
        if rank is Rank.DEFINED:
            return (DEFINED, join(scope.key, name))
        if self._aliases > _MAX_ALIASES:
            return OPAQUE
        self._aliases += 1
        meaning, *others = {self.expression(*each) for each in chains}
        self._aliases -= 1
        return OPAQUE if others or len(meaning) > MAX_STEPS or meaning[0] == OPAQUE[0] else meaning
