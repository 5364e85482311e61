"""The JSON Schemas of the config files. They also give each default, and what needs approval.

A schema's `x-approval` keyword covers its whole subtree. It says when a value from the repository
needs the user's approval: `always`, or when it is `lower` or `higher` than the value beneath it.
`raised` is `higher` for a limit, which loosens nothing where there was none.
"""

from functools import cache
from typing import Any

from atlas_store.config.keys import Key
from atlas_store.resources import read_schema

Schema = dict[str, Any]

DOCUMENTS = ("config", "models", "perf", "policies")
"""Each is a file `NAME.yaml` in every layer. No two have a section of the same name."""


@cache
def schema_of(document: str) -> Schema:
    """The whole schema of a config file, with its sections written out in place."""
    schema = read_schema(f"{document}.schema.json")
    for name, section in schema["properties"].items():
        if "$ref" in section:
            schema["properties"][name] = read_schema(section["$ref"])
    return schema


def defaults(schema: Schema) -> Any:
    """The settings that hold where no file says otherwise."""
    if "default" in schema:
        return schema["default"]
    return {
        name: defaults(child)
        for name, child in schema.get("properties", {}).items()
        if "default" in child or child.get("type") == "object"
    }


def child_schema(schema: Schema, name: str) -> Schema | None:
    """The schema of one key of a mapping, if that key is allowed."""
    child = schema.get("properties", {}).get(name, schema.get("additionalProperties"))
    return child if isinstance(child, dict) else None


def approval_rule(schema: Schema, key: Key) -> str | None:
    """The `x-approval` nearest to a key."""
    rule = None
    for part in key:
        schema = child_schema(schema, part) or {}
        rule = schema.get("x-approval", rule)
    return rule


def document_of(section: str) -> str | None:
    """The config file in which a section belongs."""
    return next((name for name in DOCUMENTS if section in schema_of(name)["properties"]), None)
