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


class Features(NamedTuple):
    """Each is the logarithm of a count. Commits count for less as they age."""

    lines: float
    code_lines: float
    branches: float
    changes: float
    """Commits, of which one that changed many functions counts for less."""
    recent_changes: float
    scars: float
    file_changes: float
    """Per line of the file's functions, as is the next."""
    file_scars: float


def features_of(
    source: Source, pasts: Mapping[Function, Sequence[Event]], now: float
) -> Iterator[tuple[Function, Features]]:
    """Each function of a file, measured at a moment."""
    counts = {each: _counts(pasts[each], now) for each in source.functions}
    size = 50 + sum(len(each.lines) for each in source.functions)
    file_changes, _, file_scars = (sum(own[at] for own in counts.values()) for at in range(3))
    for function, own in counts.items():
        text = b"\n".join(source.lines[function.start_line - 1 : function.end_line])
        code = [*filter(is_code, _DOCSTRING.sub(b"", text).split(b"\n"))]
        sizes = (len(function.lines), len(code), len(_BRANCH.findall(b"\n".join(code))))
        around = (100 * file_changes / size, 100 * file_scars / size)
        yield function, Features(*map(math.log1p, (*sizes, *own, *around)))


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
