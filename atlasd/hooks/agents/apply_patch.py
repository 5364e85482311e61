"""The patches of OpenAI's `apply_patch` tool, which find their place by text and not by number."""

import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from atlasd.hooks.agents.event import as_path, malformed
from atlasd.hooks.agents.tools import Swap, Write

# Codex trims a header line. One that starts with a space is a line of context in an update.
_HEADER = re.compile(rb"^\*\*\* (Add|Update|Delete) File: (.*)\n(?:\*\*\* Move to: (.*)\n)?", re.M)
_CHUNK = re.compile(rb"^@@ ?(.*)\n", re.M)
_AT_THE_END = b"*** End of File"


def writes_of(patch: bytes, folder: Path) -> list[Write]:
    """Each file that a patch adds, changes, moves or deletes."""
    text = patch.replace(b"\r\n", b"\n").rpartition(b"\n*** End Patch")[0] + b"\n"
    _, *parts = _HEADER.split(text)
    if not parts:
        raise malformed("command")
    writes = []
    for at in range(0, len(parts), 4):
        kind, name, new_name, body = parts[at : at + 4]
        file = _file(folder, name)
        if new_name:
            # The lines that it only moves are not offered, and so are not the agent's.
            writes += [Write(file, None), Write(_file(folder, new_name), partial(_added, body))]
        else:
            writes.append(Write(file, partial(_updated if kind == b"Update" else _added, body)))
    return writes


def _file(folder: Path, name: bytes) -> Path:
    return folder / as_path(os.fsdecode(name.strip()), "command")


def _added(body: bytes, content: bytes) -> list[Swap]:
    lines = (line[1:] + b"\n" for line in body.split(b"\n") if line.startswith(b"+"))
    return [(b"", b"".join(lines), False)]


def _updated(body: bytes, content: bytes) -> list[Swap]:
    """The whole file as the chunks leave it. Nothing, if one of them does not fit."""
    lines, at = content.replace(b"\r\n", b"\n").removesuffix(b"\n").split(b"\n"), 0
    first, *rest = _CHUNK.split(body)
    for anchor, chunk in zip([b"", *rest[::2]], [first, *rest[1::2]], strict=True):
        rows = chunk.rstrip(b"\n").split(b"\n") if chunk.strip() else []
        old = [row[1:] for row in rows if row[:1] in b" -"]
        new = [row[1:] for row in rows if row[:1] in b" +"]
        if anchor.strip() and (found := _seek(lines, [anchor], at)) is not None:
            at = found + 1
        if not old:
            lines += new
            continue
        start = max(len(lines) - len(old), at) if _AT_THE_END in rows else at
        if (found := _seek(lines, old, start)) is None:
            return []
        lines[found : found + len(old)] = new
        at = found + len(new)
    return [(b"", b"\n".join(lines) + b"\n", False)]


def _seek(lines: Sequence[bytes], wanted: Sequence[bytes], start: int) -> int | None:
    """Where some lines first stand: exactly, or else but for the space around them."""
    for trim in (bytes, bytes.rstrip, bytes.strip):
        text, sought = (b"\n".join([b"", *map(trim, e), b""]) for e in (lines[start:], wanted))
        if (offset := text.find(sought)) >= 0:
            return start + text.count(b"\n", 0, offset)
    return None
