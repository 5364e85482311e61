"""Mutants that can be seen to change nothing, so that no test could kill them."""

import re

from tree_sitter import Node

from atlas_verify.polygraph.mutants.edits import is_string, parts, symbols, text

_CONNECTIVES = {"and", "or", "&&", "||", "("}
_TRIMMINGS = re.compile(r"\b(return|else|then|end|as \w+|(u?int|float)\d*|long)\b|[\s{}();:]")
_NEUTRAL = {"+": "0", "-": "0", "*": "1", "/": "1", "**": "1", "<<": "0", ">>": "0"}


def tie_is_harmless(left: Node, right: Node) -> bool:
    """Whether a comparison only picks the larger or smaller of its sides, or drops a sign.

    `if x > best: best = x` does the same with `>=`.
    """
    branches = [_squashed(branch) for branch in _branches(left)]
    if not branches:
        return False
    a, b = _squashed(left), _squashed(right)
    if branches[0] in (f"{a}={b}", f"{b}={a}") or {branches[0], branches[-1]} == {a, b}:
        return True
    return b == "0" and (branches[0] == f"{a}=-{a}" or {branches[0], branches[-1]} == {a, f"-{a}"})


def is_neutral(symbol: str, right: Node) -> bool:
    """Whether an operation leaves its left side as it is, as `x * 1` and `x / 1` both do."""
    return _NEUTRAL.get(symbol) == text(right).removesuffix(".0")


def joins_text(node: Node) -> bool:
    """Whether an operand is a string, or a sum that holds one, and so has no arithmetic."""
    while "+" in symbols(node) and len(sides := parts(node)) == 2:
        if is_string(sides[1]):
            return True
        node = sides[0]
    return is_string(node)


def _branches(operand: Node) -> list[Node]:
    """What runs if the comparison holds, and last what runs in the end if it does not."""
    test = operand.parent
    while test and test.parent and _only_connects(test.parent):
        test = test.parent
    choice = test.parent if test else None
    if choice is None or not re.search("if|conditional|ternary", choice.type):
        return []
    branches = [part for part in parts(choice) if part != test]
    if len(branches) == 1 and choice.parent:
        is_wrapped = choice.parent.type == "expression_statement"
        block = choice.parent.parent if is_wrapped else choice.parent
        branches += parts(block)[-1:] if block else []
    return branches


def _only_connects(node: Node) -> bool:
    return not node.child_by_field_name("condition") and bool(symbols(node) & _CONNECTIVES)


def _squashed(node: Node) -> str:
    return _TRIMMINGS.sub("", text(node))
