"""A call in progress."""

import threading
from dataclasses import dataclass

from atlasd.models.asking import CancelledError, Listener, Request
from atlasd.models.budget import Budget


@dataclass(frozen=True)
class Call:
    """A request, with all that its caller handed over."""

    role: str
    request: Request
    budget: Budget
    listen: Listener
    cancel: threading.Event

    def check(self) -> None:
        """Raise if the call should stop."""
        if self.cancel.is_set():
            raise CancelledError
        self.budget.check_time()
