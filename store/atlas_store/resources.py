"""The schemas and templates that ship with Atlas."""

import json
import pkgutil
from typing import Any


def read_schema(name: str) -> dict[str, Any]:
    """A JSON Schema, by its path in `schemas/`."""
    schema: dict[str, Any] = json.loads(_read("atlas_schemas", name))
    return schema


def read_template(name: str) -> str:
    """A text, by its path in `configs/`."""
    return _read("atlas_configs", name).decode()


def _read(package: str, name: str) -> bytes:
    # Not `importlib.resources`, which takes a hook too long to import.
    content = pkgutil.get_data(package, name)
    assert content is not None
    return content
