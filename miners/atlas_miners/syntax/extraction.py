"""From source to `Facts`, in one pass over what a language's query captures.

Each pattern of a query file has one leading capture, which says what was found:

    @define.KIND  a definition, with @name and maybe @owner, @value, @type or @parameters
    @scope        an unnamed function or a block; with @owner, the members of a type
    @unbound      a function in which `this` is no longer the enclosing object
    @local        a name that is bound here, maybe with @value or @type
    @field        the same, for a member of the enclosing class
    @import       a module, maybe with @member, and with @alias, @root or @wildcard to bind it
    @path         a path that Rust's `use` brings in, maybe with @alias or @wildcard
    @export       a name or a default that the module offers, with @value
    @base         what the enclosing class extends
    @returns      the type that the enclosing function returns
    @call         what is called, maybe with @arguments
    @use          what is named without being called
    @deferred     code whose imports do not run when the file is loaded
    @package      the package that the file declares

Where patterns of one kind capture the same name, the first in the file wins.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from tree_sitter import Node, Parser, Query, QueryCursor

from atlas_miners.syntax.builder import Captures, FactsBuilder
from atlas_miners.syntax.facts import Facts
from atlas_miners.syntax.languages import Language, grammar

_QUERIES = Path(__file__).with_name("queries")
# In the order in which they are handled when they begin at the same byte.
_HANDLERS: dict[str, Callable[[FactsBuilder, Node, Captures], None]] = {
    "define": FactsBuilder.define,
    "scope": FactsBuilder.scope,
    "unbound": FactsBuilder.unbound,
    "deferred": FactsBuilder.deferred,
    "package": FactsBuilder.package,
    "import": FactsBuilder.load,
    "path": FactsBuilder.path,
    "export": FactsBuilder.export,
    "local": FactsBuilder.local,
    "field": FactsBuilder.field,
    "base": FactsBuilder.base,
    "returns": FactsBuilder.returns,
    "call": FactsBuilder.call,
    "use": FactsBuilder.use,
}
_ORDER = list(_HANDLERS)
_IN_ORDER = list(_HANDLERS.values())


def extract(source: bytes, language: Language) -> Facts:
    """Parse a file. What the grammar cannot read is passed over, and the rest is kept."""
    root = Parser(grammar(language)).parse(source).root_node
    query, leads = compiled_query(language)
    found: list[tuple[int, int, int, int, Node, Captures]] = []
    for pattern, captures in QueryCursor(query).matches(root):
        lead = leads.get(pattern) or leads.setdefault(pattern, _lead(captures))
        node = captures[lead[1]][0]
        found.append((node.start_byte, lead[0], pattern, len(found), node, captures))
    found.sort()
    builder = FactsBuilder(source, language)
    for start, handler, _, _, node, captures in found:
        if start >= builder.current.end:
            builder.leave(start)
        _IN_ORDER[handler](builder, node, captures)
    return builder.finish(_first_error(root))


@cache
def compiled_query(language: Language) -> tuple[Query, dict[int, tuple[int, str]]]:
    """The compiled query, and room to remember the leading capture of each pattern."""
    names = language.queries or (language.name,)
    text = "\n".join((_QUERIES / f"{name}.scm").read_text("utf-8") for name in names)
    return Query(grammar(language), text), {}


def _lead(captures: Captures) -> tuple[int, str]:
    roles = {name.partition(".")[0]: name for name in captures}
    return next((order, roles[role]) for order, role in enumerate(_ORDER) if role in roles)


def _first_error(node: Node) -> int | None:
    if not node.has_error:
        return None
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node.start_point[0] + 1
