"""Talking to MCP servers from synchronous code. The library's event loop has its own thread."""

import json
import logging
import math
import os
import tempfile
import threading
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO, TypeVar

import anyio
import httpx2
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client

from atlas_store.errors import AtlasError
from atlasd import __version__
from atlasd.agent.extensions.servers import Server

T = TypeVar("T")

MAX_TOOLS = 200
_POLL_SECONDS = 0.1
_LOG_BYTES = 600

# Without a handler, Python would print a traceback for each line of a server that is not JSON.
for _logger in ("mcp", "client"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


@dataclass(frozen=True)
class RemoteTool:
    """A tool as its server describes it."""

    name: str
    description: str
    parameters: Mapping[str, Any]


class Connection:
    """One server, which starts in the background. Any thread may call its tools."""

    def __init__(self, portal: BlockingPortal, server: Server, root: Path) -> None:
        self.server = server
        self._portal = portal
        self._root = root
        self._refusal = ""
        self._ready: Future[tuple[Client, list[RemoteTool]]] = Future()
        self._task = portal.start_task_soon(self._serve)

    def tools(self, cancel: threading.Event | None = None) -> list[RemoteTool]:
        """Wait until it has started. Raises `AtlasError` if it did not."""
        return self._awaited(self._ready, cancel)[1]

    def call(
        self, tool: str, arguments: Mapping[str, Any], cancel: threading.Event | None = None
    ) -> tuple[str, bool]:
        """A tool's answer as text, and whether that is an error."""
        pending = self._portal.start_task_soon(self._call, tool, dict(arguments))
        try:
            result = self._awaited(pending, cancel)
        finally:
            pending.cancel()
        return self.server.without_secrets(_text_of(result)), result.is_error

    def close(self) -> None:
        """End the session, and the program with all that it started."""
        self._task.cancel()

    def _awaited(self, future: Future[T], cancel: threading.Event | None) -> T:
        while not wait([future], _POLL_SECONDS).done:
            if cancel and cancel.is_set():
                cause = f"The wait for the MCP server {self.server.name} was interrupted."
                raise AtlasError(cause, "It may have acted all the same.")
        return future.result()

    async def _serve(self) -> None:
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            try:
                self.server.check()
                with anyio.fail_after(self.server.timeout) as starting:
                    async with self._client(log) as client:
                        tools = await _list_tools(client)
                        starting.deadline = math.inf
                        self._ready.set_result((client, tools))
                        await anyio.sleep_forever()
            except Exception as error:  # An outside program can fail in any way.
                if not self._ready.done():
                    self._ready.set_exception(self._failure("did not start", error, _tail(log)))

    @asynccontextmanager
    async def _client(self, log: TextIO) -> AsyncIterator[Client]:
        server = self.server
        async with AsyncExitStack() as stack:
            if server.url:
                token = os.environ[server.token_env] if server.token_env else None
                http = httpx2.AsyncClient(
                    headers={"Authorization": f"Bearer {token}"} if token else None,
                    timeout=None,  # Each wait has the server's own limit.
                    event_hooks={"response": [self._note_status]},
                )
                await stack.enter_async_context(http)
                transport = streamable_http_client(
                    server.url, http_client=http, keep_open_on_network_error=True
                )
            else:
                program, *args = server.command
                started = StdioServerParameters(
                    command=os.path.expanduser(program),
                    args=args,
                    env=server.environment(),
                    cwd=self._root,
                )
                transport = stdio_client(started, log)
            about = types.Implementation(name="atlas", version=__version__)
            yield await stack.enter_async_context(Client(transport, client_info=about))

    async def _note_status(self, response: httpx2.Response) -> None:
        """The library's error does not tell a wrong token from a wrong path."""
        if response.request.method == "POST":
            status = f"HTTP {response.status_code} {response.reason_phrase}"
            self._refusal = status if response.is_error else ""

    async def _call(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        client, _ = self._ready.result()
        try:
            with anyio.fail_after(self.server.timeout):
                return await client.call_tool(tool, arguments)
        except Exception as error:
            raise self._failure(f"did not answer {tool}", error, "") from None

    def _failure(self, what: str, error: BaseException, said: str) -> AtlasError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, AtlasError):
            return error
        name = self.server.name
        why, fix = self._refusal or str(error) or type(error).__name__, f"Check mcp.{name}."
        if isinstance(error, TimeoutError):
            why, fix = f"{self.server.timeout:g} s went by", f"Raise mcp.{name}.timeout."
        cause = f"The MCP server {name} {what}: {why.rstrip('.')}."
        cause += f" It said: {said}" if said else ""
        return AtlasError(self.server.without_secrets(cause), fix)


@contextmanager
def connect(servers: Sequence[Server], root: Path) -> Iterator[list[Connection]]:
    """Start all the servers at once, and end them with the block."""
    with start_blocking_portal() as portal:
        connections = [Connection(portal, server, root) for server in servers]
        try:
            yield connections
        finally:
            for connection in connections:
                connection.close()


async def _list_tools(client: Client) -> list[RemoteTool]:
    tools: list[RemoteTool] = []
    cursor = None
    while client.server_capabilities.tools and len(tools) < MAX_TOOLS:
        page = await client.list_tools(cursor=cursor)
        tools += [RemoteTool(t.name, t.description or "", t.input_schema) for t in page.tools]
        if not (cursor := page.next_cursor):
            break
    return tools[:MAX_TOOLS]


def _text_of(result: types.CallToolResult) -> str:
    parts = []
    for block in result.content:
        inner = block.resource if isinstance(block, types.EmbeddedResource) else block
        if isinstance(inner, types.TextContent | types.TextResourceContents):
            parts.append(inner.text)
        elif isinstance(inner, types.ResourceLink):
            parts.append(f"[link: {inner.uri}]")
        else:
            parts.append(f"[{inner.mime_type or 'binary'} content, left out]")
    if not parts and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(parts)


def _tail(log: TextIO) -> str:
    """Its last lines on standard error. A first one that is cut could hold half a token."""
    start = max(os.fstat(log.fileno()).st_size - _LOG_BYTES, 0)
    lines = os.pread(log.fileno(), _LOG_BYTES, start).decode(errors="replace").splitlines()
    return " | ".join([line.strip() for line in lines[bool(start) :] if line.strip()][-2:])
