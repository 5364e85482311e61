"""What a server of the user's own says about its models, outside the chat API."""

import ssl
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2

from atlasd.models.binding import Binding

_OLLAMA_PORT = 11434
_QUICK_SECONDS = 5
_UNHELPFUL = (
    *(httpx2.HTTPError, httpx2.InvalidURL),
    *(ValueError, LookupError, TypeError, AttributeError, StopIteration),
)


@dataclass(frozen=True)
class ServerFacts:
    """Each is absent where the server does not say."""

    is_ollama: bool = False
    context_tokens: int | None = None
    """As the model is served, which may be far less than it could hold."""
    weights: str = ""
    """A digest of the model's files."""


def route_to(binding: Binding) -> dict[str, Any]:
    """The options of an HTTP client. A server on this machine is not reached through a proxy."""
    return {"verify": _certificates(), "trust_env": not binding.is_local}


def server_facts(binding: Binding) -> ServerFacts:
    """Ask the server. Ollama loads the model for this, as it only then settles its context."""
    if binding.preset.key_variables:
        return ServerFacts()
    may_be_ollama = binding.provider == "ollama" or (
        binding.provider == "openai-compatible"
        and (binding.is_local or urlsplit(binding.address).port == _OLLAMA_PORT)
    )
    with _client(binding) as client:
        for ask in (_of_ollama, _of_a_listing) if may_be_ollama else (_of_a_listing,):
            try:
                return ask(client, binding)
            except _UNHELPFUL:
                continue
    return ServerFacts()


def served_models(binding: Binding) -> list[str] | None:
    """The names that the server offers, or None if it does not answer."""
    try:
        with _client(binding) as client:
            return [str(entry["id"]) for entry in _listing(client, binding)]
    except _UNHELPFUL:
        return None


def _of_ollama(client: httpx2.Client, binding: Binding) -> ServerFacts:
    api = binding.address.removesuffix("/v1") + "/api"
    names = {binding.model.lower(), f"{binding.model}:latest".lower()}

    def loaded() -> Any:
        running = client.get(f"{api}/ps").json()["models"]
        return next((each for each in running if each["name"].lower() in names), None)

    if not (model := loaded()):
        load = {"model": binding.model}
        client.post(f"{api}/generate", json=load, timeout=binding.timeout_seconds)
        model = loaded()
    return ServerFacts(True, int(model.get("context_length") or 0) or None, str(model["digest"]))


def _of_a_listing(client: httpx2.Client, binding: Binding) -> ServerFacts:
    entry = next(each for each in _listing(client, binding) if each["id"] == binding.model)
    context = entry.get("max_model_len") or entry.get("context_length") or 0
    return ServerFacts(context_tokens=int(context) or None)


def _listing(client: httpx2.Client, binding: Binding) -> list[Any]:
    return list(client.get(f"{binding.address}/models").json()["data"] or ())


def _client(binding: Binding) -> httpx2.Client:
    key = binding.key()
    return httpx2.Client(
        headers={"Authorization": f"Bearer {key}"} if key else {},
        timeout=_QUICK_SECONDS,
        **route_to(binding),
    )


@cache
def _certificates() -> ssl.SSLContext:
    """Loading them takes longer than all the rest of a call."""
    return httpx2.create_ssl_context()
