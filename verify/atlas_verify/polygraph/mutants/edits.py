"""What an operator proposes, and the reading of syntax nodes that all operators share."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum, auto

from tree_sitter import Node

_MAX_QUOTED = 60
_PARENTHESES = {"parenthesized_expression", "parenthesized_statements"}


class Operator(StrEnum):
    """The kinds of mutant, the most telling first."""

    BOUNDARY = auto()
    LOGIC = auto()
    COMPARISON = auto()
    ARITHMETIC = auto()
    CONDITION = auto()
    STATEMENT = auto()
    CONSTANT = auto()
    OPPOSITE = auto()
    STRING = auto()
    RETURN = auto()
    LOOP = auto()
    ASSIGNMENT = auto()
    ARGUMENT = auto()


class Worth(IntEnum):
    """When a mutant is tried."""

    TELLING = auto()
    """Always."""
    BLUNT = auto()
    """When its line has no telling one. It tends to crash, and then any test kills it."""
    EXTRA = auto()
    """In an exhaustive run. It is often equivalent, or says what another says."""


@dataclass(frozen=True)
class Edit:
    """A mutant before it is fitted into its file."""

    start: int
    end: int
    text: str
    operator: Operator
    hint: str
    worth: Worth


def replacing(
    node: Node, new: str, operator: Operator, hint: str, worth: Worth = Worth.TELLING
) -> Edit:
    """An edit of one whole node."""
    return Edit(node.start_byte, node.end_byte, new, operator, hint, worth)


def text(node: Node) -> str:
    """A node's code."""
    return (node.text or b"").decode(errors="surrogateescape")


def quoted(node: Node) -> str:
    """A node's code, short enough for a hint."""
    code = " ".join((node.text or b"").decode(errors="replace").split()).rstrip(";")
    return code if len(code) <= _MAX_QUOTED else code[: _MAX_QUOTED - 3] + "..."


def parts(node: Node) -> list[Node]:
    """A node's named children, without comments."""
    return [child for child in node.named_children if not child.is_extra]


def bare(node: Node) -> Node:
    """An expression without the parentheses around it."""
    while node.type in _PARENTHESES and len(inner := parts(node)) == 1:
        node = inner[0]
    return node


def operands(operator: Node) -> tuple[Node, Node] | None:
    """What stands on each side of a binary operator."""
    left, right = operator.prev_named_sibling, operator.next_named_sibling
    while left and left.is_extra:
        left = left.prev_named_sibling
    while right and right.is_extra:
        right = right.next_named_sibling
    return (left, right) if left and right else None


def symbols(node: Node) -> set[str]:
    """The operators and keywords that belong to a node itself."""
    return {child.type for child in node.children if not child.is_named}


def is_string(node: Node) -> bool:
    """Whether a node is a string literal, in any of the grammars."""
    return "string" in node.type
