"""Telling a line of code from prose and layout, in any language and without its neighbours."""

import re

from atlas_miners.patches import Hunk

_LAYOUT = b" \t\r\n\f\v,;()\\'\"`"
"""What a formatter adds and takes away."""

_PROSE = re.compile(
    rb"""\s*(?: $ | \#(?!\[) | // | /\* | \*(?:\s|/|$) | [rub]?(?:\"\"\"|''') | \.\.\s | >>>\s
      | :(?:param|type|returns?|rtype|raises|class|meth|func|attr)\b
      | (?!(?:if|elif|else|for|while|return|assert|raise|yield|with|unless|public|private
             |protected|static|export|pub|async|const|throw|case|except)\b)
        (?:[\w`'.,:()-]+\ ){4}[^=;{]*$
    )""",
    re.VERBOSE,
)
_TRAILING_COMMENT = re.compile(rb"\s(?:#|//)\s[^'\"`]*$")
_WORD = re.compile(rb"\w")


def bare(line: bytes) -> bytes:
    """A line without its layout."""
    return line.translate(None, _LAYOUT)


def is_code(line: bytes) -> bool:
    """Whether a line does something, unlike a comment, a sentence or a lone bracket."""
    return not _PROSE.match(line) and _WORD.search(line) is not None


def changes_code(hunk: Hunk) -> bool:
    """Whether a hunk alters more than comments and layout."""
    return _code(hunk.removed) != _code(hunk.added)


def indent(line: bytes) -> int | None:
    """How deep a line stands. A blank one has no depth."""
    return len(line) - len(text) if (text := line.lstrip()) else None


def _code(lines: list[bytes]) -> bytes:
    kept = (_TRAILING_COMMENT.sub(b"", line) for line in lines if not _PROSE.match(line))
    return bare(b"".join(kept))
