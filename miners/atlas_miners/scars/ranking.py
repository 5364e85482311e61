"""From functions' pasts to their order and levels. There is no I/O here."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from atlas_miners.scars.features import YEAR, Features, decay, features_of
from atlas_miners.scars.landmine import ALARMING, Kind
from atlas_miners.scars.past import Event
from atlas_miners.scars.sources import Function, Source

WEIGHTS = Features(
    lines=-0.87,
    code_lines=-0.1,
    branches=0.05,
    members=0.27,
    private=-0.14,
    changes=0.8,
    recent_changes=0.68,
    scars=0.3,
    years_idle=-0.65,
    years_old=-0.11,
    file_changes=0.67,
    file_scars=0.34,
    ahead_in_file=-1.18,
)
"""As `evals.scars_fit` finds them: those with which a fifth of the lines catch the most fixes."""

HALF_LIFE = 2 * YEAR
HEAT_FOR_LEVEL = (0.5, 2.4, 4.5)
ALARMING_SHARE = 0.035
"""At most so much of the scarred files is alarming, or `_ALARMING_LINES` in a small project."""

_ALARMING_LINES = 60
_GRAVITY = {
    Kind.AGENT_REVERT: 2.0,
    Kind.REVERT: 2.0,
    Kind.HOTFIX: 2.0,
    Kind.QUICK_FIX: 1.5,
    Kind.FIX: 1.0,
    Kind.FAILED_CLAIM: 0.75,
    Kind.REJECTED: 0.6,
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
    levels = levels_at(sources, pasts, now, caps)
    ranked = [
        Ranked(function, levels[function], score(features, levels[function]))
        for source in sources
        for function, features in features_of(source, pasts, now)
    ]
    return sorted(ranked, key=lambda each: (-each.score, each.function))


def levels_at(
    sources: Sequence[Source],
    pasts: Mapping[Function, Sequence[Event]],
    now: float,
    caps: Mapping[Function, int],
) -> dict[Function, int]:
    """The level of each function. Its past must end at `now`."""
    heats = {function: heat(past, now) for function, past in pasts.items()}
    # Dormant or copied code must not make room for more alarms in the rest.
    scarred = {function.path for function in heats if heats[function] >= HEAT_FOR_LEVEL[0]}
    lines = sum(len(source.lines) for source in sources if source.path in scarred)
    return _levels(heats, caps, max(ALARMING_SHARE * lines, _ALARMING_LINES))


def score(features: Features, level: int) -> float:
    """From 0 to 1, what watching one of its lines is worth. An alarming level is added to that."""
    worth = sum(weight * value for weight, value in zip(WEIGHTS, features, strict=True))
    return round(1 / (1 + math.exp(-worth / 2)) + (level if level >= ALARMING else 0), 6)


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
