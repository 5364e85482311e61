"""What is measured of a function to rank it. There is no I/O here."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from atlas_miners.lines import is_code
from atlas_miners.scars.past import DAY, Event
from atlas_miners.scars.sources import Function, Source

YEAR = 365 * DAY

_DOCSTRING = re.compile(rb'^\s*r?""".*?"""', re.MULTILINE | re.DOTALL)
_BRANCH = re.compile(
    rb"\b(?:if|elif|elsif|unless|for|while|case|when|match|except|catch|rescue|and|or)\b|&&|\|\|"
)
_MEMBER = re.compile(rb"\w\.\w")
_LONG_AGO_YEARS = 8


class Features(NamedTuple):
    """Each is the logarithm of one more than a count. Commits count for less as they age."""

    lines: float
    code_lines: float
    branches: float
    members: float
    """How often it reaches into another object."""
    private: float
    """Whether its name starts with an underscore."""
    changes: float
    """Commits, of which one that changed many functions counts for less."""
    recent_changes: float
    scars: float
    years_idle: float
    years_old: float
    file_changes: float
    """Per hundred lines of the file's functions, as is the next."""
    file_scars: float
    ahead_in_file: float
    """The busier functions of its file. A fix here often changes one of those too."""


def features_of(
    source: Source, pasts: Mapping[Function, Sequence[Event]], now: float
) -> Iterator[tuple[Function, Features]]:
    """Each function of a file, measured at a moment."""
    counts = {each: _counts(pasts[each], now) for each in source.functions}
    size = 50 + sum(len(each.lines) for each in source.functions)
    changes, _, scars = (100 * sum(own[at] for own in counts.values()) / size for at in range(3))
    measured = {}
    for function, own in counts.items():
        ages = [max(now - event.step.time, 0) / YEAR for event in pasts[function]]
        span = min(ages or [_LONG_AGO_YEARS]), max(ages or [_LONG_AGO_YEARS])
        plain = (*_shape(source, function), *own, *span, changes, scars, 0)
        measured[function] = Features(*map(math.log1p, plain))
    for ahead, function in enumerate(sorted(measured, key=lambda each: -_busy(measured[each]))):
        yield function, measured[function]._replace(ahead_in_file=math.log1p(ahead))


def decay(event: Event, now: float, half_life: float) -> float:
    """What is left of an event's weight."""
    return math.pow(0.5, max(now - event.step.time, 0) / half_life)


def _counts(events: Sequence[Event], now: float) -> tuple[float, float, float]:
    changes = recent = scars = 0.0
    for event in events:
        share = 1 / math.sqrt(event.breadth)
        lasting = share * decay(event, now, 3 * YEAR)
        changes += lasting
        recent += share * decay(event, now, YEAR / 2)
        scars += lasting * event.is_scar
    return changes, recent, scars


def _shape(source: Source, function: Function) -> tuple[int, int, int, int, bool]:
    text = b"\n".join(source.lines[function.start_line - 1 : function.end_line])
    lines = [*filter(is_code, _DOCSTRING.sub(b"", text).split(b"\n"))]
    branches, members = (len(each.findall(b"\n".join(lines))) for each in (_BRANCH, _MEMBER))
    is_private = function.symbol.rpartition(".")[2].startswith("_")
    return len(function.lines), len(lines), branches, members, is_private


def _busy(f: Features) -> float:
    return 2 * (f.changes - f.lines) + f.recent_changes + f.scars + f.code_lines + f.branches
