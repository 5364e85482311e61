"""What a user of some code can name, in terms that hold for every language."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

CONSTRUCTORS = frozenset({"__init__", "__new__", "constructor", "initialize"})
REQUIRED = "required"
"""The mark of a member that whoever implements or builds its owner must supply."""
SEALED = "sealed"
"""The mark of a type that no user can implement or build whole, so that it may grow."""


class Kind(StrEnum):
    """What a symbol is, as a message calls it."""

    MODULE = "a module"
    CLASS = "a type"
    INTERFACE = "an interface"
    ALIAS = "a type alias"
    FUNCTION = "a function"
    PROPERTY = "a property"
    VALUE = "a value"
    UNKNOWN = "unknown"
    """It exists, but its definition is out of sight."""


class Passing(Enum):
    """How an argument reaches a parameter."""

    POSITION = auto()
    EITHER = auto()
    KEYWORD = auto()
    REST = auto()
    KEYWORD_REST = auto()


@dataclass(frozen=True)
class Parameter:
    """One parameter. Its `type` is spelled so that equal types are equal text."""

    name: str
    passing: Passing = Passing.POSITION
    required: bool = True
    type: str = ""
    default: str = ""


@dataclass(frozen=True)
class Signature:
    """One way to call a function."""

    parameters: tuple[Parameter, ...] = ()
    returns: str = ""


@dataclass(frozen=True)
class Members:
    """What a module or a type holds, with what it inherits."""

    named: Mapping[str, "Symbol"] = field(default_factory=dict)
    bases: frozenset[str] = frozenset()
    doubt: Callable[["Symbol"], str] = lambda symbol: ""
    """Why a symbol that is not among them may be there all the same."""


@dataclass(frozen=True, eq=False)
class Symbol:
    """A definition, as seen through one of its names."""

    name: str
    kind: Kind
    path: str
    line: int = 1
    public: bool = True
    doubt: str = ""
    """Why it may not be meant for users."""
    signatures: tuple[Signature, ...] = ()
    owner: str = ""
    """The class that defines it, where that is known."""
    type: str = ""
    value: str = ""
    marks: frozenset[str] = frozenset()
    """Words such as `static` and `async`, and decorators with their `@`."""
    members: Callable[[], Members] = Members
    """A call, as it may have to read other files."""

    @property
    def identity(self) -> tuple[str, int, str, Kind]:
        """The same under every name that leads to this definition."""
        return self.path, self.line, self.name, self.kind


Pair = tuple[str, Symbol, Symbol | None]
"""A public name, with what it stood for in the base and what it stands for after the change."""
