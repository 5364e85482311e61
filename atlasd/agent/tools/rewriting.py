"""A file as a model sees it, and putting the model's text back without harm to the other bytes.

The model sees line feeds, no byte order mark, and U+FFFD for each byte that is not UTF-8.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence

from atlas_store.errors import UsageError
from atlasd.edits.lines import differences

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_STAND_IN = "\ufffd"
_UNREADABLE = re.compile("[\udc80-\udcff\ufffd]")


def as_seen(content: bytes) -> str:
    """The text that `read` shows and `edit` matches."""
    return _seen(_decoded(content))


def split(text: str) -> list[str]:
    """The lines with their ends. A form feed ends none."""
    return _LINE.findall(text)


def encoded(text: str) -> bytes:
    """A model's text as bytes. JSON can spell half a character."""
    return text.encode(errors="replace")


def rewritten(content: bytes, text: str) -> bytes:
    """The file that is seen as `text`. A line that is seen as before keeps its bytes."""
    lines = split(_decoded(content))
    wanted = split(encoded(text).decode().removeprefix("\ufeff").replace("\r\n", "\n"))
    parts, done = [], 0
    for old, new in differences([*map(_seen, lines)], wanted):
        ended = "".join(_with_ends(wanted[new], lines, old))
        parts += [*lines[done : old.start], _with_bytes(ended, "".join(lines[old]))]
        done = old.stop
    mark = BOM_UTF8 if content.startswith(BOM_UTF8) else b""
    return mark + "".join([*parts, *lines[done:]]).encode(errors="surrogateescape")


def _decoded(content: bytes) -> str:
    return content.removeprefix(BOM_UTF8).decode(errors="surrogateescape")


def _seen(text: str) -> str:
    return _UNREADABLE.sub(_STAND_IN, text.replace("\r\n", "\n"))


def _with_ends(new: Sequence[str], lines: Sequence[str], old: slice) -> Iterator[str]:
    """Each new line ends as the one that it replaces did, or else as the one above."""
    last_ended = len(lines) - (1 if lines and lines[-1].endswith("\n") else 2)
    for at, line in enumerate(new, old.start):
        model = max(min(at, old.stop - 1, last_ended), 0)
        is_crlf = bool(lines) and lines[model].endswith("\r\n")
        yield line.replace("\n", "\r\n") if is_crlf else line


def _with_bytes(new: str, old: str) -> str:
    """Each stand-in becomes again the byte that it stood for."""
    originals = _UNREADABLE.findall(old)
    if _STAND_IN not in new or set(originals) <= {_STAND_IN}:
        return new
    if new.count(_STAND_IN) != len(originals):
        raise UsageError(
            f"These lines hold bytes that are not UTF-8, shown as {_STAND_IN}, and this change "
            "would lose some.",
            "Keep every one of them, or use a shell command.",
        )
    return re.sub(_STAND_IN, lambda _: originals.pop(0), new)
