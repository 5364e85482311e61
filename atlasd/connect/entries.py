"""Finding, adding and removing Atlas's entries in parsed settings. All else is left as it is."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from atlasd.connect.agents import Agent, Entry, atlas_arguments
from atlasd.connect.settings_file import Settings, unusable
from atlasd.hooks.agents.handling import WITHIN_FLAG

_SERVER_NAMES = ("atlas", "atlas-repo")
"""Another product may have taken the first."""


class Hook(NamedTuple):
    """One of Atlas's hooks, as it stands in a file."""

    event: str
    program: str
    flags: list[str]

    @property
    def within(self) -> str | None:
        """The flag that confines it to one repository."""
        return next((each for each in self.flags if each.startswith(WITHIN_FLAG)), None)


def hooks_in(settings: Settings, agent: Agent) -> Iterator[Hook]:
    """Atlas's hooks for an agent, including any that were entered by hand."""
    events = settings.get("hooks")
    for event, entries in events.items() if isinstance(events, dict) else ():
        for entry in entries if isinstance(entries, list) else ():
            yield from filter(None, (_as_hook(event, each, agent) for each in _members(entry)))


def put_hooks(
    settings: Settings, path: Path, agent: Agent, wanted: Mapping[str, Entry], within: str | None
) -> None:
    """Make `wanted` the only hooks of Atlas that have this `within`."""
    present = [each.event for each in hooks_in(settings, agent) if each.within == within]
    if not wanted and not present:
        return
    settings.update({key: settings.get(key, e) for key, e in agent.hooks_preamble.items()})
    events = _table(settings, path, ["hooks"])
    for event in dict.fromkeys([*wanted, *present]):
        entries = events.setdefault(event, [])
        if not isinstance(entries, list):
            raise unusable(path, f"hooks.{event} is not a list")
        # An entry that is right keeps its place, by which Codex remembers that it is trusted.
        if present.count(event) == 1 and event in wanted and wanted[event] in entries:
            continue
        entries[:] = [kept for each in entries for kept in _without(each, event, agent, within)]
        entries += [wanted[event]] if event in wanted else []
        _prune(settings, ["hooks", event])
    if settings == agent.hooks_preamble:
        settings.clear()


def server_in(settings: Settings, keys: Sequence[str]) -> tuple[str, Entry] | None:
    """The name and entry of Atlas's MCP server in the table at `keys`."""
    table: Any = settings
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    for name, entry in table.items() if isinstance(table, dict) else ():
        if isinstance(entry, dict) and isinstance(args := entry.get("args"), list):
            words = [entry.get("command"), *args]
            if atlas_arguments(words, "mcp", "serve") is not None:
                return name, entry
    return None


def put_server(settings: Settings, path: Path, keys: Sequence[str], wanted: Entry | None) -> None:
    """Add, renew or remove Atlas's MCP server. Options that the user gave it are kept."""
    name, present = server_in(settings, keys) or (None, {})
    if wanted is None and name is None:
        return
    table = _table(settings, path, keys)
    name = name or next((each for each in _SERVER_NAMES if each not in table), None)
    if name is None:
        raise unusable(path, f"other servers are called {' and '.join(_SERVER_NAMES)}")
    if wanted:
        table[name] = {**wanted, **present, "command": wanted["command"], "args": wanted["args"]}
    else:
        del table[name]
        _prune(settings, keys)


def _members(entry: object) -> list[Any]:
    grouped = entry.get("hooks") if isinstance(entry, dict) else None
    return grouped if isinstance(grouped, list) else [entry]


def _as_hook(event: str, member: object, agent: Agent) -> Hook | None:
    command = member.get("command") if isinstance(member, dict) else None
    try:
        words = shlex.split(command) if isinstance(command, str) else []
    except ValueError:
        return None
    flags = atlas_arguments(words, "hook", agent.name)
    return None if flags is None else Hook(event, words[0], flags)


def _without(entry: Any, event: str, agent: Agent, within: str | None) -> list[Any]:
    """An entry less Atlas's hooks, unless nothing is left of it."""
    members = _members(entry)
    kept = [e for e in members if not (hook := _as_hook(event, e, agent)) or hook.within != within]
    if len(kept) == len(members):
        return [entry]
    return [{**entry, "hooks": kept}] if kept else []


def _table(settings: Settings, path: Path, keys: Sequence[str]) -> Settings:
    for key in keys:
        settings = settings.setdefault(key, {})
        if not isinstance(settings, dict):
            raise unusable(path, f"`{key}` is not a table of settings")
    return settings


def _prune(settings: Settings, keys: Sequence[str]) -> None:
    """Remove what is empty along a chain of keys, from the inside out."""
    first, *rest = keys
    if rest:
        _prune(settings[first], rest)
    if not settings[first]:
        del settings[first]
