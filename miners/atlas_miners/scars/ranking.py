"""From functions' pasts to their order and levels. There is no I/O here."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from atlas_miners.scars.features import YEAR, Features, decay, features_of
from atlas_miners.scars.landmine import ALARMING, Kind
from atlas_miners.scars.past import Event
from atlas_miners.scars.sources import Function, Source

WEIGHTS = Features(-0.5, 0.3, 0.2, 0.5, 0.2, 0.2, 0.1, 0.1)
INTERCEPT = -5.0
"""Of a Poisson regression for next year's fixes per line, which `evals.scars_fit` fits."""

HALF_LIFE = 2 * YEAR
HEAT_FOR_LEVEL = (0.5, 2.4, 4.5)
ALARMING_SHARE = 0.03
"""At most so much of the source is alarming, or `_ALARMING_LINES` in a small project."""

_ALARMING_LINES = 60
_GRAVITY = {
    Kind.AGENT_REVERT: 2.0,
    Kind.REVERT: 2.0,
    Kind.HOTFIX: 2.0,
    Kind.QUICK_FIX: 1.5,
    Kind.FIX: 1.0,
    Kind.FAILED_CLAIM: 0.75,
}
_FOCUSED_FUNCTIONS = 3
"""A commit that changes more functions says less about each."""


class Ranked(NamedTuple):
    """A function, and how wary of it one should be."""

    function: Function
    level: int
    score: float


def rank(
    sources: Sequence[Source],
    pasts: Mapping[Function, Sequence[Event]],
    now: float,
    caps: Mapping[Function, int],
) -> list[Ranked]:
    """Every function, riskiest first. `caps` hold some to a lower level."""
    room = max(ALARMING_SHARE * sum(len(source.lines) for source in sources), _ALARMING_LINES)
    levels = _levels({each: heat(past, now) for each, past in pasts.items()}, caps, room)
    ranked = [
        Ranked(function, levels[function], score(features, levels[function]))
        for source in sources
        for function, features in features_of(source, pasts, now)
    ]
    return sorted(ranked, key=lambda each: (-each.score, each.function))


def score(features: Features, level: int) -> float:
    """The chance of a fix per line and year. An alarming level is added, so that it leads."""
    rate = math.exp(INTERCEPT + sum(w * x for w, x in zip(WEIGHTS, features, strict=True)))
    return round(-math.expm1(-rate) + (level if level >= ALARMING else 0), 6)


def heat(events: Sequence[Event], now: float) -> float:
    """The sum of a function's scars, each by its gravity, its focus and its age."""
    return sum(
        _GRAVITY[event.kind]
        * min(1, _FOCUSED_FUNCTIONS / event.breadth)
        * decay(event, now, HALF_LIFE)
        for event in events
        if event.kind in _GRAVITY
    )


def _levels(
    heats: Mapping[Function, float], caps: Mapping[Function, int], room: float
) -> dict[Function, int]:
    levels = {}
    for function in sorted(heats, key=lambda each: (-heats[each], each)):
        level = sum(heats[function] >= least for least in HEAT_FOR_LEVEL)
        level = min(level, caps.get(function, level))
        if level >= ALARMING and len(function.lines) <= room:
            room -= len(function.lines)
        else:
            level = min(level, ALARMING - 1)
        levels[function] = level
    return levels
