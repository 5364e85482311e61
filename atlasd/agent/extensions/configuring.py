"""Changing roles and settings in conversation.

What may change is listed here and the rest is refused, so a setting that is added later is safe
from the start. The user is asked in every mode, and even a yes cannot loosen anything.
"""

import json
import shlex
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from atlas_miners.likely_secrets import masked
from atlas_store.config import Config, Layer, keys, load_config
from atlas_store.config.editing import draft_settings, find_setting
from atlas_store.config.keys import Key, format_key, parse_key
from atlas_store.config.layers import loosens
from atlas_store.config.schema import DOCUMENTS, Schema, approval_rule, schema_of
from atlas_store.errors import UsageError
from atlas_store.files import home_folder, write_atomically
from atlas_store.repo import Repo
from atlasd.agent.tool import Call, Outcome, Tool, parameters
from atlasd.edits.permission import Action, Mode, Permission, RefusedError, Request

Change = tuple[Key, Any]

_FREE_SECTIONS = ("context", "daemon")
"""They guard nothing. `index` does: a file that it leaves out has no landmines."""
_ROLE_FIELDS = frozenset(
    """provider model region context_tokens max_output_tokens thinking timeout_seconds fallbacks
    escalate_to""".split()  # noqa: SIM905
)
"""Not `api_key_env`, which picks a secret to send, nor `price`, on which the cap on money rests."""
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_MODE = ("agent", "mode")
_BLOCK_LISTS = (("agent", "disabled_tools"), ("web", "block"))
_SCOPES = {"clone": Layer.LOCAL, "user": Layer.USER}
_REACH = {Layer.LOCAL: "in this clone", Layer.USER: "in all your repositories"}
_PRIVATE = ("variables", "command", "url")
"""They may hold a secret of no known shape, so the model is not shown their values."""
_MAX_CHANGES = 20


def configure_tool(repo: Repo, permission: Permission) -> Tool:
    """The tool. A change holds from the next run."""

    def run(call: Call) -> Outcome:
        if wanted := call.arguments.get("set"):
            layer = _SCOPES[call.arguments.get("scope") or "clone"]
            return Outcome(_change(repo, permission, layer, wanted))
        return Outcome(_describe(load_config(repo), call.arguments.get("show")))

    schema = parameters(
        show={"type": "string", "description": "A section or key to explain"},
        set={"type": "object", "description": 'Like {"roles.weak.model": "NAME"}. null unsets'},
        scope={"type": "string", "enum": list(_SCOPES)},
    )
    description = "Show Atlas's own settings and model roles, or change them when the user asks to."
    return Tool("configure", description, schema, run)


def _change(repo: Repo, permission: Permission, layer: Layer, wanted: Mapping[str, Any]) -> str:
    if permission.mode is Mode.PLAN:
        raise RefusedError("Plan mode changes nothing.", "Put the change in your plan.")
    changes = _changes(wanted)
    rebound = [key[:2] for key, _ in changes if key[0] == "roles" and key[2:] == ("provider",)]
    # An address, key or price of the old provider must not stay behind for the new one.
    edits = [*((role, None) for role in rebound), *changes]
    if not draft_settings(repo, layer, edits):
        return f"Nothing to change: that is not set {_REACH[layer]}."
    config = load_config(repo)
    # The user's layer also reaches repositories that lack this one's looser settings.
    for beneath in (config, load_config(None)) if layer is Layer.USER else (config,):
        for key, value in changes:
            if not _is_allowed(beneath, key, value, is_rebound=key[:2] in rebound):
                raise _refusal(key, value, layer)
    request = Request(
        Action.OTHER,
        f"Change Atlas's settings {_REACH[layer]}",
        "\n".join(_in_words(config, *each) for each in changes),
        tuple(_consequence(role, dict(changes)) for role in rebound),
    )
    commands = "; ".join(_command(*each, layer) for each in changes)
    permission.require(request, fix=f"The user can run: {commands}")
    home_folder()
    # Drafted again, as the files may have been edited while the user made up their mind.
    for path, content in draft_settings(repo, layer, edits).items():
        write_atomically(path.resolve(), content)
    return "\n".join(["Saved. It holds from the next run.", *_in_force(repo, changes)])


def _changes(wanted: Mapping[str, Any]) -> list[Change]:
    changes = [
        (key, _typed(key, value))
        for text, given in wanted.items()
        for key, value in keys.leaves({parse_key(text)[-1]: given}, parse_key(text)[:-1])
    ]
    if len(changes) > _MAX_CHANGES:
        raise UsageError(f"That is over {_MAX_CHANGES} changes.", "Make a few at a time.")
    given = dict(changes)
    for key, value in changes:
        needs_model = key[2:] == ("provider",) and key[0] == "roles" and key[1] != "embedder"
        if needs_model and value and not given.get((*key[:2], "model")):
            raise UsageError("A provider needs a model.", f"Also set {format_key(key[:2])}.model.")
    return changes


def _typed(key: Key, value: Any) -> Any:
    """Small models write a number or a switch as text."""
    kind = find_setting(key)[1].get("type")
    if isinstance(value, str) and kind in ("integer", "number", "boolean", "array"):
        try:
            return json.loads(value)
        except ValueError:
            return value
    return value


def _is_allowed(config: Config, key: Key, value: Any, *, is_rebound: bool) -> bool:
    if key[0] in _FREE_SECTIONS:
        return True
    if key[0] == "roles":
        if key[2:] == ("base_url",):
            return is_rebound and (value is None or _is_local(value))
        is_dropped = len(key) == 2 and value is None
        return is_dropped or (len(key) == 3 and key[2] in _ROLE_FIELDS)
    now = keys.get(config.values, key)
    if value is None or now is None or key[0] == "index":
        return False
    if key == _MODE:
        return list(Mode).index(value) <= list(Mode).index(now)
    if key in _BLOCK_LISTS:
        return set(value) >= set(now)
    rule = approval_rule(schema_of(find_setting(key)[0]), key)
    return rule in ("lower", "higher") and not loosens(rule, value, now)


def _is_local(address: str) -> bool:
    try:
        return urlsplit(address).hostname in _LOOPBACK
    except ValueError:
        return False


def _refusal(key: Key, value: Any, layer: Layer) -> RefusedError:
    return RefusedError(
        f"Nothing was changed. {format_key(key)} could loosen a check, run a program or send "
        "something elsewhere, which no conversation may do.",
        f"Tell the user, who can run: {_command(key, value, layer)}",
    )


def _command(key: Key, value: Any, layer: Layer) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    verb, operands = ("unset", []) if value is None else ("set", [text])
    return shlex.join(["atlas", "config", verb, f"--{layer}", format_key(key), *operands])


def _in_words(config: Config, key: Key, value: Any) -> str:
    """From the schema and the values alone: the model has no say in what the user reads."""
    now, about = keys.get(config.values, key), find_setting(key)[1].get("description", "")
    if value is None:
        return f"Unset {format_key(key)}, which is {_shown(now)}."
    meaning = about.partition(". ")[0].rstrip(".")
    return f"Change {format_key(key)} from {_shown(now)} to {_shown(value)}. {meaning}."


def _consequence(role: Key, given: Mapping[Key, Any]) -> str:
    where = given.get((*role, "base_url")) or given[(*role, "provider")] or "the layer beneath"
    return f"The {role[1]} role is set anew, and will send your code to {where}."


def _in_force(repo: Repo, changes: list[Change]) -> Iterator[str]:
    config = load_config(repo)
    for key, value in changes:
        if value is not None and (now := keys.get(config.values, key)) != value:
            yield f"But here {format_key(key)} is still {_shown(now)}: a later layer sets it."


def _describe(config: Config, name: str | None) -> str:
    if not name:
        sections = [each for d in DOCUMENTS for each in schema_of(d)["properties"].items()]
        rows = [f"{n}: {each['description']}" for n, each in sections if n != "version"]
        return "\n".join([*rows, "`show` one of them for its keys and values."])
    key = parse_key(name)
    schema, now = find_setting(key)[1], keys.get(config.values, key)
    values = keys.leaves({key[-1]: now}, key[:-1])
    rows = [f"{format_key(k)} = {_shown(v)}" for k, v in values if k[-1] not in _PRIVATE]
    return masked("\n".join([*rows, *_meanings(key, schema)]))


def _meanings(key: Key, schema: Schema) -> Iterator[str]:
    choices = f" One of: {', '.join(map(str, schema['enum']))}." if "enum" in schema else ""
    yield f"{format_key(key)}: {schema.get('description', '')}{choices}"
    children = {"NAME": schema.get("additionalProperties"), **schema.get("properties", {})}
    for name, child in children.items():
        if isinstance(child, dict):
            yield from _meanings((*key, name), child)


def _shown(value: Any) -> str:
    return "not set" if value is None else json.dumps(value, ensure_ascii=False)
