"""Charging calls to a night. `spend` is written ahead, so its cap holds across runs and a kill."""

from dataclasses import replace
from typing import Any

from atlas_store.config import Config
from atlas_store.repo import Repo
from atlasd.bench.entrants import OneModel
from atlasd.canary.records import session_of
from atlasd.models.asking import NoModelError, Reply, Request
from atlasd.models.binding import Binding


class MeteredModel(OneModel):
    """One model, all of whose calls and probes are charged to a night."""

    def __init__(self, repo: Repo, config: Config, binding: Binding, night: str) -> None:
        super().__init__(repo, config, binding)
        self.session = session_of(night)

    def ask(self, role: str, request: Request, **options: Any) -> Reply:
        if request.purpose == "summary":
            raise NoModelError("The canary pays for no summaries.", "The context does without.")
        request = replace(request, purpose="canary", session=self.session)
        return super().ask(role, request, **options)
