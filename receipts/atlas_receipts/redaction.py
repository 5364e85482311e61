"""Keeping the environment's secrets out of evidence, which quotes what tests and tools print."""

import re
from collections.abc import Collection, Mapping
from typing import Any

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)|_PASS$|CREDENTIAL|AUTH(?!OR)|DSN")
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")
_SHORTEST_SECRET = 6
"""Anything shorter, such as `true`, would blank out ordinary words."""
_CUT = re.compile(r"(\.{3,}|…|\[\d+ chars\])")
"""Where pytest, unittest and others leave out the middle of a long value."""


def secrets_in(environment: Mapping[str, str], granted: Collection[str]) -> dict[str, str]:
    """Each secret with its variable's name. What the user passes to the tests counts as one."""
    secrets: dict[str, str] = {}
    for name, value in environment.items():
        is_secret = name in granted or _SECRET_NAME.search(name.upper())
        parts = [*(value.splitlines() if is_secret else ()), *_URL_PASSWORD.findall(value)]
        secrets |= {part: name for part in map(str.strip, parts) if len(part) >= _SHORTEST_SECRET}
    return secrets


def redacted(value: Any, secrets: Mapping[str, str]) -> Any:
    """A JSON value with `[NAME]` in place of each secret, and of what a cut has left of one."""
    if isinstance(value, str):
        for secret in sorted(secrets, key=len, reverse=True):
            value = value.replace(secret, f"[{secrets[secret]}]")
        pieces = _CUT.split(value)
        for at in range(1, len(pieces), 2):
            for secret, name in secrets.items():
                pieces[at - 1] = _without_start(pieces[at - 1], secret, name)
                pieces[at + 1] = _without_end(pieces[at + 1], secret, name)
        return "".join(pieces)
    if isinstance(value, Mapping):
        return {key: redacted(item, secrets) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redacted(item, secrets) for item in value]
    return value


def _without_start(text: str, secret: str, name: str) -> str:
    sizes = range(min(len(secret), len(text)), _SHORTEST_SECRET - 1, -1)
    return next((f"{text[:-n]}[{name}]" for n in sizes if text.endswith(secret[:n])), text)


def _without_end(text: str, secret: str, name: str) -> str:
    sizes = range(min(len(secret), len(text)), _SHORTEST_SECRET - 1, -1)
    return next((f"[{name}]{text[n:]}" for n in sizes if text.startswith(secret[-n:])), text)
