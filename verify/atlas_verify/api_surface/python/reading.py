"""One Python file as griffe sees it. Griffe is given the text alone, so it imports nothing."""

import ast
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path
from typing import Any

import griffe

from atlas_verify.api_surface.python.statements import Lazy, lazy_names, simplified
from atlas_verify.api_surface.sides import Side, UnreadableError

HERE = "<0>"
"""What every module is called while it is read. `<2>` is the package that `..` means."""


@dataclass
class Reading:
    """A module, and what griffe's model of it leaves out."""

    module: griffe.Module = field(init=False)
    tree: ast.Module = field(init=False)
    lazy: Lazy = field(init=False)
    variants: dict[str, list[griffe.Function]] = field(default_factory=lambda: defaultdict(list))
    """Every overload and conditional definition of a function, by its path."""
    shapes: dict[str, list[object]] = field(default_factory=lambda: defaultdict(list))
    """For each name of the top level, all that a user can depend on."""

    @property
    def wildcards(self) -> list[str]:
        """The modules from which it imports `*`."""
        members = self.module.members.values()
        return [m.target_path for m in members if isinstance(m, griffe.Alias) and "*" in m.name]

    def built_on(self, names: set[str]) -> set[str]:
        """The names of the top level that import, subclass or are assigned one of `names`."""
        return {name for name, origins in self._origins.items() if origins & names}

    @cached_property
    def _origins(self) -> dict[str, set[str]]:
        return {
            name: set(re.findall(r"\w+", " ".join(_origins(member))))
            for name, member in self.module.members.items()
        }

    def uses(self, name: str) -> bool:
        """Whether the module's own code reads a name."""
        return name in self._read_names

    @cached_property
    def _read_names(self) -> set[str]:
        names = (node for node in ast.walk(self.tree) if isinstance(node, ast.Name))
        return {node.id for node in names if isinstance(node.ctx, ast.Load)}


def read(side: Side, path: str) -> Reading:
    """Parse a file, or raise `UnreadableError`."""
    reading = Reading()
    try:
        with warnings.catch_warnings(action="ignore"), griffe.logger.disable():
            code = decode_source(side.read(path))
            extensions = griffe.Extensions(_Collector(reading))
            reading.module = griffe.visit(HERE, Path("module.py"), code, extensions=extensions)
    except (SyntaxError, ValueError, MemoryError) as error:
        reason = "does not parse as Python {}.{}".format(*sys.version_info)
        raise UnreadableError(getattr(error, "lineno", None), reason) from None
    except (griffe.GriffeError, KeyError, AttributeError):
        raise UnreadableError(None, "has a construct that griffe cannot read") from None
    for name, member in reading.module.members.items():
        reading.shapes[name] += _shape(member)
    for name in [*reading.lazy.names, *map(str, reading.module.exports or ())]:
        reading.shapes[name].append("offered")
    return reading


class _Collector(griffe.Extension):
    def __init__(self, reading: Reading) -> None:
        self._reading = reading

    def on_module_node(self, *, node: ast.AST | griffe.ObjectNode, **kwargs: Any) -> None:
        assert isinstance(node, ast.Module)
        self._reading.lazy = lazy_names(node)
        self._reading.tree = simplified(node)

    def on_function_instance(self, *, func: griffe.Function, **kwargs: Any) -> None:
        self._reading.variants[func.path].append(func)
        self._reading.shapes[func.path.split(".")[1]] += _shape(func)


def _shape(member: griffe.Object | griffe.Alias) -> Iterator[object]:
    if isinstance(member, griffe.Alias):
        yield member.name, member.target_path, member.runtime
        return
    yield member.name, member.kind, member.labels
    if isinstance(member, griffe.Attribute):
        yield str(member.value), str(member.annotation)
    if isinstance(member, griffe.Function | griffe.Class):
        yield [str(each.value) for each in member.decorators]
    if isinstance(member, griffe.Function):
        yield [(each.name, each.kind, str(each.default)) for each in member.parameters]
    if isinstance(member, griffe.Class):
        yield [str(base) for base in member.bases]
        for inner in member.members.values():
            yield from _shape(inner)


def _origins(member: griffe.Object | griffe.Alias) -> list[str]:
    if isinstance(member, griffe.Alias):
        return [member.target_path.rpartition(".")[2]]
    if isinstance(member, griffe.Class):
        return [str(base) for base in member.bases]
    value = getattr(member, "value", None)
    return [str(value)] if isinstance(value, griffe.ExprName | griffe.ExprAttribute) else []
