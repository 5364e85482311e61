"""What a tool call is about to do, read from its input."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from atlasd.hooks.agents.event import as_path, field, text_of

_MAX_RESULT_BYTES = 8_000_000

Swap = tuple[bytes, bytes, bool]
"""Old text, new text, and whether every occurrence is meant. With no old, it is the whole file."""


class Write(NamedTuple):
    """A file that a tool will change."""

    file: Path
    swaps: Callable[[bytes], Sequence[Swap]] | None
    """What it asks for, given the present content. None if Atlas cannot tell the lines."""


class Read(NamedTuple):
    """A file that a tool will show to the model."""

    file: Path


class Shell(NamedTuple):
    """A command, and the folder in which it runs."""

    command: str
    folder: Path


Action = Write | Read | Shell
Reader = Callable[[object, Path], Sequence[Action]]
"""Takes a tool's input and the agent's folder."""


def write(given: object, folder: Path) -> list[Write]:
    """A whole file."""
    return [
        Write(_file(given, folder), lambda _: [(b"", text_of(given, "content", "contents"), False)])
    ]


def edit(given: object, folder: Path) -> list[Write]:
    """One replacement."""
    return [Write(_file(given, folder), lambda _: [_swap(given)])]


def edits(given: object, folder: Path) -> list[Write]:
    """Several replacements in one file."""
    return [Write(_file(given, folder), lambda _: [*map(_swap, field(given, list, "edits"))])]


def delete(given: object, folder: Path) -> list[Write]:
    """The removal of a file."""
    return [Write(_file(given, folder), lambda _: [(b"", b"", False)])]


def notebook(given: object, folder: Path) -> list[Write]:
    """A notebook's cell, whose lines are not those of the file."""
    return [Write(folder / as_path(field(given, str, "notebook_path"), "notebook_path"), None)]


def patch(given: object, folder: Path) -> list[Write]:
    """Several files, in the format of OpenAI's `apply_patch`."""
    from atlasd.hooks.agents.apply_patch import writes_of

    return writes_of(
        text_of({"patch": given} if isinstance(given, str) else given, "command", "patch"), folder
    )


def read(given: object, folder: Path) -> list[Read]:
    """A file to look at."""
    return [Read(_file(given, folder))]


def shell(given: object, folder: Path) -> list[Shell]:
    """A command."""
    command = field(given, str, "command")
    assert isinstance(given, dict)
    where = given.get("dir_path") or given.get("working_directory") or "."
    return [Shell(command, folder / as_path(where, "working_directory"))]


def swapped(content: bytes, swaps: Sequence[Swap]) -> bytes | None:
    """The content after these swaps, with plain line ends. None if one of them does not fit."""
    content = content.replace(b"\r\n", b"\n")
    for old, new, everywhere in swaps:
        old = old.replace(b"\r\n", b"\n") or content
        count = content.count(old) if everywhere else int(old in content)
        if not count or len(content) + count * len(new) > _MAX_RESULT_BYTES:
            return None
        content = content.replace(old, new.replace(b"\r\n", b"\n"), count)
    return content


def _file(given: object, folder: Path) -> Path:
    return folder / as_path(field(given, str, "file_path", "path"), "file_path")


def _swap(given: object) -> Swap:
    old, new = text_of(given, "old_string"), text_of(given, "new_string")
    assert isinstance(given, dict)
    return old, new, given.get("replace_all") is True or given.get("allow_multiple") is True
