"""Caps on steps, time, money and tokens, which hold however many threads share them.

A call first reserves the most that it could use, and settles for what it did use. So calls in
flight can never add up to more than is left.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from atlas_store.errors import AtlasError
from atlas_store.words import counted
from atlasd.models.usage import Usage, dollars

UNPRICED_TOKENS = 2_000_000
SHORTEST_ANSWER_TOKENS = 256
"""A call that could not even say this much is not worth its prompt."""
_LOOK_AGAIN_SECONDS = 0.1

WorstCase = Callable[[int], Usage]
"""The most that a call can use if its answer may have this many tokens."""


@dataclass(frozen=True)
class Caps:
    """The limits of a piece of work. None is no limit."""

    steps: int | None = None
    seconds: float | None = None
    usd: float | None = None
    tokens: int | None = None
    unpriced_tokens: int | None = UNPRICED_TOKENS
    """The limit for models of unknown price, which `usd` cannot hold."""


class OverBudgetError(AtlasError):
    """A cap was reached."""

    def __init__(self, cap: str, limit: str, is_share: bool = False) -> None:
        what = "its share of the cap," if is_share else "the cap of"
        super().__init__(f"Stopped at {what} {limit}.", "Raise that cap to go on.")
        self.args = (cap, limit, is_share)
        self.cap = cap
        """The name of a field of `Caps`."""


@dataclass(eq=False)
class Reservation:
    """Leave to make one call. Its holder sets `used`."""

    output_tokens: int
    worst: Usage
    used: Usage | None = None


class Budget:
    """What is left of some caps. Its time runs from when it is made."""

    def __init__(
        self,
        caps: Caps | None = None,
        *,
        parent: "Budget | None" = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.caps = caps or Caps()
        self.steps = 0
        self.used = Usage()
        self._clock = clock
        self._started = clock()
        self._held: list[Reservation] = []
        self._is_share = False
        self._line: tuple[Budget, ...] = (self, *parent._line) if parent else (self,)
        self._changed: threading.Condition = parent._changed if parent else threading.Condition()

    def child(self, caps: Caps | None = None) -> "Budget":
        """A part of this budget, with a tally and perhaps caps of its own. It counts in both."""
        return Budget(caps or Caps(unpriced_tokens=None), parent=self, clock=self._clock)

    def share(self, fraction: float) -> "Budget":
        """A child that may use this fraction of what is left, and all of the time."""

        def part(cap: str, used: Callable[[Budget], float]) -> float:
            left = min(_or_endless(getattr(each.caps, cap)) - used(each) for each in self._line)
            return max(left, 0) * fraction

        usd = part("usd", lambda each: each.used.priced_usd)
        counts = {
            "steps": part("steps", lambda each: each.steps),
            "tokens": part("tokens", lambda each: each.used.tokens),
            "unpriced_tokens": part("unpriced_tokens", lambda each: each.used.unpriced_tokens),
        }
        caps = {cap: None if n == math.inf else max(int(n), 1) for cap, n in counts.items()}
        share = self.child(Caps(usd=None if usd == math.inf else usd, **caps))
        share._is_share = True
        return share

    def resumed(self, used: Usage, steps: int, seconds: float) -> "Budget":
        """A child with the same caps, against which the work of an earlier process counts too."""
        child = self.child(self.caps)
        child.used, child.steps = used, steps
        child._started -= seconds
        return child

    @property
    def seconds(self) -> float:
        return self._clock() - self._started

    @property
    def seconds_left(self) -> float:
        """Infinite if there is no cap."""
        return min(_or_endless(each.caps.seconds) - each.seconds for each in self._line)

    def check_time(self) -> None:
        """Raise `OverBudgetError` if no time is left."""
        for each in self._line:
            if each.seconds >= _or_endless(each.caps.seconds):
                raise OverBudgetError("seconds", f"{each.caps.seconds:g} seconds")

    def step(self) -> None:
        """Count a step that is about to be taken, or raise `OverBudgetError`."""
        with self._changed:
            self.check_time()
            for each in self._line:
                if each.steps >= _or_endless(each.caps.steps):
                    raise OverBudgetError("steps", counted(each.steps, "step"), each._is_share)
            for each in self._line:
                each.steps += 1

    @contextmanager
    def reserve(
        self, worst_case: WorstCase, output_tokens: int, check: Callable[[], None] = lambda: None
    ) -> Iterator[Reservation]:
        """Leave for a call, with a shorter answer if that is all that is left.

        Where other calls hold what it needs, it waits for them, and `check` may raise meanwhile.
        """
        with self._changed:
            self.check_time()
            while (refusal := self._refusal(worst_case(output_tokens))) is not None:
                if refusal.held:
                    self._changed.wait(_LOOK_AGAIN_SECONDS)
                    self.check_time()
                    check()
                elif output_tokens > SHORTEST_ANSWER_TOKENS:
                    output_tokens = max(output_tokens * 3 // 4, SHORTEST_ANSWER_TOKENS)
                else:
                    raise refusal.error
            reservation = Reservation(output_tokens, worst_case(output_tokens))
            for each in self._line:
                each._held.append(reservation)
        try:
            yield reservation
        finally:
            with self._changed:
                for each in self._line:
                    each._held.remove(reservation)
                    each.used += reservation.used or Usage()
                self._changed.notify_all()

    def _refusal(self, wanted: Usage) -> "_Refusal | None":
        for each in self._line:
            promised = sum((held.worst for held in each._held), each.used + wanted)
            if error := _passed(each.caps, promised, each._is_share):
                return _Refusal(error, held=bool(each._held))
        return None


@dataclass(frozen=True)
class _Refusal:
    error: OverBudgetError
    held: bool
    """Whether calls in flight may yet give some back."""


def _passed(caps: Caps, usage: Usage, is_share: bool) -> OverBudgetError | None:
    if caps.usd is not None and usage.priced_usd > caps.usd:
        cap, limit = "usd", f"{dollars(caps.usd)}: the next call could pass it"
    elif usage.tokens > _or_endless(caps.tokens):
        cap, limit = "tokens", f"{caps.tokens:,} tokens: the next call could pass it"
    elif usage.unpriced_tokens > _or_endless(caps.unpriced_tokens):
        cap = "unpriced_tokens"
        limit = f"{caps.unpriced_tokens:,} tokens for a model of unknown price"
    else:
        return None
    return OverBudgetError(cap, limit, is_share)


def _or_endless(cap: float | None) -> float:
    return math.inf if cap is None else cap
