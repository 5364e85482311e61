"""Hiding secrets in text that is about to be stored.

`likely_secrets` raises alarms, and so passes whatever may be a word. Here a false alarm costs
next to nothing, so a value is hidden for its place alone.
"""

import re

from atlas_miners.likely_secrets import masked

_HIDDEN = "[hidden]"
_NAME = r"(?:secret|token|passw(?:or)?d|passphrase|(?:api|access|secret|private|auth)[_-]?key)"
_HINT = re.compile("secret|token|pass[wp]|key|bearer |basic |@|eyj")
"""Most lines have none of these, and a hook then neither compiles nor runs the patterns."""
_PLACES = (
    rf"(?i:{_NAME})[\"']?[ \t]{{0,40}}(?::=|=>|[:=])[ \t]{{0,40}}[\"'`]([^\"'`\n]{{6,200}})[\"'`]",
    # Without quotes only a variable of the environment, or an option, has a literal after it.
    rf"(?:{_NAME.upper()}=|--{_NAME}[= ])([^\s;\"'$<{{(]{{6,200}})(?![^\s;])",
    r"(?i:passw(?:or)?d|passphrase)(?: is |: )[\"'`]?((?=[^\s\"'`]{0,200}[\d!-])[^\s\"'`]{6,200})",
    r"(?:Bearer|Basic) ((?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16,}=*)",
    r"://[^/:@\s]{0,80}:([^/@\s${}<>\"']{1,200})@",
    r"\b(eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]+)",
)


def redacted(text: str) -> str:
    """The text with the same lines, and `[hidden]` for each likely secret."""
    return "\n".join(map(_redacted_line, masked(text).split("\n")))


def _redacted_line(line: str) -> str:
    if _HINT.search(line.lower()):
        for place in _PLACES:
            line = re.sub(place, _hide, line, flags=re.ASCII)
    return line


def _hide(match: re.Match[str]) -> str:
    start, end = (at - match.start() for at in match.span(1))
    return match[0] if match[1].endswith(_HIDDEN) else match[0][:start] + _HIDDEN + match[0][end:]
