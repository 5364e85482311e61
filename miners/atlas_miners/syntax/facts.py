"""What one file says, before anything is known of any other."""

import zlib
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import NamedTuple

Expression = tuple[str, ...]
"""A way to reach something: an origin, the origin's argument, and then steps.

`Cart().total` at the top of a file is `(FREE, "", "Cart", CALL, "total")`. Local variables are
already replaced by what they stand for. These are plain tuples because a large repository has
hundreds of thousands, which are hashed, stored and loaded at every turn.
"""

FREE = "free"
"""The first step is a name that no function binds. The argument is the enclosing class's key."""
DEFINED = "defined"
"""The argument is the key of something in this file."""
MODULE = "module"
"""The argument is a module, as the source spells it."""
OPAQUE: Expression = ("opaque", "")
"""A value that the syntax does not reveal."""

CALL = "()"
"""The step to what a function returns, or to an instance of a type."""
INHERITED = "^"
"""The step to the bases of a class, or to what a module imports with a wildcard."""
CONSTRUCTOR = "<new>"
"""The last part of the key of a constructor that bears the name of its class."""
EXPORTS = "exports"
"""The key of what a JavaScript module offers to others."""

PLACE_BITS = 24
"""How many low bits of an id or a site hold a place in a file."""


class Kind(StrEnum):
    """What a symbol is."""

    MODULE = "module"
    CLASS = "class"
    INTERFACE = "interface"
    TYPE = "type"
    FUNCTION = "function"
    METHOD = "method"
    MACRO = "macro"
    VARIABLE = "variable"
    FIELD = "field"


TYPES = frozenset({Kind.CLASS.value, Kind.INTERFACE.value, Kind.TYPE.value})
VALUES = frozenset({Kind.VARIABLE.value, Kind.FIELD.value})


class Link(IntEnum):
    """How one piece of code refers to another."""

    CALLS = 0
    USES = 1
    EXTENDS = 2


class Symbol(NamedTuple):
    """A definition. The table `symbols` explains the fields."""

    name: str
    qualified: str
    kind: str
    first_line: int
    start_line: int
    end_line: int
    parent: int | None
    """The place of the enclosing symbol among the file's symbols."""
    signature: str
    binding: int
    arity: int | None


Reference = tuple[Expression, int, int | None]
"""What is referred to, by which `Link`, and with how many arguments where that matters."""


@dataclass(frozen=True)
class Names:
    """All that another file's edges can depend on. A key is a dotted path of scopes."""

    kinds: dict[str, str] = field(default_factory=dict)
    """The `Kind` of each definition."""
    values: dict[str, tuple[Expression, ...]] = field(default_factory=dict)
    """Everything that a key is imported as, assigned or declared to be."""
    header: str = ""
    """The package that a file declares, or the whole text of a manifest."""


@dataclass(frozen=True)
class Facts:
    """A file's definitions, and its references in the form in which they wait to be resolved."""

    symbols: list[Symbol] = field(default_factory=list)
    names: Names = field(default_factory=Names)
    references: dict[Reference, str] = field(default_factory=dict)
    """Each with its sites, as the table `edges` describes them."""
    imports: list[tuple[Expression, int, bool]] = field(default_factory=list)
    """Each with its line, and whether it is put off until a function runs or is only for types."""
    error_line: int | None = None


def join(key: str, name: str) -> str:
    """The key of a name in a scope. The file's own key is empty."""
    return f"{key}.{name}" if key else name


def overload(key: str, arity: int | None) -> str:
    """The key that says that a method takes so many arguments, or with None any number."""
    return f"{key}/{arity}"


def checksum(key: str) -> int:
    """A key as a signed 32-bit number, which SQLite stores in four bytes."""
    return zlib.crc32(key.encode()) - (1 << 31)
