"""Where each bound model stands with the canary. It reads the ledger and calls no server."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import mean

from atlas_store.config import Config
from atlas_store.errors import UsageError
from atlas_store.repo import Repo
from atlasd.canary import records
from atlasd.canary.alerts import Alert, alerts_in, last_fingerprint, nights_that_count, open_alert
from atlasd.canary.measures import BASELINE_NIGHTS, BY_KEY, FEWEST_BASELINE_NIGHTS, HELD_NIGHTS
from atlasd.models.asking import NoModelError
from atlasd.models.binding import Binding
from atlasd.models.reroutes import drifted
from atlasd.models.roles import Roles

NIGHTS_TO_JUDGE = FEWEST_BASELINE_NIGHTS + HELD_NIGHTS


@dataclass(frozen=True)
class Score:
    """One night of one model."""

    night: str
    passed: int
    judged: int
    problem: str
    """Why an attempt could not be judged, if one could not."""


@dataclass(frozen=True)
class Watched:
    """A model and the roles that are bound to it."""

    model: str
    roles: Sequence[str]
    fingerprint: str | None
    state: str
    """`learning`, `steady`, `unchecked` (its last night judged nothing), `alert` or `drifted`."""
    alert: str | None
    """The id of the open one."""
    routes: Mapping[str, str | None]
    """While it is `drifted`, the model that answers for each role. None: it has no fallback."""
    nights_counted: int
    nights: Sequence[Score]
    """The last 30, oldest first."""
    measures: Mapping[str, float]
    """The means over the last 30 nights that count."""

    @property
    def response(self) -> str:
        """What Atlas does about it, in words."""
        told = [
            f"{role} is rerouted to {model}" if model else f"{role} has no fallback to go to"
            for role, model in self.routes.items()
        ]
        capped = "; ".join([*told, "its work on landmines is held at T1"])
        return capped if told else "nothing is rerouted"


def bound_models(config: Config) -> dict[Binding, list[str]]:
    """Each model once, as the first of its roles binds it, with all of them."""
    roles = Roles.of(config)
    first: dict[str, Binding] = {}
    found: dict[Binding, list[str]] = {}
    for role in filter(roles.settings.__contains__, roles.names):
        binding = roles.binding(role)
        found.setdefault(first.setdefault(binding.identity, binding), []).append(role)
    return found


def watched_models(repo: Repo, config: Config) -> list[Watched]:
    """One for each bound model."""
    alerts, roles, enforced = all_alerts(repo), Roles.of(config), drifted(repo)
    watched = []
    for binding, names in bound_models(config).items():
        own = [each for each in alerts if each.binding == binding.identity]
        rerouted = names if binding.identity in enforced else []
        routes = {name: _stand_in(roles.chain(name), enforced) for name in rerouted}
        watched.append(_watched(repo, binding, names, own, routes))
    return watched


def all_alerts(repo: Repo) -> list[Alert]:
    """Oldest first."""
    return alerts_in(records.events(repo))


def find_alert(repo: Repo, config: Config, name: str) -> Alert:
    """An alert by its id, or the latest of a role, a model or a fingerprint."""
    alerts, wanted = all_alerts(repo), name.strip().lower()
    bound = {b.identity for b, roles in bound_models(config).items() if wanted in roles}
    for alert in reversed(alerts):
        names = (alert.id, alert.evidence.model, alert.evidence.fingerprints[1] or alert.id)
        if wanted in map(str.lower, names) or alert.binding in bound:
            return alert
    raise UsageError(f"There is no alert for {name!r}.", "`atlas canary alerts` lists them.")


def _stand_in(chain: Sequence[Binding], enforced: Mapping[str, str]) -> str | None:
    for binding in chain:
        with suppress(NoModelError):
            binding.check()
            if binding.identity not in enforced:
                return binding.name
    return None


def _watched(
    repo: Repo,
    binding: Binding,
    roles: Sequence[str],
    alerts: Sequence[Alert],
    routes: Mapping[str, str | None],
) -> Watched:
    attempts, alert = records.attempts(repo, binding.identity), open_alert(alerts)
    counted = nights_that_count(attempts, alerts)
    nights = sorted({each.night for each in attempts})[-BASELINE_NIGHTS:]
    scores = [_score([each for each in attempts if each.night == night]) for night in nights]
    if alert:
        state = "drifted" if routes else "alert"
    elif scores and not scores[-1].judged:
        state = "unchecked"
    else:
        state = "learning" if len(counted) < NIGHTS_TO_JUDGE else "steady"
    recent = [each.measures for night in counted[-BASELINE_NIGHTS:] for each in night]
    values = {key: [each[key] for each in recent if key in each] for key in BY_KEY}
    means = {key: mean(found) for key, found in values.items() if found}
    fingerprint, name = last_fingerprint(attempts), alert.id if alert else None
    return Watched(
        binding.name, roles, fingerprint, state, name, routes, len(counted), scores, means
    )


def _score(night: Sequence[records.Attempt]) -> Score:
    passes = [each.measures["pass_rate"] for each in night if each.measures]
    problem = next((each.problem for each in night if each.problem), "")
    return Score(night[0].night, round(sum(passes)), len(passes), problem)
