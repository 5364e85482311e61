"""The real `Models`: each role's models in order, with retries and fallbacks."""

import threading
import time
from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING

from atlas_store.config import Config
from atlas_store.repo import Repo
from atlasd.models import retrying
from atlasd.models.asking import (
    Listener,
    ModelError,
    ModelInfo,
    NoModelError,
    Piece,
    Reply,
    Request,
)
from atlasd.models.binding import Binding
from atlasd.models.budget import Budget
from atlasd.models.call import Call
from atlasd.models.failure import AttemptError
from atlasd.models.keys import masker
from atlasd.models.reroutes import drifted
from atlasd.models.roles import Roles

if TYPE_CHECKING:
    from atlasd.models.bound_model import BoundModel

Wait = Callable[[threading.Event, float], object]


def open_models(repo: Repo | None, config: Config) -> "Client":
    """The models that a config binds, perhaps none. Spending goes into the ledger of `repo`."""
    return Client(repo, config)


class Client:
    """See `Models`."""

    def __init__(
        self,
        repo: Repo | None,
        config: Config,
        *,
        clock: Callable[[], float] = time.time,
        wait: Wait = threading.Event.wait,
    ) -> None:
        self.roles = Roles.of(config)
        self._repo, self._mask, self._clock, self._wait = repo, masker(config), clock, wait
        self._in_use: dict[Binding, BoundModel] = {}
        self._told: set[tuple[Binding, Binding]] = set()

    def has(self, role: str) -> bool:
        try:
            self._route(role)
        except NoModelError:
            return False
        return True

    def info(self, role: str) -> ModelInfo:
        return self.model(self._route(role)[0]).info

    def stronger(self, role: str) -> str | None:
        return self.roles.stronger(role)

    def ask(
        self,
        role: str,
        request: Request,
        *,
        budget: Budget,
        listen: Listener | None = None,
        cancel: threading.Event | None = None,
    ) -> Reply:
        call = Call(role, request, budget, listen or (lambda _: None), cancel or threading.Event())
        route = self._route(role)
        self._tell_of_stand_in(self.roles.binding(role), route, call)
        errors: list[AttemptError] = []
        for binding in route:
            if errors:
                call.listen(Piece("retry", f"{errors[-1].cause} Falling back to {binding.name}."))
            try:
                return self.ask_model(binding, call, patient=binding is route[-1])
            except AttemptError as error:
                retrying.cool_down(binding, error)
                errors.append(error)
        causes = "\n".join(error.cause for error in errors)
        raise ModelError(causes, "\n".join(dict.fromkeys(error.fix for error in errors)))

    def ask_model(self, binding: Binding, call: Call, *, patient: bool = True) -> Reply:
        """Ask one model, whether or not a role is bound to it, and again while that may help."""
        for attempts in count(1):
            try:
                reply = self.model(binding).ask(call)
                break
            except AttemptError as error:
                pause = retrying.pause_after(error, attempts, patient=patient)
                if pause is None or pause >= call.budget.seconds_left:
                    raise
                call.listen(Piece("retry", f"{error.cause} Trying again in {pause:.0f} s."))
                self._wait(call.cancel, pause)
                call.check()
        retrying.end_cool_down(binding)
        return reply

    def model(self, binding: Binding) -> "BoundModel":
        """The one `BoundModel` of a binding."""
        from atlasd.models.bound_model import BoundModel

        fresh = BoundModel(binding, self._repo, self._mask, self._clock)
        return self._in_use.setdefault(binding, fresh)

    def _tell_of_stand_in(self, own: Binding, route: list[Binding], call: Call) -> None:
        if route[0] != own and (own, route[0]) not in self._told:
            self._told.add((own, route[0]))
            why = "failed a moment ago" if own in route else "lacks its key or its library"
            if alert := drifted(self._repo).get(own.identity):
                why = f"has drifted (`atlas canary alerts {alert}`)"
            call.listen(Piece("notice", f"Asking {route[0].name}, since {own.name} {why}."))

    def _route(self, role: str) -> list[Binding]:
        """The models of a role that this machine can call: last the failed, then the drifted."""
        usable, lacks = [], []
        for binding in dict.fromkeys(self.roles.chain(role)):
            try:
                binding.check()
                usable.append(binding)
            except NoModelError as error:
                lacks.append(error)
        if not usable:
            raise lacks[0]
        alerts = drifted(self._repo) if usable[1:] else {}
        return sorted(usable, key=lambda b: (b.identity in alerts, retrying.cooling_seconds(b)))
