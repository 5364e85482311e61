"""Hearing, while a flow runs, what other processes and the keyboard ask of it."""

import threading
from contextlib import suppress
from typing import Self

from atlas_store.repo import Repo
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.task import Controls, Surroundings
from atlasd.orchestrate.flows import store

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
        if self.is_paused or self._given.budget.seconds_left <= 0:
            self.controls.interrupt()
        return said
