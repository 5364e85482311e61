"""Markdown files that open with YAML between two lines of `---`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from atlas_store.config.schema import Schema
from atlas_store.errors import UsageError

MAX_CHARACTERS = 100_000

_FRONT_MATTER = re.compile(r"(\s*)---[ \t]*(\n(?:.*?\n)??)---[ \t]*(?:\n|\Z)", re.DOTALL)
_KEY = re.compile(r"^[\w-]+(?=:)", re.MULTILINE)


@dataclass(frozen=True)
class Document:
    """Such a file, taken apart."""

    fields: Mapping[str, Any]
    """The front matter, with its keys in lower case."""
    body: str


def read_document(path: Path, schema: Schema) -> Document:
    """A file whose front matter fits a JSON Schema. Else `UsageError` names the line and fix."""
    from atlas_store.config.validation import checked_values  # It loads jsonschema.

    text = read_text(path)
    if not (found := _FRONT_MATTER.match(text)):
        needed = ", ".join(f"`{name}: ...`" for name in schema.get("required", ()))
        raise UsageError(
            f"{path} has no front matter.",
            f"Start it with a line of `---`, then {needed or 'its keys'}, then another `---`.",
        )
    # The lines before it stay, so that an error names the right one.
    header = "\n" * found[1].count("\n") + _KEY.sub(lambda key: key[0].lower(), found[2])
    hint = "Mend its front matter, which has one `key: value` on each line."
    values = checked_values(header.encode(), path, schema, hint)
    return Document(values, text[found.end() :].strip())


def read_text(path: Path) -> str:
    """A file that a person wrote, without a byte order mark and with plain line ends."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None
    if len(text) > MAX_CHARACTERS:
        raise UsageError(
            f"{path} is longer than {MAX_CHARACTERS:,} characters, which is the limit.",
            "Split it into files that are read when they are needed.",
        )
    return text
