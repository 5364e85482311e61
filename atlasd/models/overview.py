"""What `atlas models list` and `roles` show. Nothing here calls a model."""

import os
from dataclasses import dataclass

from atlas_store.errors import AtlasError
from atlasd.models import prices
from atlasd.models.asking import NoModelError
from atlasd.models.binding import Binding, Price
from atlasd.models.fingerprints import last_probed
from atlasd.models.providers import PROVIDERS
from atlasd.models.retrying import cooling_seconds
from atlasd.models.roles import Roles
from atlasd.models.server import served_models


@dataclass(frozen=True)
class ProviderRow:
    """A preset, as this environment fills it in."""

    name: str
    address: str | None
    key_variable: str | None
    has_key: bool
    default_model: str | None
    extra: str | None


@dataclass(frozen=True)
class ModelRow:
    """A model that could be bound."""

    model: str
    price: Price | None
    context_tokens: int | None


@dataclass(frozen=True)
class RoleRow:
    """A role and its model."""

    role: str
    uses: str
    """The role whose binding it is."""
    origin: str
    provider: str
    model: str
    address: str | None
    price: Price | None
    fallbacks: list[str]
    escalate_to: str | None
    fingerprint: str | None
    probed_at: float | None
    cooling_seconds: int
    problem: str | None
    """What this machine lacks to call it."""


def provider_rows() -> list[ProviderRow]:
    """Every preset."""
    bindings = (Binding("editor", name, name) for name in PROVIDERS)
    return [
        ProviderRow(
            each.provider,
            each.shown_address or None,
            next(iter(each.key_variables), None),
            any(os.environ.get(name, "").strip() for name in each.key_variables),
            each.preset.default_model,
            each.preset.extra[0] if each.preset.extra else None,
        )
        for each in bindings
    ]


def model_rows(provider: str, roles: Roles) -> list[ModelRow]:
    """A hosted provider's models from the price list, or what the user's own server offers."""
    if price_list := PROVIDERS[provider].price_list:
        listed = (Binding("editor", provider, name) for name in prices.listed_models(price_list))
        rows = (ModelRow(b.model, prices.price_of(b), prices.listed_context(b)) for b in listed)
        return [row for row in rows if row.price and row.price.output]
    bound = (roles.binding(role) for role in roles.settings)
    server = next((b for b in bound if b.provider == provider), Binding("editor", provider, ""))
    if (names := served_models(server)) is None:
        raise AtlasError(
            f"No list of models came from {server.shown_address or provider}.",
            "Start that server, or bind a role to its `base_url` in models.yaml.",
        )
    return [ModelRow(name, None, None) for name in names]


def role_rows(roles: Roles) -> list[RoleRow]:
    """Each role that has a model. A mistake in one raises `UsageError`."""
    rows = []
    for role in roles.names:
        try:
            binding, *fallbacks = roles.chain(role)
        except NoModelError:
            continue
        probed = last_probed(binding) if binding.probe else None
        rows.append(
            RoleRow(
                role=role,
                uses=binding.role,
                origin=roles.origins[binding.role],
                provider=binding.provider,
                model=binding.model,
                address=binding.shown_address or None,
                price=prices.price_of(binding),
                fallbacks=[each.role for each in fallbacks],
                escalate_to=roles.stronger(role),
                fingerprint=probed.fingerprint.id if probed else None,
                probed_at=probed.at if probed else None,
                cooling_seconds=round(cooling_seconds(binding)),
                problem=_problem(binding),
            )
        )
    return rows


def _problem(binding: Binding) -> str | None:
    try:
        binding.check()
    except NoModelError as error:
        return f"{error.cause} {error.fix}"
    return None
