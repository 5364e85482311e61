"""Making a public record from one of Atlas's own."""

from dataclasses import fields
from enum import Enum
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T", bound="DataclassInstance")


def copied(kind: type[T], source: object, /, **given: object) -> T:
    """A `kind` whose fields, but for those given, have the values of their namesakes."""
    names = (field.name for field in fields(kind) if field.name not in given)
    values = {name: getattr(source, name) for name in names} | given
    return kind(**{name: _plain(value) for name, value in values.items()})


def _plain(value: object) -> object:
    if isinstance(value, list):
        return tuple(value)
    return value.value if isinstance(value, Enum) else value
