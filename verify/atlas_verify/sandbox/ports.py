"""Single ports of the machine's localhost, carried into a sandbox that has a network of its own.

A launcher listens on those ports inside, hands the sockets out to Atlas, and becomes the program.
Atlas accepts on them and connects to the same port outside.
"""

import os
import selectors
import socket
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

LAUNCHER_PYTHON = Path(os.path.realpath(sys.executable))

_LAUNCHER = """
import os, signal, socket, sys
with socket.socket(fileno=int(sys.argv[1])) as channel:
    servers = [socket.create_server(("127.0.0.1", int(port))) for port in sys.argv[2].split(",")]
    socket.send_fds(channel, [b"."], [server.fileno() for server in servers])
for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored, signal.SIG_DFL)
os.execvp(sys.argv[3], sys.argv[3:])
"""
_CHUNK_BYTES = 1 << 16
_POLL_SECONDS = 0.2


class Relay:
    """The outer end of the ports of one sandbox."""

    def __init__(self, ports: Sequence[int]) -> None:
        self._ports = ports
        self._outer, self.inner = socket.socketpair()
        self._closed = threading.Event()

    def launcher(self) -> list[str]:
        """What goes before the program. It has to inherit `inner`."""
        arguments = [str(self.inner.fileno()), ",".join(map(str, self._ports))]
        return [str(LAUNCHER_PYTHON), "-I", "-S", "-c", _LAUNCHER, *arguments]

    def start(self) -> None:
        """Begin to carry connections, once the launcher has been started."""
        self.inner.close()
        threading.Thread(target=self._serve, daemon=True).start()

    def close(self) -> None:
        """Accept no more connections."""
        self._closed.set()

    def _serve(self) -> None:
        with self._outer, selectors.DefaultSelector() as selector, ExitStack() as servers:
            descriptors = socket.recv_fds(self._outer, 1, len(self._ports))[1]
            for port, descriptor in zip(self._ports, descriptors, strict=False):
                server = servers.enter_context(socket.socket(fileno=descriptor))
                selector.register(server, selectors.EVENT_READ, (server, port))
            while not self._closed.is_set():
                for key, _ in selector.select(_POLL_SECONDS):
                    server, port = key.data
                    with suppress(OSError):
                        arguments = (server.accept()[0], port)
                        threading.Thread(target=_carry, args=arguments, daemon=True).start()


def _carry(inside: socket.socket, port: int) -> None:
    with inside, suppress(OSError), socket.create_connection(("localhost", port)) as outside:
        for end in (inside, outside):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        answers = threading.Thread(target=_pour, args=(outside, inside), daemon=True)
        answers.start()
        _pour(inside, outside)
        answers.join()


def _pour(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(_CHUNK_BYTES):
            sink.sendall(chunk)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
