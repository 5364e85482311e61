"""Making text from a repository, a tool or a user safe to show in a terminal."""

import re

from atlas_store.words import counted

COLOUR_VARIABLE = "_ATLAS_COLOUR"
"""Set by the terminal app, which reads a command's output from a file and wants its colours."""

# Control characters but for tab and newline, the marks that reverse the direction of text, and
# the surrogates that stand for the bytes of a path that is not UTF-8.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with whatever a terminal would obey spelled out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def shortened(text: str, characters: int) -> str:
    """A text on one line of at most so many characters."""
    line = " ".join(text.split())
    return line if len(line) <= characters else f"{line[: characters - 3]}..."


def age(seconds: float) -> str:
    """A length of time in a few characters: `<1m`, `5m`, `3h`, `12d`."""
    count, unit = duration(seconds).split()
    return "<1m" if unit.startswith("second") else f"{count}{unit[0]}"


def duration(seconds: float) -> str:
    """A length of time in its largest whole unit."""
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= size:
            return counted(int(seconds // size), unit)
    return counted(max(int(seconds), 0), "second")
