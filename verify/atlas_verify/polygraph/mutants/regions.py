"""The stretches of a file that are not worth mutating."""

from collections.abc import Mapping, Sequence
from enum import IntEnum

from tree_sitter import Node

from atlas_verify.polygraph.mutants.edits import parts

_BLOCKS = {"block", "statement_block", "statement_list", "then"}


class Region(IntEnum):
    """What a byte of the file belongs to. A query captures each by its name in lower case."""

    CODE = 0
    QUIET = 1
    """Messages and tuning, which tests seldom pin. Only an exhaustive run mutates them."""
    LOGGING = 2
    """Quiet too, and so is a condition that guards nothing else."""
    NEVER = 3
    """Types, documentation, imports and inline tests."""


def map_regions(size: int, captures: Mapping[str, Sequence[Node]]) -> bytearray:
    """The region of each byte."""
    regions = bytearray(size + 1)

    def mark(nodes: Sequence[Node], region: Region) -> None:
        for node in nodes:
            regions[node.start_byte : node.end_byte] = bytes([region]) * len(node.text or b"")

    mark(captures.get("quiet", ()), Region.QUIET)
    mark(captures.get("logging", ()), Region.LOGGING)
    guards = [node for node in captures.get("condition", ()) if _guards_logging(node, regions)]
    mark(guards, Region.LOGGING)
    mark(captures.get("never", ()), Region.NEVER)
    return regions


def _guards_logging(condition: Node, regions: bytearray) -> bool:
    choice = condition.parent
    if choice is None or choice.child_by_field_name("alternative"):
        return False
    body = choice.child_by_field_name("consequence") or choice.child_by_field_name("body")
    statements = [body] if body else []
    while len(statements) == 1 and statements[0].type in _BLOCKS:
        statements = parts(statements[0])
    return bool(statements) and all(regions[s.start_byte] == Region.LOGGING for s in statements)
