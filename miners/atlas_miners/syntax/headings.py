"""Where a definition begins and ends, and how its head reads."""

from tree_sitter import Node

from atlas_miners.syntax.languages import Language

MAX_SIGNATURE = 160
_MAX_HEAD_BYTES = 600
_NOT_ARGUMENTS = {"line_comment", "block_comment", "receiver_parameter"}


def first_line(node: Node, source: bytes, language: Language) -> int:
    """The first line of the comments and decorators directly above a definition."""
    start, (row, column) = node.start_byte, node.start_point
    end = start - column - 1
    # Only the last line of a long decorator is in sight from below, so the tree is asked.
    if end > 0 and language.name == "python" and source[end - 2 : end].strip()[-1:] == b")":
        parent = node.parent
        if parent and parent.type == "decorated_definition":
            start, (row, column) = parent.start_byte, parent.start_point
            end = start - column - 1
    while end > 0:
        begin = source.rfind(b"\n", 0, end) + 1
        if not source[begin:end].lstrip().startswith(language.preamble):
            break
        row, end = row - 1, begin - 1
    return row + 1


def last_line(node: Node) -> int:
    """The last line that holds a part of a node."""
    row, column = node.end_point
    return row + 1 if column else max(row, node.start_point[0] + 1)


def signature(node: Node, name: Node, source: bytes) -> str:
    """The head of a definition, on one line: from the line of its name to its body."""
    start = max(name.start_byte - name.start_point[1], name.start_byte - MAX_SIGNATURE // 2)
    inner = node.child_by_field_name("value") or node.child_by_field_name("right") or node
    body = inner.child_by_field_name("body")
    head = source[start : min(body.start_byte if body else node.end_byte, start + _MAX_HEAD_BYTES)]
    if body is None:
        head = head.partition(b"\n")[0]
    elif b"#" in head:
        head = b" ".join(line.partition(b" # ")[0] for line in head.split(b"\n"))
    text = b" ".join(head.split()).replace(b"( ", b"(").replace(b", )", b")").replace(b" )", b")")
    shown = text.rstrip(b" :{;").decode(errors="replace")
    return shown if len(shown) <= MAX_SIGNATURE else shown[: MAX_SIGNATURE - 3] + "..."


def arity(listed: Node) -> int | None:
    """How many parameters or arguments a list has. None if it takes any number."""
    types = [child.type for child in listed.named_children if child.type not in _NOT_ARGUMENTS]
    return None if "spread_parameter" in types else len(types)
