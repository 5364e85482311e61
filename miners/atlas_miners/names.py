"""A symbol's name as a user types it: `total`, `Cart.total`, `shop::Cart#total`, `total()`."""

import re
from typing import NamedTuple

# A `#` that begins a name belongs to it, as in JavaScript's `Cart.#total`.
_SEPARATOR = re.compile(r"\.|::|(?<=[^.])#")


class TypedName(NamedTuple):
    """A name, and what was written before it."""

    scopes: tuple[str, ...]
    name: str

    @classmethod
    def parse(cls, text: str) -> "TypedName":
        *scopes, name = _SEPARATOR.split(unquoted(text).removesuffix("()"))
        return cls(tuple(filter(None, scopes)), name)

    def may_lie_in(self, path: str, qualified: str) -> bool:
        """Whether each scope, in order, is a folder, the module or an enclosing definition."""
        around = [*path.rpartition(".")[0].split("/"), *qualified.split(".")[:-1]]
        remaining = (name.lower() for name in around)
        return all(scope.lower() in remaining for scope in self.scopes)


def unquoted(text: str) -> str:
    """The text without the quotes that it may have been copied with."""
    return text.strip("`'\"")
