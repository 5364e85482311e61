"""Parsing a config file and checking it, with errors that name the file, line, key and fix."""

import difflib
import itertools
import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarbool import ScalarBoolean

from atlas_store.config.keys import Key, format_key
from atlas_store.config.schema import Schema, document_of, schema_of
from atlas_store.errors import UsageError

MAX_DEPTH = 20
MAX_VALUES = 10_000
_KINDS = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "null",
    "number": "a number",
    "object": "a mapping of keys to values",
    "string": "text",
}


def yaml() -> YAML:
    """A YAML 1.2 reader and writer that keeps comments, quotes and line numbers."""
    parser = YAML()
    parser.preserve_quotes = True
    parser.max_depth = MAX_DEPTH
    parser.width = 4096
    parser.indent(mapping=2, sequence=4, offset=2)
    return parser


def parse(content: bytes, source: Path | str) -> Any:
    """The YAML tree of a file, with its comments."""
    try:
        return yaml().load(content)
    except MaxDepthExceededError:
        raise _too_large(source) from None
    except (YAMLError, ValueError, TypeError, LookupError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        cause = f"{source}{f':{mark.line + 1}' if mark else ''} is not valid YAML: {problem}"
        raise UsageError(cause, _syntax_fix(content)) from None


def _syntax_fix(content: bytes) -> str:
    """Text pasted from a page can hold no-break spaces, which nobody sees."""
    before, no_break, _ = content.partition("\xa0".encode())
    line = before.count(b"\n") + 1
    unseen = f"Line {line} has a no-break space, which is no space to YAML: type a plain one. "
    return (unseen if no_break else "") + (
        "Save it as UTF-8, indent with spaces, write each key once, "
        "and quote values that hold `: ` or ` #`."
    )


def plain(tree: Any, source: Path | str) -> Any:
    """A YAML tree as JSON values. A key with nothing after it is left out."""
    counter = itertools.count()

    def convert(node: Any, depth: int) -> Any:
        # Aliases can make a small file expand without bound.
        if depth > MAX_DEPTH or next(counter) > MAX_VALUES:
            raise _too_large(source)
        if isinstance(node, dict):
            return {str(k): convert(v, depth + 1) for k, v in node.items() if v is not None}
        if isinstance(node, list):
            return [convert(item, depth + 1) for item in node]
        if isinstance(node, bool | ScalarBoolean):
            return bool(node)
        if isinstance(node, int):
            return int(node)
        if isinstance(node, float) and math.isfinite(node):
            return int(node) if node.is_integer() else float(node)
        return None if node is None else str(node)

    return convert(tree, 0)


def checked_settings(content: bytes, path: Path, document: str) -> dict[str, Any]:
    """The settings in a config file, if its schema accepts them all."""
    values = checked_values(content, path, schema_of(document), "See `atlas config schema`.")
    values.pop("version", None)
    return values


def checked_values(content: bytes, path: Path, schema: Schema, hint: str) -> dict[str, Any]:
    """The mapping in some YAML, if a schema accepts it. `hint` is the fix where it has none."""
    tree = parse(content, path)
    values: dict[str, Any] = {} if tree is None else plain(tree, path)
    errors = Draft202012Validator(schema).iter_errors(values)
    problems = sorted(
        (_line(tree, key), format_key(key) or "the file", cause, fix)
        for error in errors
        for key, cause, fix in _explain(error)
    )
    # Of a newer format nothing else can be judged, and advice to rename its keys would do harm.
    problems = [each for each in problems if each[1] == "version"] or problems
    if problems:
        raise UsageError(
            "\n".join(f"{path}:{line}: {key} {cause}." for line, key, cause, _ in problems),
            "\n".join(dict.fromkeys(fix or hint for *_, fix in problems)),
        )
    return values


def suggest(name: str, known: list[str]) -> str:
    """What to write in place of an unknown key."""
    if close := difflib.get_close_matches(name.lower().replace("-", "_"), known, n=1):
        return f"Did you mean `{close[0]}` for `{name}`?"
    return f"In place of `{name}`, use one of: {', '.join(known)}."


def is_later_version(error: ValidationError) -> bool:
    """Whether a refused `version` is that of a later format, and not a slip such as `"1"`."""
    known: Any = error.validator_value
    return error.validator == "const" and isinstance(error.instance, int) and error.instance > known


def _explain(error: ValidationError) -> Iterator[tuple[Key, str, str]]:
    """The key, cause and fix of each mistake behind a validator's error."""
    key = tuple(str(part) for part in error.absolute_path)
    schema: Schema = error.schema if isinstance(error.schema, dict) else {}
    if error.validator == "additionalProperties":
        known = list(schema.get("properties", {}))
        assert isinstance(error.instance, dict)
        for name in error.instance.keys() - set(known):
            home = None if key else document_of(name)
            fix = f"Move `{name}` to {home}.yaml." if home else suggest(name, known)
            yield (*key, name), "is not a known key", fix
    elif key == ("version",) and not is_later_version(error):
        yield key, f"is {json.dumps(error.instance)}", f"Write `version: {error.validator_value}`."
    elif key == ("version",):
        yield key, f"is {error.instance}, a format that this Atlas does not know", "Upgrade Atlas."
    else:
        about = f"{format_key(key)}: {schema['description']}" if "description" in schema else ""
        yield key, _demand(error, schema), about if key else ""


def _demand(error: ValidationError, schema: Schema) -> str:
    wanted: Any = error.validator_value
    given = json.dumps(error.instance, ensure_ascii=False)[:60]
    if schema.get("writeOnly"):
        given = "what is there, which may be a secret"
    match error.validator:
        case "type":
            kinds = [wanted] if isinstance(wanted, str) else wanted
            return f"must be {' or '.join(_KINDS[kind] for kind in kinds)}, not {given}"
        case "enum":
            return f"must be one of {', '.join(map(str, wanted))}, not {given}"
        case "pattern" if "examples" in schema:
            return f"must be written like {json.dumps(schema['examples'][0])}, not {given}"
        case _:
            return f"is wrong: {re.sub(r'[.]$', '', error.message)}"


def _line(tree: Any, key: Key) -> int:
    """The line of a key, or of the nearest thing above it that has one."""
    line = 0
    for part in key:
        if not isinstance(tree, dict) or part not in tree:
            break
        line = (tree.lc.data or {}).get(part, [line])[0]  # type: ignore[attr-defined]
        tree = tree[part]
    return line + 1


def _too_large(source: Path | str) -> UsageError:
    return UsageError(
        f"{source} nests deeper than {MAX_DEPTH} levels or holds over {MAX_VALUES:,} values.",
        "No config needs that much: remove the nesting or the aliases that cause it.",
    )
