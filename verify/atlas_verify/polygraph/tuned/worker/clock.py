"""Time that leaves out waiting for a core, which is the machine's doing and not a test's."""

from __future__ import annotations

import contextlib
import os
from os import pread  # Bound now, because tests patch `os`.
from time import perf_counter


class Stopwatch:
    """Runs from its creation, for one process."""

    def __init__(self, pid: int | str = "self") -> None:
        # Kept on the instance, because freezegun replaces the clocks that it finds in modules.
        self._now = _CLOCKS[0]
        self._statistics: int | None = None
        with contextlib.suppress(OSError):
            self._statistics = os.open(f"/proc/{pid}/schedstat", os.O_RDONLY)
        self._began = self._now() - self._waited()

    def read(self) -> float:
        """The seconds so far."""
        return max(self._now() - self._waited() - self._began, 0.0)

    def stop(self) -> float:
        """The seconds in all."""
        seconds = self.read()
        if self._statistics is not None:
            os.close(self._statistics)
            self._statistics = None
        return seconds

    def _waited(self) -> float:
        if self._statistics is not None:
            with contextlib.suppress(OSError, IndexError, ValueError):
                return int(pread(self._statistics, 100, 0).split()[1]) / 1e9
        return 0.0


_CLOCKS = (perf_counter,)
