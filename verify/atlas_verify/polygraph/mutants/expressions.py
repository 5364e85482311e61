"""Operators that alter an expression: its symbols, its literals and its conditions."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from atlas_verify.polygraph.mutants.dialects import Dialect, pairs
from atlas_verify.polygraph.mutants.edits import (
    Edit,
    Operator,
    Worth,
    bare,
    operands,
    parts,
    quoted,
    replacing,
    symbols,
    text,
)
from atlas_verify.polygraph.mutants.equivalence import is_neutral, joins_text, tie_is_harmless

_BOUNDARIES = pairs("<,<= >,>=")
_COMPARISONS = pairs("<,>= >,<= ==,!= ===,!== =~,!~") | {
    "is": "is not",
    "is not": "is",
    "in": "not in",
    "not in": "in",
}
_LOGIC = pairs("and,or &&,||")
_ARITHMETIC = pairs("+,- *,/ &,| <<,>> ++,--") | {"//": "*", "%": "/", "**": "*", "^": "&"}
_BASES = {"0x": (16, "x"), "0o": (8, "o"), "0b": (2, "b"), "0": (8, "o"), "": (10, "d")}
_NUMBER = re.compile(
    r"(0x)([\da-f_]+)(.*)|(0[ob])([\d_]+)(.*)|(0)(0*[1-7][0-7]*)(l?)|()([\d_]*)(.*)", re.IGNORECASE
)
_MAX_NUMBER_LENGTH = 40
_MAX_EXACT_FLOAT_DIGITS = 14
_OPENING_QUOTE = re.compile(r"""[a-zA-Z]*#*("{3}|'{3}|["'`])""")
_PROSE = re.compile(r"(?:[^\W\d_]{2}[,.:]? \S*){3}")
_SIMPLE = re.compile(r"identifier|call|attribute|subscript|member|selector|field|invocation")


def binary(symbol: Node, dialect: Dialect) -> Iterator[Edit]:
    """Another comparison, connective or arithmetic operator."""
    if not (sides := operands(symbol)) or not symbol.parent:
        return
    old, (left, right) = symbol.type, sides
    if old in _BOUNDARIES:
        worth = Worth.EXTRA if tie_is_harmless(left, right) else Worth.TELLING
        hint = f"Add a test where {quoted(left)} == {quoted(right)}"
        yield replacing(symbol, _BOUNDARIES[old], Operator.BOUNDARY, hint, worth)
    if _has_opposite(old, dialect):
        hint = _both_ways(f"{quoted(left)} {old} {quoted(right)}")
        yield replacing(symbol, _COMPARISONS[old], Operator.COMPARISON, hint)
    elif old in _LOGIC:
        hint = f"Add a test where only one of {quoted(left)} and {quoted(right)} holds"
        yield replacing(symbol, _LOGIC[old], Operator.LOGIC, hint)
    else:
        yield from _arithmetic(symbol, symbol.parent, left, right)


def _arithmetic(symbol: Node, whole: Node, left: Node, right: Node) -> Iterator[Edit]:
    if symbol.type in _COMPARISONS:
        return
    plain = symbol.type.removesuffix("=")
    assigns = symbol.type.removeprefix(plain)
    hint = f"Add a test that checks the exact result of {quoted(whole)}"
    if plain in _ARITHMETIC and not joins_text(left) and not joins_text(right):
        worth = Worth.EXTRA if is_neutral(plain, right) else Worth.TELLING
        yield replacing(symbol, _ARITHMETIC[plain] + assigns, Operator.ARITHMETIC, hint, worth)
    if plain == "//":
        hint = f"Add a test where {quoted(whole)} leaves a remainder"
        yield replacing(symbol, "/" + assigns, Operator.ARITHMETIC, hint, Worth.EXTRA)
    if assigns:
        hint = f"Add a test where {quoted(left)} already has a value before {quoted(whole)}"
        yield replacing(symbol, "=", Operator.ASSIGNMENT, hint, Worth.EXTRA)


def step(symbol: Node, _: Dialect) -> Iterator[Edit]:
    """`--` for `++`, and the reverse."""
    hint = f"Add a test that checks the value after {quoted(symbol.parent or symbol)}"
    yield replacing(symbol, _ARITHMETIC[symbol.type], Operator.ARITHMETIC, hint)


def unary(node: Node, _: Dialect) -> Iterator[Edit]:
    """A negation or a sign, dropped."""
    symbol, operand = node.children[0], parts(node)[-1]
    if symbol.type in ("not", "!"):
        operator, hint = Operator.LOGIC, _both_ways(quoted(operand))
    else:
        operator, hint = Operator.ARITHMETIC, f"Add a test that checks the sign of {quoted(node)}"
    # One less is a better mutant of `-1`: a test for "not found" cannot tell it from most others.
    worth = Worth.EXTRA if text(operand)[:1].isdigit() else Worth.TELLING
    end = operand.start_byte if node.child_count == 2 else symbol.end_byte
    yield Edit(node.start_byte, end, "", operator, hint, worth)


def condition(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """A condition negated, or made always true or always false."""
    node = bare(node)
    code, hint = text(node), _both_ways(quoted(node))
    if code in (dialect.true, dialect.false) or node.type.startswith("let_"):
        return
    # `binary` and `unary` already negate a condition by its own symbol.
    if not any(s in ("not", "!") or _has_opposite(s, dialect) for s in symbols(node)):
        negated = dialect.negation % (code if _SIMPLE.search(node.type) else f"({code})")
        yield replacing(node, negated, Operator.CONDITION, hint)
    if "\n" not in code:
        for forced, missing in ((dialect.true, "does not hold"), (dialect.false, "holds")):
            hint = f"Add a test whose result shows that {quoted(node)} {missing}"
            yield replacing(node, forced, Operator.CONDITION, hint, Worth.EXTRA)


def number(node: Node, _: Dialect) -> Iterator[Edit]:
    """A number, plus one."""
    old = text(node)
    found = _NUMBER.fullmatch(old)
    if not found or len(old) > _MAX_NUMBER_LENGTH:
        return
    prefix, digits, rest = (group for group in found.groups() if group is not None)
    base, style = _BASES[prefix.lower()]
    if rest and len(digits) > _MAX_EXACT_FLOAT_DIGITS:
        return
    new = f"{prefix}{int(digits.replace('_', '') or '0', base) + 1:{style}}{rest}"
    hint, worth = f"Add a test that would fail if {old} were {new}", Worth.TELLING
    if node.parent and symbols(node.parent) & set(_BOUNDARIES) and len(parts(node.parent)) == 2:
        left, right = parts(node.parent)
        hint = f"Add tests where {quoted(left if right == node else right)} is {old} and {new}"
        worth = Worth.EXTRA if tie_is_harmless(left, right) else worth
    yield replacing(node, new, Operator.CONSTANT, hint, worth)


def boolean(node: Node, dialect: Dialect) -> Iterator[Edit]:
    """The other truth value."""
    new = dialect.false if text(node) == dialect.true else dialect.true
    hint = f"Add a test that would fail if {text(node)} were {new}"
    yield replacing(node, new, Operator.CONSTANT, hint)


def string(node: Node, _: Dialect) -> Iterator[Edit]:
    """A string with other text in it. Sentences are taken for messages."""
    old = text(node)
    if not (opening := _OPENING_QUOTE.match(old)):
        return
    hint = f"Add a test that depends on the exact text {quoted(node)}"
    worth = Worth.EXTRA if "\n" in old or _PROSE.search(old) else Worth.TELLING
    content = node.start_byte + opening.end()
    yield Edit(content, content, "XX", Operator.STRING, hint, worth)
    if not set(old) & set("\\{\n") and old.isascii():
        swapped = old[opening.end() :].swapcase()
        yield Edit(content, node.end_byte, swapped, Operator.STRING, hint, Worth.EXTRA)


def opposite(name: Node, dialect: Dialect) -> Iterator[Edit]:
    """`max` for `min`, and the like."""
    if new := dialect.opposites.get(text(name)):
        hint = f"Add a test where {text(name)} and {new} give different results"
        yield replacing(name, new, Operator.OPPOSITE, hint)


def _has_opposite(symbol: str, dialect: Dialect) -> bool:
    return symbol in _COMPARISONS and _COMPARISONS[symbol] not in dialect.lacks


def _both_ways(test: str) -> str:
    return f"Add tests that check the result when {test} holds and when it does not"
