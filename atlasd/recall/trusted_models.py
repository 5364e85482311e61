"""The bound models, without the one that is recalled and those that have drifted."""

import re
import threading

from atlas_store.config import Config
from atlas_store.repo import Repo
from atlasd.models.asking import Listener, ModelError, NoModelError, Reply, Request
from atlasd.models.binding import Binding
from atlasd.models.budget import Budget
from atlasd.models.client import Client
from atlasd.models.fingerprints import last_probed
from atlasd.models.reroutes import drifted
from atlasd.recall.campaign import Campaign

_BIND_ANOTHER = "Add another to `roles.editor.fallbacks` in models.yaml, or name one with --role."
_DATE = re.compile(r"[-@]\d{4}-?\d\d-?\d\d$")


class TrustedModels(Client):
    """No role reaches the recalled model: not as a fallback, a summariser or an escalation."""

    def __init__(self, repo: Repo, config: Config, campaign: Campaign, role: str) -> None:
        super().__init__(repo, config)
        self._role, self._drifted = role, drifted(repo)
        self._recalled = campaign.selection.model
        self._names = {_bare(hunk.model) for hunk in campaign.hunks if hunk.model}
        self._by_fingerprint = any(hunk.fingerprint == self._recalled for hunk in campaign.hunks)

    def stronger(self, role: str) -> str | None:
        role_above = super().stronger(role)
        return role_above if role_above and self.has(role_above) else None

    def ask(
        self,
        role: str,
        request: Request,
        *,
        budget: Budget,
        listen: Listener | None = None,
        cancel: threading.Event | None = None,
    ) -> Reply:
        reply = super().ask(role, request, budget=budget, listen=listen, cancel=cancel)
        if reply.fingerprint == self._recalled:  # A provider may roll a change back.
            raise ModelError(f"{reply.model} has the recalled fingerprint again.", _BIND_ANOTHER)
        return reply

    def _route(self, role: str) -> list[Binding]:
        sound = (each for each in super()._route(role) if each.identity not in self._drifted)
        if route := [each for each in sound if not self._is_recalled(each)]:
            return route
        if role == "weak" != self._role:  # A long repair cannot do without its summaries.
            return self._route(self._role)
        raise NoModelError(f"Each model of `{role}` is recalled, or has drifted.", _BIND_ANOTHER)

    def _is_recalled(self, binding: Binding) -> bool:
        """Of a recalled fingerprint, a model is cleared only by a probe that has seen it change."""
        if not any(_may_be_one(_bare(binding.model), name) for name in self._names):
            return False
        probed = last_probed(binding) if self._by_fingerprint else None
        return not (probed and any(each.id == self._recalled for each in probed.prints[1:]))


def _bare(model: str) -> str:
    """A gateway puts the maker's name in front."""
    return re.sub(r"[-:]latest$", "", model.rpartition("/")[2].lower())


def _may_be_one(name: str, other: str) -> bool:
    """A transcript has the dated name that answered, and a role often its alias."""
    return name in (other, _DATE.sub("", other)) or other == _DATE.sub("", name)
