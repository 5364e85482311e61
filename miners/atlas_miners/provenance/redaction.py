"""Hiding secrets in text that is about to be stored.

`likely_secrets` raises alarms, and so passes whatever may be a word. Here a false alarm costs
next to nothing, so a value is hidden for its place alone.
"""

import re

from atlas_miners.likely_secrets import masked

_HIDDEN = "[hidden]"
_PASSWORD = r"(?:passw(?:or)?d|passphrase|(?<=_)pass|pwd)"
_NAME = rf"(?:secret|token|{_PASSWORD}|(?:api|access|secret|private|auth)[_-]?key(?:_base)?)"
_WORDS = ("secret", "token", "pass", "pwd", "key")
_GAP = r"[ \t]{0,40}"
_QUOTED = r"""b?["'`]([^"'`\n]{4,200})["'`]"""
_PLACES = {
    rf"(?i:{_NAME})[\"']?\]?{_GAP}(?:(?:: ?[\w&]+ ?)?=|:=|=>|:){_GAP}{_QUOTED}": _WORDS,
    # A default for a variable of the environment, and a comparison.
    rf"(?:{_NAME.upper()}[\"'],|(?i:{_PASSWORD}) [=!]==?) ?{_QUOTED}": _WORDS,
    # Without quotes only a variable of the environment, or an option, has a literal after it.
    rf"(?:{_NAME.upper()}=|--{_NAME}[= ])([^\s;\"'$<{{(]{{6,200}})(?![^\s;])": _WORDS,
    rf"[?&;](?i:{_NAME})=([^\s;&\"'$<{{(]{{4,200}})": _WORDS,
    r"(?i:passw(?:or)?d|passphrase)(?: is |: )[\"'`]?"
    r"((?=[^\s\"'`]{0,200}[\d!-])[^\s\"'`]{6,200})": ("passw", "passp"),
    r"(?:Bearer|Basic) ((?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16,}=*)": ("bearer ", "basic "),
    r"://[^/:@\s]{0,80}:([^/@\s${}<>\"']{1,200})@": ("://",),
    r"\b(eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]+)": ("eyj",),
}
"""Each with words of which a match holds one. Without, a hook neither compiles nor runs it."""
_ANY_WORD = re.compile("|".join({word for words in _PLACES.values() for word in words}))
_SETTING = rf"(?i:{_NAME})(?:{_GAP}[:=]{_GAP}|>)([^\s\"'$<{{|>][^\r\n<]{{3,200}})"
"""Outside code, a bare word is a value and not the name of one."""


def redacted(text: str, *, is_settings: bool = False) -> str:
    """The text with the same lines, and `[hidden]` for each likely secret."""
    places = _PLACES | ({_SETTING: _WORDS} if is_settings else {})
    lines = masked(text).split("\n")
    for at, lowered in enumerate(map(str.lower, lines)):
        if _ANY_WORD.search(lowered):
            for place in (p for p, words in places.items() if any(w in lowered for w in words)):
                lines[at] = re.sub(place, _hide, lines[at], flags=re.ASCII)
    return "\n".join(lines)


def _hide(match: re.Match[str]) -> str:
    start, end = (at - match.start() for at in match.span(1))
    return match[0] if match[1].endswith(_HIDDEN) else match[0][:start] + _HIDDEN + match[0][end:]
