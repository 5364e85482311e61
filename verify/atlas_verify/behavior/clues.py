"""What a function's code tells about the arguments that are worth trying."""

import ast
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from atlas_verify.behavior.sources import Definition, Key, Source, names_in
from atlas_verify.behavior.worker.terms import Term

_MAX_TEXT = 40
_MAX_NUMBER = 10**12
_MAX_EXPONENT = 40
_ARITHMETIC = {ast.Mult: operator.mul, ast.Pow: operator.pow, ast.LShift: operator.lshift}
_STRING_METHODS = set(dir(str)) - set(dir(list))
_SORTING = {"sorted", "sort"}
_SETS = {"set", "frozenset", "union", "intersection", "difference"}


@dataclass(frozen=True)
class Clues:
    """Read from both versions."""

    constants: tuple[int | float | str, ...]
    """Those of the changed statements stand twice, so that they are drawn more often."""
    usage: Mapping[str, Term]
    """The shapes of the variables whose use gives them away."""
    makes_set: bool
    sorts: bool
    """Both are of the old version, which hands on the arbitrary order of a set unless it sorts."""


def read_clues(
    old: Sequence[Definition],
    new: Sequence[Definition],
    changed: Iterable[ast.AST],
    sources: Sequence[Source],
) -> Clues:
    """The clues in some functions, and in what they name in `sources`."""
    code = [statement.node for each in (*old, *new) for statement in each.statements]
    named = sorted({name for each in (*old, *new) for name in each.names})
    values = [value for s in sources for name in named for value in s.bindings.get(name, ())]
    callees = [d for s in sources for name in named if (d := s.definitions.get(Key(name)))]
    values += [statement.node for callee in callees for statement in callee.statements]
    constants = (*dict.fromkeys(_constants([*code, *values])), *dict.fromkeys(_constants(changed)))
    usage = {name: shape for node in code for each in ast.walk(node) for name, shape in _uses(each)}
    called = {name for each in old for name in _called(each)}
    return Clues(constants, usage, bool(called & _SETS), bool(called & _SORTING))


def _constants(nodes: Iterable[ast.AST]) -> Iterator[int | float | str]:
    for node in (each for top in nodes if not isinstance(top, ast.Raise) for each in ast.walk(top)):
        value = _value(node)
        value = value.decode("latin-1") if isinstance(value, bytes) else value
        if isinstance(value, str):
            yield from [value] if len(value) <= _MAX_TEXT else []
        elif isinstance(value, int | float) and value is not True and 0 < value < _MAX_NUMBER:
            yield value


def _value(node: ast.AST) -> object:
    """That of a constant, or of arithmetic on constants such as `10**6` or `24 * 60`."""
    if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
        left, right = _value(node.left), _value(node.right)
        if isinstance(left, int) and isinstance(right, int) and left < _MAX_NUMBER:
            is_bounded = isinstance(node.op, ast.Mult) or right < _MAX_EXPONENT
            return _ARITHMETIC[type(node.op)](left, right) if is_bounded else None
    return node.value if isinstance(node, ast.Constant) else None


def _uses(node: ast.AST) -> Iterator[tuple[str, Term]]:
    match node:
        case ast.Call(func=ast.Name(id="range"), args=[*_, ast.Name(id=name)]):
            yield name, Term("int")
        case ast.Call(func=ast.Name(id="sum"), args=[ast.Name(id=name)]):
            yield name, Term("list", None, (Term("int"),))
        case ast.Call(func=ast.Name(id=name)):
            yield name, Term("function", None, (Term("any"),))
        case ast.Attribute(value=ast.Name(id=name), attr=method) if method in _STRING_METHODS:
            yield name, Term("str")
        case (
            ast.BinOp(left=ast.Name(id=name), right=ast.Constant(value=value))
            | ast.Compare(left=ast.Name(id=name), comparators=[ast.Constant(value=value)])
        ) if type(value) in (int, float, str):
            yield name, Term(type(value).__name__)


def _called(definition: Definition) -> Iterator[str]:
    for node in (each for statement in definition.statements for each in ast.walk(statement.node)):
        if isinstance(node, ast.SetComp):
            yield "set"
        elif isinstance(node, ast.Call):
            yield from names_in(node.func)
