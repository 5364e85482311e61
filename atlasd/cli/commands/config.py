"""`atlas config`."""

import json
from typing import Any

import click

from atlas_store.config import Config, Layer, config_path, keys, load_config
from atlas_store.config.editing import find_setting, set_setting, unset_setting
from atlas_store.config.keys import Key
from atlas_store.config.layers import config_files, find_mistakes
from atlas_store.config.schema import DOCUMENTS, schema_of
from atlas_store.errors import Exit
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.cli.options import examples, json_option, repo_if_any
from atlasd.cli.output import Styled, print_json, say, table, warn

_user_option = click.option("--user", "layer", flag_value="user", help="For all your repositories.")
_local_option = click.option("--local", "layer", flag_value="local", help="For this clone alone.")


@click.group(
    epilog=examples("atlas config show daemon", "atlas config set daemon.nightly_at 04:30")
)
def command() -> None:
    """Show, check or change settings.

    A later layer wins: the defaults, the user's files in $ATLAS_HOME, the repository's in .atlas/,
    and this clone's local ones.
    """


@command.command(epilog=examples("atlas config show", "atlas config show daemon --json"))
@click.argument("key", required=False)
@json_option
def show(key: str | None, as_json: bool) -> None:
    """Show the settings in force, or those under KEY, and the layer that each comes from."""
    prefix = keys.parse_key(key) if key is not None else ()
    if prefix:
        find_setting(prefix)
    config = load_config(repo_if_any())
    settings = [(k, value) for k, value in keys.leaves(config.values) if k[: len(prefix)] == prefix]
    withheld = [each for each in config.withheld if each.key[: len(prefix)] == prefix]
    if as_json:
        print_json(
            {
                "settings": [_described(k, value, _origin(config, k)) for k, value in settings],
                "withheld": [_described(each.key, each.value, Layer.REPO) for each in withheld],
            }
        )
        return
    rows = [(_origin(config, k), f"{keys.format_key(k)}: {_text(value)}") for k, value in settings]
    rows += [("not approved", f"{keys.format_key(w.key)}: {_text(w.value)}") for w in withheld]
    table([(Styled(origin, "faint"), setting) for origin, setting in rows], indent="")
    if not rows:
        say(f"{key} is not set.")
    if withheld:
        say("\nWhat is not approved has no effect. Review it with `atlas approve`.")


@command.command(epilog=examples("atlas config paths"))
@json_option
def paths(as_json: bool) -> None:
    """List the config files, lowest layer first."""
    files = [(layer, path) for layer, _, path in config_files(repo_if_any())]
    if as_json:
        print_json({"files": [{"layer": k, "path": p, "exists": p.exists()} for k, p in files]})
    else:
        table([(k, str(p), "" if p.exists() else "(none)") for k, p in files], indent="")


@command.command(
    "set",
    context_settings={"ignore_unknown_options": True},
    epilog=examples(
        "atlas config set daemon.nightly_at 04:30",
        "atlas config set --local 'projects.\".\".python' ~/envs/shop/bin/python",
    ),
)
@click.argument("key")
@click.argument("value")
@_user_option
@_local_option
def set_value(key: str, value: str, layer: str | None) -> None:
    """Set KEY to VALUE, by default in .atlas/, where it counts as approved.

    VALUE is text for a key that takes text, and YAML for any other. Comments in the file are kept.
    """
    chosen, parts = Layer(layer or Layer.REPO), keys.parse_key(key)
    repo = repo_if_any() if chosen is Layer.USER else Repo.discover()
    say(f"Set {keys.format_key(parts)} in {set_setting(repo, chosen, parts, value)}.")
    winner = load_config(repo).origins.get(parts, chosen)
    if winner is not chosen:
        warn(f"{config_path(repo, winner, find_setting(parts)[0])} sets it too, and wins.")
    if parts[0] == "daemon":
        say("A running daemon takes it up after `atlas daemon restart`.")


@command.command(epilog=examples("atlas config unset daemon.nightly_at"))
@click.argument("key")
@_user_option
@_local_option
def unset(key: str, layer: str | None) -> None:
    """Take KEY out of a layer, by default .atlas/, so that the one beneath it holds again."""
    chosen = Layer(layer or Layer.REPO)
    repo = repo_if_any() if chosen is Layer.USER else Repo.discover()
    path = unset_setting(repo, chosen, keys.parse_key(key))
    say(f"Took {key} out of {path}." if path else f"The {chosen} layer does not set {key}.")


@command.command(epilog=examples("atlas config validate"))
@json_option
@click.pass_context
def validate(ctx: click.Context, as_json: bool) -> None:
    """Check every config file against its schema. Exits 2 if one has a mistake."""
    repo = repo_if_any()
    mistakes = find_mistakes(repo)
    if as_json:
        errors = [{"cause": each.cause, "fix": each.fix} for each in mistakes]
        print_json({"valid": not mistakes, "errors": errors})
    elif not mistakes:
        checked = sum(path.exists() for *_, path in config_files(repo))
        say(Styled("VALID", "good"), f"  {counted(checked, 'config file')} checked")
    for each in mistakes:
        say(f"Error: {each.cause}\n{each.fix}", err=True)
    ctx.exit(Exit.USAGE if mistakes else Exit.OK)


@command.command(epilog=examples("atlas config schema > atlas.schema.json"))
@click.argument("document", type=click.Choice(DOCUMENTS), default="config")
@click.option("--json", is_flag=True, expose_value=False, help="It always is.")
def schema(document: str) -> None:
    """Print the JSON Schema of a config file, which describes every key."""
    say(json.dumps(schema_of(document), indent=2))


def _origin(config: Config, key: Key) -> str:
    return config.origins.get(key, "default")


def _described(key: Key, value: Any, layer: str) -> dict[str, Any]:
    return {"key": keys.format_key(key), "value": value, "layer": layer}


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
