"""The declarations of a file, as its language's query in `queries/` finds them.

    @declare.ROLE  a declaration. Those that lie inside it are its `inner` ones
    @it            a declaration that another pattern finds, to which this one adds
    @is.MARK       gives the declaration a mark
    @skip          code whose declarations are nobody's API, such as a function's body
    @noise         text that makes no difference to a type, such as a comment
    @type          the declared type, whose inside is skipped

Any other capture, such as @name, is a part of the declaration, and is kept as text.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tree_sitter import Node, Parser, Query, QueryCursor

from atlas_miners.syntax.languages import Language, grammar, language_of
from atlas_verify.api_surface.sides import Side, UnreadableError

_QUERIES = Path(__file__).with_name("queries")
_SHARED = {"javascript": ("ecmascript", "javascript"), "typescript": ("ecmascript", "typescript")}
_SHARED["tsx"] = _SHARED["typescript"]
# The grammar lacks TypeScript's `<in T>`, `<out T>` and `export type *`.
_UNKNOWN_TO_TYPESCRIPT = re.compile(
    rb"(?:([<,]\s*|\*/\s*|^\s+)(?:in |out )+(?=[A-Z_]))|(export )type (?=\*)", re.MULTILINE
)
_HIDDEN = re.compile(
    r"@internal\b|@private\b|@api private|:nodoc:|doc\(hidden\)|cfg\((all\()?test\b"
)


@dataclass
class Declaration:
    """One declaration. Two are equal if no user could tell them apart."""

    role: str = ""
    parts: dict[str, list[str]] = field(default_factory=dict)
    marks: set[str] = field(default_factory=set)
    inner: list["Declaration"] = field(default_factory=list)
    line: int = field(default=1, compare=False)
    node: Node | None = field(default=None, compare=False, repr=False)

    def __getitem__(self, part: str) -> str:
        """The first capture of that name, or nothing."""
        return self.parts.get(part, [""])[0]

    def all(self, part: str) -> list[str]:
        """Each capture of that name."""
        return self.parts.get(part, [])

    def of(self, *roles: str) -> list["Declaration"]:
        """The inner declarations that have one of the roles."""
        return [each for each in self.inner if each.role in roles]

    @property
    def text(self) -> str:
        """Its whole source."""
        return _text(self.node) if self.node else ""


def outline(side: Side, path: str) -> Declaration | None:
    """A file as the declaration that holds all others. None if it is absent or does not parse."""
    return side.parse(path, _read)


def altered(old: Side, new: Side, changed: Sequence[str]) -> list[str]:
    """The changed files whose declarations differ."""
    outlines = {path: (outline(old, path), outline(new, path)) for path in changed}
    return [path for path, (before, after) in outlines.items() if before != after]


def outline_of_fragment(code: str, path: str, line: int) -> Declaration | None:
    """The declarations in a piece of a file that begins at a line, if that piece parses."""
    language = _language(path)
    root = _parse(("\n" * (line - 1) + code).encode(), language)
    return None if root.has_error else _declarations(root, language)


def _read(side: Side, path: str) -> Declaration:
    language = _language(path)
    root = _parse(side.read(path), language)
    if root.has_error and side.differs(path):
        # What the grammar cannot read hides no difference if it is the same on both sides.
        known = {_context(each) for each in _errors(_parse(side.other.read(path), language))}
        if fresh := next((each for each in _errors(root) if _context(each) not in known), None):
            raise UnreadableError(fresh.start_point[0] + 1, "does not parse")
    return _declarations(root, language)


def _language(path: str) -> Language:
    language = language_of(path)
    assert language is not None
    return language


def _parse(source: bytes, language: Language) -> Node:
    parser = Parser(grammar(language))
    root = parser.parse(source).root_node
    if root.has_error and language.name in ("typescript", "tsx"):
        return parser.parse(_UNKNOWN_TO_TYPESCRIPT.sub(rb"\1\2", source)).root_node
    return root


def _errors(node: Node) -> Iterator[Node]:
    faulty = [child for child in node.children if child.has_error]
    if node.is_error or (node.has_error and not faulty):
        yield node
    else:
        for child in faulty:
            yield from _errors(child)


def _context(error: Node) -> str:
    """A token that is missing has no text, so that of its surroundings stands for it."""
    return _text(error) or _text(error.parent or error)


@cache
def _query(language: Language) -> Query:
    names = _SHARED.get(language.name, (language.name,))
    return Query(grammar(language), "".join((_QUERIES / f"{n}.scm").read_text() for n in names))


def _declarations(root: Node, language: Language) -> Declaration:
    captured: dict[Node, dict[str, list[Node]]] = defaultdict(lambda: defaultdict(list))
    skipped, noise = [], []
    for _, captures in QueryCursor(_query(language)).matches(root):
        noise += [node.byte_range for node in captures.pop("noise", ())]
        skipped += captures.pop("skip", []) + captures.get("type", [])
        if lead := next((n for n in captures if n == "it" or n.startswith("declare.")), None):
            for name, nodes in captures.items():
                captured[captures[lead][0]][name] += nodes
    noise.sort()
    file = Declaration("file")
    enclosing: list[tuple[int, Declaration | None]] = [(root.end_byte + 1, file)]
    events = [(node, True) for node in captured] + [(node, False) for node in skipped]
    for node, declares in sorted(events, key=lambda e: (e[0].start_byte, -e[0].end_byte, -e[1])):
        while enclosing[-1][0] <= node.start_byte:
            enclosing.pop()
        if (owner := enclosing[-1][1]) is None:
            continue
        if not declares:
            enclosing.append((node.end_byte, None))
        elif (declaration := _declaration(node, captured[node], noise)).role:
            owner.inner.append(declaration)
            enclosing.append((node.end_byte, declaration))
    return file


def _declaration(
    node: Node, captures: dict[str, list[Node]], noise: list[tuple[int, int]]
) -> Declaration:
    named = captures.get("name") or [node]
    found = Declaration(line=named[0].start_point[0] + 1, node=node)
    for capture, nodes in captures.items():
        kind, _, detail = capture.partition(".")
        if kind == "declare":
            found.role = detail
        elif kind == "is":
            found.marks.add(detail)
        elif kind != "it" and not kind.startswith("_"):
            ordered = sorted(set(nodes), key=lambda each: each.start_byte)
            found.parts[kind] = [
                _spelled(e, noise) if kind == "type" else _text(e) for e in ordered
            ]
    preamble = list(_preamble(node))
    if attributes := [text for text in preamble if text.startswith("#[")]:
        found.parts["attribute"] = attributes
    if any(map(_HIDDEN.search, preamble)):
        found.marks.add("hidden")
    return found


def _preamble(node: Node) -> Iterator[str]:
    """The comments and attributes before a declaration, and a comment that ends its first line."""
    row = node.start_point[0]
    for each in (*node.named_children[:3], node.next_named_sibling):
        if each and each.type == "comment" and each.start_point[0] == row:
            yield _text(each)
    # The comment on a block's first statement may hang before the block.
    while node.parent and node.parent.start_byte == node.start_byte:
        node = node.parent
    while (before := node.prev_named_sibling) and before.type.endswith(
        ("comment", "attribute_item")
    ):
        earlier = before.prev_sibling
        is_trailing = earlier and earlier.end_point[0] == before.start_point[0] < row
        if before.type == "comment" and (is_trailing or before.end_point[0] < row - 1):
            return
        if before.type != "inner_attribute_item":
            yield _text(before)
        node, row = before, before.start_point[0]


def _spelled(node: Node, noise: list[tuple[int, int]]) -> str:
    """A type without its noise, and with its white space made plain."""
    text, start = bytearray(node.text or b""), node.start_byte
    for first, last in noise[bisect_left(noise, (start,)) : bisect_left(noise, (node.end_byte,))]:
        text[first - start : last - start] = b" " * (last - first)
    plain = " ".join(text.decode(errors="replace").split()).removeprefix(":").strip()
    tight = re.sub(r"(?<=[(<\[{*&,]) | (?=[)>\]},;<(\[])", "", plain)
    return re.sub(r"[,;](?=[)>\]}])", "", tight).replace(",", ", ")


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
