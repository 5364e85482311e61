"""Calls, results and types as one kind of tree, which travels as JSON.

Atlas makes and compares terms. Only the worker turns them into objects, so nothing that the
project's code wrote is ever run or unpickled outside the sandbox.
"""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from functools import reduce
from typing import Any, NamedTuple

FROM_A_TEST = " from a test>"
"""How the label of a held object ends, unless it is a plain value or a function."""
SCALARS = (type(None), bool, int, float, str, bytes)
COLLECTIONS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}


class Term(NamedTuple):
    """A node. Beside the scalars and collections, by the names of their types, there are:

    - `dict` of `pair`s, and `record`, a dict whose keys are part of its type;
    - `name`, whose atom is `module:qualname`, and `held`, an object that a test made;
    - `call` of its first part, with `keyword` arguments, `attribute` and its `setter`;
    - `script`: the object that `receiver` stands for, then calls on it, the last being compared;
    - `choice`, which may only be replaced whole, and `function`, which returns its part;
    - in results, `object`, `iterator`, `text`, and `unseen` for what was not looked at.
    """

    kind: str
    atom: Any = None
    parts: tuple[Term, ...] = ()

    def walk(self) -> Iterator[Term]:
        """This node and all below it."""
        yield self
        for part in self.parts:
            yield from part.walk()

    def with_part(self, index: int, *parts: Term) -> Term:
        """A copy in which these parts, or none, stand in the place of one."""
        return Term(self.kind, self.atom, (*self.parts[:index], *parts, *self.parts[index + 1 :]))


NONE = Term("NoneType")
RECEIVER = Term("receiver")
UNSEEN = Term("unseen")


def from_json(raw: Any) -> Term:
    """The term that was written as nested lists."""
    kind, atom, parts = raw
    return Term(kind, atom, tuple(map(from_json, parts)))


def scalar(value: Any) -> Term:
    """The term of an instance of one of `SCALARS`."""
    return Term(type(value).__name__, value.decode("latin-1") if type(value) is bytes else value)


def call(callee: Term | str, *arguments: Term) -> Term:
    """A call of a term, or of `module:qualname`."""
    return Term(
        "call", None, (Term("name", callee) if isinstance(callee, str) else callee, *arguments)
    )


def name_of(thing: Any) -> Term:
    """The term of a class or a function."""
    return Term("name", f"{thing.__module__}:{thing.__qualname__}")


def look_up(name: str) -> Any:
    """What `module:qualname` names."""
    module, _, qualname = name.partition(":")
    return reduce(getattr, filter(None, qualname.split(".")), importlib.import_module(module))


def is_project_file(filename: object, root: str) -> bool:
    """Whether a file is the project's own, and not that of an environment in its folder."""
    if not isinstance(filename, str) or not filename.startswith(root + "/"):
        return False
    return "-packages/" not in filename[len(root) :]
