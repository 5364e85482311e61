"""Keeping the providers' keys out of everything but the header that carries them."""

import os
from dataclasses import dataclass

from atlas_store.config import Config
from atlasd.models.providers import PROVIDERS

HIDDEN = "[hidden key]"
SHORTEST_KEY = 12
"""A shorter value is a placeholder, such as `ollama`, and hiding that would damage code."""
_OF_THE_LIBRARIES = ("ANTHROPIC_AUTH_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")


def key_variables(config: Config) -> frozenset[str]:
    """Every variable that may hold a model's key. No program that a model steers gets these."""
    usual = (name for provider in PROVIDERS.values() for name in provider.key_variables)
    named = (role["api_key_env"] for role in config["roles"].values() if "api_key_env" in role)
    return frozenset((*usual, *named, *_OF_THE_LIBRARIES))


@dataclass(frozen=True, repr=False)
class Masker:
    """Call it with a text to have that text without the keys."""

    keys: tuple[str, ...]

    def __call__(self, text: str) -> str:
        for key in self.keys:
            text = text.replace(key, HIDDEN)
        return text

    def split(self, streamed: str) -> tuple[str, str]:
        """What can be shown of a text that is still arriving, and an end that may begin a key."""
        text = self(streamed)
        longest = max(map(len, self.keys), default=0)
        for start in range(max(len(text) - longest, 0), len(text)):
            if any(key.startswith(text[start:]) for key in self.keys):
                return text[:start], text[start:]
        return text, ""


def masker(config: Config) -> Masker:
    """The masker of the keys that are now in the environment."""
    values = {os.environ.get(name, "").strip() for name in key_variables(config)}
    keys = (value for value in values if len(value) >= SHORTEST_KEY)
    return Masker(tuple(sorted(keys, key=len, reverse=True)))
