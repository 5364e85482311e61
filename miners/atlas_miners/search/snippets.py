"""The few lines of a result that show why it is one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from atlas_miners.search.ranking import Passage

_MATCHING_LINES = 2
_WIDTH = 160
_LEAD = 40


@dataclass(frozen=True)
class Line:
    """A line of a file, without its indentation, and cut short if it is long."""

    line: int
    text: str


def snippet(lines: Sequence[str], passage: Passage, weights: Mapping[str, float]) -> list[Line]:
    """The line of the definition, and those that add most of the query's terms to it."""
    # The stemmer writes a final y as i, and all else that it does is nearly always a cut.
    wanted = {term.removesuffix("i") or term: weight for term, weight in weights.items()}
    numbers = range(passage.first_line, min(passage.last_line, len(lines)) + 1)
    chosen = [passage.start_line] if passage.symbol and passage.start_line <= len(lines) else []
    held = {
        n: [each for each in wanted if each in lines[n - 1].lower()] for n in (*numbers, *chosen)
    }
    for _ in range(_MATCHING_LINES):
        shown = {term for number in chosen for term in held[number]}
        gains = {n: sum(wanted[term] for term in held[n] if term not in shown) for n in numbers}
        if any(gains.values()):
            chosen.append(max(gains, key=gains.__getitem__))
    chosen = chosen or [number for number in numbers if lines[number - 1].strip()][:1]
    return [Line(n, _around(lines[n - 1].strip(), held[n])) for n in sorted(chosen)]


def _around(text: str, terms: list[str]) -> str:
    first = min((text.lower().find(term) for term in terms), default=0)
    start = max(min(first - _LEAD, len(text) - _WIDTH), 0)
    return "…" * (start > 0) + text[start : start + _WIDTH] + "…" * (start + _WIDTH < len(text))
