"""The one rule for what Atlas stores: a format newer than its reader is refused, and left alone."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from atlas_store.errors import AtlasError

T = TypeVar("T")


class NewerFormatError(AtlasError):
    """Something was stored by a later release."""


def refuse_newer(what: object, found: int, known: int) -> None:
    """Call this before reading any other field, since a newer format may have changed them all."""
    if found > known:
        raise NewerFormatError(
            f"{what} was written by a newer Atlas "
            f"(its format is version {found}; this Atlas knows up to {known}).",
            "Upgrade Atlas. It has been left as it is.",
        )


def readable(paths: Iterable[Path], read: Callable[[Path], T]) -> Iterator[T]:
    """What the files hold, but for those that are damaged or gone.

    A newer one is not passed over: a list without it would say that it is lost, and "the latest"
    would mean an older one.
    """
    for path in paths:
        try:
            yield read(path)
        except NewerFormatError:
            raise
        except (AtlasError, FileNotFoundError):
            continue
