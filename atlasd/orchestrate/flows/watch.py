"""Hearing, while a flow runs, what other processes and the keyboard ask of it, and its time."""

import threading
import time
from contextlib import suppress
from typing import Self

from atlas_store.repo import Repo
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.task import Controls, Surroundings
from atlasd.edits import Permission
from atlasd.orchestrate.flows import store
from atlasd.orchestrate.flows.events import Gate, Gatekeeper, Ruling

_LOOK_AGAIN_SECONDS = 0.1


class Watch:
    """All steering goes through the flow's file, so later steps and later runs hear it too."""

    def __init__(self, repo: Repo, flow: str, given: Surroundings) -> None:
        self.controls = Controls()
        """For the steps. To interrupt these or the caller's is the same."""
        self.controls.cancel = given.controls.cancel
        self.is_paused = False
        self._repo, self._flow, self._given = repo, flow, given
        self._secrecy = Secrecy(given.config)
        self._passed_on = 0
        self._lock, self._over = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._keep_looking, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join()

    def guidance(self) -> list[str]:
        """All that was said so far, for a prompt. Only what comes later steers that agent."""
        with self._lock:
            said = self._look()
            self.controls.take_steering()
        return said

    def heard(self) -> int:
        """How many lines the agent that has just ended was given, one way or the other."""
        with self._lock:
            return self._passed_on - len(self.controls.take_steering())

    def _keep_looking(self) -> None:
        while not self._over.wait(_LOOK_AGAIN_SECONDS):
            with self._lock, suppress(OSError):
                self._look()

    def _look(self) -> list[str]:
        for text in self._given.controls.take_steering():
            store.add_steering(self._repo, self._flow, self._secrecy.hidden(text))
        said = store.steering_of(self._repo, self._flow)
        for text in said[self._passed_on :]:
            self.controls.steer(text)
        self._passed_on = len(said)
        self.is_paused = store.is_asked_to_pause(self._repo, self._flow)
        if self._given.budget.seconds_left <= 0 or self.is_paused:
            self.controls.interrupt()
        return said


class Stopwatch:
    """A clock that stands while a person is asked. It samples that: a `Watch` reads it often."""

    def __init__(self, permission: Permission) -> None:
        self._permission, self._is_at_gate = permission, False
        self._seconds, self._read_at = 0.0, time.monotonic()
        self._lock = threading.Lock()

    def __call__(self) -> float:
        with self._lock:
            before, self._read_at = self._read_at, time.monotonic()
            if not (self._is_at_gate or self._permission.is_asking):
                self._seconds += self._read_at - before
            return self._seconds

    def stopped_for(self, gatekeeper: Gatekeeper) -> Gatekeeper:
        """The same gatekeeper, whose time is not counted."""

        def keep(gate: Gate) -> Ruling:
            self._is_at_gate = True
            try:
                return gatekeeper(gate)
            finally:
                self._is_at_gate = False

        return keep
