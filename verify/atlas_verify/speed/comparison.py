"""Judging pairs of timings by a sign test, which assumes nothing about the noise. No I/O."""

import math
import statistics
from dataclasses import dataclass
from enum import StrEnum

LOOKS = (6, 14, 28, 56)
"""The numbers of pairs at which a verdict may be given. Each look is a chance to be fooled."""
FALSE_FAILURE = 0.001
"""The chance that any benchmark of a receipt fails, if each is exactly at its budget."""
FALSE_PASS = 0.02
"""The chance, at one look, that a benchmark just over its budget passes."""


class Pace(StrEnum):
    """How the change stands to the budget."""

    WITHIN = "within"
    OVER = "over"
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Comparison:
    """Runs of the base and of the change, made in pairs."""

    pairs: tuple[tuple[float, float], ...]
    """Seconds, the base's first."""
    budget_percent: float
    benchmarks: int = 1
    """How many share the chance of a false failure."""

    @property
    def pace(self) -> Pace:
        """The verdict on the median slowdown."""
        if self._bounds(FALSE_FAILURE / len(LOOKS) / self.benchmarks)[0] > self.budget_percent:
            return Pace.OVER
        return Pace.WITHIN if self.interval[1] <= self.budget_percent else Pace.UNCLEAR

    @property
    def slowdown(self) -> float:
        """The median over the pairs, in percent. It is negative if the change is faster."""
        return statistics.median(self._slowdowns())

    @property
    def interval(self) -> tuple[float, float]:
        """The noise: where the true slowdown lies. It is infinite with too few pairs."""
        return self._bounds(FALSE_PASS)

    @property
    def medians(self) -> tuple[float, float]:
        """The seconds of the base and of the change."""
        base, change = map(statistics.median, zip(*self.pairs, strict=True))
        return base, change

    def _slowdowns(self) -> list[float]:
        return sorted(100 * (change / base - 1) for base, change in self.pairs)

    def _bounds(self, chance: float) -> tuple[float, float]:
        """The true median lies beyond either of these with at most that chance."""
        ordered, count = self._slowdowns(), len(self.pairs)
        bounds, tail = (-math.inf, math.inf), 0
        for rank in range(count // 2):
            tail += math.comb(count, rank)
            if tail > chance * 2**count:
                break
            bounds = ordered[rank], ordered[-1 - rank]
        return bounds
