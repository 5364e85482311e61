"""Who attempts a task: one model, with no fallback or escalation, or an outside command."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from atlas_miners.likely_secrets import masked
from atlas_store.config import Config
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlasd.models.asking import Listener, ModelInfo, Reply, Request
from atlasd.models.binding import Binding
from atlasd.models.budget import Budget
from atlasd.models.call import Call
from atlasd.models.client import open_models
from atlasd.models.providers import PROVIDERS
from atlasd.models.roles import EDITOR, Roles

_NAMED = re.compile(r"([^/]+)/([!-~]+?)(?: \(thinking (off|low|medium|high)\))?")


@dataclass(frozen=True)
class Entrant:
    """It has a binding or a command."""

    name: str
    binding: Binding | None = None
    command: str = ""

    @classmethod
    def of(cls, binding: Binding) -> "Entrant":
        thinking = f" (thinking {binding.thinking})" if binding.thinking else ""
        return cls(binding.name + thinking, binding)

    @classmethod
    def named(cls, config: Config, name: str) -> "Entrant":
        """The model of a role, or `PROVIDER/MODEL`."""
        roles = Roles.of(config)
        if name in roles.names:
            return cls.of(roles.binding(name))
        if settings := settings_of(roles, name):
            return cls.of(Binding.of("bench", settings))
        raise UsageError(
            f"{name!r} is neither a role nor a model that Atlas can reach.",
            f"Name one of {', '.join(roles.names)}, or PROVIDER/MODEL: see `atlas models list`.",
        )


def entrants_named(
    config: Config, models: Sequence[str], command: str | None, name: str | None
) -> list[Entrant]:
    """Those that the user named, each once. With none, the editor."""
    if not (command or "").strip() and (name or command is not None):
        raise UsageError("There is no command to run.", "Give the outside agent with --command.")
    entrants = [Entrant.named(config, each) for each in models or [EDITOR] * (not command)]
    if command:
        if name and settings_of(Roles.of(config), name):
            raise UsageError(f"{name} is the name of a model.", "Give the command another name.")
        entrants.append(Entrant(name or masked(command), command=command))
    return list({entrant.name: entrant for entrant in entrants}.values())


def settings_of(roles: Roles, name: str) -> dict[str, Any] | None:
    """What binds a role to the model of this name. A configured role lends address and price."""
    for role, settings in roles.settings.items():
        if "provider" in settings and Entrant.of(binding := roles.binding(role)).name == name:
            own = {key: settings[key] for key in settings.keys() - {"fallbacks", "escalate_to"}}
            return dict(sorted({**own, "model": binding.model}.items()))
    found = _NAMED.fullmatch(name)
    if not found or found[1] not in PROVIDERS or found[1] == "openai-compatible":
        return None
    return {"provider": found[1], "model": found[2], **({"thinking": found[3]} if found[3] else {})}


class OneModel:
    """`Models` in which one model answers for every role, so that the result is its own."""

    def __init__(self, repo: Repo, config: Config, binding: Binding) -> None:
        binding.check()
        self._client, self._binding = open_models(repo, config), binding

    def ask(
        self,
        role: str,
        request: Request,
        *,
        budget: Budget,
        listen: Listener | None = None,
        cancel: threading.Event | None = None,
    ) -> Reply:
        heard, stop = listen or (lambda _: None), cancel or threading.Event()
        call = Call(self._binding.role, request, budget, heard, stop)
        return self._client.ask_model(self._binding, call)

    def has(self, role: str) -> bool:
        return True

    def info(self, role: str) -> ModelInfo:
        return self._client.model(self._binding).info

    def stronger(self, role: str) -> None:
        return None
