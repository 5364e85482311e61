"""Which model stands behind each role: from models.yaml, or else from a key in the environment."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from atlas_store.config import Config, Layer, config_path, load_config
from atlas_store.errors import UsageError
from atlasd.models.asking import NoModelError
from atlasd.models.binding import Binding
from atlasd.models.providers import PROVIDERS

EDITOR = "editor"
EMBEDDER = "embedder"
STANDARD_ROLES = (EDITOR, "planner", "weak", "judge")


@dataclass(frozen=True)
class Roles:
    """The roles that chat. `embedder` has a module of its own."""

    settings: Mapping[str, Mapping[str, Any]]
    origins: Mapping[str, str]
    """The layer that bound each role, or the variable whose key did."""
    unapproved: tuple[str, ...]
    """The roles in the repository's models.yaml that wait for approval."""

    @classmethod
    def of(cls, config: Config) -> "Roles":
        unapproved = {each.key[1] for each in config.withheld if _is_of_a_role(each.key)}
        settings: dict[str, dict[str, Any]] = {}
        origins: dict[str, str] = {}
        for layer in Layer:
            for role, given in _given_by(layer, config).items():
                if role == EMBEDDER or (layer is Layer.REPO and role in unapproved):
                    continue
                # Laid key by key, one provider's key could end up with another's address.
                beneath = {} if "provider" in given else settings.get(role, {})
                settings[role], origins[role] = {**beneath, **given}, layer.value
        if "provider" not in settings.get(EDITOR, {}) and (found := _key_in_environment()):
            editor = settings.get(EDITOR, {})
            if "base_url" not in editor:
                settings[EDITOR], origins[EDITOR] = {"provider": found[0], **editor}, f"${found[1]}"
        return cls(settings, origins, tuple(sorted(unapproved - {EMBEDDER})))

    @property
    def names(self) -> list[str]:
        """The standard roles, then the user's own."""
        return list(dict.fromkeys((*STANDARD_ROLES, *sorted(self.settings))))

    def binding(self, role: str) -> Binding:
        """A role's own model, or that of `editor`."""
        if role in self.settings:
            return Binding.of(role, self.settings[role])
        if role != EDITOR:
            return self.binding(EDITOR)
        raise self._no_model()

    def chain(self, role: str) -> list[Binding]:
        """The models to try for a role, in order. Every call takes its route from here."""
        first = self.binding(role)
        return [first, *(self._named(first, "fallbacks", name) for name in first.fallbacks)]

    def stronger(self, role: str) -> str | None:
        """The role that this one escalates to."""
        binding = self.binding(role)
        if binding.escalate_to in (None, role):
            return None
        return self._named(binding, "escalate_to", str(binding.escalate_to)).role

    def _named(self, by: Binding, key: str, role: str) -> Binding:
        if role not in self.settings:
            raise UsageError(
                f"roles.{by.role}.{key} in models.yaml names `{role}`, which has no model.",
                f"Bind roles.{role}, or name one of: {', '.join(sorted(self.settings))}.",
            )
        return self.binding(role)

    def _no_model(self) -> NoModelError:
        how = (
            "Export a key, such as ANTHROPIC_API_KEY, OPENAI_API_KEY or OPENROUTER_API_KEY. Or "
            f"name a model in {config_path(None, Layer.USER, 'models')}:\n"
            "  roles:\n"
            "    editor: {provider: ollama, model: qwen3-coder}\n"
            "`atlas models list` shows the providers, and `atlas models test` tries the model."
        )
        if EDITOR in self.unapproved:
            cause = "No model is bound: you have not approved the one in .atlas/models.yaml."
            return NoModelError(cause, f"Review it with `atlas approve`, or bind your own. {how}")
        return NoModelError("No model is bound.", how)


def _given_by(layer: Layer, config: Config) -> dict[str, dict[str, Any]]:
    """The settings of each role that one layer gives."""
    if layer is Layer.USER:
        overlaid = any(_is_of_a_role(key) and by is not layer for key, by in config.origins.items())
        if overlaid:
            return _given_by(layer, load_config(None))
    given: dict[str, dict[str, Any]] = {}
    for key, origin in config.origins.items():
        if origin is layer and _is_of_a_role(key) and len(key) > 2:
            settings = config["roles"][key[1]]
            if key[2] in settings:
                given.setdefault(key[1], {})[key[2]] = settings[key[2]]
    return given


def _is_of_a_role(key: tuple[str, ...]) -> bool:
    return key[0] == "roles" and len(key) > 1


def _key_in_environment() -> tuple[str, str] | None:
    """The first provider that has a default model and a key, with the key's variable."""
    for name, provider in PROVIDERS.items():
        for variable in provider.key_variables:
            if provider.default_model and os.environ.get(variable, "").strip():
                return name, variable
    return None
