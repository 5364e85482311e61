"""`atlas mcp`."""

from pathlib import Path

import click

from atlasd.cli.mcp_servers import list_servers, try_servers
from atlasd.cli.options import examples


@click.group(epilog=examples("atlas mcp serve", "atlas mcp test"))
def command() -> None:
    """Offer Atlas's queries over MCP, or try the servers that Atlas's agent uses."""


command.add_command(list_servers)
command.add_command(try_servers)


@command.command(epilog=examples("atlas mcp serve", "atlas mcp serve --repo ~/code/shop"))
@click.option(
    "--repo",
    "folder",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The worktree to answer for.  [default: the present one]",
)
def serve(folder: Path | None) -> None:
    """Run an MCP server on stdin and stdout.

    Its tools are search, map, impact, related, scars, sentinel, why, trust, polygraph and
    receipts. None changes policy or trust. `atlas connect` enters it in an agent's settings.
    """
    from atlasd.mcp.server import serve_stdio

    serve_stdio((folder or Path.cwd()).absolute())
