"""A night's cap on money, which holds across runs and across a kill."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from atlas_store.config import Config
from atlas_store.repo import Repo
from atlasd.bench.entrants import OneModel
from atlasd.canary.records import record_charge
from atlasd.models.asking import NoModelError, Reply, Request
from atlasd.models.binding import Binding
from atlasd.models.budget import Budget, Caps, Reservation, WorstCase


class MeteredModel(OneModel):
    """One model, each of whose calls is charged to a night before it is made."""

    def __init__(self, repo: Repo, config: Config, binding: Binding, night: str) -> None:
        super().__init__(repo, config, binding)
        self._repo, self._night = repo, night

    def ask(self, role: str, request: Request, *, budget: Budget, **options: Any) -> Reply:
        if request.purpose == "summary":
            raise NoModelError("The canary pays for no summaries.", "The context does without.")
        request = replace(request, purpose="canary")
        return super().ask(role, request, budget=self.charging(budget), **options)

    def charging(self, budget: Budget) -> Budget:
        """A part of the budget that writes what it reserves to the ledger."""
        return _WrittenAhead(budget, self._repo, self._night)


class _WrittenAhead(Budget):
    def __init__(self, parent: Budget, repo: Repo, night: str) -> None:
        super().__init__(Caps(unpriced_tokens=None), parent=parent)
        self._repo, self._night = repo, night

    @contextmanager
    def reserve(
        self, worst_case: WorstCase, output_tokens: int, check: Callable[[], None] = lambda: None
    ) -> Iterator[Reservation]:
        call = os.urandom(12).hex()
        with super().reserve(worst_case, output_tokens, check) as held:
            record_charge(self._repo, call, self._night, held.worst.priced_usd)
            try:
                yield held
            finally:
                record_charge(
                    self._repo, call, self._night, held.used.priced_usd if held.used else 0
                )
