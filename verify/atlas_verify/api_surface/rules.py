"""What a language counts as compatible."""

from dataclasses import dataclass
from typing import NamedTuple


class Problem(NamedTuple):
    """What happened to a symbol, and why that may break nobody, if it may not."""

    text: str
    doubt: str = ""


@dataclass(frozen=True)
class Rules:
    """The conventions of one language."""

    nominal: bool = False
    """Whether a compiler holds users to the very types, kinds and bases that are declared."""
    top_type: str = ""
    """The type that takes any value."""
    lenient_calls: bool = False
    """Whether a call with too many or too few arguments still runs."""
    structural: bool = False
    """Whether nothing tells if users implement an interface or only receive it."""
    must_keep: tuple[str, ...] = ()
    """The marks that a symbol cannot lose."""
    must_not_gain: tuple[str, ...] = ()
