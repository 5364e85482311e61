"""A run as a stream. The work has a thread of its own, which waits at each event and question."""

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, Self

from atlasd.api._errors import UsageError
from atlasd.api._events import Event, Result

_Errand = tuple[Event | Callable[[], Any], threading.Event, list[Any]]


class Channel:
    """Between the threads that work and the one that reads. It holds no reference to its `Run`."""

    def __init__(self, interrupt: Callable[[], None], steer: Callable[[str], None]) -> None:
        self.interrupt, self.steer = interrupt, steer
        self.outcome: Future[Result] = Future()
        self._errands: SimpleQueue[_Errand | None] = SimpleQueue()
        self._waiting: set[threading.Event] = set()
        self._shown: threading.Event | None = None
        self._is_closed = False
        self._thread: threading.Thread | None = None

    def prepare(self, work: Callable[[], Result]) -> None:
        """Say what the first read will start."""

        def perform() -> None:
            try:
                self.outcome.set_result(work())
            except BaseException as error:
                self.outcome.set_exception(error)
            finally:
                self._errands.put(None)

        self._thread = threading.Thread(target=perform, name="atlas-run", daemon=True)

    def send(self, event: Event) -> None:
        """Hand an event over, and wait until the reader asks for the next."""
        self._hand_over(event)

    def ask(self, callback: Callable[[], object]) -> object:
        """Have the reader's thread call something. None if the run is closed first."""
        return next(iter(self._hand_over(callback)), None)

    def read(self) -> Event | None:
        """The next event, or None after the last. Questions that come first are answered here."""
        if self._is_closed or not self._thread:
            self.close()  # Another thread may have begun to.
            return None
        if self._shown:
            self._shown.set()
        elif not self._thread.ident:
            self._thread.start()
        while (errand := self._errands.get()) and not self._is_closed:
            what, done, answers = errand
            if isinstance(what, Event):
                self._shown = done
                return what
            answers.append(what())
            done.set()
        self.close()
        self.outcome.result()
        return None

    def close(self) -> None:
        """Interrupt the work, and wait for its thread."""
        self.interrupt()
        self._is_closed = True
        for done in self._waiting.copy():
            done.set()
        self._errands.put(None)
        # The garbage collector may call this in any thread.
        if self._thread and self._thread.ident not in (None, threading.get_ident()):
            self._thread.join()

    def _hand_over(self, what: Event | Callable[[], Any]) -> list[Any]:
        done, answers = threading.Event(), list[Any]()
        # Listed before the test, so that `close` either is seen or sees it.
        self._waiting.add(done)
        if not self._is_closed:
            self._errands.put((what, done, answers))
            done.wait()
        self._waiting.discard(done)
        return answers


class Run:
    """The events of a run or a flow. It works only while they are read."""

    def __init__(self, _channel: Channel) -> None:
        self._channel = _channel
        weakref.finalize(self, _channel.close)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        try:
            event = self._channel.read()
        except BaseException:
            self.close()
            raise
        if event is None:
            raise StopIteration
        return event

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def result(self) -> Result:
        """Read to the end, and return the last event. After `close`, it tells where that was."""
        for _ in self:
            pass
        if not self._channel.outcome.done():
            raise UsageError("The run was closed before it began.", "Start another.")
        return self._channel.outcome.result()

    def steer(self, text: str) -> None:
        """Tell the agent something before its next step. Any thread may call this."""
        self._channel.steer(text)

    def close(self) -> None:
        """Cancel the run if it has not ended, and wait for that. Any thread may call this."""
        self._channel.close()
