"""An event loop in which waiting takes no time. Importing asyncio is slow, so it is kept apart."""

from __future__ import annotations

import asyncio
import selectors
from typing import Any


class _Clock(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> Any:
        self.now += timeout or 0
        return super().select(timeout and 0)


class HastyLoop(asyncio.SelectorEventLoop):
    """It moves its clock on in place of sleeping, so that timers still fire in order."""

    def __init__(self) -> None:
        self._clock = _Clock()
        super().__init__(self._clock)

    def time(self) -> float:
        return self._clock.now
