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
        self._each(found["call"], "call", _CALLS)
        for captures in found["invocation"]:
            self._invocation(captures)
        for captures in found["token"]:
            node = captures["token"][0]
            self.add(self._chains.ending_at(node), self._scope_of(node), _CALLS, node)
        self._each(found["word"], "word", _CALLS)
        self._each(found["use"], "use", _USES)
        return {reference: str(sites)[1:-1] for reference, sites in self._sites.items()}

    def add(
        self, chain: Chain, scope: Scope, link: int, node: Node, arity: int | None = None
    ) -> None:
        """Note one reference. Of one that cannot be followed, only a called name is of any use."""
        head = scope.heads.get(chain[0]) or self._meaning(chain[:1], scope)
        if head[0] != _UNSEEN_ORIGIN:
            expression = head + chain[1:]
        elif link == _CALLS and len(chain) > 1:
            expression = OPAQUE + chain[-1:]
        else:
            return
        if expression[-1] == CALL:
            return
        place = scope.symbol
        site = node.end_point[0] + 1 << PLACE_BITS | (0 if place is None else place + 1)
        self._sites.setdefault((expression, link, arity), []).append(site)

    def _each(self, found: list[Captures], role: str, link: int) -> None:
        """Note the first node with each text in each scope."""
        source, named, starts, scopes = self._chains.source, self._named, self._starts, self._scopes
        plain, may_be_variable = self._chains.plain, role != "call"
        seen: set[tuple[bytes, int]] = set()
        for captures in found:
            node = captures[role][0]
            start, end = node.byte_range
            if end in named:
                continue
            named.add(end)
            # The end of a long chain tells it apart, and keeps a fluent chain linear.
            text = source[start:end] if end - start < _LONG else b"%d" % end
            place = bisect(starts, start)
            if (mark := (text, place)) in seen:
                continue
            seen.add(mark)
            chain, scope = plain.get(text) or self._chains.of(node), scopes[place]
            if not (may_be_variable and _is_passed_over(chain, scope, link)):
                self.add(chain, scope, link, node)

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


def _is_passed_over(chain: Chain, scope: Scope, link: int) -> bool:
    """Whether this is a local variable, whose value was noted where it was assigned.

    So is reading through one, or through a call: `impact` finds such uses when it is asked.
    """
    name = chain[0]
    if name in ("self", "this"):
        return len(chain) == 1 or (link == _USES and len(chain) > 2)
    if len(chain) > 1 and link != _USES:
        return False
    if CALL in chain:
        return True
    while scope.namespace is not scope and scope.parent:
        if bound := scope.bindings.get(name):
            return isinstance(bound[0][0], dict) and "member" not in bound[0][0]
        scope = scope.parent
    return False
