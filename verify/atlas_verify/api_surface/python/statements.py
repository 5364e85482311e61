"""The ways of binding and offering names that griffe does not follow by itself."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

_BLOCKS = ("body", "orelse", "finalbody", "handlers")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Lazy(NamedTuple):
    """What a module offers without a statement that defines it."""

    names: frozenset[str] = frozenset()
    """The names that its `__getattr__` tests for."""
    is_open: bool = False
    """Whether there may be others."""


def simplified(module: ast.Module) -> ast.Module:
    """Rewrite a module, in place, into statements that griffe understands."""
    module.body = _block(module.body)
    return module


def lazy_names(module: ast.Module) -> Lazy:
    """Read a module's `__getattr__`, and notice code that writes to `globals()`."""
    nodes = list(_outside_functions(module))
    hook = next((n for n in nodes if isinstance(n, _FUNCTIONS) and n.name == "__getattr__"), None)
    words = {node.id for node in nodes if isinstance(node, ast.Name)}
    if hook is None or not hook.args.args:
        return Lazy(is_open=bool(words & {"globals", "exec", "__getattr__"}))
    asked = hook.args.args[0].arg
    names: set[str] = set()
    tables = {
        target.id: node.value
        for node in nodes
        if isinstance(node, ast.Assign | ast.AnnAssign)
        for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        if isinstance(target, ast.Name)
    }
    for node in ast.walk(hook):
        if isinstance(node, ast.Compare) and ast.unparse(node.left) == asked:
            names.update(_strings(node.comparators[0]))
        elif isinstance(node, ast.MatchValue):
            names.update(_strings(node.value))
        elif isinstance(node, ast.Name):
            names.update(_strings(tables.get(node.id)))
    return Lazy(frozenset(filter(str.isidentifier, names)), is_open=not names)


def _strings(node: ast.expr | None) -> Iterator[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif isinstance(node, ast.Dict | ast.List | ast.Set | ast.Tuple):
        for inner in node.keys if isinstance(node, ast.Dict) else node.elts:
            yield from _strings(inner)


def _outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, (*_FUNCTIONS, ast.ClassDef)):
            yield from _outside_functions(child)


def _block(statements: list[ast.stmt]) -> list[ast.stmt]:
    result = []
    for statement in statements:
        if not isinstance(statement, _FUNCTIONS) or statement.name == "__init__":
            for name in _BLOCKS:
                if isinstance(inner := getattr(statement, name, None), list):
                    setattr(statement, name, _block(inner))
        result += [ast.copy_location(each, statement) for each in _plain(statement)]
    return result


def _plain(statement: ast.stmt) -> list[ast.stmt]:
    match statement:
        case ast.If(test=ast.Compare(left=ast.Name("__name__"), ops=[ast.Eq()])):
            return statement.orelse
        case ast.ImportFrom(level=level, module=module) if level:
            statement.module, statement.level = ".".join(filter(None, [f"<{level}>", module])), 0
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("__all__") as name, how), [given])):
            if how in ("append", "extend"):
                return [ast.AugAssign(name, ast.Add(), given)]
        case ast.Assign(targets=[ast.Tuple(targets) | ast.List(targets)], value=value):
            unknown = ast.Starred(value)
            return [ast.Assign([each], unknown, lineno=statement.lineno) for each in targets]
    return [statement]
