"""`make docs`: write docs/commands.md from the commands, and docs/settings.md from the schemas."""

import inspect
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from atlas_store.config.schema import DOCUMENTS, Schema, schema_of
from atlasd.cli.main import COMMANDS, atlas

DOCS = Path(__file__).parent.parent / "docs"

_COMMANDS_PAGE = """\
# Commands

`make docs` writes this page from the commands' own help. [In scripts](setup.md#in-scripts) has the
exit codes, and what holds for every command."""
_SETTINGS_PAGE = """\
# Settings

`make docs` writes this page from `schemas/`. [Config](config.md) says where the files are and how
to change them. `NAME` stands for a key of your choice. The last column says when a value from the
repository's `.atlas/` waits for your [approval](config.md#approvals)."""
_APPROVALS = {
    "always": "always",
    "lower": "if lower",
    "higher": "if higher",
    "raised": "if it raises a limit",
}
_SWITCH_APPROVALS = {"lower": "to switch off", "higher": "to switch on"}


def every_command(
    group: click.Group = atlas, above: str = "atlas", *, hidden: bool = False
) -> Iterator[tuple[str, click.Command]]:
    """Each command that the help lists, with its whole name. With `hidden`, the others too."""
    ctx = click.Context(group)
    for name in group.list_commands(ctx):
        if (command := group.get_command(ctx, name)) and (hidden or not command.hidden):
            yield f"{above} {name}", command
            if isinstance(command, click.Group):
                yield from every_command(command, f"{above} {name}", hidden=hidden)


def examples_of(command: click.Command) -> list[str]:
    """The command lines at the end of its help."""
    return re.findall(r"^  (\S.*)", (command.epilog or "").partition("Example")[2], re.MULTILINE)


def commands_page() -> str:
    """Every command with its usage, options and examples."""
    rows = [
        (title, ", ".join(f"[{name}](#atlas-{name})" for name in group))
        for title, group in COMMANDS.items()
    ]
    parts = [_COMMANDS_PAGE, _table(("To", "Commands"), rows)]
    for name, command in every_command():
        parts += _command(name, command)
    return "\n\n".join(filter(None, parts)) + "\n"


def _command(name: str, command: click.Command) -> Iterator[str]:
    ctx = click.Context(command)
    yield f"{'##' if name.count(' ') == 1 else '###'} {name}"
    yield f"`{' '.join([name, *command.collect_usage_pieces(ctx)]).strip()}`"
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        is_verbatim = paragraph.startswith("\b\n")
        yield f"```\n{paragraph[2:]}\n```" if is_verbatim else _prose(paragraph)
    options = (each for each in command.params if isinstance(each, click.Option))
    records = filter(None, (each.get_help_record(ctx) for each in options))
    yield _table(("Option", "Meaning"), [(f"`{flag}`", _prose(text)) for flag, text in records])
    if not isinstance(command, click.Group) or command.invoke_without_command:
        yield "\n".join(["```sh", *examples_of(command), "```"])


def settings_page() -> str:
    """Every key of every config file, with its values, default and meaning."""
    parts = [_SETTINGS_PAGE]
    for document in DOCUMENTS:
        schema = schema_of(document)
        parts += [f"## {document}.yaml", schema["description"]]
        for name, section in schema["properties"].items():
            if name != "version":
                rows = list(_settings(name, section, None))
                heading = ("Key", "Value", "Default", "Meaning", "Approval")
                parts += [f"### {name}", _prose(section["description"]), _table(heading, rows)]
    return "\n\n".join(parts) + "\n"


def _settings(key: str, schema: Schema, rule: str | None) -> Iterator[Sequence[str]]:
    rule = schema.get("x-approval", rule)
    children = dict(schema.get("properties", {}))
    if isinstance(named := schema.get("additionalProperties"), dict):
        children = {"NAME": named, **children}
    if "." in key or not children:
        default = f"`{json.dumps(schema['default'])}`" if "default" in schema else ""
        words = _APPROVALS | (_SWITCH_APPROVALS if schema.get("type") == "boolean" else {})
        approval = words[rule] if rule and not children else ""
        yield f"`{key}`", _values(schema), default, _prose(schema["description"]), approval
    for name, child in children.items():
        yield from _settings(f"{key}.{name}", child, rule)


def _values(schema: Schema) -> str:
    if "enum" in schema:
        return ", ".join(f"`{each}`" for each in schema["enum"])
    kind = schema["type"] if isinstance(schema["type"], str) else " or ".join(schema["type"])
    if kind == "array":
        return f"list of {_values(schema['items'])}"
    bounds = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "up to"}
    limits = (f"{word} {schema[name]:,}" for name, word in bounds.items() if name in schema)
    return " ".join([{"object": "mapping"}.get(kind, kind), *limits])


def _prose(text: str) -> str:
    """Text on one line, in which nothing outside backticks is taken for Markdown."""
    pieces = " ".join(text.split()).split("`")
    pieces[::2] = [re.sub(r"([<*])", r"\\\1", piece) for piece in pieces[::2]]
    return "`".join(pieces)


def _table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = [[cell.replace("|", "\\|") for cell in row] for row in rows]
    lines = [heading, ["---"] * len(heading), *cells] if cells else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


PAGES = {DOCS / "commands.md": commands_page, DOCS / "settings.md": settings_page}

if __name__ == "__main__":
    for path, page in PAGES.items():
        path.write_text(page(), encoding="utf-8")
