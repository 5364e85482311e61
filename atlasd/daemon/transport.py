"""One line of JSON each way over a Unix socket."""

import json
import socket
from typing import Any

Message = dict[str, Any]

MAX_MESSAGE_BYTES = 16_000_000


def send(connection: socket.socket, message: Message) -> None:
    """Write one message."""
    connection.sendall(json.dumps(message).encode() + b"\n")


def receive(connection: socket.socket) -> Message:
    """Read one message. One that is cut short, too long or no JSON raises `ConnectionError`."""
    with connection.makefile("rb") as reader:
        line = reader.readline(MAX_MESSAGE_BYTES)
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        raise ConnectionError("the other side sent no whole message")
    return message


def exchange(path: str, message: Message, seconds: float) -> Message:
    """Send a message to the socket at `path`, and return the reply."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(seconds)
        connection.connect(path)
        send(connection, message)
        return receive(connection)
