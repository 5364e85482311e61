"""Operators that take something away: a statement, a result, an argument or a loop's items."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from atlas_verify.polygraph.mutants.dialects import Dialect
from atlas_verify.polygraph.mutants.edits import (
    Edit,
    Operator,
    Worth,
    bare,
    is_string,
    parts,
    quoted,
    replacing,
    text,
)

_EMPTY_VALUES = {"None", "null", "undefined", "nil"}
# Each of these is false like the empty value, or has a better mutant of its own.
_PLAIN_VALUE = re.compile(r"""[Tt]rue|[Ff]alse|-?[\d.]+|""|''""")
_FUNCTION = re.compile(r"function_|func_literal|method_declaration|closure_|lambda_|async_block")
_RESULT_FIELDS = ("result", "return_type", "type")
_TRUTH_TYPES = {"bool", "boolean"}
_NO_VALUE = re.compile(r"assignment|splat|spread|block_argument|forward_argument|^yield$")


def statement(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """A statement that is there for its effect, removed."""
    hint = f"Add a test that checks the effect of {quoted(node)}"
    yield from _removal(node, dialect, hint)


def failure(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """A statement that raises an error, removed."""
    yield from _removal(node, dialect, f"Add a test that expects the error of {quoted(node)}")


def early_exit(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """A `return` with no value that ends a branch, removed."""
    hint = "Add a test that checks that nothing more happens after this return"
    yield from _removal(node, dialect, hint)


def jump(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """`break` for `continue`, and the reverse."""
    old = text(node)
    hint = f"Add a test where more items follow the one that reaches this {old}"
    yield replacing(node, dialect.jumps[old], Operator.LOOP, hint)


def items(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """A loop over nothing."""
    node = bare(node)
    if dialect.no_items and "\n" not in text(node):
        hint = f"Add a test that checks what is done for each of {quoted(node)}"
        yield replacing(node, dialect.no_items, Operator.LOOP, hint)


def returned(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """An empty result."""
    node = bare(node)
    hint = f"Add a test that checks that {quoted(node)} is returned"
    if dialect.nothing:
        yield from _emptied(node, dialect, Operator.RETURN, hint, Worth.TELLING)
    elif not _PLAIN_VALUE.fullmatch(text(node)) and (new := _typed_result(node, dialect)):
        yield replacing(node, new, Operator.RETURN, hint)


def assigned(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """An empty value for the one that is assigned."""
    node = bare(node)
    hint = f"Add a test that depends on the value {quoted(node)}"
    if text(node) in _EMPTY_VALUES:
        yield replacing(node, '""', Operator.ASSIGNMENT, hint, Worth.EXTRA)
    yield from _emptied(node, dialect, Operator.ASSIGNMENT, hint, Worth.BLUNT)


def argument(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """An argument emptied, or left out."""
    hint = f"Add a test that depends on the argument {quoted(node)}"
    is_named = node.type in ("keyword_argument", "pair")
    if value := node.child_by_field_name("value") if is_named else node:
        yield from _emptied(bare(value), dialect, Operator.ARGUMENT, hint, Worth.BLUNT)
    previous, comma = node.prev_named_sibling, node.next_sibling
    if previous and text(previous) == text(node):
        return
    if comma and comma.type == "," and comma.next_sibling:
        is_close = comma.next_sibling.start_point.row == comma.end_point.row
        end = comma.next_sibling.start_byte if is_close else comma.end_byte
        yield Edit(node.start_byte, end, "", Operator.ARGUMENT, hint, Worth.EXTRA)
    elif previous and comma and comma.type == ")":
        yield replacing(node, "", Operator.ARGUMENT, hint, Worth.EXTRA)


def element(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """An empty value for an item of a list or a table. A string has a finer mutant of its own."""
    hint = f"Add a test that depends on the item {quoted(node)}"
    if not is_string(node):
        yield from _emptied(bare(node), dialect, Operator.ASSIGNMENT, hint, Worth.BLUNT)


def _removal(node: Node, dialect: Dialect, hint: str) -> Iterator[Edit]:
    follower = node.next_sibling
    # Padding the removed lines would leave the `;` at the start of one.
    if "\n" not in text(node) or not follower or follower.type != ";":
        yield replacing(node, dialect.removed.replace("%s", text(node)), Operator.STATEMENT, hint)


def _emptied(
    node: Node, dialect: Dialect, operator: Operator, hint: str, worth: Worth
) -> Iterator[Edit]:
    code = text(node).partition(" as ")[0]
    if dialect.nothing and code not in _EMPTY_VALUES and not _NO_VALUE.search(node.type):
        worth = Worth.EXTRA if _PLAIN_VALUE.fullmatch(code) else worth
        yield replacing(node, dialect.nothing, operator, hint, worth)


def _typed_result(node: Node, dialect: Dialect) -> str | None:
    """Another value of the type that the function declares for this result."""
    declared = _result_type(node)
    if declared in _TRUTH_TYPES:
        return dialect.negation % f"({text(node)})"
    zeros = dialect.zeros.items()
    return next((zero for kind, zero in zeros if re.fullmatch(kind, declared, re.DOTALL)), None)


def _result_type(node: Node) -> str:
    function = node.parent
    while function and not _FUNCTION.match(function.type):
        function = function.parent
    results = (function.child_by_field_name(name) for name in _RESULT_FIELDS) if function else ()
    declared = next(filter(None, results), None)
    if declared and declared.type == "parameter_list" and node.parent:
        # Go's several results go by position.
        values, types = parts(node.parent), parts(declared)
        fits = len(values) == len(types) and node in values
        declared = types[values.index(node)].child_by_field_name("type") if fits else None
    return text(declared) if declared else ""
