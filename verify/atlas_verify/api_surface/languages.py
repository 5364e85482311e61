"""The languages whose API is compared. Importing this table loads no parser."""

import importlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, cast

from atlas_verify.api_surface.rules import Rules
from atlas_verify.api_surface.sides import Side
from atlas_verify.api_surface.symbols import Pair

FOREIGN_SUFFIXES = (
    *(".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".cs", ".kt", ".scala", ".swift", ".php"),
    *(".dart", ".ex", ".hs", ".lua", ".zig", ".vue", ".svelte", ".proto"),
)


class Conventions(Protocol):
    """The module that knows what is public in one language."""

    def may_hold_api(self, side: Side, path: str) -> bool:
        """Whether a file can add to the API, by itself or through a re-export."""

    def pairs(self, old: Side, new: Side, changed: Sequence[str]) -> Iterable[Pair]:
        """The public modules or types on which the changed files can have an effect."""


@dataclass(frozen=True)
class Family:
    """One language, which is also the name of its module in this package."""

    name: str
    rules: Rules
    manifest: str = ""
    """The name of a file that is no source, and yet says what is public."""

    @property
    def conventions(self) -> Conventions:
        """Its module, loaded now."""
        return cast(Conventions, importlib.import_module(f"{__package__}.{self.name}"))


FAMILIES = (
    Family("python", Rules(must_keep=("async", "static", "writable"), must_not_gain=("async",))),
    Family(
        "javascript",
        Rules(
            lenient_calls=True,
            structural=True,
            must_keep=("static", "a value"),
            must_not_gain=("static", "protected", "abstract"),
        ),
        manifest="package.json",
    ),
    Family(
        "go",
        Rules(nominal=True, top_type="any", must_not_gain=("bound to a pointer",)),
    ),
    Family(
        "rust",
        Rules(
            nominal=True,
            must_keep=("async", "const"),
            must_not_gain=("async", "unsafe", "sealed"),
        ),
    ),
    Family(
        "java",
        Rules(
            nominal=True,
            top_type="Object",
            must_keep=("static", "extensible"),
            must_not_gain=("protected", "abstract", "final"),
        ),
    ),
    Family("ruby", Rules()),
)
