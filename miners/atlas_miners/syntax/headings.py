"""Where a definition begins and ends, and how its head reads."""

import re

from tree_sitter import Node

from atlas_miners.syntax.languages import Language

MAX_SIGNATURE = 160
_MAX_HEAD_BYTES = 600
_COMMENT = re.compile(rb"(?<!\S)(?:#(?![^\s#]).*|//.*|/\*(?s:.*?)(?:\*/|\Z))")
_NOT_ARGUMENTS = {"line_comment", "block_comment", "receiver_parameter"}


class Headings:
    """Reads the headings of one file."""

    def __init__(self, source: bytes, language: Language) -> None:
        self._source = source
        self._lines = source.split(b"\n")
        self._preamble = language.preamble

    def of(self, node: Node, name: Node) -> tuple[int, int, int, str]:
        """A definition's first line, the line of its name, its last line and its signature."""
        row, name_column = name.start_point
        last, column = node.end_point
        head = self._lines[row]
        if len(head) > MAX_SIGNATURE or not head.endswith((b":", b"{")):
            head = (
                head[:_MAX_HEAD_BYTES] if last == row else self._long_head(node, name, name_column)
            )
        signature = head.strip(b" \t:{;").decode(errors="replace")
        if len(signature) > MAX_SIGNATURE:
            signature = signature[: MAX_SIGNATURE - 3] + "..."
        return self._first_row(node) + 1, row + 1, max(last + bool(column), row + 1), signature

    def _first_row(self, node: Node) -> int:
        """That of the comments and decorators directly above a definition."""
        lines, row = self._lines, node.start_point[0]
        # Only the last line of a long decorator is in sight from below, so the tree is asked.
        if lines[row - 1][-2:].strip() == b")" and node.type.endswith("_definition"):
            parent = node.parent
            if parent and parent.type == "decorated_definition":
                row = parent.start_point[0]
        while row and lines[row - 1][:MAX_SIGNATURE].lstrip().startswith(self._preamble):
            row -= 1
        return row

    def _long_head(self, node: Node, name: Node, name_column: int) -> bytes:
        """From the line of the name to the body, on one line."""
        start = name.start_byte - min(name_column, MAX_SIGNATURE // 2)
        inner = node.child_by_field_name("value") or node.child_by_field_name("right") or node
        body = inner.child_by_field_name("body")
        head = self._source[
            start : min(body.start_byte if body else node.end_byte, start + _MAX_HEAD_BYTES)
        ]
        if body is None:
            return head.partition(b"\n")[0]
        text = b" ".join(_COMMENT.sub(b" ", head).split())
        return text.replace(b"( ", b"(").replace(b", )", b")").replace(b" )", b")")


def arity(listed: Node) -> int | None:
    """How many parameters or arguments a list has. None if it takes any number."""
    types = [child.type for child in listed.named_children if child.type not in _NOT_ARGUMENTS]
    return None if "spread_parameter" in types else len(types)
