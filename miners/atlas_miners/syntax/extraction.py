"""From source to `Facts`, in one pass of a language's query.

Each pattern of a query file has one leading capture, which says what was found:

    @define.KIND  a definition with @name, and maybe @owner, @value, @type, @parameters (where their
                  number chooses an overload) or @constructor
    @scope        an unnamed function or a block; with @owner, more members of that type
    @unbound      a function in which `this` is no longer the enclosing object
    @local        a name that is bound here, maybe with @type, or with @value and maybe @member
                  With @declaration, it comes into sight only after that node
    @field        the same, for a member of the enclosing class
    @rebind       a name that is bound elsewhere and assigned here, maybe with @value
    @import       a module, maybe @relative and maybe with @member or @default. It is bound by
                  @alias, @root, @last or @wildcard, or @passed on to importers
    @path         a path that Rust's `use` brings in, maybe with @alias or @wildcard
    @export       a name that the module offers, or its @whole, maybe with @value
    @base         what the enclosing class extends
    @returns      the type that the enclosing function returns
    @deferred     code whose imports do not run when the file is loaded
    @package      the package that the file declares
    @call         what is called
    @invocation   a whole call, where the callee has no node: with @name, and maybe @arguments. If
                  it is @bare, no local variable can be meant
    @token        a called name among the raw tokens of a macro
    @word         a name that is a call unless it is a local variable
    @use          what is named without being called

Where two patterns of one kind capture the same node, the first in the file wins.
"""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache, partial
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node, Parser, Query, QueryCursor

from atlas_miners.syntax import references
from atlas_miners.syntax.builder import FactsBuilder
from atlas_miners.syntax.facts import Facts, Kind
from atlas_miners.syntax.languages import Language, grammar
from atlas_miners.syntax.scopes import Captures

Handler = Callable[[FactsBuilder, Node, Captures], None]

_QUERIES = Path(__file__).with_name("queries")
# In the order in which they are handled when they begin at the same byte.
_HANDLERS: dict[str, Handler] = {
    "scope": FactsBuilder.scope,
    "unbound": FactsBuilder.unbound,
    "deferred": FactsBuilder.deferred,
    "package": FactsBuilder.package,
    "import": FactsBuilder.load,
    "path": FactsBuilder.path,
    "export": FactsBuilder.export,
    "local": FactsBuilder.local,
    "rebind": FactsBuilder.rebind,
    "field": FactsBuilder.field,
    "base": FactsBuilder.base,
    "returns": FactsBuilder.returns,
}
_DEFINERS: dict[str, Handler] = {
    f"define.{kind}": partial(FactsBuilder.define, kind=kind.value) for kind in Kind
}
_LEADS = [*_DEFINERS, *_HANDLERS, *references.ROLES]
_RANK_BITS = 16
_READ_NAMES = {"identifier", "type_identifier", "constant", "shorthand_property_identifier"}


class _Pattern(NamedTuple):
    lead: str
    rank: int
    handler: Handler | None
    """None for a reference."""


def extract(source: bytes, language: Language, mentioning: Collection[str] = ()) -> Facts:
    """Parse a file. What the grammar cannot read is passed over, and the rest is kept.

    With `mentioning`, its references are all the places where those names occur in code.
    """
    parser, query, patterns = compiled(language)
    root = parser.parse(source).root_node
    found: dict[str, list[Captures]] = {role: [] for role in references.ROLES}
    events = []
    for number, captures in QueryCursor(query).matches(root):
        lead, rank, handler = patterns[number]
        if handler is None:
            found[lead].append(captures)
        else:
            node = captures[lead][0]
            at = (
                captures["declaration"][0].end_byte
                if "declaration" in captures
                else node.start_byte
            )
            events.append((at << _RANK_BITS | rank, handler, node, captures))
    if mentioning:
        words = [{"word": [node]} for node in _mentions(root, source, language, mentioning)]
        found = {role: words if role == "word" else [] for role in found}
    events.sort(key=itemgetter(0))
    builder = FactsBuilder(source, language)
    for order, handler, node, captures in events:
        if order >> _RANK_BITS >= builder.current.end:
            builder.leave(order >> _RANK_BITS)
        handler(builder, node, captures)
    return builder.finish(found, _first_error(root))


@cache
def compiled(language: Language) -> tuple[Parser, Query, list[_Pattern]]:
    """A language's parser and query. They are for one thread."""
    names = language.queries or (language.name,)
    text = b"\n".join((_QUERIES / f"{name}.scm").read_bytes() for name in names)
    query = Query(grammar(language), text.decode())
    patterns = []
    for number in range(query.pattern_count):
        written = text[query.start_byte_for_pattern(number) : query.end_byte_for_pattern(number)]
        captured = re.findall(r"@([\w.]+)", re.sub(r"(?m)^ *;.*", "", written.decode()))
        lead = next(lead for lead in _LEADS if lead in captured)
        stage = list(_HANDLERS).index(lead) + 1 if lead in _HANDLERS else 0
        handler = _DEFINERS.get(lead) or _HANDLERS.get(lead)
        patterns.append(_Pattern(lead, stage * query.pattern_count + number, handler))
    return Parser(grammar(language)), query, patterns


def _mentions(
    root: Node, source: bytes, language: Language, names: Collection[str]
) -> Iterator[Node]:
    """Each expression that ends in one of the names, unless it is called."""
    words = b"|".join(re.escape(name.encode()) for name in sorted(names))
    for match in re.finditer(rb"(?<!\w)(?:%s)(?![\w(])" % words, source):
        node = root.named_descendant_for_byte_range(*match.span())
        if not node or node.byte_range != match.span() or not (parent := node.parent):
            continue
        step = language.steps.get(parent.type)
        if step and step.name and node == parent.child_by_field_name(step.name):
            yield parent
        elif node.type in _READ_NAMES and not _is_label(node, parent):
            yield node


def _is_label(node: Node, parent: Node) -> bool:
    """Whether a name only labels something, or is a part of an import."""
    labels = (parent.child_by_field_name(field) for field in ("name", "key"))
    return node in labels or parent.type in ("dotted_name", "scoped_identifier")


def _first_error(node: Node) -> int | None:
    if not node.has_error:
        return None
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node.start_point[0] + 1
