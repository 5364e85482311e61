"""Doing several things at once, so that none that fails, hangs or overspends harms the others."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from atlasd.agent.ending import ending_of
from atlasd.agent.events import Event, Stop
from atlasd.agent.task import Controls, Surroundings
from atlasd.models.asking import CancelledError

T = TypeVar("T")

_SHARED_OUT = 0.9
"""Of the budget that is left. With the rest, the parent can still make use of the answers."""
_GRACE_SECONDS = 10.0
"""How long something that was told to stop is waited for."""
_LOOK_AGAIN_SECONDS = 0.05


@dataclass(frozen=True)
class Lost:
    """Work that raised, or that did not stop when it was told to."""

    stop: Stop
    reason: str


def at_once(
    given: Surroundings,
    works: Sequence[Callable[[Surroundings], T]],
    *,
    minutes: float | None = None,
    steered: bool = False,
) -> list[T | Lost]:
    """Run each in a thread, with controls of its own and an equal share of the budget.

    Each is interrupted after `minutes`, by default `agent.max_child_minutes`, and all are when the
    parent is. Only `KeyboardInterrupt` is raised, once they have ended. If `steered`, what the user
    says goes to whichever of them takes a step next.
    """
    minutes = minutes or given.config["agent"]["max_child_minutes"]
    share, speaking = _SHARED_OUT / max(len(works), 1), threading.Lock()
    if steered and len(works) == 1:
        share = 1.0
    workers = [_Worker(work, given, share, speaking, steered=steered) for work in works]
    try:
        for worker in workers:
            worker.start()
        if not _wait(workers, min(60 * minutes, given.budget.seconds_left), given.controls.cancel):
            for worker in workers if not given.controls.cancel.is_set() else ():
                worker.given.controls.overdue = (
                    f"Stopped after {minutes:g} minutes. agent.max_child_minutes raises that."
                )
    except KeyboardInterrupt:
        given.controls.interrupt()  # A question to the user watches these controls.
        raise
    finally:
        for worker in workers:
            worker.given.controls.interrupt()
        _wait(workers, _GRACE_SECONDS, threading.Event())
        outcomes = [worker.collect() for worker in workers]
    return outcomes


class _Worker(threading.Thread, Generic[T]):
    """A daemon thread, so that one that hangs cannot keep the process alive."""

    def __init__(
        self,
        work: Callable[[Surroundings], T],
        parent: Surroundings,
        share: float,
        speaking: threading.Lock,
        *,
        steered: bool,
    ) -> None:
        super().__init__(daemon=True)
        self._work, self._sink, self._speaking = work, parent.sink, speaking
        controls, budget = (
            Controls(parent.controls if steered else None),
            parent.budget.share(share),
        )
        self.given = replace(parent, budget=budget, controls=controls, sink=self._tell)
        self.outcome: list[T | Lost] = []
        self._is_heard = True

    def run(self) -> None:
        try:
            self.outcome.append(self._work(self.given))
        except BaseException as error:  # Also a library's panic, which is no `Exception`.
            told = error if isinstance(error, Exception | KeyboardInterrupt) else Exception(error)
            self.outcome.append(self._lost(told))

    def collect(self) -> T | Lost:
        """What came of it. Whatever it says from now on is dropped."""
        self._is_heard = False
        return self.outcome[0] if self.outcome else self._lost(CancelledError())

    def _lost(self, error: BaseException) -> Lost:
        return Lost(*ending_of(error, self.given.budget, self.given.controls.overdue))

    def _tell(self, event: Event) -> None:
        with self._speaking:
            if self._is_heard:
                self._sink(event)


def _wait(workers: Sequence[_Worker[T]], seconds: float, cancel: threading.Event) -> bool:
    """Whether all have ended before the time is up or `cancel` is set."""
    deadline = time.monotonic() + seconds
    for worker in workers:
        while worker.ident and not worker.outcome:
            if cancel.is_set() or time.monotonic() >= deadline:
                return False
            worker.join(_LOOK_AGAIN_SECONDS)
    return True
