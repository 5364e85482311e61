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
    stands_in: bool = False,
) -> list[T | Lost]:
    """Run each in a thread, with controls of its own and an equal share of the budget.

    Each is interrupted after `minutes`, by default `agent.max_child_minutes`, and all are when the
    parent is. Only `KeyboardInterrupt` is raised, once they have ended. One that `stands_in` for a
    parent with no model may use all of the budget, and hears what the user says.
    """
    minutes, speaking = minutes or given.config["agent"]["max_child_minutes"], threading.Lock()
    share = _SHARED_OUT / max(len(works), 1)
    workers = []
    for work in works:
        controls = Controls(steered_by=given.controls if stands_in else None)
        budget = given.budget.child() if stands_in else given.budget.share(share)
        own = replace(given, budget=budget, controls=controls)
        workers.append(_Worker(work, own, speaking))
    overdue = ""
    try:
        for worker in workers:
            worker.start()
        if _is_overdue(workers, 60 * minutes, given):
            overdue = f"Stopped after {minutes:g} minutes. agent.max_child_minutes raises that."
    except KeyboardInterrupt:
        given.controls.interrupt()  # A question to the user watches these controls.
        raise
    finally:
        _stop(workers, overdue)
    return [worker.outcome for worker in workers]


class _Worker(threading.Thread, Generic[T]):
    """A daemon thread, so that one that hangs cannot keep the process alive."""

    def __init__(
        self, work: Callable[[Surroundings], T], given: Surroundings, speaking: threading.Lock
    ) -> None:
        super().__init__(daemon=True)
        self._work, self._sink, self._speaking = work, given.sink, speaking
        self.given = replace(given, sink=self._tell)
        self.is_heard = True
        self.has_ended = threading.Event()
        """Ctrl-C during `join` can make a thread that still runs look as if it had ended."""
        self._ended: list[T | Lost] = []

    def run(self) -> None:
        try:
            self._ended.append(self._work(self.given))
        except (Exception, KeyboardInterrupt) as error:
            self._ended.append(self._lost(error))
        except BaseException as panic:  # As a library in Rust raises.
            self._ended.append(self._lost(RuntimeError(panic)))
        finally:
            self.has_ended.set()

    @property
    def outcome(self) -> T | Lost:
        return self._ended[0] if self._ended else self._lost(CancelledError())

    def _lost(self, error: BaseException) -> Lost:
        return Lost(*ending_of(error, self.given.budget, self.given.controls.overdue))

    def _tell(self, event: Event) -> None:
        with self._speaking:
            if self.is_heard:
                self._sink(event)


def _is_overdue(workers: Sequence[_Worker[T]], seconds: float, given: Surroundings) -> bool:
    """Wait for all to end. The time that a person takes to answer is not held against them."""
    while running := [worker for worker in workers if not worker.has_ended.is_set()]:
        if given.budget.seconds_left <= 0 and given.permission.is_asking:
            given.controls.interrupt()
        if given.controls.cancel.is_set() or given.budget.seconds_left <= 0:
            return False
        if seconds <= 0:
            return True
        began = time.monotonic()
        running[0].has_ended.wait(_LOOK_AGAIN_SECONDS)
        seconds -= 0 if given.permission.is_asking else time.monotonic() - began
    return False


def _stop(workers: Sequence[_Worker[T]], overdue: str) -> None:
    """One that does not heed this is left behind, and whatever it says later is dropped."""
    for worker in workers:
        worker.given.controls.overdue = overdue
        worker.given.controls.interrupt()
    deadline = time.monotonic() + _GRACE_SECONDS
    for worker in workers:
        if worker.ident:
            worker.has_ended.wait(max(deadline - time.monotonic(), 0))
        worker.is_heard = False
