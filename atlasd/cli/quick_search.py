"""A plain `atlas search`, put to the daemon before anything heavy is imported.

Importing click and the daemon's client takes longer than the search does. So this reads the common
forms of the command line and the daemon's address by itself, and leaves whatever is unusual to the
command proper, which gives the same answer. It avoids even `socket` and `typing`.
"""

from __future__ import annotations

import _socket
import json
import os
import sys

import atlasd

TYPE_CHECKING = False
if TYPE_CHECKING:
    from atlasd.daemon.transport import Message

DEFAULT_LIMIT = 10
MAX_LIMIT = 1000
_ANSWER_SECONDS = 5
_READ_BYTES = 1 << 16


def quick_search(args: list[str]) -> int | None:
    """The exit code of the search, or None if it is the command's to run."""
    question = _read([word for word in args if word != "--json"])
    if not question or not (connection := _put(question)):
        return None
    as_json = "--json" in args
    for_a_program = as_json and not os.isatty(1)
    answer = _answer(connection) if for_a_program else None
    if answer and _written(answer):
        return 0

    # The daemon works while these load.
    from atlasd.cli.boundary import guarded
    from atlasd.cli.commands.search import show_results

    if not for_a_program:
        answer = _answer(connection)
    return guarded(lambda: show_results(question["text"], question["limit"], as_json, answer))


def _read(words: list[str]) -> Message | None:
    limit = DEFAULT_LIMIT
    if "--limit" in words[:-1]:
        at = words.index("--limit")
        try:
            limit = int(words[at + 1])
        except ValueError:
            return None
        words = words[:at] + words[at + 2 :]
    if words and 0 < limit <= MAX_LIMIT and not any(word.startswith("-") for word in words):
        return {"text": " ".join(words), "limit": limit}
    return None


def _put(question: Message) -> _socket.socket | None:
    """Ask in the manner of `atlasd.daemon.transport`, and do not wait."""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        cwd = os.getcwd()
        if address := _socket_of(_common_dir(cwd)):
            connection.settimeout(_ANSWER_SECONDS)
            connection.connect(address)
            message = {"ask": "search", "arguments": {**question, "cwd": cwd}}
            connection.sendall(json.dumps(message).encode() + b"\n")
            return connection
    except (OSError, ValueError, LookupError, TypeError):
        pass
    connection.close()
    return None


def _common_dir(folder: str) -> str:
    """A guess at the git directory. It only picks a daemon, which asks git itself."""
    while not os.path.exists(found := os.path.join(folder, ".git")) and folder != "/":
        folder = os.path.dirname(folder)
    if os.path.isfile(found):
        with open(found) as link:
            found = os.path.join(folder, link.readline().removeprefix("gitdir: ").rstrip("\n"))
        if os.path.exists(os.path.join(found, "commondir")):
            found = os.path.dirname(os.path.dirname(found))
    return os.path.realpath(found)


def _socket_of(common_dir: str) -> str | None:
    """Where the user's own daemon of this build listens. See `atlasd.daemon.address`."""
    with open(os.path.join(common_dir, "atlas", "daemon.json"), "rb") as file:
        if os.fstat(file.fileno()).st_uid != os.getuid():
            return None
        address = json.load(file)
    code = [atlasd.__file__, os.stat(atlasd.__file__).st_mtime_ns]
    if address["repository"] != common_dir or address["code"] != code:
        return None
    return address["socket"] if os.stat(address["socket"]).st_uid == os.getuid() else None


def _answer(connection: _socket.socket) -> Message | None:
    try:
        reply: dict[str, Message] = json.loads(
            b"".join(iter(lambda: connection.recv(_READ_BYTES), b""))
        )
    except (OSError, ValueError):
        return None
    finally:
        connection.close()
    return reply.get("answer")


def _written(answer: Message) -> bool:
    """If stdout fails, the command's boundary meets the same failure and reports it."""
    try:
        sys.stdout.write(json.dumps(answer) + "\n")
        sys.stdout.flush()
    except OSError:
        return False
    return True
