"""A line's mark: a short hash that stands for it, whatever its spacing and quotes.

A mark also holds the line's length. That says how telling a match is, and where to cut a longer
text to look for the line in it. Marks are stored, so a change here needs a new `edits.FORMAT`.
"""

import codecs
import re
import struct
from collections import Counter
from collections.abc import Collection, Sequence
from hashlib import blake2b

Mark = int

_HASH_BYTES = 6
_LENGTH_BITS = 12
_MAX_LENGTH = (1 << _LENGTH_BITS) - 1
_SPACES = b" \t\r\f\v"
_ONE_QUOTE = bytes.maketrans(b"'", b'"')
_TRAILING_SEPARATOR = re.compile(rb"[,;](?=[)\]}\n]|\Z)")


def split_lines(content: bytes) -> list[bytes]:
    """The lines of a file as git counts them."""
    lines = content.removeprefix(codecs.BOM_UTF8).split(b"\n")
    return lines if lines[-1] else lines[:-1]


def marks_of(content: bytes) -> list[Mark]:
    """The mark of each line of a file."""
    if not (lines := split_lines(content)):
        return []
    squeezed = _TRAILING_SEPARATOR.sub(b"", squeeze(b"\n".join(lines)))
    return [mark(line) for line in squeezed.split(b"\n")]


def squeeze(text: bytes) -> bytes:
    """Text without spaces, and with one kind of quote."""
    return text.translate(_ONE_QUOTE, _SPACES)


def mark_of_squeezed(line: bytes) -> Mark:
    """What `marks_of` gives for one line that has been squeezed."""
    return mark(_TRAILING_SEPARATOR.sub(b"", line))


def mark(text: bytes) -> Mark:
    """The mark of exactly these bytes."""
    digest = int.from_bytes(blake2b(text, digest_size=_HASH_BYTES).digest())
    return digest << _LENGTH_BITS | min(len(text), _MAX_LENGTH)


def length(line: Mark) -> int:
    """How many bytes a line has, not counting spaces. A blank line has none."""
    return line & _MAX_LENGTH


def sole_places(lines: Sequence[Mark]) -> dict[Mark, int]:
    """The index of each line that occurs once and is not blank."""
    counts = Counter(lines)
    return {line: index for index, line in enumerate(lines) if counts[line] == 1 and length(line)}


def pack(numbers: Collection[int]) -> bytes:
    """Marks as they are stored: eight bytes each, least significant first."""
    return struct.pack(f"<{len(numbers)}q", *numbers)


def unpack(packed: bytes) -> tuple[int, ...]:
    """The inverse of `pack`."""
    return struct.unpack(f"<{len(packed) // 8}q", packed)
