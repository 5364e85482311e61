"""One model at one address, as a role in models.yaml names it."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Literal
from urllib.parse import urlsplit

from atlas_store.errors import UsageError, install_extra
from atlasd.models.asking import NoModelError
from atlasd.models.providers import PROVIDERS, Provider

_THIS_MACHINE = {"127.0.0.1", "::1", "localhost"}


@dataclass(frozen=True)
class Price:
    """US dollars for a million tokens."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None


@dataclass(frozen=True)
class Binding:
    """See `schemas/config/roles.schema.json`. It holds the name of a key, never the key."""

    role: str
    provider: str
    model: str
    base_url: str | None = None
    api_key_env: str | None = None
    api_version: str | None = None
    region: str | None = None
    context_tokens: int | None = None
    max_output_tokens: int | None = None
    thinking: Literal["off", "low", "medium", "high"] | None = None
    timeout_seconds: float = 600
    probe: bool = True
    price: Price | None = None
    fallbacks: tuple[str, ...] = ()
    escalate_to: str | None = None

    @classmethod
    def of(cls, role: str, settings: Mapping[str, Any]) -> "Binding":
        """The binding that a role's settings describe, if they are complete."""
        if "provider" not in settings:
            raise _lacks(role, "provider", "`atlas models list` shows the providers.")
        values = {"model": PROVIDERS[settings["provider"]].default_model, **settings}
        if not values["model"]:
            raise _lacks(role, "model", "Give the model's name at that provider.")
        if price := values.pop("price", None):
            if not {"input", "output"} <= price.keys():
                raise _lacks(role, "price.input` or `price.output", "Give both.")
            values["price"] = Price(**price)
        values["fallbacks"] = tuple(values.get("fallbacks", ()))
        binding = cls(role, **values)
        if not binding.address and binding.provider != "bedrock":
            raise _lacks(role, "base_url", "Give the endpoint's address.")
        try:
            urlsplit(binding.address).port  # noqa: B018 - reading it checks it
        except ValueError:
            raise _lacks(role, "base_url", "Give an address with a valid host and port.") from None
        return binding

    @property
    def preset(self) -> Provider:
        return PROVIDERS[self.provider]

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model}"

    @property
    def address(self) -> str:
        """Empty where the AWS library works it out from the region."""
        exported = os.environ.get(self.preset.address_variable or "")
        return (self.base_url or exported or self.preset.address or "").strip().rstrip("/")

    @property
    def shown_address(self) -> str:
        """Without a password, which an address from the environment may hold."""
        return re.sub(r"//[^/]*@", "//", self.address)

    @property
    def is_local(self) -> bool:
        return urlsplit(self.address).hostname in _THIS_MACHINE

    @property
    def identity(self) -> str:
        """The same for every role that is bound to this model at this address."""
        named = "\n".join((self.provider, self.address, self.region or "", self.model))
        return hashlib.sha256(named.encode(errors="replace")).hexdigest()[:24]

    @property
    def key_variables(self) -> tuple[str, ...]:
        """A provider's usual key does not follow a `base_url` to some other host."""
        if self.api_key_env:
            return (self.api_key_env,)
        moved = self.base_url and self.preset.address not in (None, self.address)
        return () if moved else self.preset.key_variables

    def key(self) -> str | None:
        """The key to send, if one is needed."""
        found = (os.environ.get(name, "").strip() for name in self.key_variables)
        key = next(filter(None, found), None)
        if key and key.isascii() and key.isprintable():
            return key
        # The AWS library has many more places to look for credentials.
        if not self.key_variables or (self.provider == "bedrock" and not self.api_key_env):
            return None
        name = self.key_variables[0]
        # One that does not look like a variable may be the key itself, pasted in by mistake.
        variable = name if name.isupper() else f"The variable in roles.{self.role}.api_key_env"
        raise NoModelError(
            f"{variable} is not set, or holds no key, and {self.name} needs it.",
            "Export it, and restart the daemon if one runs.",
        )

    def check(self) -> None:
        """Raise `NoModelError` if this machine lacks the key or the library. It calls no server."""
        self.key()
        if self.preset.extra and not _installed(self.preset.extra[1]):
            raise NoModelError(
                f"The provider {self.provider} needs a library that is not installed.",
                install_extra(self.preset.extra[0]),
            )


def _installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False


def _lacks(role: str, key: str, fix: str) -> UsageError:
    return UsageError(f"roles.{role} in models.yaml lacks a usable `{key}`.", fix)
