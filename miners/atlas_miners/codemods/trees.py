"""Syntax trees as an edit sees them: without comments, commas and closing semicolons.

Positions count characters, as ast-grep's do.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from ast_grep_py import SgNode, SgRoot

RUN = "run"
"""The kind of a node that stands for any number of neighbours."""
OPENERS, CLOSERS = ("(", "[", "{", "<"), (")", "]", "}", ">")
STRINGS = frozenset(
    {"string", "template_string", "string_literal", "raw_string_literal", "heredoc_body"}
    | {"interpreted_string_literal", "string_content", "delimited_symbol", "regex"}
)
BLOCKS = frozenset(
    {"module", "program", "source_file", "block", "statement_block", "statement_list"}
    | {"class_body", "constructor_body", "interface_body", "declaration_list", "body_statement"}
    | {"block_body", "then"}
)
"""The nodes whose children are statements."""
SHORTHANDS = ("shorthand_property_identifier", "shorthand_property_identifier_pattern")
"""The `a` of JavaScript's `{a}`."""

_INTERPOLATIONS = {"interpolation", "template_substitution"}
_INDENT = re.compile(r"[ \t]*")


def parse(text: str, language: str) -> SgNode:
    """The root of a text's tree. `language` must be one that Atlas indexes, or ast-grep panics."""
    return SgRoot(text, language).root()


def span(node: SgNode) -> tuple[int, int]:
    """Where a node starts and ends."""
    where = node.range()
    return where.start.index, where.end.index


def is_comment(kind: str) -> bool:
    """Whether nodes of this kind are comments."""
    return kind.endswith("comment")


def errors_in(root: SgNode) -> int:
    """How many parts of a tree could not be parsed."""
    return len(root.find_all(kind="ERROR"))


def node_at(root: SgNode, start: int, end: int) -> SgNode | None:
    """The innermost named node that covers exactly this stretch."""
    found, node = None, root
    while True:
        if span(node) == (start, end) and node.is_named():
            found = node
        for child in node.children():
            first, last = span(child)
            if first <= start and end <= last:
                node = child
                break
        else:
            return found


def line_start(text: str, position: int) -> int:
    """Where the line that holds a position starts."""
    return text.rfind("\n", 0, position) + 1


def line_end(text: str, position: int) -> int:
    """Where the line after the one that holds a position starts."""
    return text.find("\n", position) + 1 or len(text)


def indent_at(text: str, position: int) -> str:
    """The indentation of the line that holds a position."""
    found = _INDENT.match(text, line_start(text, position))
    return found[0] if found else ""


class Node:
    """A node of ast-grep, or a run of them. Its children are made when they are first asked for."""

    def __init__(self, source: str, kind: str, start: int, end: int, raw: SgNode | None) -> None:
        self.source, self.kind, self.start, self.end, self.raw = source, kind, start, end, raw

    @classmethod
    def of(cls, raw: SgNode, source: str) -> "Node":
        start, end = span(raw)
        has_terminator = end - start > 1 and source[end - 1] == ";" and not raw.is_leaf()
        return cls(source, raw.kind(), start, end - has_terminator, raw)

    @classmethod
    def run(cls, nodes: Sequence["Node"], source: str, position: int = 0) -> "Node":
        """Neighbours as one node. Without any, it stands at `position`."""
        start, end = (nodes[0].start, nodes[-1].end) if nodes else (position, position)
        run = cls(source, RUN, start, end, None)
        run.children = list(nodes)
        return run

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @property
    def is_named(self) -> bool:
        return self.raw is None or self.raw.is_named()

    @property
    def is_atom(self) -> bool:
        """Whether it is one token. A string without interpolation is."""
        return not self.children and self.kind != RUN

    @property
    def is_list(self) -> bool:
        """Whether it is nothing but a pair of brackets and any number of items."""
        inner = self.children
        if self.kind.endswith(("_comprehension", "generator_expression")):
            return False
        return len(inner) > 1 and inner[0].kind in OPENERS and inner[-1].kind in CLOSERS

    @cached_property
    def children(self) -> list["Node"]:
        assert self.raw is not None
        raws = self.raw.children()
        if self.kind in STRINGS and not any(raw.kind() in _INTERPOLATIONS for raw in raws):
            return []
        if self.kind == "generic_type" and raws[-1].kind() == "type_parameter":
            raws[-1:] = raws[-1].children()  # Python's `A[B]` reads alike in and out of a type.
        nodes = [Node.of(raw, self.source) for raw in raws]
        return [node for node in nodes if not node._is_layout()]

    @cached_property
    def atoms(self) -> list["Node"]:
        return [self] if self.is_atom else [atom for each in self.children for atom in each.atoms]

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        return tuple(atom.text for atom in self.atoms)

    @property
    def core(self) -> "Node":
        """The node itself, or what it merely wraps, as a statement wraps a call."""
        wraps = len(self.children) == 1 and self.children[0].text == self.text
        return self.children[0].core if wraps and self.children[0].is_named else self

    def _is_layout(self) -> bool:
        if is_comment(self.kind) or self.kind in (",", ";", "line_continuation"):
            return True
        return not self.is_named and not self.text.strip()
