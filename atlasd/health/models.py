"""Checks of the roles' models. None calls a server: `atlas models test` does that."""

from collections.abc import Iterator

from atlas_store.config import load_config
from atlas_store.repo import Repo
from atlasd.health.finding import Finding, Status
from atlasd.models.asking import NoModelError
from atlasd.models.retrying import cooling_seconds
from atlasd.models.roles import Roles


def check_models(repo: Repo) -> Iterator[Finding]:
    """Whether each role's settings are whole, and this machine has its key and its library."""
    roles = Roles.of(load_config(repo))
    if not roles.settings:
        detail = "none is bound, and only the agent needs one; `atlas models roles` says how"
        yield Finding("models", Status.OK, detail)
    for role in roles.settings:
        binding = roles.chain(role)[0]
        roles.stronger(role)
        try:
            binding.check()
        except NoModelError as error:
            yield Finding("models", Status.WARN, f"{role}: {error.cause}", error.fix)
            continue
        if cooling_seconds(binding):
            detail = f"{role}: the last call to {binding.name} failed"
            yield Finding("models", Status.WARN, detail, f"Run `atlas models test {role}`.")
        else:
            yield Finding("models", Status.OK, f"{role}: {binding.name} (not called)")
