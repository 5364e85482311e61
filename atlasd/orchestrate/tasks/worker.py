"""The process that runs one task. It holds the copy's lock for as long as it lives."""

import hashlib
import json
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

from atlas_store.config import Config, load_config
from atlas_store.errors import AtlasError, UsageError
from atlas_store.locks import Lock
from atlas_store.repo import Repo
from atlasd.agent.events import Stop
from atlasd.agent.secrecy import Secrecy
from atlasd.agent.task import Controls, Task, budget_for, surroundings_for
from atlasd.edits import Action, Answer, Decision, Request
from atlasd.models.asking import CancelledError
from atlasd.models.budget import Budget
from atlasd.orchestrate.copies import Copy, all_copies
from atlasd.orchestrate.tasks.control import controlling
from atlasd.orchestrate.tasks.mailbox import QUESTION, Mailbox, Pending
from atlasd.orchestrate.tasks.records import (
    STARTING,
    State,
    Stored,
    find_task,
    pause_flag,
    state_of,
    transcript_of,
)

_LOOK_AGAIN_SECONDS = 0.2
_QUEUE_SECONDS = 1
_NOTICE_SECONDS = 3
_GRACE_SECONDS = 30


def perform_task(repo: Repo, name: str) -> State:
    """Run a task that has been set going, until it ends or is stopped."""
    copy = find_task(repo, name).copy
    lock = Lock(copy.lock_path)
    try:
        stored = Stored.of(copy) if lock.acquire(5) else None
        if stored is None or stored.phase != STARTING:
            cause = f"Task {copy.id} is not waiting for a worker."
            raise UsageError(cause, f"Run `atlas task resume {copy.id}`.")
        return _Worker(copy, stored, lock).perform()
    finally:
        lock.release()


class _Steered(Controls):
    """Words stay on disk until the model is about to hear them, so a kill loses none that wait."""

    def __init__(self, mailbox: Mailbox) -> None:
        super().__init__()
        self._mailbox = mailbox

    @property
    def has_steering(self) -> bool:
        return bool(self._mailbox.steering)

    def take_steering(self) -> list[str]:
        return self._mailbox.take_steering()


class _Worker:
    """It is also the run's `Approver`, and its clock stands still while the user is awaited."""

    def __init__(self, copy: Copy, stored: Stored, lock: Lock) -> None:
        self.copy, self.stored, self.lock, self.repo = copy, stored, lock, copy.origin
        self.mailbox = Mailbox.of(self.repo, stored.session)
        self.controls = _Steered(self.mailbox)
        self._waited: tuple[float, float | None] = (0.0, None)
        """The seconds of past waits, and the time on the clock if it stands."""

    def perform(self) -> State:
        self.mailbox.withdraw()
        self._save(phase=State.QUEUED)
        try:
            self.config: Config = load_config(self.repo)
            with self._watching(), self._slot():
                self._save(phase=State.RUNNING)
                return self._work()
        except (CancelledError, KeyboardInterrupt):
            return self._end(State.INTERRUPTED)
        except AtlasError as error:
            return self._end(State.FAILED, f"{error.cause} {error.fix}")

    def approve(self, request: Request) -> Answer:
        exact = request.detail if request.action is Action.COMMAND else ""
        grant = hashlib.sha256(json.dumps([request.action, request.scope, exact]).encode())
        is_routine = self.stored.settings.yes and request.scope and not request.notes
        if is_routine or grant.hexdigest() in self.stored.granted:
            return Answer(Decision.ONCE)
        facts = (request.action, request.title, request.detail, request.notes, request.scope)
        answer = self._await(Pending(os.urandom(3).hex(), *facts))
        if answer.decision is Decision.SESSION:
            self._save(granted=[*self.stored.granted, grant.hexdigest()])
        return answer

    def ask(self, question: str, options: tuple[str, ...]) -> str:
        return self._await(Pending(os.urandom(3).hex(), QUESTION, question, options=options)).reason

    def _work(self) -> State:
        from atlasd.orchestrate.team.turn import run_turn  # A queued worker stays small.

        settings, session = self.stored.settings, self.stored.session
        budget = Budget(budget_for(self.config, **settings.caps).caps, clock=self._clock)
        given = surroundings_for(
            self.copy.repo,
            self.config,
            mode=settings.mode,
            approver=self,
            budget=budget,
            controls=self.controls,
        )
        while True:
            task = Task(self._prompt(), session=session, python=settings.python)
            result = run_turn(self.copy.repo, task, given)
            if result.stop is Stop.INTERRUPTED:
                return self._end(State.INTERRUPTED)
            # So that words which come at the last moment find either a worker or an ended task.
            with controlling(self.repo):
                if not self.controls.has_steering or result.stop is Stop.CAP or not result.steps:
                    return self._end(State(result.status))

    def _prompt(self) -> str:
        """The first request until the model has heard it, and then nothing, which is to go on."""
        transcript = transcript_of(self.repo, self.stored.session)
        if transcript and not transcript.requests and (queued := transcript.of("queued")):
            return str(queued[0]["text"])
        return ""

    def _end(self, state: State, error: str = "") -> State:
        self._save(phase=state, error=error)
        return state

    def _save(self, **changes: Any) -> None:
        self.stored = replace(self.stored, **changes)
        if self.lock.held:  # Otherwise the repository is gone, and nothing may take its place.
            self.stored.save(self.copy)

    def _await(self, request: Pending) -> Answer:
        self.mailbox.post(Pending(**Secrecy(self.config).hidden(asdict(request))))
        self._waited = (self._waited[0], stopped_at := self._clock())
        try:
            # A request is gone with no answer once its session has been forgotten.
            while self.mailbox.request() and not self.controls.cancel.wait(_LOOK_AGAIN_SECONDS):
                pass
            if answer := self.mailbox.answer_to(request.id):
                return answer
            self.controls.interrupt()
            raise CancelledError
        finally:
            self.mailbox.withdraw()
            self._waited = (time.monotonic() - stopped_at, None)

    def _clock(self) -> float:
        waited, stopped_at = self._waited
        return time.monotonic() - waited if stopped_at is None else stopped_at

    @contextmanager
    def _slot(self) -> Iterator[None]:
        """One of the `tasks.parallel` places, which go to the oldest task first."""
        count = self.config["tasks"]["parallel"]
        slots = [Lock(self.repo.state_dir / "task-slots" / str(each)) for each in range(count)]
        while not (self._is_next() and any(slot.acquire() for slot in slots)):
            if self.controls.cancel.wait(_QUEUE_SECONDS):
                raise CancelledError
        try:
            yield
        finally:
            for slot in slots:
                slot.release()

    def _is_next(self) -> bool:
        older = (each for each in all_copies(self.repo) if each.created_at < self.copy.created_at)
        return not any(state_of(each)[0] is State.QUEUED for each in older)

    @contextmanager
    def _watching(self) -> Iterator[None]:
        """Stop when asked to or when the repository is gone, and leave no process that hangs."""
        ended, working = threading.Event(), threading.current_thread()

        def watch() -> None:
            while self.lock.held and not pause_flag(self.copy).exists():
                if ended.wait(_LOOK_AGAIN_SECONDS):
                    return
            self.controls.interrupt()
            # A long run of the tests looks at no flag, but it ends as it would on Ctrl-C.
            if not ended.wait(_NOTICE_SECONDS) and working is threading.main_thread():
                signal.pthread_kill(working.ident or 0, signal.SIGTERM)
            if not ended.wait(_GRACE_SECONDS):
                os._exit(1)

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
