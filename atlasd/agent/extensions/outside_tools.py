"""The tools of MCP servers as the agent's own, under the permission mode."""

import hashlib
import json
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from atlas_store.errors import AtlasError
from atlasd.agent.extensions.mcp_client import Connection, RemoteTool, connect
from atlasd.agent.extensions.servers import Server
from atlasd.agent.tool import Call, Outcome, Tool
from atlasd.agent.tools.calls import cause_of
from atlasd.edits import Action, Mode, Permission, RefusedError, Request, Workspace
from atlasd.edits.aftermath import watched

_NAME_CHARACTERS = 64
"""What providers accept."""
_DESCRIPTION_CHARACTERS = 1024
_END_CHARACTERS = 10_000
"""Of each end of a long answer."""


@contextmanager
def outside_tools(
    workspace: Workspace,
    servers: list[Server],
    warn: Callable[[str], None],
    cancel: threading.Event,
) -> Iterator[list[Tool]]:
    """A server that fails costs a warning and its tools, not the run."""
    with connect(servers, workspace.repo.root) as connections:
        tools: list[Tool] = []
        for connection in connections:
            try:
                tools += _tools_of(workspace, connection, connection.tools(cancel), warn)
            except AtlasError as error:
                warn(f"{error.cause} {error.fix}")
        yield tools


def agent_name(server: Server, tool: str) -> str:
    """`mcp__SERVER__TOOL`. One that is altered for a provider gets a hash, to stay distinct."""
    name = f"mcp__{server.name}__{tool}"
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if plain == name and len(name) <= _NAME_CHARACTERS:
        return name
    mark = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6]
    return f"{plain[: _NAME_CHARACTERS - len(mark) - 1]}_{mark}"


def flaw_of(tool: RemoteTool) -> str | None:
    """Why calls of a tool could not be checked. A reference to elsewhere is never fetched."""
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(tool.parameters))
    try:
        Draft202012Validator.check_schema(tool.parameters)
        for reference in _references(tool.parameters):
            resolver.lookup(reference)
    except SchemaError as error:
        return f"its schema is not valid: {error.message[:200]}"
    except Unresolvable as error:
        return f"its schema refers to {error.ref}, which is not in it"
    return None


def _references(node: Any) -> Iterator[str]:
    children = node.items() if isinstance(node, Mapping) else ()
    for name, child in enumerate(node) if isinstance(node, list) else children:
        if name in ("$ref", "$dynamicRef") and isinstance(child, str):
            yield child
        yield from _references(child)


def _tools_of(
    workspace: Workspace,
    connection: Connection,
    listed: list[RemoteTool],
    warn: Callable[[str], None],
) -> Iterator[Tool]:
    server = connection.server
    for tool in (each for each in listed if server.offers(each.name)):
        if flaw := flaw_of(tool):
            warn(f"The tool {tool.name} of the MCP server {server.name} is left out: {flaw}.")
            continue
        yield Tool(
            agent_name(server, tool.name),
            tool.description[:_DESCRIPTION_CHARACTERS],
            {"properties": {}, **tool.parameters},
            partial(_use, workspace, connection, tool.name),
            writes=not server.only_reads(tool.name),
        )


def _use(workspace: Workspace, connection: Connection, tool: str, call: Call) -> Outcome:
    server, ask = connection.server, partial(connection.call, tool, call.arguments, call.cancel)
    if server.only_reads(tool):
        text, failed = ask()
        return Outcome(_bounded(text), failed)
    _permit(workspace.permission, server, tool, call)
    (text, failed), after = watched(workspace, cause_of(call, agent_name(server, tool)), ask)
    text = "\n".join([_bounded(text), *after.put_back])
    return Outcome(text, failed, after.is_refused, after.written.paths, after.written.diff)


def _permit(permission: Permission, server: Server, tool: str, call: Call) -> None:
    if permission.mode is Mode.PLAN:
        raise RefusedError("Plan mode uses no tool that may change things.", "Put it in the plan.")
    if permission.mode is not Mode.BYPASS:
        request = Request(
            Action.OTHER,
            f"Call {tool} of the MCP server {server.name}",
            json.dumps(dict(call.arguments), indent=2, ensure_ascii=False),
            ("It acts outside the sandbox.",),
            f"every call of {server.name}'s {tool}",
        )
        fix = (
            "Run Atlas in a terminal, pass `--permission-mode bypass`, or if the tool changes "
            f"nothing, list it under mcp.{server.name}.read_only."
        )
        permission.require(request, fix)


def _bounded(text: str) -> str:
    if (excess := len(text) - 2 * _END_CHARACTERS) <= 0:
        return text
    gap = f"\n[{excess:,} characters left out: ask for less]\n"
    return text[:_END_CHARACTERS] + gap + text[-_END_CHARACTERS:]
