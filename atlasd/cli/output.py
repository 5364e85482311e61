"""Everything that a command prints goes through here, so that text stays text."""

import dataclasses
import json
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import click

from atlas_store.words import iso
from atlasd.text import COLOUR_VARIABLE, printable

_STYLES: dict[str, dict[str, Any]] = {
    "good": {"fg": "green", "bold": True},
    "bad": {"fg": "red", "bold": True},
    "warn": {"fg": "yellow", "bold": True},
    "strong": {"bold": True},
    "faint": {"dim": True},
    "added": {"fg": "green"},
    "removed": {"fg": "red"},
}


class Styled(NamedTuple):
    """Text with emphasis. The words must carry the meaning without it."""

    text: str
    style: str
    """`good`, `bad`, `warn`, `strong`, `faint`, `added` or `removed`."""


Text = str | Styled


def say(*parts: Text, err: bool = False, ends_line: bool = True) -> None:
    """Print one line, or a piece of one, made of `parts` with nothing between them."""
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    colour = False if plain else True if COLOUR_VARIABLE in os.environ and not err else None
    click.echo("".join(map(_render, parts)), nl=ends_line, err=err, color=colour)


def warn(text: str) -> None:
    """Print a warning on stderr."""
    say(Styled("Warning: ", "warn"), text, err=True)


def table(rows: Sequence[Sequence[Text]], indent: str = "  ") -> None:
    """Print rows of equal length in aligned columns."""
    rows = [[_on_one_line(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = list(row)
        while cells and not _width(cells[-1]):
            cells.pop()
        parts: list[Text] = [indent]
        for cell, width in zip(cells[:-1], widths, strict=False):
            parts += [cell, " " * (width - _width(cell) + 2)]
        say(*parts, *cells[-1:])


def print_json(document: object) -> None:
    """Print the one JSON document of a `--json` call. Dataclasses and paths may be in it."""
    indent = 2 if sys.stdout.isatty() else None
    click.echo(json.dumps(document, indent=indent, default=_as_json))


def print_json_line(document: object) -> None:
    """Print one of a stream of JSON documents, each on a line of its own."""
    click.echo(json.dumps(document, default=_as_json))


def dated(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A record's fields, with the seconds under `at` and `..._at` as times in ISO 8601."""
    return {
        name: iso(value) if f"_{name}".endswith("_at") and isinstance(value, int | float) else value
        for name, value in fields.items()
    }


def _render(part: Text) -> str:
    if isinstance(part, Styled):
        return click.style(printable(part.text), **_STYLES[part.style])
    return printable(part)


def _on_one_line(cell: Text) -> Text:
    if isinstance(cell, Styled):
        return cell._replace(text=cell.text.replace("\n", "\\n"))
    return cell.replace("\n", "\\n")


def _width(cell: Text) -> int:
    return len(printable(cell.text if isinstance(cell, Styled) else cell))


def _as_json(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return dated({each.name: getattr(value, each.name) for each in dataclasses.fields(value)})
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")
