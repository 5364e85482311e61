"""The MCP servers that config names. Importing this does not load the MCP library."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from atlas_store.config import Config
from atlas_store.errors import UsageError

_SECONDS = 60
_SHORTEST_SECRET = 8


@dataclass(frozen=True)
class Server:
    """One entry of the `mcp` section."""

    name: str
    command: Sequence[str] = ()
    variables: Sequence[str] = ()
    url: str | None = None
    token_env: str | None = None
    tools: Sequence[str] = ("*",)
    read_only: Sequence[str] = ()
    timeout: float = _SECONDS
    enabled: bool = True

    @property
    def address(self) -> str:
        return self.url or shlex.join(self.command)

    def offers(self, tool: str) -> bool:
        """Whether the model is told of a tool."""
        return any(fnmatchcase(tool, pattern) for pattern in self.tools)

    def only_reads(self, tool: str) -> bool:
        """By the user's word. A server's own `readOnlyHint` would let it grant itself leave."""
        return any(fnmatchcase(tool, pattern) for pattern in self.read_only)

    def check(self) -> None:
        """Raise `UsageError` unless there is one way to reach it, and all that this needs."""
        if bool(self.command) == bool(self.url):
            raise UsageError(
                f"mcp.{self.name} must have either a `command` or a `url`.",
                "`atlas config show mcp` shows what it has.",
            )
        if unset := [name for name in self._passed_on() if not os.environ.get(name)]:
            raise UsageError(
                f"The MCP server {self.name} needs ${unset[0]}, which is not set.",
                f"Export it, or take it out of mcp.{self.name}.",
            )

    def environment(self) -> dict[str, str]:
        """What its program gets besides PATH, HOME and the like. No key is in it unasked."""
        entries = (each.partition("=") for each in self.variables)
        return {name: value if is_set else os.environ[name] for name, is_set, value in entries}

    def without_secrets(self, text: str) -> str:
        """A server may repeat the token that it was given, above all in an error."""
        for name in self._passed_on():
            if len(value := os.environ.get(name, "")) >= _SHORTEST_SECRET:
                text = text.replace(value, f"[${name}]")
        return text

    def _passed_on(self) -> list[str]:
        names = [each for each in self.variables if "=" not in each]
        return [*names, self.token_env] if self.token_env else names


def configured_servers(config: Config) -> list[Server]:
    """Those in force. What a repository names is not among them until it is approved."""
    return [Server(name, **entry) for name, entry in config["mcp"].items()]
