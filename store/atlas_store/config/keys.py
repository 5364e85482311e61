"""Keys into nested settings, and how they are written: `daemon.nightly_at`, `projects."a.b"`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from atlas_store.errors import UsageError

Key = tuple[str, ...]

_PART = r'"([^"]+)"|([^."]+)'


def parse_key(text: str) -> Key:
    """The parts of a dotted key. A part that holds a dot is in double quotes."""
    if not re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART}))*", text):
        raise UsageError(
            f"{text!r} is not a key.",
            "Join its parts with dots, and quote a part that holds one: 'projects.\".\".python'.",
        )
    return tuple(quoted or bare for quoted, bare in re.findall(_PART, text))


def format_key(key: Key) -> str:
    """A key as the user would type it."""
    return ".".join(f'"{part}"' if "." in part else part for part in key)


def leaves(values: Mapping[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Every setting with its key. Lists and empty mappings are values, not containers."""
    for name, value in values.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, (*above, name))
        else:
            yield (*above, name), value


def get(values: Mapping[str, Any], key: Key) -> Any:
    """The value at a key, or None."""
    found: Any = values
    for part in key:
        found = found.get(part) if isinstance(found, dict) else None
    return found


def put(values: dict[str, Any], key: Key, value: Any) -> None:
    """Set the value at a key. An empty mapping leaves what is already there."""
    for part in key[:-1]:
        if not isinstance(values.get(part), dict):
            values[part] = {}
        values = values[part]
    if value != {} or key[-1] not in values:
        values[key[-1]] = {} if value == {} else value
