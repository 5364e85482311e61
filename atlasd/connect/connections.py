"""How each agent is connected at present, by its settings and by what its hooks have sent."""

import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlasd.connect.agents import AGENTS, Agent
from atlasd.connect.entries import hooks_in, server_in
from atlasd.connect.planning import is_entered, places
from atlasd.connect.settings_file import read_settings
from atlasd.hooks.agents.handling import POLYGRAPH_FLAG
from atlasd.hooks.agents.turns import request_stamp
from atlasd.text import duration


@dataclass(frozen=True)
class Connection:
    """One agent. This is also the JSON of `atlas connect`."""

    agent: str
    connected: bool
    in_use: bool
    """Whether its program or a folder of its settings is there."""
    settings: Path | None = None
    polygraph: bool = False
    heard_at: float | None = None
    """When its hook last told of a request, in seconds since the epoch."""
    problem: str | None = None


def connections(repo: Repo) -> list[Connection]:
    """Every agent that Atlas knows."""
    return [connection_of(repo, agent) for agent in AGENTS.values()]


def connection_of(repo: Repo, agent: Agent) -> Connection:
    """Settings that cannot be read are its problem, and no error."""
    try:
        return _inspect(repo, agent)
    except UsageError as error:
        return Connection(agent.name, False, True, problem=error.cause)


def _inspect(repo: Repo, agent: Agent) -> Connection:
    place = next((each for each in places(repo, agent) if is_entered(agent, each)), None)
    if place is None:
        folders = (agent.home, repo.root / agent.folder)
        in_use = any(map(os.path.isdir, folders)) or bool(shutil.which(agent.program))
        return Connection(agent.name, False, in_use)
    settings = read_settings(place.hooks)
    hooks = [each for each in hooks_in(settings, agent) if each.within == place.within]
    server = server_in(read_settings(place.servers), place.server_keys)
    programs = {each.program for each in hooks} | ({server[1]["command"]} if server else set())
    problem = None
    if gone := sorted(each for each in programs if not shutil.which(each)):
        problem = f"its settings start {gone[0]}, which is gone"
    elif missing := sorted(agent.dialect.events.keys() - {each.event for each in hooks}):
        problem = f"there is no hook for {', '.join(missing)}"
    elif server is None:
        problem = "the MCP server is not entered"
    elif settings.get("disableAllHooks") is True:
        problem = f"`disableAllHooks` is set in {place.hooks}"
    stamp = request_stamp(repo, agent.name)
    heard = stamp.stat().st_mtime if stamp.exists() else None
    polygraph = any(POLYGRAPH_FLAG in each.flags for each in hooks)
    return Connection(agent.name, True, True, place.hooks, polygraph, heard, problem)


def describe(connection: Connection) -> str:
    """Its state in a few words."""
    if connection.problem:
        return connection.problem
    if not connection.connected:
        return "not connected" + (", and in use on this machine" if connection.in_use else "")
    state = "connected, with Polygraph" if connection.polygraph else "connected"
    if connection.heard_at is None:
        return f"{state}; its hooks have not called yet"
    return f"{state}; last request {duration(time.time() - connection.heard_at)} ago"
