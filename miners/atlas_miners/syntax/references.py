"""The calls and uses of a file. They outnumber all else, so this is written for speed."""

from bisect import bisect

from tree_sitter import Node

from atlas_miners.syntax import headings
from atlas_miners.syntax.chains import MEMBER, UNSEEN, Chain, Chains
from atlas_miners.syntax.facts import CALL, OPAQUE, PLACE_BITS, Link, Reference
from atlas_miners.syntax.scopes import Captures, Lexicon, Scope

ROLES = ("call", "invocation", "token", "word", "use")
"""The leading captures that are handled here. An earlier one has first claim on a name."""

_CALLS, _USES = Link.CALLS.value, Link.USES.value
_UNSEEN_ORIGIN = OPAQUE[0]
_LONG = 200


class References:
    """Collects references, once every scope is known."""

    def __init__(
        self, chains: Chains, lexicon: Lexicon, scopes: list[tuple[int, Scope]], named: set[int]
    ) -> None:
        """`scopes` has the scope that holds from each byte on, `named` the ends of bound names."""
        self._chains = chains
        self._meaning = lexicon.expression
        self._starts = [start for start, _ in scopes[1:]]
        self._scopes = [scope for _, scope in scopes]
        self._named = named
        self._sites: dict[Reference, list[int]] = {}

    def collect(self, found: dict[str, list[Captures]]) -> dict[Reference, str]:
        """Every reference, with its sites."""
        for (_, scope), node in self._distinct(found["call"], "call").items():
            self.add(self._chains.of(node), scope, _CALLS, node)
        for captures in found["invocation"]:
            self._invocation(captures)
        for captures in found["token"]:
            node = captures["token"][0]
            self.add(self._chains.ending_at(node), self._scope_of(node), _CALLS, node)
        for role, link in (("word", _CALLS), ("use", _USES)):
            for (_, scope), node in self._distinct(found[role], role).items():
                chain = self._chains.of(node)
                if len(chain) > 1 or not _is_variable(chain[0], scope):
                    self.add(chain, scope, link, node)
        return {reference: str(sites)[1:-1] for reference, sites in self._sites.items()}

    def add(
        self, chain: Chain, scope: Scope, link: int, node: Node, arity: int | None = None
    ) -> None:
        """Note one reference. Of one that cannot be followed, only a called name is of any use."""
        expression = self._meaning(chain, scope)
        if expression[-1] == CALL:
            return
        if expression[0] == _UNSEEN_ORIGIN:
            if link != _CALLS or len(chain) == 1:
                return
            expression = (*OPAQUE, chain[-1])
        place = scope.symbol
        site = node.end_point[0] + 1 << PLACE_BITS | (0 if place is None else place + 1)
        self._sites.setdefault((expression, link, arity), []).append(site)

    def _distinct(self, found: list[Captures], role: str) -> dict[tuple[bytes, Scope], Node]:
        """The first node with each text in each scope."""
        source, named, starts, scopes = self._chains.source, self._named, self._starts, self._scopes
        distinct: dict[tuple[bytes, Scope], Node] = {}
        for captures in found:
            node = captures[role][0]
            start, end = node.byte_range
            if end not in named:
                named.add(end)
                # The end of a long chain tells it apart, and keeps a fluent chain linear.
                text = source[start:end] if end - start < _LONG else b"%d" % end
                distinct.setdefault((text, scopes[bisect(starts, start)]), node)
        return distinct

    def _invocation(self, captures: Captures) -> None:
        node, name = captures["invocation"][0], captures["name"][0]
        self._named.add(name.end_byte)
        chain = self._chains.of(node)
        if chain[-1] == CALL:
            chain = chain[:-1]
        if chain == (UNSEEN,):
            chain = self._chains.of(name)
        elif "bare" in captures:
            chain = (MEMBER, *chain)
        arity = headings.arity(captures["arguments"][0]) if "arguments" in captures else None
        self.add(chain, self._scope_of(node), _CALLS, name, arity)

    def _scope_of(self, node: Node) -> Scope:
        return self._scopes[bisect(self._starts, node.start_byte)]


def _is_variable(name: str, scope: Scope) -> bool:
    """Whether a name is `self` or a local variable, whose value was noted where it was assigned."""
    if name in ("self", "this"):
        return True
    scope = scope.binder(name)
    bound = scope.bindings.get(name)
    return scope.namespace is not scope and bound is not None and isinstance(bound[0][0], dict)
