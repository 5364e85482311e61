"""The models that the canary has found to drift. It writes the ledger rows that are read here."""

from atlas_store.config import Config
from atlas_store.ledger import ledger_rows
from atlas_store.repo import Repo
from atlasd.models.roles import Roles


def drifted(repo: Repo | None) -> dict[str, str]:
    """The id of the alert against each, by the identity of its binding."""
    if repo is None:
        return {}
    # SQLite takes the other columns from the row that has the maximum.
    last = ledger_rows(
        repo,
        "SELECT binding, alert, kind, max(at) FROM canary_events"
        " WHERE kind IN ('reroute', 'restore') GROUP BY binding",
    )
    return {binding: alert for binding, alert, kind, _ in last if kind == "reroute"}


def is_doubted(repo: Repo, config: Config, role: str) -> bool:
    """Whether a drifted model may do some of a role's work, as a fallback or by escalation too."""
    alerts, roles = drifted(repo), Roles.of(config)
    if not alerts or not roles.settings:
        return False
    reached = filter(None, (role, roles.stronger(role)))
    return any(each.identity in alerts for name in reached for each in roles.chain(name))
