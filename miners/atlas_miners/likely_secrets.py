"""Finding what looks like a credential in text. A false alarm costs more than a missed password."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

# Between the lines of a key stand line breaks, also escaped ones, quotes, and the signs of a patch.
_GAP = r"""(?:\\[rn]|[\s"',+]|(?<=\n)-(?!----))"""
_KEY_HEADERS = rf"(?:{_GAP}|[\w-]{{1,20}}: [\w,-]+){{0,200}}+"
_KEY_BODY = rf"{_KEY_HEADERS}([A-Za-z0-9+/]{{40,}}+=*(?:{_GAP}++[A-Za-z0-9+/=]++)*)"
_LINE = re.compile(r"((?<=\n)[-+ ])?[^\r\n]+")
_SHAPES = {
    "private key": rf"-----BEGIN [A-Z ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----{_KEY_BODY}",
    "AWS access key": r"\b((?:AKIA|ASIA)[A-Z2-7]{16})\b",
    "GitHub token": r"\b(gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,})",
    "GitLab token": r"\b(glpat-[\w-]{20,})",
    "Slack token": r"\b(xox[abprs]-\d[\w-]{20,})",
    "Slack webhook": r"hooks\.slack\.com/services/T\w+/B\w+/(\w{20,})",
    "Stripe key": r"\b([sr]k_live_[A-Za-z0-9]{20,})",
    "Google API key": r"\b(AIza[\w-]{35})",
    "model API key": r"\b(sk-(?:ant|proj|svcacct|or)-[\w-]{40,}|sk-[A-Za-z0-9]{32,})",
    "Hugging Face token": r"\b(hf_[A-Za-z0-9]{34,})",
    "npm token": r"\b(npm_[A-Za-z0-9]{36})\b",
    "PyPI token": r"\b(pypi-AgE[\w-]{50,})",
}
"""What its shape gives away. The group is the secret part."""
_GUESSES = {
    "password in an address": r"://[^/:@\s]{0,80}:([^/@\s${}<>\"']{10,200})@",
    "password or key": (
        r"(?i:secret|token|passw(?:or)?d|(?:api|access|secret|private|auth)[_-]?key)"
        r"[\"']?[ \t]{0,40}(?::=|=>|[:=])[ \t]{0,40}[\"'`]?([\w+/=!@#%^&*~-]{16,200}+)(?![.(\[])"
    ),
}
"""What only its place gives away, and so must also look random."""
_SIGNS = {
    "private key": ("private key",),
    "AWS access key": ("akia", "asia"),
    "GitHub token": ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
    "GitLab token": ("glpat-",),
    "Slack token": ("xox",),
    "Slack webhook": ("hooks.slack",),
    "Stripe key": ("k_live_",),
    "Google API key": ("aiza",),
    "model API key": ("sk-",),
    "Hugging Face token": ("hf_",),
    "npm token": ("npm_",),
    "PyPI token": ("pypi-age",),
    "password in an address": ("://",),
    "password or key": ("secret", "token", "passw", "key"),
}
"""Each match holds one of these, in some case. Where none is, a hook is spared the pattern."""
_PLACEHOLDER = re.compile(r"(?i)example|sample|dummy|fake|your|change.?me|abcdef|123456|(.)\1{5}")
_MIN_TURNS = 0.35
"""The share of neighbouring characters that differ in kind. Names, even in camelCase, have less."""
_CHARACTERS_SHOWN = 4


class Secret(NamedTuple):
    """A likely secret, by its place in a text."""

    kind: str
    start: int
    end: int
    is_guess: bool
    """Whether it has no known shape, as a password has none."""


def find_secrets(text: str) -> list[Secret]:
    """The likely secrets in order. No two overlap."""
    found: list[Secret] = []
    for secret in sorted(_candidates(text), key=lambda each: (each.start, each.is_guess)):
        if not found or secret.start >= found[-1].end:
            found.append(secret)
        elif secret.end > found[-1].end:
            found[-1] = found[-1]._replace(end=secret.end)
    return found


def masked(text: str) -> str:
    """The text with only the first characters of each likely secret. A patch stays one."""
    parts, done = [], 0
    for secret in find_secrets(text):
        shown = secret.start + (0 if secret.is_guess else _CHARACTERS_SHOWN)
        parts += [text[done:shown], _LINE.sub(r"\1[hidden]", text[shown : secret.end])]
        done = secret.end
    return "".join([*parts, text[done:]])


def _candidates(text: str) -> Iterator[Secret]:
    lowered = text.lower()
    for kind, pattern in (_SHAPES | _GUESSES).items():
        if not any(sign in lowered for sign in _SIGNS[kind]):
            continue
        for match in re.finditer(pattern, text, re.ASCII):
            is_guess, value = kind in _GUESSES, match[1]
            # Real keys have long runs of one letter.
            is_placeholder = kind != "private key" and _PLACEHOLDER.search(value)
            if not is_placeholder and (not is_guess or _looks_random(value)):
                yield Secret(kind, *match.span(1), is_guess)


def _looks_random(value: str) -> bool:
    kinds = [(each.isdigit(), each.isupper()) for each in value if each.isalnum()]
    turns = sum(one != other for one, other in pairwise(kinds))
    return any(map(str.isdigit, value)) and turns >= _MIN_TURNS * (len(value) - 1)
