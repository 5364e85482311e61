"""`tests/released/names.txt`: the names that programs may rely on, one a line. It only grows.

A line is as small as a thing that can be added without a break, such as one flag or one keyword.
So whatever alters or removes a line breaks somebody's program.
"""

import dataclasses
import inspect
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import click
from ruamel.yaml import YAML

from atlas_store.config.schema import DOCUMENTS, Schema, schema_of
from atlas_store.resources import read_schema
from atlasd import api
from atlasd.cli.main import atlas
from atlasd.queries import QUERIES
from tools.references import every_command

ROOT = Path(__file__).parent.parent
NAMES = ROOT / "tests/released/names.txt"

_OTHER_FILES = ("codemod", "flow", "logbook", "skill", "subagent")
_SPECIAL_METHODS = ("__iter__", "__next__", "__enter__")
_MADE_BY_USERS = (api.Atlas, api.Limits, api.Rejection)
_PACKAGES = re.compile(r"atlasd\.api\._\w+\.|typing\.|collections\.abc\.|(?<=pathlib\.)_local\.")


def commands() -> Iterator[str]:
    """Each command, flag and choice of value, and the places of its arguments."""
    for name, command in [("atlas", atlas), *every_command()]:
        yield name
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        for each in command.params:
            words = [*each.opts, *each.secondary_opts]
            if each in arguments:
                words = [f"<argument {arguments.index(each) + 1}>"]
            elif getattr(each, "hidden", False):
                continue
            takes_value = isinstance(each, click.Option) and not each.is_flag
            yield from (f"{name} {word}{'=' * takes_value}" for word in words)
            for choice in getattr(each.type, "choices", ()):
                yield f"{name} {words[0]}={getattr(choice, 'value', choice)}"


def keys() -> Iterator[str]:
    """Each key of the files that users write, of the MCP tools' arguments, and of the Action."""
    for name in DOCUMENTS:
        yield from _keys(f"file {name}", schema_of(name))
    for name in _OTHER_FILES:
        yield from _keys(f"file {name}", read_schema(f"{name}.schema.json"))
    for query in QUERIES:
        yield from _keys(f"mcp {query.name}", query.parameters)
    action = YAML(typ="safe").load(ROOT / "action.yml")
    yield from (f"action {side}.{name}" for side in ("inputs", "outputs") for name in action[side])


def _keys(key: str, schema: Schema | bool | None) -> Iterator[str]:
    if not isinstance(schema, dict):
        return
    yield key
    yield from (f"{key}={value}" for value in schema.get("enum", ()))
    yield from _keys(key, schema.get("items"))
    yield from _keys(f"{key}.*", schema.get("additionalProperties"))
    for name, child in schema.get("properties", {}).items():
        yield from _keys(f"{key}.{name}", child)


def python_names() -> Iterator[str]:
    """Each class, field, method and keyword of `atlasd.api`, with its type."""
    for name in api.__all__:
        for line in _members(getattr(api, name)):
            # Versions of Python differ in how they print a union.
            yield "api " + re.sub(r"Optional\[(.*)\]", r"\1 | None", _PACKAGES.sub("", line))


def _members(kind: type) -> Iterator[str]:
    name = kind.__name__
    yield f"class {name}({kind.__bases__[0].__name__})"
    if kind in _MADE_BY_USERS:
        yield from _call(name, vars(kind)["__init__"])
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    types = {each.name: each.type for each in fields} or inspect.get_annotations(kind)
    yield from (f"{name}.{each}: {inspect.formatannotation(types[each])}" for each in types)
    for method, member in vars(kind).items():
        if isinstance(member, property) and member.fget and method[0] != "_":
            returned = inspect.signature(member.fget, eval_str=True).return_annotation
            yield f"{name}.{method}: {inspect.formatannotation(returned)}"
        elif inspect.isfunction(member) and (method[0] != "_" or method in _SPECIAL_METHODS):
            yield from _call(f"{name}.{method}", member)


def _call(name: str, function: Callable[..., object]) -> Iterator[str]:
    """What is required or goes by its place shares a line. An optional keyword has its own."""
    signature = inspect.signature(function, eval_str=True)
    _, *parameters = signature.parameters.values()
    keywords = [p for p in parameters if p.kind is p.KEYWORD_ONLY and p.default is not p.empty]
    yield f"{name}{signature.replace(parameters=[p for p in parameters if p not in keywords])}"
    yield from (f"{name}(*) {each}" for each in keywords)


def present() -> set[str]:
    """What this Atlas has."""
    return {*commands(), *keys(), *python_names()}


def promised() -> set[str]:
    """What the file lists."""
    return set(NAMES.read_text(encoding="utf-8").splitlines())


def write(names: set[str]) -> None:
    """Replace the list."""
    NAMES.write_text("".join(f"{name}\n" for name in sorted(names)), encoding="utf-8")


if __name__ == "__main__":
    write(promised() | present())
