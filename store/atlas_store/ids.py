"""Finding a record by the start of its id."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import TypeVar

from atlas_store.errors import UsageError
from atlas_store.words import a_few

T = TypeVar("T")
_ID = attrgetter("id")


def by_prefix(records: Iterable[T], prefix: str, noun: str, id_of: Callable[[T], str] = _ID) -> T:
    """The only record whose id starts so. `atlas NOUN list` must be the command that lists them."""
    found = [each for each in records if prefix and id_of(each).startswith(prefix)]
    if not found:
        raise UsageError(f"There is no {noun} {prefix!r}.", f"`atlas {noun} list` shows them.")
    if len(found) > 1:
        cause = f"Several {noun}s start with {prefix!r}: {a_few([*map(id_of, found)])}."
        raise UsageError(cause, "Give more of the id.")
    return found[0]
