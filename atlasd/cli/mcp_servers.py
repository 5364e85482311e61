"""`atlas mcp list` and `atlas mcp test`: the servers whose tools Atlas's agent uses."""

from dataclasses import dataclass, field

import click

from atlas_store.config import Config, keys, load_config
from atlas_store.errors import AtlasError, Exit, UsageError
from atlas_store.repo import Repo
from atlas_store.words import counted
from atlasd.agent.extensions.servers import Server, configured_servers
from atlasd.cli.options import examples, json_option
from atlasd.cli.output import Styled, print_json, say, table

_ADD = "Add one with `atlas config set --user mcp.NAME.command '[PROGRAM, ARGUMENT]'`."
_WAITING = "not-approved"
_ABOUT_CHARACTERS = 70


@dataclass(frozen=True)
class _Listed:
    name: str
    transport: str
    address: str
    status: str


@dataclass(frozen=True)
class _Tested:
    name: str
    error: str | None = None
    tools: list[dict[str, str]] = field(default_factory=list)


@click.command("list", epilog=examples("atlas mcp list --json"))
@json_option
def list_servers(as_json: bool) -> None:
    """List the servers whose tools Atlas's agent may use. None is started."""
    listed = _listed(load_config(Repo.discover()))
    if as_json:
        print_json({"servers": listed})
    elif not listed:
        say(f"No MCP server is configured. {_ADD}")
    else:
        table([(each.name, each.status, each.transport, each.address) for each in listed], "")
        say("\n`atlas mcp test` starts them and lists their tools.")
        if any(each.status == _WAITING for each in listed):
            say("What comes from .atlas/ has no effect until you run `atlas approve`.")


@click.command("test", epilog=examples("atlas mcp test", "atlas mcp test tracker"))
@click.argument("names", metavar="[NAME]...", nargs=-1)
@json_option
@click.pass_context
def try_servers(ctx: click.Context, names: tuple[str, ...], as_json: bool) -> None:
    """Start some servers, or all, and list their tools. No tool is called.

    Exits 1 if one does not answer.
    """
    repo = Repo.discover()
    config = load_config(repo)
    statuses = {each.name: each.status for each in _listed(config)}
    if unknown := [name for name in names if name not in statuses]:
        fix = f"Use one of: {', '.join(statuses)}." if statuses else _ADD
        raise UsageError(f"There is no MCP server {unknown[0]}.", fix)
    wanted = names or [name for name, status in statuses.items() if status != "disabled"]
    if not wanted:
        raise AtlasError("There is no MCP server to test.", _ADD)
    servers = [each for each in configured_servers(config) if each.name in wanted]
    tested = _tested(repo, servers)
    unapproved = "It comes from .atlas/ and was not started. Review it with `atlas approve`."
    tested += [_Tested(n, unapproved) for n in wanted if n not in {each.name for each in servers}]
    if as_json:
        print_json({"servers": tested})
    for each in () if as_json else tested:
        _show(each)
    ctx.exit(Exit.FAILED if any(each.error for each in tested) else Exit.OK)


def _listed(config: Config) -> list[_Listed]:
    """One that waits for approval is shown as it would be with it."""
    waiting: dict[str, dict[str, object]] = {}
    for each in config.withheld:
        if each.key[0] == "mcp" and len(each.key) > 2:
            keys.put(waiting, each.key[1:], each.value)
    servers = {each.name: each for each in configured_servers(config)}
    listed = []
    for name in sorted({*servers, *waiting}):
        server = Server(name, **{**config["mcp"].get(name, {}), **waiting.get(name, {})})
        status = _WAITING if name in waiting else "enabled" if server.enabled else "disabled"
        listed.append(_Listed(name, "http" if server.url else "stdio", server.address, status))
    return listed


def _tested(repo: Repo, servers: list[Server]) -> list[_Tested]:
    from atlasd.agent.extensions.mcp_client import RemoteTool, connect
    from atlasd.agent.extensions.outside_tools import agent_name, flaw_of

    def described(server: Server, tool: RemoteTool) -> dict[str, str]:
        use = "read-only" if server.only_reads(tool.name) else "asks"
        flaw = flaw_of(tool)
        return {
            "name": tool.name,
            "agent_name": agent_name(server, tool.name),
            "use": use if server.offers(tool.name) and not flaw else "left-out",
            "description": flaw or tool.description,
        }

    tested = []
    with connect(servers, repo.root) as connections:
        for each in connections:
            try:
                tools = [described(each.server, tool) for tool in each.tools()]
                tested.append(_Tested(each.server.name, None, tools))
            except AtlasError as error:
                tested.append(_Tested(each.server.name, f"{error.cause} {error.fix}"))
    return tested


def _show(tested: _Tested) -> None:
    if tested.error:
        say(Styled("FAILED", "bad"), f"  {tested.name}: {tested.error}")
        return
    say(Styled("OK", "good"), f"  {tested.name} has {counted(len(tested.tools), 'tool')}")
    about = [" ".join(each["description"].split())[:_ABOUT_CHARACTERS] for each in tested.tools]
    table(
        [
            (t["name"], t["use"], Styled(a, "faint"))
            for t, a in zip(tested.tools, about, strict=True)
        ]
    )
